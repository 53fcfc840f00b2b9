"""Labels with unknown cells. Wherever they are one array, it is of floats, with NaN in those cells."""

import numpy as np

from mlbench.arrays import Array
from mlbench.grouping import grouped


def has_unknown(Y: Array) -> bool:
    return Y.dtype.kind == "f" and bool(np.isnan(Y).any())


def known_cells(Y: Array) -> Array:
    return ~np.isnan(Y) if Y.dtype.kind == "f" else np.ones(Y.shape, dtype=bool)


def known_means(Y: Array) -> Array:
    """Each label's share of positives among its known cells; 0 if it has none.

    >>> known_means(np.array([[1, np.nan], [0, np.nan], [np.nan, np.nan]]))
    array([0.5, 0. ])
    """
    return np.nansum(Y, axis=0) / np.maximum(known_cells(Y).sum(axis=0), 1)


def labels_by_known_rows(Y: Array) -> list[tuple[Array, Array]]:
    """The numbers of each set of labels that are known on the same rows, and the numbers of those rows.

    >>> labels_by_known_rows(np.array([[1, np.nan, 0], [0, 1, 1]]))
    [(array([0, 2]), array([0, 1])), (array([1]), array([1]))]
    """
    known = known_cells(Y).T
    alike = grouped(range(len(known)), lambda label: known[label].tobytes())
    return [(np.array(labels), np.flatnonzero(known[labels[0]])) for labels in alike.values()]


def with_nan(Y: Array, unknown: Array | None) -> Array:
    """Y itself, if no cell is unknown."""
    return np.where(unknown, np.nan, Y) if unknown is not None and unknown.any() else Y


def own_labels(Y: Array) -> Array:
    """A copy for a user's code: of int64, unless there is a NaN to keep."""
    return Y.astype(np.float64 if has_unknown(Y) else np.int64)
