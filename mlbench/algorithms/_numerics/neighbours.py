"""Nearest rows by Euclidean distance, with ties kept as ties.

A matrix product gives all distances quickly, but its rounding splits equal ones. So it only draws up a
shortlist, whose distances are then summed term by term, in the same way for dense and sparse input.
"""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from mlbench.algorithms._numerics.compiled import compiled
from mlbench.arrays import Array, Matrix, dense
from mlbench.data.folds import SYNTHETIC
from mlbench.errors import InputError

_Rows: TypeAlias = tuple[Array, Array, Array]

_BLOCK_ENTRIES = 2**21
_DENSE_PRODUCT_FROM = 0.08
# Scaling leaves equal distances a few last bits apart: 3/7 - 2/7 is not 2/7 - 1/7 in floating point.
_TIE = 1 + 1e-13
_LARGEST_FEATURE = 1e145
_UNDERFLOW = 1e-30


def nearest_neighbours(
    X_train: Matrix, k: int, X_query: Matrix | None = None, groups: Array | None = None
) -> Array:
    """Return the indices, of shape (rows, k), of each query's nearest training rows, nearest first.

    Among equally distant rows the earlier comes first. Without `X_query` the training rows are the queries,
    and each is left out of its own list by index: a duplicate of it is a neighbour. With `groups`, the rest
    of its group is left out too, as a new row would have none there. A synthetic row stands alone.

    >>> nearest_neighbours(np.array([[0.0], [1.0], [2.0], [1.0]]), 2).tolist()
    [[1, 3], [3, 0], [1, 3], [1, 0]]
    """
    available = most_neighbours(X_train.shape[0], groups) if X_query is None else X_train.shape[0]
    if not 0 <= k <= available:
        raise ValueError(f"Cannot take {k} neighbours from {available} rows.")
    if k == 0:
        return np.empty(((X_train if X_query is None else X_query).shape[0], 0), dtype=np.intp)
    blocks = _neighbourhoods(X_train, k, X_query, groups)
    return np.vstack([rows[(sizes.cumsum() - sizes)[:, None] + np.arange(k)] for rows, _, sizes in blocks])


def most_neighbours(n_rows: int, groups: Array | None) -> int:
    """How many neighbours outside its own group every training row has."""
    return n_rows - (1 if groups is None else int(np.bincount(groups[groups != SYNTHETIC]).max()))


def neighbours_with_ties(X: Matrix, k: int) -> sparse.csr_array:
    """Return the 0/1 matrix that marks, in row i, every row no farther from row i than its k-th nearest.

    Row i itself counts as the nearest, and k is capped at the number of rows.

    >>> neighbours_with_ties(np.array([[0.0], [1.0], [2.0]]), 2).toarray().tolist()
    [[1.0, 1.0, 0.0], [1.0, 1.0, 1.0], [0.0, 1.0, 1.0]]
    """
    return (neighbour_places(X, k, X) > 0).astype(np.float64).sorted_indices()


def neighbour_places(X_train: Matrix, k: int, X_query: Matrix) -> sparse.csr_array:
    """Return, for each query, the places from 1 to k of its nearest training rows. Tied rows share a place.

    >>> neighbour_places(np.array([[0.0], [1.0], [2.0], [5.0]]), 2, np.array([[1.0]])).toarray().tolist()
    [[2, 1, 2, 0]]
    """
    n = X_train.shape[0]
    rows, places, sizes = map(np.concatenate, zip(*_neighbourhoods(X_train, min(k, n), X_query), strict=True))
    return sparse.csr_array((places, rows, np.append(0, sizes.cumsum())), shape=(len(sizes), n))


