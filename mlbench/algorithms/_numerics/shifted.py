"""Products with features that were sparse until scaling moved their zeros."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from mlbench.algorithms._numerics.compiled import compiled
from mlbench.algorithms._numerics.products import by_density, transposed
from mlbench.algorithms._numerics.running_product import RunningProduct
from mlbench.algorithms._numerics.thin_products import in_single_precision, rough_product
from mlbench.arrays import Array, Matrix, dense


class ShiftedRows:
    """X in single precision. Where that is sparse, it is held as `rows` plus its columns' minimum.

    >>> X = ShiftedRows(np.eye(6) - 1)
    >>> X.rows.nnz, X.running_product(1)(np.ones((6, 1))).ravel().tolist()
    (6, [-5.0, -5.0, -5.0, -5.0, -5.0, -5.0])
    """

    def __init__(self, X: Matrix) -> None:
        shift = dense(X.min(axis=0)).ravel()
        rows = by_density(dense(X) - shift if shift.any() else X, np.float64)
        self.shift = shift if sparse.issparse(rows) and shift.any() else None
        self.rows = in_single_precision(rows if sparse.issparse(rows) else dense(X))
        self._columns = in_single_precision(transposed(self.rows))

    def running_product(self, width: int) -> Callable[[Array], Array]:
        """Gives XW for one W after another."""
        return RunningProduct(self._times, self.rows.shape[1], width)

    def _times(self, W: Array) -> Array:
        product = rough_product(self.rows, W)
        return product if self.shift is None else _plus_outer(product, np.ones(len(product)), self.shift @ W)

    def transposed_times(self, R: Array) -> Array:
        """Return X'R."""
        product = rough_product(self._columns, R)
        return product if self.shift is None else _plus_outer(product, self.shift, np.ones(len(R)) @ R)


@compiled()
def _plus_outer(A: Array, column: Array, row: Array) -> Array:
    out = np.empty(A.shape)
    for i in range(len(column)):
        for j in range(len(row)):
            out[i, j] = A[i, j] + column[i] * row[j]
    return out
