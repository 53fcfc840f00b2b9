"""Singular values and vectors through the smaller Gram matrix, which is several times as fast as an SVD."""

from typing import NamedTuple, Self

import numpy as np
from scipy import linalg
from sklearn.utils.extmath import safe_sparse_dot

from mlbench.algorithms._numerics.compiled import compiled
from mlbench.arrays import Array, Matrix, require_memory


class Spectrum(NamedTuple):
    """X'X = vectors diag(values) vectors', without the directions that only rounding fills."""

    values: Array
    vectors: Array

    @classmethod
    def of(cls, X: Matrix) -> Self:
        n, d = X.shape
        require_memory(8 * min(n, d) * (3 * min(n, d) + d), f"The spectrum of {n:,} rows of {d:,} features")
        gram = safe_sparse_dot(*((X.T, X) if d <= n else (X, X.T)), dense_output=True)
        values, vectors = linalg.eigh(gram, driver="evd", overwrite_a=True)
        kept = values > np.finfo(np.float64).eps * values[-1]
        values, vectors = values[kept], vectors[:, kept]
        return cls(values, vectors if d <= n else X.T @ (vectors / np.sqrt(values)))

    def solve(self, right: Array, penalty: float) -> Array:
        """Return (X'X + penalty I)^-1 right, for a penalty above 0.

        >>> Spectrum.of(np.array([[1.0, 0.0]])).solve(np.array([[4.0], [4.0]]), 1).tolist()
        [[2.0], [4.0]]
        """
        explained = (self.values / (self.values + penalty))[:, None] * (self.vectors.T @ right)
        return (right - self.vectors @ explained) / penalty


def shrink_singular_values(A: Array, amount: float) -> tuple[Array, float]:
    """Lower every singular value of A by `amount`, not below 0. Return the result and the sum of those left.

    >>> shrunk, total = shrink_singular_values(np.diag([4.0, 0.5]), 1)
    >>> shrunk.tolist(), total
    ([[3.0, 0.0], [0.0, 0.0]], 3.0)
    """
    if A.shape[0] < A.shape[1]:
        shrunk, total = shrink_singular_values(A.T, amount)
        return np.ascontiguousarray(shrunk.T), total
    return _shrunk(np.ascontiguousarray(A), float(amount))


@compiled()
def _shrunk(A: Array, amount: float) -> tuple[Array, float]:
    gram = A.T @ A
    if np.trace(gram) <= amount**2:
        return np.zeros_like(A), 0.0
    squares, vectors = np.linalg.eigh(gram)
    values = np.sqrt(np.maximum(squares, amount**2))
    shrunk = A @ ((vectors * (1 - amount / values)) @ vectors.T) if amount else A
    return shrunk, np.maximum(values - amount, 0).sum()
