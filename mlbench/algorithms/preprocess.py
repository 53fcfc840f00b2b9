"""What a method does to its own input: the steps of its `preprocess` parameter."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from mlbench.algorithms._numerics.fitted_steps import Whitener, symmetric_scaler
from mlbench.algorithms.parameters import Parameter
from mlbench.arrays import Matrix
from mlbench.scaling import ColumnScaler

_FITTED_STEPS: dict[str, Callable[[Matrix], Callable[[Matrix], Matrix]]] = {
    "minmax": partial(ColumnScaler.fit, scaling="minmax"),
    "symmetric": symmetric_scaler,
    "standard": partial(ColumnScaler.fit, scaling="standard"),
    "whiten": Whitener.fit,
}
_STEPS = ("none", *_FITTED_STEPS, "unit", "bias")


def _is_valid(steps: Any) -> bool:
    return steps is None or (isinstance(steps, str) and set(steps.split("+")) <= set(_STEPS))


PREPROCESS = Parameter("steps applied to the input", f"{', '.join(_STEPS)}; several joined by +", _is_valid)


def unit_rows(X: Matrix) -> Matrix:
    """Scale each row to unit length; a zero row stays zero."""
    return normalize(X)


def append_ones(X: Matrix) -> Matrix:
    ones = np.ones((X.shape[0], 1), dtype=X.dtype)
    return np.hstack([X, ones]) if isinstance(X, np.ndarray) else sparse.hstack([X, ones], format="csr")


class Preprocessor:
    """The steps of one `preprocess` value, applied in the order written."""

    def __init__(self, steps: str | None, unit: Callable[[Matrix], Matrix] = unit_rows) -> None:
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
