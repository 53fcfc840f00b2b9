"""k-means with one k-means++ start, cheap enough to run twice for each of hundreds of labels."""

import numpy as np
from sklearn.utils.extmath import row_norms

from mlbench.algorithms._numerics.compiled import compiled
from mlbench.algorithms._numerics.products import multiply
from mlbench.arrays import Array, Matrix

_MAX_ROUNDS = 100
# A squared distance below this share of the row's squared norm is only rounding.
_ROUNDING = 1e-12


def k_means(X: Matrix, m: int, random: np.random.RandomState) -> tuple[Array, Array]:
    """Return m centres, of shape (m, features), and the cluster of each row of the float64 matrix X.

    An emptied cluster restarts at the row farthest from its centre. With fewer than m distinct rows, some
    centres are repeated.

    >>> centres, _ = k_means(np.array([[0.0], [1.0], [10.0], [11.0]]), 2, np.random.RandomState(0))
    >>> sorted(centres.ravel().tolist())
    [0.5, 10.5]
    """
    norms = row_norms(X, squared=True)
    columns = _seeds(X, norms, m, random)
    products, clusters = np.empty((len(norms), m)), np.full(len(norms), -1)
    for _ in range(_MAX_ROUNDS):
        nearest, distances = _nearest(
            multiply(X, columns, out=products), np.einsum("ij,ij->j", columns, columns)
        )
        sizes = np.bincount(nearest, minlength=m)
        _refill(nearest, sizes, distances + norms, norms)
        if np.array_equal(nearest, clusters):
            break
        clusters = nearest
        np.divide(_cluster_sums(X, clusters, m), sizes, out=columns, where=sizes > 0)
    return columns.T, clusters


def _seeds(X: Matrix, norms: Array, m: int, random: np.random.RandomState) -> Array:
    """Rows drawn with chances in proportion to their squared distance from those drawn before, as columns."""
    seeds, chances = np.zeros((m, X.shape[1])), np.ones(len(norms))
    for count, (seed, draw) in enumerate(zip(seeds, random.random_sample(m), strict=True)):
        totals = chances.cumsum()
        row = min(np.searchsorted(totals, draw * totals[-1], side="right"), len(norms) - 1)
        if isinstance(X, np.ndarray):
            seed[:] = X[row]
        else:
            stored = slice(X.indptr[row], X.indptr[row + 1])
            seed[X.indices[stored]] = X.data[stored]
        distances = np.maximum(norms + norms[row] - 2 * (X @ seed), 0)
        chances = np.minimum(chances, distances) if count else distances
    return np.ascontiguousarray(seeds.T)


def _refill(clusters: Array, sizes: Array, distances: Array, norms: Array) -> None:
    for empty in np.flatnonzero(sizes == 0):
        spare = (sizes[clusters] > 1) & (distances > _ROUNDING * norms)
        if not spare.any():
            return
        row = np.argmax(distances * spare)
        sizes[clusters[row]] -= 1
        clusters[row], sizes[empty] = empty, 1


def _cluster_sums(X: Matrix, clusters: Array, m: int) -> Array:
    if isinstance(X, np.ndarray):
        return _dense_sums(X, clusters, m).T
    return _sparse_sums(X.indptr, X.indices, X.data, clusters, np.zeros((X.shape[1], m)))


@compiled()
def _nearest(products: Array, centre_norms: Array) -> tuple[Array, Array]:
    """Each row's nearest centre, and its squared distance less the row's own squared norm."""
    nearest, distances = np.empty(len(products), dtype=np.int64), np.empty(len(products))
    for row in range(len(products)):
        best, least = 0, np.inf
        for centre in range(len(centre_norms)):
            distance = centre_norms[centre] - 2 * products[row, centre]
            if distance < least:
                best, least = centre, distance
        nearest[row], distances[row] = best, least
    return nearest, distances


@compiled()
def _dense_sums(X: Array, clusters: Array, m: int) -> Array:
    sums = np.zeros((m, X.shape[1]))
    for row, cluster in enumerate(clusters):
        for feature in range(X.shape[1]):
            sums[cluster, feature] += X[row, feature]
    return sums


@compiled()
def _sparse_sums(indptr: Array, indices: Array, data: Array, clusters: Array, sums: Array) -> Array:
    for row, cluster in enumerate(clusters):
        for at in range(indptr[row], indptr[row + 1]):
            sums[indices[at], cluster] += data[at]
    return sums
