# Generated.
# isort: skip_file
from mlbench.algorithms.auto import Auto as Auto
from mlbench.algorithms.auto import AutoKernelRidge as AutoKernelRidge
from mlbench.algorithms.auto import AutoRidge as AutoRidge
from mlbench.algorithms.base import MultiLabelClassifier as MultiLabelClassifier
from mlbench.algorithms.br import BinaryRelevance as BinaryRelevance
from mlbench.algorithms.chains import ClassifierChains as ClassifierChains
from mlbench.algorithms.clml import CLML as CLML
from mlbench.algorithms.cmll import CMLL as CMLL
from mlbench.algorithms.falt import FALT as FALT
from mlbench.algorithms.glocal import GLOCAL as GLOCAL
from mlbench.algorithms.isolation_kernel import IsolationKernel as IsolationKernel
from mlbench.algorithms.lift import LIFT as LIFT
from mlbench.algorithms.llsf import LLSF as LLSF
from mlbench.algorithms.llsf import LLSFDL as LLSFDL
from mlbench.algorithms.lsffsl import LSFFSL as LSFFSL
from mlbench.algorithms.lsffsl_kernel import KernelLSFFSL as KernelLSFFSL
from mlbench.algorithms.ml_gal import MLGAL as MLGAL
from mlbench.algorithms.ml_knn import MLkNN as MLkNN
from mlbench.algorithms.ml_loc import MLLOC as MLLOC
from mlbench.algorithms.mlfc import MLFC as MLFC
from mlbench.algorithms.mlnb import MLNB as MLNB
from mlbench.algorithms.omkmc import OMKMC as OMKMC
from mlbench.algorithms.powerset import LabelPowerset as LabelPowerset
from mlbench.algorithms.prior import Prior as Prior
