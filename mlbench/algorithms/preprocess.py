"""What a method does to its own input: the steps of its `preprocess` parameter."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms

from mlbench.algorithms._numerics.whitening import Whitener
from mlbench.algorithms.parameters import parameter
from mlbench.arrays import Matrix, side_by_side
from mlbench.scaling import ColumnScaler

_FITTED_STEPS: dict[str, Callable[[Matrix], Callable[[Matrix], Matrix]]] = {
    **{name: partial(ColumnScaler.fit, scaling=name) for name in ("minmax", "symmetric", "standard")},
    "whiten": Whitener.fit,
}
_STEPS = ("none", *_FITTED_STEPS, "unit", "bias")


def _is_valid(steps: Any) -> bool:
    return steps is None or (isinstance(steps, str) and set(steps.split("+")) <= set(_STEPS))


PREPROCESS = parameter(
    "none", "steps applied to the input", f"{', '.join(_STEPS)}; several joined by +", _is_valid
)


def unit_rows_without_zeros(X: Matrix) -> Matrix:
    """Scale rows to unit length. A zero row becomes constant, as LLSF's authors add 2^-52 to every entry."""
    is_zero = row_norms(X)[:, None] == 0
    constant = np.full((1, X.shape[1]), X.shape[1] ** -0.5)
    if isinstance(X, np.ndarray):
        return np.where(is_zero, constant, normalize(X))
    return normalize(X) + sparse.csr_array(is_zero) @ sparse.csr_array(constant)


def append_ones(X: Matrix) -> Matrix:
    return side_by_side([X, np.ones((X.shape[0], 1), dtype=X.dtype)])


class Preprocessor:
    """The steps of one `preprocess` value, applied in the order written."""

    def __init__(self, steps: str | None, unit: Callable[[Matrix], Matrix] = normalize) -> None:
        self._names = [name for name in (steps or "none").split("+") if name != "none"]
        self._fixed_steps = {"unit": unit, "bias": append_ones}
        self._steps: list[Callable[[Matrix], Matrix]] = []

    def fit_transform(self, X: Matrix) -> Matrix:
        self._steps = []
        for name in self._names:
            self._steps.append(self._fixed_steps.get(name) or _FITTED_STEPS[name](X))
            X = self._steps[-1](X)
        return X

    def transform(self, X: Matrix) -> Matrix:
        for step in self._steps:
            X = step(X)
        return X
