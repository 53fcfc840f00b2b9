"""Conjugate gradients for many systems at once, whose unknowns stand side by side in one matrix."""

from collections.abc import Callable

import numpy as np

from mlbench.arrays import Array

_FORCING = 0.2  # a system is solved well enough at this share of its right side
_MAX_STEPS = 250


def column_dots(A: Array, B: Array) -> Array:
    return np.einsum("ij,ij->j", A, B)


def rough_solution(
    times: Callable[[Array], Array],
    precondition: Callable[[Array], Array],
    right_side: Array,
    dots: Callable[[Array, Array], Array] = column_dots,
    owner: Array | slice = slice(None),
) -> Array:
    """A Newton direction, found in single precision.

    `dots` gives each system's inner product, and `owner` is each column's system.

    >>> rough_solution(lambda U: 2 * U, np.copy, np.array([[1.0, 4.0]])).tolist()
    [[0.5, 2.0]]
    """
    residual = right_side.astype(np.float32)
    step, direction = np.zeros_like(residual), precondition(residual)
    sizes = dots(residual, direction)
    goals = _FORCING**2 * sizes
    for _ in range(_MAX_STEPS):
        if not (running := sizes > goals).any():
            break
        product = times(direction)
        lengths = _ratios(sizes, dots(direction, product), running)[owner]
        step += lengths * direction
        residual -= lengths * product
        scaled, before = precondition(residual), sizes
        sizes = dots(residual, scaled)
        direction *= _ratios(sizes, before, running)[owner]
        direction += scaled
    return step.astype(np.float64)


def _ratios(above: Array, below: Array, wanted: Array) -> Array:
    return np.divide(above, below, out=np.zeros_like(above), where=wanted & (below > 0))
