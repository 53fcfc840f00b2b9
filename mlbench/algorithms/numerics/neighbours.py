"""Nearest rows by Euclidean distance, with ties kept as ties.

A matrix product gives all distances quickly, but its rounding splits equal ones. So it only draws up a
shortlist, whose distances are then summed term by term, in the same way for dense and sparse input.
"""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from mlbench.algorithms.numerics.compiled import compiled
from mlbench.arrays import Array, Matrix, dense

_Rows: TypeAlias = tuple[Array, Array, Array]

_BLOCK_ENTRIES = 2**22
_DENSE_PRODUCT_FROM = 0.08
# Scaling leaves equal distances a few last bits apart: 3/7 - 2/7 is not 2/7 - 1/7 in floating point.
_TIE = 1 + 1e-13


def nearest_neighbours(X_train: Matrix, k: int, X_query: Matrix | None = None) -> Array:
    """Return the indices, of shape (rows, k), of each query's nearest training rows, nearest first.

    Among equally distant rows the earlier comes first. Without `X_query` the training rows are the queries,
    and each is left out of its own list by index: a duplicate of it is a neighbour.

    >>> nearest_neighbours(np.array([[0.0], [1.0], [2.0], [1.0]]), 2).tolist()
    [[1, 3], [3, 0], [1, 3], [1, 0]]
    """
    available = X_train.shape[0] - (X_query is None)
    if not 0 <= k <= available:
        raise ValueError(f"Cannot take {k} neighbours from {available} rows.")
    if k == 0:
        return np.empty(((X_train if X_query is None else X_query).shape[0], 0), dtype=np.intp)
    return np.array(
        [ranked[:k].copy() for ranked in _neighbourhoods(X_train, k, X_query)], dtype=np.intp
    ).reshape(-1, k)


def neighbours_with_ties(X: Matrix, k: int) -> sparse.csr_array:
    """Return the 0/1 matrix that marks, in row i, every row no farther from row i than its k-th nearest.

    Row i itself counts as the nearest, and k is capped at the number of rows.

    >>> neighbours_with_ties(np.array([[0.0], [1.0], [2.0]]), 2).toarray().tolist()
    [[1.0, 1.0, 0.0], [1.0, 1.0, 1.0], [0.0, 1.0, 1.0]]
    """
    n = X.shape[0]
    rows = [np.sort(ranked) for ranked in _neighbourhoods(X, min(k, n), X)]
    indptr = np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((np.ones(indptr[-1]), np.concatenate(rows), indptr), shape=(n, n))


def _neighbourhoods(X_train: Matrix, k: int, X_query: Matrix | None) -> Iterator[Array]:
    """Yield each query's k nearest rows in order, followed by those that tie with the last."""
    train = _canonical(X_train)
    queries = train if X_query is None else _canonical(X_query)
    n, d = train.shape
    norms = row_norms(train, squared=True)
    slack = 8 * (d + 500) * np.finfo(np.float64).eps * (row_norms(queries, squared=True) + norms.max())
    if not (slack < 1e290).all():
        raise ValueError("The features are too large for distances to be computed. Scale them first.")
    is_filled = train.nnz > _DENSE_PRODUCT_FROM * n * d
    columns = -2 * (dense(train).T if is_filled else train.T.tocsr())
    block_rows = max(1, _BLOCK_ENTRIES // n)
    for start in range(0, queries.shape[0], block_rows):
        block = queries[start : start + block_rows]
        rough = safe_sparse_dot(dense(block) if is_filled else block, columns, dense_output=True)
        if X_query is None:
            np.fill_diagonal(rough[:, start:], np.inf)
        train_rows, block_parts = _parts(train), _parts(block)
        for i, products in enumerate(rough):
            shortlist = _shortlist(products, norms, k, slack[start + i])
            yield _ranked(shortlist, k, train_rows, block_parts, i)


def _canonical(X: Matrix) -> sparse.csr_array:
    if isinstance(X, np.ndarray):
        present = X != 0
        indices = np.broadcast_to(np.arange(X.shape[1]), X.shape)[present]
        indptr = np.concatenate([[0], present.sum(axis=1).cumsum()])
        return sparse.csr_array((X[present], indices, indptr), shape=X.shape, dtype=np.float64)
    rows = sparse.csr_array(X, dtype=np.float64, copy=True)
    rows.sum_duplicates()
    return rows


def _parts(X: sparse.csr_array) -> _Rows:
    return X.data, X.indices.astype(np.int64, copy=False), X.indptr.astype(np.int64, copy=False)


@compiled()
def _shortlist(products: Array, norms: Array, k: int, slack: float) -> Array:
    """The rows whose rough distance (less the query's own norm) is within `slack` of the k-th smallest."""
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
            limit = smallest[-1] + slack
    n_kept = 0
    for row in seen[:n_seen]:
        if products[row] + norms[row] <= limit:
            seen[n_kept] = row
            n_kept += 1
    return seen[:n_kept]


@compiled()
def _ranked(shortlist: Array, k: int, train: _Rows, queries: _Rows, query: int) -> Array:
    distances = np.empty(len(shortlist))
    for place, row in enumerate(shortlist):
        distances[place] = _squared_distance(train, row, queries, query)
    ranked = np.empty_like(shortlist)
    n_ranked = 0
    while n_ranked < k:
        limit = distances.min() * _TIE
        for place, row in enumerate(shortlist):
            if distances[place] <= limit:
                distances[place] = np.inf
                ranked[n_ranked] = row
                n_ranked += 1
    return ranked[:n_ranked]


@compiled()
def _squared_distance(A: _Rows, row_a: int, B: _Rows, row_b: int) -> float:
    (values_a, columns_a, starts_a), (values_b, columns_b, starts_b) = A, B
    a, end_a, b, end_b = starts_a[row_a], starts_a[row_a + 1], starts_b[row_b], starts_b[row_b + 1]
    total = 0.0
    while a < end_a or b < end_b:
        in_a = b == end_b or (a < end_a and columns_a[a] <= columns_b[b])
        in_b = a == end_a or (b < end_b and columns_b[b] <= columns_a[a])
        difference = (values_a[a] if in_a else 0.0) - (values_b[b] if in_b else 0.0)
        total += difference * difference
        a += in_a
        b += in_b
    return total
