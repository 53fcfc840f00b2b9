"""Support vector classification and regression: LIBSVM's problems and tolerance, with warm starts.

Both are one problem in the signed dual coefficients b, for a kernel K and targets t:

    minimise  b'K b / 2 - t'b + epsilon |b|_1   subject to   sum(b) = 0,  lower <= b <= upper

A row whose bounds are both 0 takes no part but still gets its output, which is all that cross-validation
needs. The solver picks the rows that break the optimality conditions most, runs sequential minimal
optimisation on them (Fan, Chen and Lin, JMLR 6, 2005), checks all rows again, and repeats.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms._numerics.compiled import compiled
from mlbench.arrays import Array

TOLERANCE = 1e-3

_MAX_STEPS = 10_000_000
_VIOLATORS = 96
_GAP_REDUCTION = 0.1


class StoredKernel:
    """A symmetric kernel matrix, held in single precision as in LIBSVM's cache."""

    def __init__(self, K: Array) -> None:
        self.rows = np.ascontiguousarray(K, dtype=np.float32)

    def block(self, chosen: Array) -> tuple[Array, Array]:
        """Return rows that include the chosen ones, and the kernel among them."""
        if 3 * len(chosen) > len(self.rows):
            return np.arange(len(self.rows)), self.rows
        return chosen, _submatrix(self.rows, chosen)

    def outputs(self, weights: Array) -> Array:
        return weights


class LinearKernel:
    """The inner products of feature rows, never formed in full. Centre the features for accuracy."""

    def __init__(self, features: Array) -> None:
        self.rows = np.ascontiguousarray(features, dtype=np.float32)

    def block(self, chosen: Array) -> tuple[Array, Array]:
        part = self.rows[chosen]
        return chosen, part @ part.T

    def outputs(self, weights: Array) -> Array:
        return self.rows @ weights.astype(np.float32)


class Solution(NamedTuple):
    """`weights` is `coefficients @ kernel.rows`; `outputs` holds each row's decision value, with the bias."""

    coefficients: Array
    weights: Array
    bias: float
    outputs: Array
    converged: bool


@dataclass(frozen=True)
class Problem:
    """Targets and bounds, each of shape (rows,).

    >>> problem = Problem.classification(np.array([False, True]), C=10)
    >>> solve(LinearKernel(np.array([[-1.0], [3.0]])), problem).weights.tolist()
    [0.5]
    """

    targets: Array
    lower: Array
    upper: Array
    epsilon: float

    @classmethod
    def classification(cls, positive: Array, C: float) -> "Problem":
        return cls(np.where(positive, 1.0, -1), np.where(positive, 0.0, -C), np.where(positive, C, 0.0), 0.0)

    @classmethod
    def regression(cls, targets: Array, C: float, epsilon: float) -> "Problem":
        bound = np.full(len(targets), float(C))
        return cls(np.array(targets, dtype=np.float64), -bound, bound, float(epsilon))

    def without(self, rows: Array) -> "Problem":
        lower, upper = self.lower.copy(), self.upper.copy()
        lower[rows] = upper[rows] = 0
        return Problem(self.targets, lower, upper, self.epsilon)


def solve(kernel: StoredKernel | LinearKernel, problem: Problem, start: Array | None = None) -> Solution:
    """Solve until no pair of rows breaks the optimality conditions by `TOLERANCE`.

    `start` holds coefficients, feasible or not. A classification needs both classes among its rows.
    """
    lower, upper, epsilon = problem.lower, problem.upper, problem.epsilon
    b = np.zeros(len(lower)) if start is None else _feasible(start, lower, upper)
    weights, steps_left = _combine(b, np.arange(len(b)), kernel.rows), _MAX_STEPS
    while True:
        _snap(b, lower, upper)
        outputs = kernel.outputs(weights).astype(np.float64)
        residuals = problem.targets - outputs
        rise, fall, free = _slopes(residuals, b, lower, upper, epsilon)
        top, bottom = rise.max(), fall.min()
        bias = float(rise[free].mean() if free.any() else (top + bottom) / 2)
        if not top - bottom >= TOLERANCE or steps_left <= 0:
            return Solution(b, weights, bias, outputs + bias, bool(top - bottom < TOLERANCE))
        free[_largest(rise, bottom)] = free[_largest(-fall, -top)] = True
        rows, K = kernel.block(np.flatnonzero(free))
        # Precision on a part is wasted while the other rows may still upset it.
        part, goal = b[rows], max(0.8 * TOLERANCE, _GAP_REDUCTION * (top - bottom) * (len(rows) < len(b)))
        centred = (residuals[rows] - bias).astype(np.float32)
        steps = _optimise_pairs(K, centred, part, lower[rows], upper[rows], epsilon, goal, steps_left)
        # Charging for the round itself ends the loop even where rounding lets no pair move.
        steps_left -= steps + len(rows) + 100
        weights += _combine(part - b[rows], rows, kernel.rows)
        b[rows] = part


def _feasible(coefficients: Array, lower: Array, upper: Array) -> Array:
    """Clip to the bounds, then restore a zero sum by emptying the smallest entries of the heavier sign."""
    b = np.clip(coefficients, lower, upper)
    excess = b.sum()
    heavier = np.flatnonzero(b * excess > 0)
    heavier = heavier[np.argsort(np.abs(b[heavier]), kind="stable")]
    sizes = np.abs(b[heavier])
    b[heavier] = np.sign(excess) * np.clip(sizes.cumsum() - abs(excess), 0, sizes)
    return b


