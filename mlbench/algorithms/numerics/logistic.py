"""Many logistic regressions on the same features, solved together by Newton steps with conjugate gradients.

Each minimises scikit-learn's objective, its rows' log losses + |W|² / 2C, with free intercepts. Their weights
stand side by side, so one matrix product serves them all. Directions are found in single precision; losses
and gradients are in double precision, and so is the answer.
"""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from sklearn.exceptions import ConvergenceWarning

from mlbench.algorithms.memo import Memo
from mlbench.algorithms.numerics.compiled import compiled
from mlbench.algorithms.numerics.products import by_density, multiply, transposed
from mlbench.arrays import Array, Matrix
from mlbench.errors import InputError

_TOLERANCE = 1e-9  # a problem is solved after a step that promised less than this share of its loss
_FORCING = 0.2  # conjugate gradients stop at this share of the gradient
_MAX_STEPS, _MAX_CONJUGATE_STEPS, _MAX_HALVINGS = 200, 250, 40
_ROTATE_UP_TO = 1000
_LARGEST_FEATURE = 1e15  # sums of squares must fit single precision
# On text, the whole diagonal is a worse preconditioner than a mixture with the penalty's identity.
_SPARSE_DIAGONAL_SHARE = 0.1


class Problem(NamedTuple):
    """Training rows, which may repeat, and their classes, numbered from 0 without a gap."""

    rows: Array
    classes: Array

    @property
    def width(self) -> int:
        """Columns of weights: one a class, but of two classes the first has none and the logit 0."""
        n_classes = int(self.classes.max()) + 1
        return 1 if n_classes == 2 else n_classes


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
        if abs(X).max() > _LARGEST_FEATURE:
            raise InputError("The features are too large for a logistic regression. Scale them first.")
        self._X, self._centre, self._axes = _conditioned(by_density(X, np.float64))
        self._memo = memo

    def solve(self, problems: Sequence[Problem], C: float) -> Solution:
        targets = _Targets(problems, self._X.shape[0])
        X, features = self._X[targets.rows], np.arange(self._X.shape[1])
        if not isinstance(X, np.ndarray):
            features = np.flatnonzero(np.bincount(X.indices, minlength=X.shape[1]))
            X = X[:, features]
        # Any start leads to the same answer, so this value of the memo may be changed.
        key = ("logistic start", X.shape, targets.counts.shape, hash(targets.counts.tobytes()))
        point = self._memo.get(key, lambda: targets.start(X.shape[1]))
        _minimise(X, targets, np.append(np.full(X.shape[1] - 1, 1 / C), 0)[:, None], point)
        weights = point[:-1].copy() if self._axes is None else self._axes @ point[:-1]
        intercepts = point[-1] - self._centre[features[:-1]] @ weights
        return Solution(features[:-1], weights, intercepts, targets.starts)


def _conditioned(X: Matrix) -> tuple[Matrix, Array, Array | None]:
    """(X - centre) axes with a last column of ones, the centre, and the axes if any."""
    ones = np.ones((X.shape[0], 1))
    if not isinstance(X, np.ndarray):
        return sparse.hstack([X, sparse.csr_array(ones)], format="csr"), np.zeros(X.shape[1]), None
    centre, axes = X.mean(axis=0), None
    X = X - centre
    if X.shape[1] <= _ROTATE_UP_TO:
        axes = linalg.eigh(X.T @ X, driver="evd")[1]
        X = X @ axes
    return np.hstack([X, ones]), centre, axes


class _Targets:
    """The problems as tables over the `rows` that any of them uses.

    Attributes
    ----------
    sizes : array of shape (rows, problems), how often the row is in the problem.
    counts : array of shape (rows, columns), how often it is there with the column's class.
    owner : each column's problem.
    """

    def __init__(self, problems: Sequence[Problem], n_rows: int) -> None:
        widths = np.array([problem.width for problem in problems])
        self.starts, self.owner = np.append(0, widths.cumsum()), np.repeat(np.arange(len(widths)), widths)
        rows, classes = map(np.concatenate, zip(*problems, strict=True))
        owners = np.repeat(np.arange(len(widths)), [len(problem.rows) for problem in problems])
        used = np.bincount(rows, minlength=n_rows) > 0
        self.rows, rows = np.flatnonzero(used), (used.cumsum() - 1)[rows]
        self.sizes = self._table(rows, owners, len(widths))
        offsets = classes - (widths == 1)[owners]
        has_column = offsets >= 0
        self.counts = self._table(rows[has_column], (self.starts[owners] + offsets)[has_column], widths.sum())
        self._membership = np.eye(len(widths), dtype=np.float32)[self.owner]

    def _table(self, rows: Array, columns: Array, width: int) -> Array:
        cells = np.bincount(rows * width + columns, minlength=len(self.rows) * width)
        return cells.reshape(-1, width).astype(np.float32)

    def start(self, n_features: int) -> Array:
        """No weights, and the intercepts that are best without them."""
        point, counts = np.zeros((n_features, len(self.owner))), self.counts.sum(axis=0, dtype=np.float64)
        others = self.sizes.sum(axis=0)[self.owner] - counts
        point[-1] = np.log(counts / np.where(np.diff(self.starts)[self.owner] == 1, others, 1))
        return point

    def dots(self, A: Array, B: Array) -> Array:
        """Each problem's inner product."""
        return np.add.reduceat(np.einsum("ij,ij->j", A, B), self.starts[:-1])

    def curvature(self, P: Array, least: Array) -> tuple[Array, Callable[[Array], Array]]:
        """The diagonal of the losses' Hessian in the logits, raised to `least`, and the Hessian's product."""
        P = np.maximum(P, 1e-12, dtype=np.float32)  # subnormal numbers are slow
        are_binary = len(self.owner) == self.sizes.shape[1]
        expected = P * (self.sizes if are_binary else self.sizes[:, self.owner])
        diagonal = np.maximum(expected * np.maximum(1 - P, 1e-7), least, dtype=np.float32)
        if are_binary:
            return diagonal, lambda U: np.multiply(U, diagonal, out=U)
        own = diagonal + expected * P
        return diagonal, lambda U: own * U - expected * ((P * U) @ self._membership @ self._membership.T)


