"""Multi-label classifiers as scikit-learn estimators."""

from mlbench.algorithms.base import MultiLabelClassifier
from mlbench.algorithms.br import BinaryRelevance
from mlbench.algorithms.chains import ClassifierChains
from mlbench.algorithms.clml import CLML
from mlbench.algorithms.cmll import CMLL
from mlbench.algorithms.falt import FALT
from mlbench.algorithms.glocal import GLOCAL
from mlbench.algorithms.isolation_kernel import IsolationKernel
from mlbench.algorithms.lift import LIFT
from mlbench.algorithms.llsf import LLSF, LLSFDL
from mlbench.algorithms.lsffsl import LSFFSL
from mlbench.algorithms.lsffsl_kernel import KernelLSFFSL
from mlbench.algorithms.ml_gal import MLGAL
from mlbench.algorithms.ml_knn import MLkNN
from mlbench.algorithms.ml_loc import MLLOC
from mlbench.algorithms.mlfc import MLFC
from mlbench.algorithms.mlnb import MLNB
from mlbench.algorithms.omkmc import OMKMC
from mlbench.algorithms.powerset import LabelPowerset
from mlbench.algorithms.prior import Prior

__all__ = [
    "CLML",
    "CMLL",
    "FALT",
    "GLOCAL",
    "LIFT",
    "LLSF",
    "LLSFDL",
    "LSFFSL",
    "MLFC",
    "MLGAL",
    "MLLOC",
    "MLNB",
    "OMKMC",
    "BinaryRelevance",
    "ClassifierChains",
    "IsolationKernel",
    "KernelLSFFSL",
    "LabelPowerset",
    "MLkNN",
    "MultiLabelClassifier",
    "Prior",
]
