"""L-BFGS in the precision of its start. SciPy's spends longer on its own algebra than on a small network."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mlbench.algorithms._numerics.compiled import compiled
from mlbench.algorithms._numerics.lanes import aligned_zeros
from mlbench.arrays import Array

# Wolfe's conditions for a step: the value falls enough, and the slope has flattened enough.
_DECREASE, _CURVATURE = 1e-4, 0.9
_MAX_TRIALS = 20


class Minimum(NamedTuple):
    x: Array
    value: float
    n_iterations: int
    n_evaluations: int


def minimise(
    objective: Callable[[Array, Array], float],
    start: Array,
    max_iter: int,
    memory: int = 10,
    is_done: Callable[[float], bool] = lambda value: False,
) -> Minimum:
    """Minimise `objective(x, gradient)`, which returns its value and writes its gradient in place.

    It stops after `max_iter` steps, or earlier when no step lowers the value at this precision, or when
    `is_done`, which is told the value after each step.

    >>> def bowl(x, gradient):
    ...     gradient[:] = 2 * (x - 3)
    ...     return float(np.sum((x - 3) ** 2))
    >>> minimise(bowl, np.zeros(2), max_iter=20).x.round(6).tolist()
    [3.0, 3.0]
    """
    x, gradient, direction, trial, trial_gradient = (
        aligned_zeros(start.shape, start.dtype) for _ in range(5)
    )
    x[:] = start
    moves, changes = np.empty((2, memory, len(x)), dtype=x.dtype)
    curvatures = np.empty(memory, dtype=x.dtype)
    value = objective(x, gradient)
    n_evaluations, n_pairs, n_iterations = 1, 0, 0
    scale = 1 / max(float(np.linalg.norm(gradient)), 1.0)

    while n_iterations < max_iter:
        _two_loop_recursion(gradient, moves, changes, curvatures, n_pairs, x.dtype.type(scale), direction)
        slope = float(gradient @ direction)
        if not slope < 0:
            break
        step, too_short, too_long = 1.0, 0.0, math.inf
        for trials_left in reversed(range(_MAX_TRIALS)):
            _move(x, x.dtype.type(step), direction, trial)
            trial_value = objective(trial, trial_gradient)
            trial_slope = float(trial_gradient @ direction)
            n_evaluations += 1
            if not trial_value <= value + _DECREASE * step * slope:
                too_long = step
            elif trial_slope < _CURVATURE * slope:
                too_short = step
            else:
                break
            if trials_left:
                step = _next_step(too_short, too_long, slope, trial_value - value)
        if not trial_value < value:
            break

        slot = n_pairs % memory
        curvature = step * (trial_slope - slope)
        if curvature > np.finfo(x.dtype).tiny:
            np.multiply(direction, step, out=moves[slot])
            change = np.subtract(trial_gradient, gradient, out=changes[slot])
            curvatures[slot] = curvature
            scale = curvature / max(float(change @ change), float(np.finfo(x.dtype).tiny))
            n_pairs += 1
        x, trial, gradient, trial_gradient, value = trial, x, trial_gradient, gradient, trial_value
        n_iterations += 1
        if is_done(value):
            break
    return Minimum(x, value, n_iterations, n_evaluations)


def _next_step(too_short: float, too_long: float, slope: float, rise: float) -> float:
    """Grow, bisect or, while every trial was too long, go to the lowest point of a fitted parabola."""
    if math.isinf(too_long):
        return 4 * too_short
    if too_short:
        return (too_short + too_long) / 2
    share = -slope * too_long / (2 * (rise - slope * too_long)) if math.isfinite(rise) else 0
    return too_long * min(max(share, 0.1), 0.5)


@compiled(fastmath=True)
def _move(x: Array, step: float, direction: Array, out: Array) -> None:
    for i in range(len(out)):
        out[i] = x[i] + step * direction[i]


@compiled(fastmath=True)
def _two_loop_recursion(
    gradient: Array, moves: Array, changes: Array, curvatures: Array, n_pairs: int, scale: float, out: Array
) -> None:
    """Write minus the estimated inverse Hessian times the gradient. The pairs lie in a ring."""
    memory = len(curvatures)
    oldest = max(n_pairs - memory, 0)
    shares = np.empty_like(curvatures)
    for i in range(len(out)):
        out[i] = -gradient[i]
    if n_pairs:
        product = np.dot(moves[(n_pairs - 1) % memory], out)
        for pair in range(n_pairs - 1, oldest - 1, -1):
            slot = pair % memory
            shares[slot] = product / curvatures[slot]
            following = moves[(pair - 1) % memory] if pair > oldest else changes[slot]
            product = _add_then_dot(out, -shares[slot], changes[slot], following)
        product *= scale
    for i in range(len(out)):
        out[i] *= scale
    for pair in range(oldest, n_pairs):
        slot = pair % memory
        following = changes[(pair + 1) % memory] if pair + 1 < n_pairs else moves[slot]
        product = _add_then_dot(out, shares[slot] - product / curvatures[slot], moves[slot], following)


@compiled(fastmath=True)
def _add_then_dot(out: Array, factor: float, vector: Array, following: Array) -> float:
    """Add factor * vector to `out` and, in the same pass over memory, return its product with `following`."""
    product = out.dtype.type(0)
    for i in range(len(out)):
        out[i] += factor * vector[i]
        product += out[i] * following[i]
    return product
