"""Squared distances from one large set of rows to many small ones."""

import numpy as np
from sklearn.utils.extmath import row_norms

from mlbench.algorithms._numerics.compiled import compiled
from mlbench.algorithms._numerics.lanes import aligned_zeros
from mlbench.algorithms._numerics.products import by_density, multiply
from mlbench.arrays import Array, Matrix

# Below this squared length, the distance of two whole-numbered rows is exact in single precision.
_EXACT_IN_SINGLE = 2**22


class DistancesFrom:
    """Prepares X once. Whole numbers, such as word counts, give exact distances, so their ties stay ties.

    >>> DistancesFrom(np.array([[0.0, 0.0], [1.0, 1.0]])).to(np.array([[3.0, 4.0]])).tolist()
    [[25.0], [13.0]]
    """

    def __init__(self, X: Matrix) -> None:
        X = by_density(X, np.float64)
        # Far from the origin, |a|² + |b|² - 2 a.b cancels. A row as the origin keeps whole numbers whole.
        self._origin = X[0].copy() if isinstance(X, np.ndarray) and len(X) else None
        self._rows = X if self._origin is None else X - self._origin
        self._norms = row_norms(self._rows, squared=True)
        self._single = self._rows.astype(np.float32) if _is_exact(self._rows, self._norms) else None

    def to(self, block: Matrix) -> Array:
        """Return an array of shape (rows of X, rows of the block). The block is made dense."""
        block = block if isinstance(block, np.ndarray) else block.toarray()
        if self._origin is not None:
            block = block - self._origin
        norms = row_norms(block, squared=True)
        rows = self._single if self._single is not None and _is_exact(block, norms) else self._rows
        columns = aligned_zeros(block.shape[::-1], rows.dtype)
        columns[:] = block.T
        distances = multiply(rows, columns, aligned_zeros((rows.shape[0], block.shape[0]), rows.dtype))
        _products_to_distances(distances, self._norms.astype(rows.dtype), norms.astype(rows.dtype))
        return distances


def _is_exact(X: Matrix, norms: Array) -> bool:
    values = X if isinstance(X, np.ndarray) else X.data
    return bool((norms < _EXACT_IN_SINGLE).all() and (values == np.rint(values)).all())


@compiled(fastmath={"nnan", "nsz"})
def _products_to_distances(products: Array, norms_down: Array, norms_across: Array) -> None:
    for i in range(products.shape[0]):
        norm = norms_down[i]
        for j in range(products.shape[1]):
            product = products[i, j]
            products[i, j] = max(norm + norms_across[j] - (product + product), np.float32(0))
