"""Checks of the tests' input, and the rules for figures that are equal."""

import numpy as np
from numpy.typing import ArrayLike

from mlbench.arrays import Array
from mlbench.errors import InputError

# Figures closer than this, relative to their size, differ by rounding alone: 0.1 + 0.2 ties with 0.3.
TOLERANCE = 1e-12


def finite(values: ArrayLike, ndim: int) -> Array:
    array = np.asarray(values, dtype=np.float64)
    if array.ndim != ndim or not np.isfinite(array).all():
        raise InputError(f"A significance test needs finite figures in a {ndim}-dimensional array.")
    return array


def check_alpha(alpha: float) -> None:
    if not 0 < alpha < 1:
        raise InputError(f"alpha must lie between 0 and 1, not {alpha}.")


def differences(a: ArrayLike, b: ArrayLike) -> Array:
    """a - b, where sizes that differ by rounding alone are made equal, or zero."""
    first, second = finite(a, 1), finite(b, 1)
    if len(first) != len(second):
        raise InputError(
            f"A paired test needs as many figures on each side, not {len(first)} and {len(second)}."
        )
    noise = TOLERANCE * np.maximum(np.abs(first), np.abs(second))
    sizes = merge_close(np.append(0, np.abs(first - second)), np.append(0, noise))[1:]
    return np.sign(first - second) * sizes


def merge_close(values: Array, noise: Array) -> Array:
    """Replace each run of values that lie within their noise of one another by the run's smallest."""
    order = np.argsort(values, kind="stable")
    rising, noise = values[order], noise[order]
    starts_run = np.append(True, np.diff(rising) > np.maximum(noise[1:], noise[:-1]))
    merged = np.empty_like(values)
    merged[order] = rising[starts_run][np.cumsum(starts_run) - 1]
    return merged


def mean_ranks(values: Array) -> Array:
    """Ranks from 1 for the least value. Equal values share their mean rank."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - (sizes - 1) / 2)[group]
