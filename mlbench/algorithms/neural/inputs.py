"""Scaling a network's input a batch at a time, so that sparse rows need never all be dense."""

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from mlbench.arrays import Array, Matrix, dense
from mlbench.scaling import ColumnScaler

SCALES = ("standard", "minmax", "quantile", "none")
_COLUMNS_AT_ONCE = 64
_TAIL = 1e-7  # as in scikit-learn's QuantileTransformer, which cannot centre sparse columns


def fit_scale(X: Matrix, scale: str, random: np.random.RandomState) -> dict[str, Array]:
    """`quantile` makes each column standard normal, unless it has only one or two values."""
    if scale != "quantile":
        return vars(ColumnScaler.fit(X, scale))
    levels = np.linspace(0, 1, np.clip(X.shape[0] // 30, 10, 1000))
    by_column, quantiles = X if isinstance(X, np.ndarray) else sparse.csc_array(X), {}
    for start in range(0, X.shape[1], _COLUMNS_AT_ONCE):
        block = dense(by_column[:, start : start + _COLUMNS_AT_ONCE])
        has_third_value = ((block.min(axis=0) < block) & (block < block.max(axis=0))).any(axis=0)
        for column in np.flatnonzero(has_third_value):
            noisy = block[:, column] + random.normal(0, 1e-5, len(block))
            quantiles[start + column] = np.quantile(noisy, levels)
    return {"columns": np.array(list(quantiles), int), "quantiles": np.array(list(quantiles.values()))}


def scaled(X: Matrix, scale: dict[str, Array]) -> Array:
    if "quantiles" not in scale:
        return dense(ColumnScaler(**scale)(X))
    rows, levels = np.array(dense(X)), np.linspace(0, 1, scale["quantiles"].shape[-1])
    for column, quantiles in zip(scale["columns"], scale["quantiles"], strict=True):
        rows[:, column] = ndtri(np.interp(rows[:, column], quantiles, levels).clip(_TAIL, 1 - _TAIL))
    return rows
