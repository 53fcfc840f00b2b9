"""Column scaling that is fitted on training rows and keeps sparse data sparse where it can."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.utils.sparsefuncs import mean_variance_axis

from mlbench.arrays import Array, Matrix, dense


def column_ranges(X: Matrix) -> tuple[Array, Array]:
    """Each column's lowest and highest value."""
    return dense(X.min(axis=0)).ravel(), dense(X.max(axis=0)).ravel()


@dataclass(frozen=True)
class ColumnScaler:
    """Maps each column x to (x - shift) / width. A constant column has width 1; nothing is clipped.

    scikit-learn's MinMaxScaler refuses sparse input, and its StandardScaler refuses to centre it.
    """

    shift: Array
    width: Array

    @classmethod
    def fit(cls, X: Matrix, scaling: str) -> Self:
        """`scaling` is none, minmax (onto [0, 1]), symmetric (onto [-1, 1]) or standard."""
        if scaling == "none":
            return cls(np.zeros(X.shape[1]), np.ones(X.shape[1]))
        low, high = column_ranges(X)
        if scaling == "minmax":
            shift, width = low, high - low
        elif scaling == "symmetric":
            shift, width = (low + high) / 2, (high - low) / 2
        elif isinstance(X, np.ndarray):
            shift, width = X.mean(axis=0), X.std(axis=0)
        else:
            shift, variance = mean_variance_axis(X, axis=0)
            width = np.sqrt(variance)
        return cls(shift, np.where(high > low, width, 1))

    def __call__(self, X: Matrix) -> Matrix:
        if isinstance(X, np.ndarray) or self.shift.any():
            return (dense(X) - self.shift) / self.width
        return sparse.csr_array((X.data / self.width[X.indices], X.indices, X.indptr), shape=X.shape)
