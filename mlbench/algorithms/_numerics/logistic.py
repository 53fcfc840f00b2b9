"""Many logistic regressions on the same features, solved together by Newton steps with conjugate gradients.

Each minimises scikit-learn's objective, its rows' log losses + |W|² / 2C, with free intercepts. Their weights
stand side by side, so one matrix product serves them all. Directions are found in single precision; losses
and gradients are in double precision, and so is the answer.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from mlbench.algorithms._numerics.conjugate import (
    on_principal_axes,
    require_moderate_features,
    rough_solution,
)
from mlbench.algorithms._numerics.log_loss import Problem, Targets
from mlbench.algorithms._numerics.products import by_density, multiply, transposed, used_columns
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.preprocess import append_ones
from mlbench.arrays import Array, Matrix, require_memory

_TOLERANCE = 1e-8  # a problem is solved after a step that promised less than this share of its loss
_MAX_STEPS, _MAX_HALVINGS = 200, 40
_BYTES_A_CELL = 80  # of the working arrays, for each class and each row or feature
_NARROW = 16  # columns; a product with fewer is hardly quicker
# On text, the whole diagonal is a worse preconditioner than a mixture with the penalty's identity.
_SPARSE_DIAGONAL_SHARE = 0.1


@dataclass(frozen=True)
class Solution:
    """Weights of the `features` that the rows use. Problem i has the columns from `starts[i]` to the next."""

    features: Array
    weights: Array
    intercepts: Array
    starts: Array

    def logits(self, X: Matrix) -> list[Array]:
        used = X if len(self.features) == X.shape[1] else X[:, self.features]
        return np.split(used @ self.weights + self.intercepts, self.starts[1:-1], axis=1)


class Solver:
    """Solves batches of problems on X. A batch is quickest when its problems share most of their rows.

    Dense features are centred and turned to their principal axes. That changes no answer, and leaves the
    Hessians nearly diagonal. In a search, each batch starts from where the last candidate left it.

    >>> solver = Solver(np.array([[0.0], [1.0], [2.0]]), Memo())
    >>> solver.solve([Problem(np.arange(3), np.array([0, 0, 1]))], C=1).weights.round(3).tolist()
    [[0.702]]
    """

    def __init__(self, X: Matrix, memo: Memo) -> None:
        require_moderate_features(X, "a logistic regression")
        self._X, self._centre, self._axes = _conditioned(by_density(X, np.float64))
        self._memo, self._n_cells = memo, X.shape[0] + np.count_nonzero(used_columns(X))

    def solve(self, problems: Sequence[Problem], C: float) -> Solution:
        width = sum(problem.width for problem in problems)
        require_memory(_BYTES_A_CELL * width * self._n_cells, f"Logistic regressions of {width:,} classes")
        targets = Targets(problems, self._X.shape[0])
        is_whole = len(targets.rows) == self._X.shape[0]
        design = self._whole_design if is_whole else _Design(self._X[targets.rows])
        # Any start leads to the same answer, so this value of the memo may be changed.
        key = ("logistic start", design.X.shape, targets.counts.shape, hash(targets.counts.tobytes()))
        point = self._memo.get(key, lambda: targets.start(len(design.features) + 1))
        _minimise(design, targets, np.append(np.full(len(design.features), 1 / C), 0)[:, None], point)
        weights = point[:-1].copy() if self._axes is None else self._axes @ point[:-1]
        intercepts = point[-1] - self._centre[design.features] @ weights
        return Solution(design.features, weights, intercepts, targets.starts)

    @cached_property
    def _whole_design(self) -> "_Design":
        return _Design(self._X)


class _Design:
    """The `features` that some rows use, and the column of ones, in each form that a product needs."""

    def __init__(self, X: Matrix) -> None:
        used = np.arange(X.shape[1])
        if not isinstance(X, np.ndarray):
            used = np.flatnonzero(np.bincount(X.indices))
            X = X[:, used]
        self.features, self.X, self.X_t = used[:-1], X, transposed(X)
        self.single, self.single_t = X.astype(np.float32), self.X_t.astype(np.float32)
        self.squares_t = self.single_t**2


def _conditioned(X: Matrix) -> tuple[Matrix, Array, Array | None]:
    """(X - centre) axes with a last column of ones, the centre, and the axes if any."""
    if not isinstance(X, np.ndarray):
        return append_ones(X), np.zeros(X.shape[1]), None
    centre = X.mean(axis=0)
    X, axes = on_principal_axes(X - centre)
    return append_ones(X), centre, axes


def _minimise(
    design: _Design, targets: Targets, penalties: Array, point: Array, steps_taken: int = 0
) -> None:
    """Move `point` to the least of every problem. Each has its own step lengths and its own end."""
    X, X_t, hessian, owner = design.X, design.X_t, _Hessian(design, targets, penalties), targets.owner
    logits, P, errors = multiply(X, point), np.zeros(targets.counts.shape), np.zeros(targets.counts.shape)
    unsolved, log_losses = np.ones(len(targets.starts) - 1, dtype=bool), np.zeros(len(targets.starts) - 1)

    def losses_at(point: Array, logits: Array, wanted: Array) -> Array:
        targets.evaluate(logits, wanted, log_losses, P, errors)
        return log_losses + targets.dots(point, penalties * point) / 2

    losses = losses_at(point, logits, unsolved)
    for n_steps in range(steps_taken, _MAX_STEPS):
        gradient = (multiply(X_t, errors) + penalties * point) * unsolved[owner]
        step = hessian.solve(*targets.curvature(P, errors, 0.5 * 0.6 ** min(n_steps, 50)), -gradient)
        slopes = targets.dots(gradient, step)
        unsolved &= -slopes > _TOLERANCE * losses
        if not unsolved.any():
            point += step
            return
        change, lengths, too_long = multiply(X, step), np.ones(len(losses)), unsolved
        for _ in range(_MAX_HALVINGS):
            moved, moved_logits = point + lengths[owner] * step, logits + lengths[owner] * change
            trial = losses_at(moved, moved_logits, too_long)
            too_long = too_long & ~(trial <= losses + 1e-4 * lengths * slopes)
            if not too_long.any():
                break
            lengths[too_long] /= 2
        point[:], logits, losses = moved, moved_logits, trial
        if 2 * unsolved.sum() <= len(unsolved) and len(owner) > _NARROW:
            rest = point.compress(unsolved[owner], axis=1)
            _minimise(design, targets.only(unsolved), penalties, rest, n_steps + 1)
            point[:, unsolved[owner]] = rest
            return
    warnings.warn(
        "A logistic regression stopped short of its optimum. Scale the features.", ConvergenceWarning, 2
    )


class _Hessian:
    """The problems' Hessians in single precision, known only by their products."""

    def __init__(self, design: _Design, targets: Targets, penalties: Array) -> None:
        self._X, self._X_t, self._squares_t = design.single, design.single_t, design.squares_t
        self._targets, self._penalties = targets, penalties.astype(np.float32)

    def solve(self, diagonal: Array, curvature: Callable[[Array], Array], right_side: Array) -> Array:
        """An approximate solution, by preconditioned conjugate gradients."""

        def times(direction: Array) -> Array:
            product = multiply(self._X_t, curvature(multiply(self._X, direction)))
            product += self._penalties * direction
            return product

        dots, owner = self._targets.dots, self._targets.owner
        return rough_solution(times, self._preconditioner(diagonal), right_side, dots, owner)

    def _preconditioner(self, row_weights: Array) -> Callable[[Array], Array]:
        """Divides by the Hessian's diagonal, as it would be with each column's weighted means taken off X."""
        squares, sums = multiply(self._squares_t, row_weights), multiply(self._X_t, row_weights)
        means = sums / sums[-1]
        means[-1] = 0
        diagonal = np.maximum(squares - means * sums, 1e-6 * squares)
        if not isinstance(self._X, np.ndarray):
            diagonal[:-1] *= _SPARSE_DIAGONAL_SHARE
        inverse = 1 / (diagonal + self._penalties)

        def precondition(residual: Array) -> Array:
            scaled = (residual - means * residual[-1]) * inverse
            scaled[-1] -= np.einsum("ij,ij->j", means, scaled)
            return scaled

        return precondition
