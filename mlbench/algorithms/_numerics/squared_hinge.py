"""Many linear SVMs on the same rows, solved together by Newton steps with conjugate gradients.

Each minimises `LinearSVC`'s objective, |w|² / 2 + C sum max(0, 1 - y w'z)², where z ends in a 1 for the
intercept. Directions are found in single precision, and all else in double.
"""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from mlbench.algorithms._numerics.compiled import compiled
from mlbench.algorithms._numerics.conjugate import (
    column_dots,
    on_principal_axes,
    require_moderate_features,
    rough_solution,
)
from mlbench.algorithms._numerics.products import by_density, multiply, transposed
from mlbench.algorithms.preprocess import append_ones
from mlbench.arrays import Array, Matrix, require_memory, side_by_side

_TOLERANCE = 1e-8  # a problem is solved after a step that promised less than this share of its objective
_MAX_STEPS, _MAX_TRIALS = 1000, 20


class Features:
    """[X, 1]. If dense it is turned to its principal axes, which changes no answer and speeds the steps."""

    def __init__(self, X: Matrix) -> None:
        require_moderate_features(X, "a linear SVM")
        self.Z, self.axes = on_principal_axes(append_ones(by_density(X, np.float64)))

    def chained(self, rows: Array, Y: Array, C: float) -> tuple[Array, Array, Array]:
        """One SVM for each column of Y, which also sees the columns before it. Rows may repeat.

        Returns the weights of the features, the intercepts, and the weights of the labels.
        """
        rows, first, counts = np.unique(rows, return_index=True, return_counts=True)
        (d, q), labels = (self.Z.shape[1], Y.shape[1]), Y[first].astype(np.float64)
        require_memory(80 * q * (len(rows) + d + q), f"A chain of {q:,} SVMs")
        is_used = np.vstack([np.ones((d, q), dtype=bool), ~np.tri(q, dtype=bool)])
        W = _minimum(side_by_side([self.Z[rows], labels]), 2 * labels - 1, 2.0 * C * counts, is_used)
        weights = W[:d] if self.axes is None else self.axes @ W[:d]
        return weights[:-1], weights[-1], W[d:]


class _Hessians:
    """I + Z' diag(curvature) Z for each column of curvatures, among the weights that its problem uses."""

    def __init__(self, Z: Matrix) -> None:
        self._Z = Z.astype(np.float32)
        self._Z_t = transposed(self._Z)
        # On text, the Hessian's diagonal is a worse preconditioner than none.
        self._squares_t = self._Z_t**2 if isinstance(Z, np.ndarray) else None

    def solve(self, curvatures: Array, is_used: Array, right_side: Array) -> Array:
        curvatures = curvatures.astype(np.float32)
        diagonal = 1 if self._squares_t is None else 1 + self._squares_t @ curvatures
        inverse = is_used.astype(np.float32) / diagonal
        return rough_solution(
            lambda U: U + multiply(self._Z_t, curvatures * multiply(self._Z, U)),
            lambda residual: inverse * residual,
            right_side,
        )


def _minimum(Z: Matrix, signs: Array, costs: Array, is_used: Array) -> Array:
    """Each row's loss is its cost times half its squared shortfall. A solved problem leaves the arrays."""
    Z_t, hessians = transposed(Z), _Hessians(Z)
    solution, unsolved = np.zeros(is_used.shape), np.arange(signs.shape[1])
    W, shortfalls = solution.copy(), np.ones(signs.shape)
    for _ in range(_MAX_STEPS):
        curvatures = costs[:, None] * (shortfalls > 0)
        pulls = curvatures * shortfalls
        descent = (multiply(Z_t, pulls * signs) - W) * is_used
        step = hessians.solve(curvatures, is_used, descent)
        objectives = (column_dots(W, W) + column_dots(pulls, shortfalls)) / 2
        goes_on = column_dots(descent, step) > _TOLERANCE * objectives
        gains = signs * multiply(Z, step)
        lengths = _best_lengths(column_dots(W, step), column_dots(step, step), shortfalls, gains, costs)
        W, shortfalls = W + lengths * step, shortfalls - lengths * gains
        solution[:, unsolved] = W
        if not goes_on.any():
            return solution
        W, shortfalls, signs, is_used, unsolved = (
            each.compress(goes_on, axis=-1) for each in (W, shortfalls, signs, is_used, unsolved)
        )
    warnings.warn("A linear SVM stopped short of its optimum. Scale the features.", ConvergenceWarning, 2)
    return solution


@compiled(fastmath=True)
def _best_lengths(slopes: Array, bends: Array, shortfalls: Array, gains: Array, costs: Array) -> Array:
    """Newton's method along each step, given the penalty's slope and second derivative there."""
    lengths = np.ones(len(slopes))
    for _ in range(_MAX_TRIALS):
        slope, bend = slopes + lengths * bends, bends + 1e-300
        for i in range(len(costs)):
            for j in range(len(slopes)):
                left = shortfalls[i, j] - lengths[j] * gains[i, j]
                weight = costs[i] * gains[i, j] * (left > 0)
                slope[j] -= weight * left
                bend[j] += weight * gains[i, j]
        lengths -= slope / bend
        if np.abs(slope / bend).max() < 1e-3:
            break
    return lengths
