"""The training rows that a network does not learn from, and what they decide. An unknown label is NaN."""

import math

import numpy as np

from mlbench.arrays import Array
from mlbench.data.folds import cut_folds, n_units, real_rows


def split_rows(order: Array, share: float, groups: Array | None) -> tuple[Array, Array]:
    """The rows to learn from and those held out. Synthetic rows are among the first.

    >>> split_rows(np.arange(11), 0.1, None)
    (array([ 2,  3,  4,  5,  6,  7,  8,  9, 10]), array([0, 1]))
    """
    if not share or n_units(len(order), groups) < 2:
        return np.sort(order), order[:0]
    n_real = len(real_rows(len(order), groups))
    n_held_out = min(math.ceil(round(share * n_real, 9)), n_real - 1)  # 0.1 * 30 is a little over 3
    is_held_out = cut_folds(order, [n_held_out, n_real - n_held_out], groups) == 0
    return np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)


def merit(logits: Array, Y: Array) -> tuple[float, float, float]:
    """Higher is better: average precision, then fewer wrong cells, then a lower log loss.

    The last decides where there is little to rank, as with one label.
    """
    margins = np.where(Y == 1, logits, -logits)[~np.isnan(Y)]
    return _average_precision(logits, Y), -int(np.sum(margins <= 0)), -np.logaddexp(0, -margins).sum()


def _average_precision(logits: Array, Y: Array) -> float:
    """Over the rows with a true label. Unknown cells rank last, and a false label wins a tie."""
    order = np.lexsort((Y, np.where(np.isnan(Y), np.inf, -logits)))
    is_true = np.take_along_axis(Y, order, axis=1) == 1
    is_true = is_true[is_true.any(axis=1)]
    precision = is_true.cumsum(axis=1) / np.arange(1, Y.shape[1] + 1)
    return float(precision.mean(axis=1, where=is_true).mean()) if len(is_true) else 0.0


def best_cut(logits: Array, Y: Array) -> float:
    """The midpoint between neighbouring logits that gets fewest cells wrong; of equals, the lowest.

    >>> best_cut(np.array([[1.0, 2.0, 4.0, 8.0]]), np.array([[0, 0, 1, np.nan]]))
    3.0
    """
    known = ~np.isnan(Y)
    values, place = np.unique(logits[known], return_inverse=True)
    if len(values) < 2:
        return 0.0
    # A cut that rises past a value gets its true cells wrong and its false cells right.
    errors = np.bincount(place, 2.0 * Y[known] - 1).cumsum()[:-1]
    return float(values[errors.argmin() :][:2].mean())
