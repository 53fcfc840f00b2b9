"""Multi-label classifiers as scikit-learn estimators."""

from mlbench.algorithms.base import MultiLabelClassifier
from mlbench.algorithms.br import BinaryRelevance
from mlbench.algorithms.chains import ClassifierChains
from mlbench.algorithms.lift import LIFT
from mlbench.algorithms.llsf import LLSF, LLSFDL
from mlbench.algorithms.lsffsl import LSFFSL
from mlbench.algorithms.lsffsl_kernel import KernelLSFFSL
from mlbench.algorithms.ml_gal import MLGAL
from mlbench.algorithms.ml_knn import MLkNN
from mlbench.algorithms.mlfc import MLFC
from mlbench.algorithms.mlnb import MLNB
from mlbench.algorithms.powerset import LabelPowerset
from mlbench.algorithms.prior import Prior

__all__ = [
    "LIFT",
    "LLSF",
    "LLSFDL",
    "LSFFSL",
    "MLFC",
    "MLGAL",
    "MLNB",
    "BinaryRelevance",
    "ClassifierChains",
    "KernelLSFFSL",
    "LabelPowerset",
    "MLkNN",
    "MultiLabelClassifier",
    "Prior",
]
