"""Products with X'X, which is far larger than X itself where the features are many."""

import numpy as np
from sklearn.utils.extmath import safe_sparse_dot

from mlbench.algorithms._numerics.products import cost_of_product, multiply, transposed
from mlbench.arrays import Array, Matrix


class Gram:
    """`array` is X'X. A product goes through that or through X twice, whichever is less work.

    >>> (Gram(np.array([[1.0, 2.0, 0.0]])) @ np.ones((3, 1))).tolist()
    [[3.0], [6.0], [0.0]]
    """

    def __init__(self, X: Matrix) -> None:
        self.X, self.X_t = X, transposed(X)
        self.array = safe_sparse_dot(X.T, X, dense_output=True)

    def __matmul__(self, W: Array) -> Array:
        if 2 * cost_of_product(self.X) < cost_of_product(self.array):
            return multiply(self.X_t, multiply(self.X, W))
        # X'X is symmetric, and BLAS is up to twice as fast with the narrow matrix on the left.
        return np.ascontiguousarray((W.T @ self.array).T)