def _neighbourhoods(
    X_train: Matrix, k: int, X_query: Matrix | None, groups: Array | None = None
) -> Iterator[tuple[Array, Array, Array]]:
    """Yield, for each block of queries, their neighbours end to end, the places, and how many each has.

    A query's list holds its k nearest rows in order, followed by those that tie with the last.
    """
    train = _canonical(X_train)
    queries = train if X_query is None else _canonical(X_query)
    n, d = train.shape
    largest = max(max(rows.data.max(initial=0), -rows.data.min(initial=0)) for rows in (train, queries))
    if largest > _LARGEST_FEATURE:
        raise InputError("The features are too large for distances to be computed. Scale them first.")
    if train.nnz > _DENSE_PRODUCT_FROM * n * d:
        rough_train, rough_queries = _in_single_precision(X_train, X_train if X_query is None else X_query)
        columns = -2 * rough_train.T
    else:
        rough_train, rough_queries, columns = train, queries, -2 * train.T.tocsr()
    norms, query_norms = row_norms(rough_train, squared=True), row_norms(rough_queries, squared=True)
    error = 8 * (d + 8) * float(np.finfo(norms.dtype).eps) + 2 * (_TIE - 1)
    train_parts = _parts(train)
    for rows in gen_batches(queries.shape[0], max(1, _BLOCK_ENTRIES // n)):
        products = safe_sparse_dot(rough_queries[rows], columns, dense_output=True)
        if X_query is None:
            np.fill_diagonal(products[:, rows], np.inf)
            if groups is not None:
                products[(groups[rows, None] == groups) & (groups != SYNTHETIC)] = np.inf
        yield _settle(products, norms, query_norms[rows], k, error, train_parts, _parts(queries[rows]))


def _in_single_precision(X_train: Matrix, X_query: Matrix) -> tuple[Array, Array]:
    """Both sets of rows, moved to the origin and scaled alike, so that little is lost in the conversion."""
    train, queries = (dense(X).astype(np.float64, copy=False) for X in (X_train, X_query))
    centre = np.median(train[:: 1 + len(train) // 50], axis=0)
    train, queries = train - centre, queries - centre
    scale = max(train.max(), -train.min(), queries.max(), -queries.min()) or 1.0
    train /= scale
    return train.astype(np.float32), (queries / scale).astype(np.float32)


def _canonical(X: Matrix) -> sparse.csr_array:
    if isinstance(X, np.ndarray):
        present = X != 0
        if 2 * np.count_nonzero(present) > X.size:  # stored zeros add nothing to a distance
            indices, indptr = np.tile(np.arange(X.shape[1]), len(X)), np.arange(len(X) + 1) * X.shape[1]
            return sparse.csr_array((X.ravel(), indices, indptr), shape=X.shape, dtype=np.float64)
        indices = np.broadcast_to(np.arange(X.shape[1]), X.shape)[present]
        indptr = np.concatenate([[0], present.sum(axis=1).cumsum()])
        return sparse.csr_array((X[present], indices, indptr), shape=X.shape, dtype=np.float64)
    rows = sparse.csr_array(X, dtype=np.float64, copy=True)
    rows.sum_duplicates()
    return rows


def _parts(X: sparse.csr_array) -> _Rows:
    return X.data, X.indices.astype(np.int64, copy=False), X.indptr.astype(np.int64, copy=False)


@compiled()
def _settle(
    products: Array, norms: Array, query_norms: Array, k: int, error: float, train: _Rows, queries: _Rows
) -> tuple[Array, Array, Array]:
    neighbours, places = np.empty(products.size, dtype=np.int64), np.empty(products.size, dtype=np.int32)
    sizes, end = np.zeros(len(products), dtype=np.int64), 0
    for query in range(len(products)):
        shortlist = _shortlist(products[query], norms, query_norms[query], k, error)
        sizes[query] = _rank(shortlist, k, train, queries, query, neighbours[end:], places[end:])
        end += sizes[query]
    return neighbours[:end].copy(), places[:end].copy(), sizes


@compiled()
def _shortlist(products: Array, norms: Array, own_norm: float, k: int, error: float) -> Array:
    """The rows whose rough distance could, but for rounding, be no more than the k-th smallest."""
    smallest = np.full(k, np.inf)
    seen = np.empty(len(norms), dtype=np.int64)
    n_seen, limit = 0, np.inf
    for row in range(len(norms)):
        value = products[row] + norms[row]
        if value > limit:
            continue
        seen[n_seen] = row
        n_seen += 1
        if value < smallest[-1]:
            place = k - 1
            while place > 0 and smallest[place - 1] > value:
                smallest[place] = smallest[place - 1]
                place -= 1
            smallest[place] = value
            # Rounding grows with both norms; the query's and the distance together bound the row's.
            limit = smallest[-1] + error * (own_norm + abs(smallest[-1] + own_norm)) + _UNDERFLOW
    n_kept = 0
    for row in seen[:n_seen]:
        if products[row] + norms[row] <= limit:
            seen[n_kept] = row
            n_kept += 1
    return seen[:n_kept]


@compiled()
def _rank(
    shortlist: Array, k: int, train: _Rows, queries: _Rows, query: int, ranked: Array, places: Array
) -> int:
    """Write the query's neighbours and their places, and return their number."""
    distances = np.empty(len(shortlist))
    for at, row in enumerate(shortlist):
        distances[at] = _squared_distance(train, row, queries, query)
    n_ranked = 0
    while n_ranked < k:
        limit, place = distances.min() * _TIE, n_ranked + 1
        for at, row in enumerate(shortlist):
            if distances[at] <= limit:
                distances[at] = np.inf
                ranked[n_ranked], places[n_ranked] = row, place
                n_ranked += 1
    return n_ranked


@compiled()
def _squared_distance(A: _Rows, row_a: int, B: _Rows, row_b: int) -> float:
    (values_a, columns_a, starts_a), (values_b, columns_b, starts_b) = A, B
    a, end_a, b, end_b = starts_a[row_a], starts_a[row_a + 1], starts_b[row_b], starts_b[row_b + 1]
    total = 0.0
    # Rows that both fill every column up to their last need no merging.
    if 0 < end_a - a == end_b - b == columns_a[end_a - 1] + 1 == columns_b[end_b - 1] + 1:
        first, second = values_a[a:end_a], values_b[b:end_b]
        for column in range(len(first)):
            total += (first[column] - second[column]) ** 2
        return total
    while a < end_a or b < end_b:
        in_a = b == end_b or (a < end_a and columns_a[a] <= columns_b[b])
        in_b = a == end_a or (b < end_b and columns_b[b] <= columns_a[a])
        difference = (values_a[a] if in_a else 0.0) - (values_b[b] if in_b else 0.0)
        total += difference * difference
        a += in_a
        b += in_b
    return total
