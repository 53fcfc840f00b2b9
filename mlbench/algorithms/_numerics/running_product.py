"""Products of a large matrix with a slowly changing one, at the speed of single precision."""

from collections.abc import Callable

import numpy as np

from mlbench.algorithms._numerics.compiled import compiled
from mlbench.arrays import Array


class RunningProduct:
    """Returns AM for one M after another, where `times` multiplies by A in single precision.

    Only the change of M is multiplied, and the products are summed in double precision. So the rounding
    shrinks with the change, and does not disturb an iteration's last small steps or its stopping rule.

    >>> product = RunningProduct(lambda M: 2 * M, 1, 1)
    >>> product(np.array([[1.0]])).item(), product(np.array([[1 + 2.0**-40]])).item() == 2 + 2.0**-39
    (2.0, True)
    """

    def __init__(self, times: Callable[[Array], Array], *shape: int) -> None:
        self._times, self._factor = times, np.zeros(shape)
        self._product = times(self._factor).astype(np.float64)

    def __call__(self, M: Array) -> Array:
        self._product = plus_multiple(self._product, self._times(_catch_up(self._factor, M)), 1.0)
        return self._product


@compiled()
def _catch_up(factor: Array, M: Array) -> Array:
    """Move `factor` to M by a change in single precision, and return that."""
    change = np.empty(M.shape, dtype=np.float32)
    moved, flat, goal = factor.ravel(), change.ravel(), M.ravel()
    for k in range(len(flat)):
        flat[k] = goal[k] - moved[k]
        moved[k] += flat[k]
    return change


@compiled()
def plus_multiple(A: Array, B: Array, factor: float) -> Array:
    """A + factor B in one pass, where either may be in single precision."""
    return (A.ravel() + factor * B.ravel()).reshape(A.shape)
