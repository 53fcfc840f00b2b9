"""FALT: online learning of label scores together with a threshold function."""

from functools import partial

from mlbench.algorithms.base import stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family, Grid
from mlbench.algorithms.kernel.isolation_kernel import psi_series
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.online.base import DEFAULT_ETA, Functions, OnlineClassifier
from mlbench.algorithms.online.gaussian import GaussianExpansions
from mlbench.algorithms.online.isolation import CellTables
from mlbench.algorithms.online.linear import LinearFunctions
from mlbench.algorithms.parameters import choice, count, positive, powers
from mlbench.arrays import Matrix


@stores_parameters
class FALT(OnlineClassifier):
    """First-order adaptive label thresholding.

    Each row takes subgradient steps on a hinge loss that wants relevant labels' scores 1 above a learned
    threshold function, and the others 1 below it. Scores are reported less the threshold, and a label is
    predicted when that is positive. "joined-isolation" is the mean of all of OMKMC's isolation kernels.

    Attributes
    ----------
    functions_ : the weights, support vectors or cell tables, according to the kernel.
    objective_ : for each pass, the mean of the losses that the rows had when their turn came.

    References
    ----------
    Zhai, Tang, Wang, arXiv 2112.02301; Zhai, Wang, Tang, Pattern Recognition 136 (2023) 109167.

    Examples
    --------
    >>> model = FALT().partial_fit([[1, 0]], [[1, 0]]).partial_fit([[0, 1]], [[0, 1]])
    >>> model.decision_function([[2, 0]]).tolist()
    [[0.25, -0.25]]
    """

    kernel: str = choice(
        "linear", "kind of function", ("linear", "gaussian", "isolation", "joined-isolation")
    )
    sigma2: float = positive(1.0, "variance of the Gaussian kernel")
    psi: int = count(64, "cells in a partition of the isolation kernel; lowered if above half the rows")

    def _new_functions(self, X: Matrix, seed: int, memo: Memo) -> Functions:
        n, d = X.shape
        if self.kernel == "linear":
            return LinearFunctions(d, self.n_labels_)
        if self.kernel == "gaussian":
            return GaussianExpansions(d, self.n_labels_, self.sigma2)
        psi = psi_series(n, self.psi, self.psi) if self.kernel == "isolation" else psi_series(n)
        return CellTables(X, self.n_labels_, psi, self.t, seed, memo, joined=True)


def _psi_within_rows(grid: Grid, estimator: FALT, n_rows: int) -> Grid:
    return {**grid, "psi": psi_series(n_rows)} if "psi" in grid else grid


_ETAS = powers(2, -5, 5)
_variant = partial(
    Algorithm,
    estimator=FALT,
    citation="zhai2023joint",
    test_settings={"epochs": 3, "t": 10},
)

ALGORITHMS = [
    _variant(
        name="falt",
        title="FALT",
        summary="online linear scores with a learned threshold function",
        basis=Basis.CHECKED,
        family=Family.ONLINE,
        settings={"kernel": "linear", "eta": DEFAULT_ETA["linear"]},
        grid={"eta": _ETAS},
    ),
    _variant(
        name="falt-gk",
        title="FALT-GK",
        summary="FALT with one Gaussian kernel",
        basis=Basis.CHECKED,
        family=Family.ONLINE,
        settings={"kernel": "gaussian", "eta": DEFAULT_ETA["gaussian"]},
        grid={"sigma2": powers(2, -5, 12), "eta": powers(2, -4, 9)},
    ),
    _variant(
        name="falt-ik",
        title="FALT-IK",
        summary="FALT with one isolation kernel",
        basis=Basis.PAPER,
        family=Family.ONLINE,
        settings={"kernel": "isolation", "eta": DEFAULT_ETA["isolation"]},
        grid={"psi": psi_series(2**16), "eta": _ETAS},
        usable_grid=_psi_within_rows,
    ),
    _variant(
        name="falt-m-ik",
        title="FALT-M-IK",
        summary="linear FALT on the feature maps of all isolation kernels side by side",
        basis=Basis.PAPER,
        family=Family.ONLINE,
        settings={"kernel": "joined-isolation", "eta": DEFAULT_ETA["joined-isolation"]},
        grid={"eta": _ETAS},
    ),
]