def _largest(values: Array, floor: float) -> Array:
    above = np.flatnonzero(values > floor)
    if len(above) <= _VIOLATORS:
        return above
    return above[np.argpartition(values[above], -_VIOLATORS)[-_VIOLATORS:]]


@compiled()
def _snap(b: Array, lower: Array, upper: Array) -> None:
    """A coefficient that only rounding keeps off zero or a bound would count as free, and set the bias."""
    for i in range(len(b)):
        for kink in (lower[i], 0.0, upper[i]):
            if abs(b[i] - kink) < 1e-12 * min(upper[i] - lower[i], 1.0):
                b[i] = kink


@compiled()
def _offsets(b: float, lower: float, upper: float, epsilon: float) -> tuple[float, float]:
    """What to add to a residual to get the gain from raising b, and the loss from lowering it."""
    rise = -np.inf if b >= upper else -epsilon if b >= 0 else epsilon
    fall = np.inf if b <= lower else -epsilon if b > 0 else epsilon
    return rise, fall


@compiled()
def _slopes(
    residuals: Array, b: Array, lower: Array, upper: Array, epsilon: float
) -> tuple[Array, Array, Array]:
    """At the optimum no `rise` exceeds any `fall`. The free rows, where the two are equal, give the bias."""
    rise, fall, free = np.empty(len(b)), np.empty(len(b)), np.empty(len(b), dtype=np.bool_)
    for i in range(len(b)):
        up, down = _offsets(b[i], lower[i], upper[i], epsilon)
        rise[i], fall[i], free[i] = residuals[i] + up, residuals[i] + down, up == down
    return rise, fall, free


@compiled()
def _tagged(value: Any, index: int, mask: int) -> np.int32:
    """An integer that orders as `value` does, with `index` in its last bits: an argmax that vectorises."""
    bits = np.float32(value).view(np.int32)
    # Numba widens every integer result to 64 bits, which would halve the vectors.
    ordered = np.int32(bits ^ np.int32(np.int32(bits >> 31) & np.int32(0x7FFFFFFF)))
    return np.int32(np.int32(ordered & np.int32(~mask)) | np.int32(index))


@compiled(error_model="numpy", fastmath={"contract", "nnan", "nsz"})
def _optimise_pairs(
    K: Array,
    residuals: Array,
    b: Array,
    lower: Array,
    upper: Array,
    epsilon: float,
    goal: float,
    max_steps: int,
) -> int:
    """Move the best pair of coefficients until the gap is below `goal`; return the number of moves."""
    n, mask = len(b), 1
    while mask < n - 1:
        mask = 2 * mask + 1
    up, down, diagonal = np.empty(n, np.float32), np.empty(n, np.float32), np.empty(n, np.float32)
    for t in range(n):
        up[t], down[t] = _offsets(b[t], lower[t], upper[t], epsilon)
        diagonal[t] = K[t, t]
    zero, flat, lowest = np.float32(0), np.float32(1e-12), np.int32(-(2**31))
    i, j, move, level = 0, 0, zero, zero
    for step in range(max_steps):
        best, K_i, K_j = lowest, K[i], K[j]
        for t in range(n):
            residuals[t] -= move * (K_i[t] - K_j[t])
            best = max(best, _tagged(residuals[t] + up[t] - level, t, mask))
        i = int(best & mask)
        level, K_i, K_ii = residuals[i] + up[i], K[i], diagonal[i]
        best, n_violating, enough = lowest, np.int32(0), np.float32(goal)
        for t in range(n):
            gain = max(level - (residuals[t] + down[t]), zero)
            curvature = max(K_ii + diagonal[t] - K_i[t] - K_i[t], flat)
            n_violating = np.int32(n_violating + (gain >= enough))
            best = max(best, _tagged(gain * gain / curvature, t, mask))
        if n_violating == 0:
            return step
        j = int(best & mask)
        # The L1 term has a kink at zero, so a move stops there as it does at a bound.
        ceiling, floor = upper[i] if b[i] >= 0 else 0.0, lower[j] if b[j] <= 0 else 0.0
        curvature = max(K_ii + diagonal[j] - K_i[j] - K_i[j], flat)
        length = min((level - (residuals[j] + down[j])) / curvature, ceiling - b[i], b[j] - floor)
        b[i] = ceiling if length >= ceiling - b[i] else b[i] + length
        b[j] = floor if length >= b[j] - floor else b[j] - length
        for t in (i, j):
            up[t], down[t] = _offsets(b[t], lower[t], upper[t], epsilon)
        move = np.float32(length)
    return max_steps


@compiled()
def _combine(factors: Array, rows: Array, matrix: Array) -> Array:
    """`factors @ matrix[rows]`, summed in double precision."""
    total = np.zeros(matrix.shape[1])
    for place in np.flatnonzero(factors):
        factor, row = factors[place], matrix[rows[place]]
        for column in range(len(total)):
            total[column] += factor * row[column]
    return total


@compiled()
def _submatrix(K: Array, rows: Array) -> Array:
    block = np.empty((len(rows), len(rows)), dtype=K.dtype)
    for i in range(len(rows)):
        source = K[rows[i]]
        for j in range(len(rows)):
            block[i, j] = source[np.uint64(rows[j])]
    return block
