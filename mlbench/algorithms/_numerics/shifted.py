"""Products with features that were sparse until scaling moved their zeros."""

import numpy as np

from mlbench.algorithms._numerics.products import by_density, multiply, transposed
from mlbench.arrays import Array, Matrix, dense


class ShiftedRows:
    """X as `rows` plus a `shift` that every row shares. The shift is the columns' minimum.

    >>> X = ShiftedRows(np.array([[-1.0, -2.0], [-1.0, 3.0]]))
    >>> X.rows.tolist(), X.times(np.ones((2, 1))).tolist()
    ([[0.0, 0.0], [0.0, 5.0]], [[-3.0], [2.0]])
    """

    def __init__(self, X: Matrix) -> None:
        self.shift = dense(X.min(axis=0)).ravel()
        self.rows = by_density(dense(X) - self.shift if self.shift.any() else X, np.float64)
        self._columns = transposed(self.rows)

    def times(self, W: Array) -> Array:
        """Return XW."""
        product = multiply(self.rows, W)
        product += self.shift @ W
        return product

    def transposed_times(self, R: Array) -> Array:
        """Return X'R."""
        product = multiply(self._columns, R)
        product += np.outer(self.shift, R.sum(axis=0))
        return product