def _minimise(X: Matrix, targets: _Targets, penalties: Array, point: Array) -> None:
    """Move `point` to the least of every problem. Each has its own step lengths and its own end."""
    X_t, hessian, owner = transposed(X), _Hessian(X, targets, penalties), targets.owner
    logits, P, errors = multiply(X, point), np.zeros(targets.counts.shape), np.zeros(targets.counts.shape)
    unsolved, log_losses = np.ones(len(targets.starts) - 1, dtype=bool), np.zeros(len(targets.starts) - 1)

    def losses_at(point: Array, logits: Array, wanted: Array) -> Array:
        _evaluate(logits, targets.counts, targets.sizes, targets.starts, wanted, log_losses, P, errors)
        return log_losses + targets.dots(point, penalties * point) / 2

    losses = losses_at(point, logits, unsolved)
    for n_steps in range(_MAX_STEPS):
        gradient = (multiply(X_t, errors) + penalties * point) * unsolved[owner]
        # A rare label's rows start with large errors and no curvature, so plain Newton steps overshoot.
        step = hessian.solve(P, 0.5 * 0.6 ** min(n_steps, 50) * np.abs(errors), -gradient)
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
    warnings.warn(
        "A logistic regression stopped short of its optimum. Scale the features.", ConvergenceWarning, 2
    )


class _Hessian:
    """The problems' Hessians in single precision, known only by their products."""

    def __init__(self, X: Matrix, targets: _Targets, penalties: Array) -> None:
        self._X, self._targets, self._penalties = X.astype(np.float32), targets, penalties.astype(np.float32)
        self._X_t = transposed(self._X)
        self._squares_t = self._X_t**2

    def solve(self, P: Array, least_curvature: Array, right_side: Array) -> Array:
        """An approximate solution, by preconditioned conjugate gradients."""
        dots, owner = self._targets.dots, self._targets.owner
        diagonal, curvature = self._targets.curvature(P, least_curvature)
        precondition, residual = self._preconditioner(diagonal), right_side.astype(np.float32)
        step, direction = np.zeros_like(residual), precondition(residual)
        sizes = dots(residual, direction)
        goals = _FORCING**2 * sizes
        for _ in range(_MAX_CONJUGATE_STEPS):
            if not (running := sizes > goals).any():
                break
            product = multiply(self._X_t, curvature(multiply(self._X, direction)))
            product += self._penalties * direction
            lengths = _ratios(sizes, dots(direction, product), running)[owner]
            step += lengths * direction
            residual -= lengths * product
            scaled, before = precondition(residual), sizes
            sizes = dots(residual, scaled)
            direction *= _ratios(sizes, before, running)[owner]
            direction += scaled
        return step.astype(np.float64)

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


def _ratios(above: Array, below: Array, wanted: Array) -> Array:
    return np.divide(above, below, out=np.zeros_like(above), where=wanted & (below > 0))


@compiled(error_model="numpy")
def _evaluate(
    logits: Array,
    counts: Array,
    sizes: Array,
    starts: Array,
    wanted: Array,
    losses: Array,
    P: Array,
    errors: Array,
) -> None:
    """Write the wanted problems' log losses, probabilities, and derivatives by the logits."""
    problems = np.flatnonzero(wanted)
    losses[problems] = 0
    for i in range(len(logits)):
        for problem in problems:
            size, first, end = sizes[i, problem], starts[problem], starts[problem + 1]
            if size == 0:
                continue
            if end - first == 1:
                z = logits[i, first]
                smaller = math.exp(-abs(z))
                P[i, first] = (1 if z > 0 else smaller) / (1 + smaller)
                errors[i, first] = size * P[i, first] - counts[i, first]
                losses[problem] += size * (max(z, 0) + math.log(1 + smaller)) - counts[i, first] * z
                continue
            top, total = -math.inf, 0.0
            for j in range(first, end):
                top = max(top, logits[i, j])
            for j in range(first, end):
                P[i, j] = math.exp(logits[i, j] - top)
                total += P[i, j]
            losses[problem] += size * math.log(total)
            for j in range(first, end):
                P[i, j] /= total
                errors[i, j] = size * P[i, j] - counts[i, j]
                losses[problem] += counts[i, j] * (top - logits[i, j])
