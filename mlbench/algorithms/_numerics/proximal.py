"""The parts of accelerated proximal gradient descent (Beck and Teboulle's FISTA)."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, svds

from mlbench.arrays import Array

_FULL_SVD_UP_TO = 100


def soft_threshold(A: Array, threshold: float) -> Array:
    """Move every entry towards zero by `threshold`, stopping there.

    >>> soft_threshold(np.array([-3.0, 0.5, 2.0]), 1).tolist()
    [-2.0, 0.0, 1.0]
    """
    excess = np.clip(A, -float(threshold), float(threshold))
    return np.subtract(A, excess, out=excess)


def momentum_weights(n_steps: int) -> Iterator[float]:
    """Yield (b(t-1) - 1) / b(t) for t = 1, 2, ...; b(0) = b(1) = 1 and b(t+1) = (1 + √(1 + 4 b(t)²)) / 2.

    >>> [round(weight, 3) for weight in momentum_weights(4)]
    [0.0, 0.0, 0.282, 0.434]
    """
    before, current = 1.0, 1.0
    for _ in range(n_steps):
        yield (before - 1) / current
        before, current = current, (1 + math.sqrt(1 + 4 * current**2)) / 2


def spectral_norm(A: Array | LinearOperator) -> float:
    """Return the largest singular value of a dense matrix or an operator, to the precision of its type.

    >>> spectral_norm(np.diag([1.0, -3.0]))
    3.0
    """
    # A fixed start makes the result repeatable; a random one is not orthogonal to the vector sought.
    start = np.random.default_rng(0).standard_normal(int(A.shape[1])).astype(A.dtype)
    if not (A @ start).any():
        return 0.0
    if min(A.shape) > _FULL_SVD_UP_TO:
        with suppress(ArpackNoConvergence):  # the iteration stalls where the largest values crowd together
            return float(svds(A, k=1, ncv=10, v0=start[: min(A.shape)], return_singular_vectors=False)[0])
    return float(np.linalg.norm(A if isinstance(A, np.ndarray) else A @ np.eye(A.shape[1]), 2))
