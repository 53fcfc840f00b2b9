"""Products of a large matrix with a slowly changing one, at the speed of single precision."""

import numpy as np

from mlbench.arrays import Array

# Smaller entries add nothing to a sum, and their products are subnormal numbers, which are slow.
_NEGLIGIBLE = 1e-20


def in_single_precision(K: Array) -> Array:
    """Round a kernel matrix, whose entries lie between 0 and 1, for use in a `RunningProduct`."""
    rounded = K.astype(np.float32)
    rounded[rounded < _NEGLIGIBLE] = 0
    return rounded


def rough_product(K: Array, M: Array) -> Array:
    """Return KM as double-precision numbers, where K is symmetric and in single precision."""
    # BLAS is a quarter faster with the thin factor on the left.
    return (M.T.astype(np.float32, order="C") @ K).T.astype(np.float64, order="C")


class RunningProduct:
    """Returns KM for one M after another, where K is symmetric and in single precision.

    Only the change of M is multiplied, and the products are summed in double precision. So the rounding
    shrinks with the change, and does not disturb an iteration's last small steps or its stopping rule.

    >>> product = RunningProduct(np.full((1, 1), 2, dtype=np.float32), width=1)
    >>> product(np.array([[1.0]])).item(), product(np.array([[1 + 2.0**-40]])).item() == 2 + 2.0**-39
    (2.0, True)
    """

    def __init__(self, K: Array, width: int) -> None:
        self._K = K
        self._factor, self._product = np.zeros((2, len(K), width))

    def __call__(self, M: Array) -> Array:
        change = (M - self._factor).astype(np.float32)
        self._factor += change
        self._product = self._product + rough_product(self._K, change)
        return self._product
