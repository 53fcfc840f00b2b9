"""Rows with equal features, which a split must not part: a model would be tested on what it has seen."""

import hashlib
from itertools import pairwise

import numpy as np
from scipy import sparse

from mlbench.arrays import Array, Matrix

CHOICES = ("together", "apart")
CATEGORY_REPEATS = 10  # rows that repeat so often on average are categories, such as sex and blood group


def units(X: Matrix, groups: Array | None) -> Array | None:
    """Number the sets of rows that share their features or a group. If copies add nothing, it is `groups`.

    >>> X = np.array([[1.0], [2], [1], [3], [4], [5], [6]])
    >>> units(X, None), units(X, np.array([0, 1, 2, 2, 3, 3, 4]))
    (array([0, 1, 0, 2, 3, 4, 5]), array([0, 1, 0, 0, 2, 2, 3]))
    """
    first, n_rows = first_equal(X), X.shape[0]
    sizes = np.bincount(first)
    if n_rows >= CATEGORY_REPEATS * np.count_nonzero(sizes):
        return groups
    # No even split could hold most of the rows on one side, as when most texts are empty.
    first = np.where(2 * sizes[first] > n_rows, np.arange(n_rows), first)
    own = np.arange(n_rows) if groups is None else groups
    if np.array_equal(own[first], own):
        return groups
    if groups is None:
        return np.unique(first, return_inverse=True)[1]
    joined = _joined(groups, groups[first])
    # Common rows can chain most groups into one, which would leave nothing to test on.
    return groups if 2 * np.bincount(joined).max() > n_rows else joined


def _joined(groups: Array, linked: Array) -> Array:
    from scipy.sparse.csgraph import connected_components  # slow to import

    links = sparse.coo_matrix((np.ones(len(groups)), (groups, linked)), shape=(groups.max() + 1,) * 2)
    return connected_components(links, directed=False)[1][groups].astype(np.int64)


def first_equal(X: Matrix) -> Array:
    """For each row, the number of the first row with the same cells. Missing equals missing."""
    rows = np.arange(X.shape[0])
    first = first_alike(_sketch(X))
    # Check each guess. Rows that fail, as those with a missing value do, are told apart by their hashes.
    doubtful = np.zeros(len(rows), bool)
    for some in _in_pieces(rows[first != rows], X):
        differing = some[(X[some] != X[first[some]]).nonzero()[0]]
        doubtful[differing] = doubtful[first[differing]] = True
    seen: dict[bytes, int] = {}
    for some in _in_pieces(rows[doubtful], X):
        first[some] = list(map(seen.setdefault, _row_keys(X[some]), some.tolist()))
    return first


def first_alike(values: Array) -> Array:
    """For each value, where it first occurs."""
    distinct, codes = np.unique(values, return_inverse=True)
    first = np.full(len(distinct), len(values))
    np.minimum.at(first, codes, np.arange(len(values)))
    return first[codes]


def _in_pieces(rows: Array, X: Matrix) -> list[Array]:
    """Few enough rows at a time that their cells stay in the processor's cache."""
    return np.array_split(rows, len(rows) * X.size // X.shape[0] // 100_000 + 1)


def _sketch(X: Matrix) -> Array:
    """A cheap number for each row. Equal rows share it, and few others do."""
    weights = np.random.default_rng(0).random(int(X.shape[1])).astype(X.dtype)
    with np.errstate(over="ignore", invalid="ignore"):
        if isinstance(X, np.ndarray):
            # Not a matrix product, whose rounding may depend on a row's position.
            sketch = np.einsum("ij,j->i", X, weights)
            gappy = np.flatnonzero(np.isnan(sketch))
            sketch[gappy] = np.nansum(X[gappy] * weights, axis=1)
        else:
            X = _canonical(X)
            X.data[np.isnan(X.data)] = 0
            sketch = X @ weights
    return np.nan_to_num(sketch)


def _canonical(X: sparse.csr_array) -> sparse.csr_array:
    X = X.copy()
    X.sum_duplicates()
    X.eliminate_zeros()
    return X


def _row_keys(X: Matrix) -> list[bytes]:
    if isinstance(X, np.ndarray):
        return [hashlib.sha256(row.data).digest() for row in _plain(X)]
    X = _canonical(X)
    cells = np.column_stack([X.indices, _plain(X.data)])
    return [hashlib.sha256(cells[start:stop].tobytes()).digest() for start, stop in pairwise(X.indptr)]


def _plain(values: Array) -> Array:
    """One pattern of bits for each value: 0.0 for -0.0, and one NaN of the many."""
    return np.ascontiguousarray(np.where(np.isnan(values), np.nan, values + 0.0))
