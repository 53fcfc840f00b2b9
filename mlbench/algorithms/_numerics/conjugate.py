"""Conjugate gradients for many systems at once, whose unknowns stand side by side in one matrix."""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from mlbench.arrays import Array, Matrix
from mlbench.errors import InputError

_FORCING = 0.2  # a system is solved well enough at this share of its right side
_MAX_STEPS = 250
_ROTATE_UP_TO = 1000
_LARGEST_FEATURE = 1e15  # sums of squares must fit single precision


def require_moderate_features(X: Matrix, model: str) -> None:
    if abs(X).max() > _LARGEST_FEATURE:
        raise InputError(f"The features are too large for {model}. Scale them first.")


def on_principal_axes(X: Matrix) -> tuple[Matrix, Array | None]:
    """X turned so that its Hessians are nearly diagonal, and the axes. A sparse or wide X stays as it is."""
    if not isinstance(X, np.ndarray) or X.shape[1] > _ROTATE_UP_TO:
        return X, None
    axes = linalg.eigh(X.T @ X, driver="evd")[1]
    return X @ axes, axes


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
