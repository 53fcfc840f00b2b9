"""Three scalings of the features, which suit both measurements and counts of words."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from mlbench.algorithms._numerics.products import by_density
from mlbench.arrays import Array, Matrix, dense
from mlbench.scaling import ColumnScaler


class Views:
    """Three scalings of the features, fitted on the training rows. Text-like features stay sparse."""

    def __init__(self, X: Matrix) -> None:
        X = by_density(X, np.float64)
        self.text_like = not isinstance(X, np.ndarray) and not (X.data < 0).any()
        if self.text_like:
            highest = dense(X.max(axis=0)).ravel()
            self._inverse_maximum = np.divide(1, highest, out=np.zeros_like(highest), where=highest > 0)
            self._idf = 1 + np.log((1 + X.shape[0]) / (1 + (X != 0).sum(axis=0)))
        else:
            X = dense(X)
            self._sorted = np.sort(X.T)
            self._varies = self._sorted[:, 0] < self._sorted[:, -1]
            self._minmax, self._standard = ColumnScaler.fit(X, "minmax"), ColumnScaler.fit(X, "standard")

    def bounded(self, X: Matrix) -> Matrix:
        """Each column within 0..1 on the training rows."""
        if self.text_like:
            return _times_columns(_counts(X), self._inverse_maximum)
        return self._minmax(dense(X)) * self._varies

    def ranked(self, X: Matrix) -> Matrix:
        """Each value's rank among the training rows' values; for text, square roots in rows of length 1."""
        if self.text_like:
            return normalize(_counts(X).sqrt())
        ranks = [
            known.searchsorted(column, "left") + known.searchsorted(column, "right")
            for known, column in zip(self._sorted, dense(X).T, strict=True)
        ]
        return np.column_stack(ranks) * (self._varies / (2 * self._sorted.shape[1]))

    def standard(self, X: Matrix) -> Matrix:
        """Standard scores clipped to ±5; for text, square roots times idf in rows of length 1."""
        if self.text_like:
            return normalize(_times_columns(_counts(X).sqrt(), self._idf))
        return np.clip(self._standard(dense(X)), -5, 5) * self._varies


View = Callable[[Matrix], Matrix]


def _counts(X: Matrix) -> sparse.csr_array:
    return sparse.csr_array(X).maximum(0)


def _times_columns(X: sparse.csr_array, factors: Array) -> sparse.csr_array:
    return sparse.csr_array((X.data * factors[X.indices], X.indices, X.indptr), shape=X.shape)
