"""The preprocessing step `whiten`."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from mlbench.arrays import Array, Matrix, dense, require_memory

# Whitening would blow up the rounding noise of directions whose spread is below this share of the largest.
_LEAST_SPREAD = 1e-8


@dataclass(frozen=True)
class Whitener:
    """Gives the principal components, each with variance 1. A direction's largest entry is positive."""

    mean: Array
    directions: Array

    @classmethod
    def fit(cls, X: Matrix) -> Self:
        n, d = X.shape
        require_memory(5 * 8 * n * d, f"Whitening {n:,} rows of {d:,} features")
        X = dense(X)
        # Measured from one of the rows, a constant column is centred to exactly zero.
        mean = X[0] + (X - X[0]).mean(axis=0)
        _, spreads, directions = linalg.svd(X - mean, full_matrices=False, overwrite_a=True)
        kept = spreads > _LEAST_SPREAD * spreads[0]
        if not kept.any():
            return cls(mean, np.zeros((d, 1)))
        spreads, directions = spreads[kept], directions[kept]
        signs = np.sign(directions[np.arange(len(spreads)), np.abs(directions).argmax(axis=1)])
        return cls(mean, directions.T * (signs * np.sqrt(n) / spreads))

    def __call__(self, X: Matrix) -> Array:
        return (dense(X) - self.mean) @ self.directions
