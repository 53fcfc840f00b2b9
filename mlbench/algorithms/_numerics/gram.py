"""Products with X'X, which is far larger than X itself where the features are many."""

from typing import NamedTuple, Self

import numpy as np
from sklearn.utils.extmath import safe_sparse_dot

from mlbench.algorithms._numerics.products import cost_of_product, multiply, transposed
from mlbench.arrays import Array, Matrix


class Gram(NamedTuple):
    """`array` is X'X. `factors` are X' and X, where a product through them is less work.

    >>> (Gram.of(np.array([[1.0, 2.0, 0.0]])) @ np.ones((3, 1))).tolist()
    [[3.0], [6.0], [0.0]]
    """

    array: Array
    factors: tuple[Matrix, Matrix] | None

    @classmethod
    def of(cls, X: Matrix) -> Self:
        array = safe_sparse_dot(X.T, X, dense_output=True)
        return cls(array, (transposed(X), X) if 2 * cost_of_product(X) < cost_of_product(array) else None)

    def __matmul__(self, W: Array) -> Array:
        if self.factors:
            X_t, X = self.factors
            return multiply(X_t, multiply(X, W))
        # X'X is symmetric, and BLAS is up to twice as fast with the narrow matrix on the left.
        return np.ascontiguousarray((W.T @ self.array).T)
