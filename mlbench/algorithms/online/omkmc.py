"""OMKMC: one FALT model for each of several kernels, and the weights that combine them, learned online."""

import math
from functools import partial

import numpy as np

from mlbench.algorithms.base import stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.kernel.isolation_kernel import psi_series
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.online.base import DEFAULT_ETA, Functions, OnlineClassifier
from mlbench.algorithms.online.gaussian import GaussianExpansions
from mlbench.algorithms.online.isolation import CellTables
from mlbench.algorithms.online.update import Rule
from mlbench.algorithms.parameters import choice, count, non_negative, positive, powers
from mlbench.arrays import Array, Matrix
from mlbench.errors import InputError


@stores_parameters
class OMKMC(OnlineClassifier):
    """Online multi-kernel multi-label classification. The update rules are a reconstruction.

    With c(v) FALT's step direction at the output v, and f = sum_m beta_m f_m, a row x does

        f_m <- (1 - eta lambda) f_m + eta c(f_m(x)) k_m(x, .)                in the warm-up passes,
        f_m <- (1 - eta lambda) f_m + eta beta_m c(f(x)) k_m(x, .)           afterwards and in `partial_fit`,
        beta_m <- beta_m exp(alpha c(f(x)) . f_m(x)), normalised             along with the latter.

    Scores are those of f less its threshold, and a label is predicted when that is positive.

    Attributes
    ----------
    kernel_weights_ : beta, of shape (kernels,), from the widest kernel to the narrowest.
    functions_ : the support vectors or cell tables, according to the kernel.
    objective_ : for each pass, the mean of the losses that the rows had when their turn came.

    References
    ----------
    Tang, Zhai, Zheng (2024), doi 10.19734/j.issn.1001-3695.2024.04.0125.

    Examples
    --------
    >>> X, Y = [[0.0], [0.1], [0.9], [1.0]], [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> model = OMKMC(random_state=0).fit(X, Y)
    >>> model.predict([[0.05], [0.95]]).tolist(), model.kernel_weights_.shape
    ([[1, 0], [0, 1]], (11,))
    """

    kernel: str = choice("gaussian", "family of kernels", ("gaussian", "isolation"))
    alpha: float = non_negative(2**-5, "step size of the kernels' weights; 0 keeps them equal")
    lambda_: float = non_negative(1e-8, "weight of the functions' squared norms")
    max_sigma2: float = positive(2**5, "variance of the widest Gaussian kernel; each next one has half")
    min_sigma2: float = positive(2**-5, "least variance of a Gaussian kernel")
    min_psi: int = count(8, "cells in a partition of the first isolation kernel; each next one has double")
    max_psi: int | None = count(None, "most cells in a partition; never above half the rows")
    warm_up: int = count(3, "how many of the passes train each kernel on its own", least=0)

    @property
    def kernel_weights_(self) -> Array:
        return np.exp(self.log_weights_)

    def check_parameters(self) -> None:
        super().check_parameters()
        if self._rule().shrink <= 0:
            raise InputError(f"OMKMC: eta times lambda must be below 1, not {1 - self._rule().shrink:g}.")
        for name in ("sigma2", "psi"):
            least, most = getattr(self, f"min_{name}"), getattr(self, f"max_{name}")
            if most is not None and least > most:
                raise InputError(f"OMKMC: min_{name} ({least:g}) must not be above max_{name} ({most:g}).")

    def _new_functions(self, X: Matrix, seed: int, memo: Memo) -> Functions:
        n, d = X.shape
        if self.kernel == "gaussian":
            n_kernels = 1 + math.floor(math.log2(self.max_sigma2 / self.min_sigma2))
            return GaussianExpansions(d, self.n_labels_, self.max_sigma2, n_kernels)
        return CellTables(X, self.n_labels_, psi_series(n, self.min_psi, self.max_psi), self.t, seed, memo)

    def _rule(self) -> Rule:
        rule = super()._rule()
        return rule._replace(shrink=1 - rule.eta * float(self.lambda_), alpha=float(self.alpha))

    def _is_joint(self, epoch: int) -> bool:
        return bool(epoch >= self.warm_up)


_GRID = {"eta": powers(2, -4, 10), "alpha": (0.0, *powers(2, -9, 3))}
_GRID_WITHOUT_ALPHA = {"eta": _GRID["eta"]}
_GAUSSIAN = {"kernel": "gaussian", "eta": DEFAULT_ETA["gaussian"]}
_ISOLATION = {"kernel": "isolation", "eta": DEFAULT_ETA["isolation"]}
_variant = partial(
    Algorithm,
    estimator=OMKMC,
    citation="tang2024multi",
    basis=Basis.RECONSTRUCTED,
    family=Family.ONLINE,
    test_settings={"epochs": 3, "warm_up": 1, "t": 10},
)

ALGORITHMS = [
    _variant(
        name="omkmc-gk",
        title="OMKMC-GK",
        summary="online learning with 11 Gaussian kernels and their weights",
        settings=_GAUSSIAN,
        grid=_GRID,
    ),
    _variant(
        name="omkmc-ik",
        title="OMKMC-IK",
        summary="online learning with isolation kernels and their weights",
        settings=_ISOLATION,
        grid=_GRID,
    ),
    _variant(
        name="omkmc-gk-ew",
        title="OMKMC-GK-EW",
        summary="OMKMC-GK with equal weights",
        settings=_GAUSSIAN | {"alpha": 0.0},
        grid=_GRID_WITHOUT_ALPHA,
    ),
    _variant(
        name="omkmc-ik-ew",
        title="OMKMC-IK-EW",
        summary="OMKMC-IK with equal weights",
        settings=_ISOLATION | {"alpha": 0.0},
        grid=_GRID_WITHOUT_ALPHA,
    ),
]
