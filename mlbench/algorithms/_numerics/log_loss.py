"""The log losses of many single-label problems, whose logits stand side by side in one matrix."""

import copy
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np

from mlbench.algorithms._numerics.compiled import compiled
from mlbench.arrays import Array


class Problem(NamedTuple):
    """Training rows, which may repeat, and their classes, numbered from 0 without a gap."""

    rows: Array
    classes: Array

    @property
    def width(self) -> int:
        """Columns of weights: one a class, but of two classes the first has none and the logit 0."""
        n_classes = int(self.classes.max()) + 1
        return 1 if n_classes == 2 else n_classes


class Targets:
    """The problems as tables over the `rows` that any of them uses.

    Attributes
    ----------
    sizes : array of shape (rows, problems), how often the row is in the problem.
    counts : array of shape (rows, columns), how often it is there with the column's class.
    owner : each column's problem.
    """

    def __init__(self, problems: Sequence[Problem], n_rows: int) -> None:
        widths = np.array([problem.width for problem in problems])
        self._lay_out(widths)
        rows, classes = map(np.concatenate, zip(*problems, strict=True))
        owners = np.repeat(np.arange(len(widths)), [len(problem.rows) for problem in problems])
        used = np.bincount(rows, minlength=n_rows) > 0
        self.rows, rows = np.flatnonzero(used), (used.cumsum() - 1)[rows]
        self.sizes = self._table(rows, owners, len(widths))
        offsets = classes - (widths == 1)[owners]
        has_column = offsets >= 0
        self.counts = self._table(rows[has_column], (self.starts[owners] + offsets)[has_column], widths.sum())
        self._is_plain = widths.max() == 1 and self.sizes.max() == 1

    def _lay_out(self, widths: Array) -> None:
        self.starts, self.owner = np.append(0, widths.cumsum()), np.repeat(np.arange(len(widths)), widths)
        self._membership = np.eye(len(widths), dtype=np.float32)[self.owner]

    def only(self, problems: Array) -> Self:
        """The problems that a mask marks."""
        part = copy.copy(self)
        part._lay_out(np.diff(self.starts)[problems])
        part.sizes, part.counts = (
            self.sizes.compress(problems, 1),
            self.counts.compress(problems[self.owner], 1),
        )
        return part

    def _table(self, rows: Array, columns: Array, width: int) -> Array:
        cells = np.bincount(rows * width + columns, minlength=len(self.rows) * width)
        return cells.reshape(-1, width).astype(np.float32)

    def evaluate(self, logits: Array, wanted: Array, losses: Array, P: Array, errors: Array) -> None:
        """Write at least the wanted problems' log losses, probabilities, and derivatives by the logits."""
        if self._is_plain:
            _evaluate_plain(logits, self.counts, self.sizes, losses, P, errors)
        else:
            _evaluate_any(logits, self.counts, self.sizes, self.starts, wanted, losses, P, errors)

    def start(self, n_features: int) -> Array:
        """No weights, and the intercepts that are best without them."""
        point, counts = np.zeros((n_features, len(self.owner))), self.counts.sum(axis=0, dtype=np.float64)
        others = self.sizes.sum(axis=0)[self.owner] - counts
        point[-1] = np.log(counts / np.where(np.diff(self.starts)[self.owner] == 1, others, 1))
        return point

    def dots(self, A: Array, B: Array) -> Array:
        """Each problem's inner product."""
        return np.add.reduceat(np.einsum("ij,ij->j", A, B), self.starts[:-1])

    def curvature(self, P: Array, errors: Array, share: float) -> tuple[Array, Callable[[Array], Array]]:
        """The diagonal of the losses' Hessian in the logits, and the product with that Hessian.

        A rare label's rows start with large errors and no curvature, so plain Newton steps would overshoot.
        The diagonal is therefore raised to a share of the error, which fades from step to step.
        """
        if len(self.owner) == self.sizes.shape[1]:
            diagonal = _diagonal(P, errors, self.sizes, share)
            return diagonal, lambda U: np.multiply(U, diagonal, out=U)
        sizes = self.sizes.take(self.owner, axis=1)
        diagonal = _diagonal(P, errors, sizes, share)
        P = np.maximum(P, 1e-12, dtype=np.float32)  # subnormal numbers are slow
        expected = sizes * P
        own = diagonal + expected * P
        return diagonal, lambda U: own * U - expected * ((P * U) @ self._membership @ self._membership.T)


@compiled()
def _diagonal(P: Array, errors: Array, sizes: Array, share: float) -> Array:
    diagonal = np.empty_like(sizes)
    for i in range(len(P)):
        for j in range(P.shape[1]):
            diagonal[i, j] = max(sizes[i, j] * max(P[i, j] * (1 - P[i, j]), 1e-12), share * abs(errors[i, j]))
    return diagonal


@compiled(error_model="numpy", fastmath={"contract"})
def _evaluate_plain(
    logits: Array, counts: Array, sizes: Array, losses: Array, P: Array, errors: Array
) -> None:
    """For two classes and no repeated row. The inner loop calls neither exp nor log, so it is vectorised."""
    losses[:] = 0
    for start in range(0, len(logits), 1000):  # 2^1000 is still finite
        products = np.ones(len(losses))
        for i in range(start, min(start + 1000, len(logits))):
            for j in range(len(losses)):
                z, size, count = logits[i, j], sizes[i, j], counts[i, j]
                smaller = _exp_of_minus(abs(z))
                p = (1.0 if z > 0 else smaller) / (1 + smaller)
                P[i, j], errors[i, j] = p, size * p - count
                losses[j] += size * max(z, 0.0) - count * z
                products[j] *= 1 + size * smaller
        losses += np.log(products)


@compiled(inline="always")
def _exp_of_minus(a: float) -> float:
    """exp(-a) within 1e-13, for a from 0: Taylor's series at a / 128, squared seven times."""
    x = min(a, 50.0) * (-1 / 128)
    y = 1 + x * (
        1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720 + x * (1 / 5040))))))
    )
    for _ in range(7):
        y *= y
    return y


@compiled(error_model="numpy")
def _evaluate_any(
    logits: Array,
    counts: Array,
    sizes: Array,
    starts: Array,
    wanted: Array,
    losses: Array,
    P: Array,
    errors: Array,
) -> None:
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
