"""Nested tuning: choosing parameters by cross-validation inside the training rows."""

import itertools
import math
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from mlbench.algorithms.adapter import fit, predict
from mlbench.algorithms.base import Holdout, MultiLabelClassifier, Prediction
from mlbench.algorithms.entry import Grid
from mlbench.arrays import Array
from mlbench.data.dataset import Dataset
from mlbench.digests import seed_from, shuffled
from mlbench.errors import InputError
from mlbench.experiment.method import Method
from mlbench.measures import Evaluation, find_measure
from mlbench.notation import format_parameters
from mlbench.runner.features import prepared_features

INNER_FOLDS = 5
FAST_POINTS = 25

Point: TypeAlias = tuple[int, ...]  # a position on each axis of the grid
Merits: TypeAlias = Callable[[Sequence[Point], int], list[float]]  # points, inner fold -> higher is better


@dataclass(frozen=True)
class Choice:
    """What a search chose, which search ran, and which chosen values lie at an end of their axis."""

    parameters: dict[str, Any]
    ran: str
    on_edge: list[str]
    n_fits: int


def usable_grid(method: Method, n_train: int) -> Grid:
    """The method's grid without the values that make no sense for these parameters and this many rows."""
    narrow = method.algorithm.usable_grid
    if narrow is None or method.own_grid or not method.grid:
        return method.grid
    return narrow(method.grid, method.create(), n_train - math.ceil(n_train / INNER_FOLDS))


def tries_whole_grid(method: Method, grid: Grid) -> bool:
    cheap = method.algorithm.whole_grid_is_cheap and not method.own_grid
    return method.search == "grid" or cheap or _size(grid) <= FAST_POINTS


def most_fits(method: Method, n_train: int) -> int:
    grid = usable_grid(method, n_train)
    return INNER_FOLDS * (_size(grid) if tries_whole_grid(method, grid) else FAST_POINTS)


def search(method: Method, dataset: Dataset, train: Array, scaling: str, seed: int) -> Choice:
    """Choose parameters from the rows `train` of the data set. No other row is read."""
    if len(train) < INNER_FOLDS:
        raise InputError(f"A search needs at least {INNER_FOLDS} training rows, not {len(train)}.")
    grid = usable_grid(method, len(train))
    shape = tuple(map(len, grid.values()))
    whole = tries_whole_grid(method, grid)
    trials = Trials(method, grid, dataset, np.sort(train), scaling, seed, keep_folds=not whole)
    if whole:
        best = best_of_grid(trials.merits, shape)
    else:
        best = best_by_descent(trials.merits, shape, _start(method, grid), _directions(method, grid))
    trials.check(best)
    on_edge = [
        name
        for (name, values), position in zip(grid.items(), best, strict=True)
        if len(values) > 2 and isinstance(values[position], Real) and position in (0, len(values) - 1)
    ]
    return Choice(trials.parameters(best), "grid" if whole else "fast", on_edge, trials.n_fits)


def best_of_grid(merits: Merits, shape: Point) -> Point:
    """The point with the best mean over the inner folds; the first of equals."""
    points = list(itertools.product(*map(range, shape)))
    return points[int(np.sum([merits(points, fold) for fold in range(INNER_FOLDS)], axis=0).argmax())]


def best_by_descent(merits: Merits, shape: Point, start: Point, directions: Sequence[Point]) -> Point:
    """Move along one direction at a time while that helps, halving the steps after each round."""
    best, best_merits = start, [merits([start], fold)[0] for fold in range(INNER_FOLDS)]
    tried = {start}
    strides = [math.ceil(_reach(shape, direction) / 4) for direction in directions]
    while len(tried) < FAST_POINTS:
        before = best
        for direction, stride in zip(directions, strides, strict=True):
            while True:
                steps = dict.fromkeys(_moved(best, direction, step, shape) for step in (-stride, stride))
                rivals = [point for point in steps if point not in tried][: FAST_POINTS - len(tried)]
                tried.update(rivals)
                winner = _race(merits, rivals, best_merits)
                if winner is None:
                    break
                best, best_merits = winner
        if best == before and max(strides, default=1) <= 1:
            break
        strides = [max(1, stride // 2) for stride in strides]
    return best


def _race(merits: Merits, rivals: Sequence[Point], to_beat: list[float]) -> tuple[Point, list[float]] | None:
    """The best rival, if it beats `to_beat`. After two folds, those a standard error behind drop out."""
    running: dict[Point, list[float]] = {point: [] for point in rivals}
    for fold in range(INNER_FOLDS):
        if not running:
            return None
        for point, merit in zip(list(running), merits(list(running), fold), strict=True):
            running[point].append(merit)
            if merit == -math.inf or _is_behind(running[point], to_beat[: fold + 1]):
                del running[point]
    leader = max(running, key=lambda point: sum(running[point]), default=None)
    return (leader, running[leader]) if leader is not None and sum(running[leader]) > sum(to_beat) else None


def _is_behind(merits: list[float], to_beat: list[float]) -> bool:
    lead = np.subtract(merits, to_beat)
    if len(lead) < 2 or np.isinf(lead).any():
        return False
    return bool(lead.mean() + lead.std(ddof=1) / math.sqrt(len(lead)) < 0)


def _reach(shape: Point, direction: Point) -> int:
    return max((size - 1) // abs(step) for size, step in zip(shape, direction, strict=True) if step)


def _moved(point: Point, direction: Point, steps: int, shape: Point) -> Point:
    moved = np.add(point, np.multiply(steps, direction))
    return tuple(np.clip(moved, 0, np.subtract(shape, 1)).tolist())


def _size(grid: Grid) -> int:
    return math.prod(map(len, grid.values()))


def _start(method: Method, grid: Grid) -> Point:
    """The grid point nearest to the defaults; the middle of an axis whose default is of another kind."""
    defaults = method.defaults()
    return tuple(_nearest(list(values), defaults.get(name)) for name, values in grid.items())


def _nearest(values: list[Any], default: Any) -> int:
    if default in values:
        return values.index(default)
    if all(isinstance(value, Real) for value in (default, *values)):
        return int(np.abs(np.subtract(values, default)).argmin())
    return len(values) // 2


def _directions(method: Method, grid: Grid) -> list[Point]:
    """The algorithm's own directions, then one for each parameter that none of them moves."""
    moves: list[Mapping[str, int]] = list(method.algorithm.directions)
    moves += [{name: 1} for name in grid if not any(name in move for move in moves)]
    directions = dict.fromkeys(tuple(move.get(name, 0) for name in grid) for move in moves)
    return [direction for direction in directions if any(direction)]


class Trials:
    """Scores grid points on the inner folds. A point that fails loses; the search goes on."""

    def __init__(
        self,
        method: Method,
        grid: Grid,
        dataset: Dataset,
        rows: Array,
        scaling: str,
        seed: int,
        keep_folds: bool,
    ) -> None:
        self._method, self._grid, self._seed = method, grid, seed
        self._dataset, self._rows, self._scaling = dataset, rows, scaling
        self._fold_of = shuffled(len(rows), "inner folds", seed) % INNER_FOLDS
        self._keep_folds = keep_folds
        self._holdouts: dict[int, Holdout] = {}
        self._errors: dict[Point, Exception] = {}
        self.n_fits = 0

    def parameters(self, point: Point) -> dict[str, Any]:
        return {name: values[index] for (name, values), index in zip(self._grid.items(), point, strict=True)}

    def merits(self, points: Sequence[Point], fold: int) -> list[float]:
        holdout = self._holdout(fold)
        truth = self._dataset.Y[self._rows[self._fold_of == fold]]
        # With one seed for all folds, a point could win that works only from that seed's random start.
        seed = seed_from(self._seed, fold)
        merits: list[float] = []
        batch_size = len(points)
        while len(merits) < len(points):
            batch = points[len(merits) : len(merits) + batch_size]
            try:
                for prediction in self._predictions(batch, holdout, seed):
                    merits.append(self._merit(truth, prediction))
            except MemoryError:
                raise
            except Exception as error:
                if len(batch) == 1:
                    self._errors[batch[0]] = error
                    merits.append(-math.inf)
                batch_size = 1  # points that share work fail together, so find the guilty ones singly
        self.n_fits += len(points)
        return merits

    def check(self, best: Point) -> None:
        if best in self._errors:
            raise self._errors[best]
        for point, error in itertools.islice(self._errors.items(), 1):
            example = format_parameters(self.parameters(point))
            warnings.warn(
                f"the search passed over points that failed, such as {example}: {error}", stacklevel=1
            )

    def _holdout(self, fold: int) -> Holdout:
        if fold not in self._holdouts:
            if not self._keep_folds:
                self._holdouts.clear()
            train, held_out = self._rows[self._fold_of != fold], self._rows[self._fold_of == fold]
            X, X_held_out = prepared_features(self._dataset, train, held_out, self._scaling)
            self._holdouts[fold] = Holdout(X, self._dataset.Y[train], X_held_out)
        return self._holdouts[fold]

    def _predictions(self, points: Sequence[Point], holdout: Holdout, seed: int) -> Iterator[Prediction]:
        candidates = [self.parameters(point) for point in points]
        estimator = self._method.create(candidates[0], seed)
        if isinstance(estimator, MultiLabelClassifier):
            yield from estimator.predict_candidates(candidates, holdout)
            return
        for candidate in candidates:
            estimator = self._method.create(candidate, seed)
            fit(estimator, holdout.X, holdout.Y, seed)
            yield predict(estimator, holdout.X_held_out, holdout.Y.shape[1])

    def _merit(self, truth: Array, prediction: Prediction) -> float:
        value = Evaluation(truth, *prediction).measure(self._method.select)
        if math.isnan(value):  # undefined on these rows, so for every point alike
            return 0.0
        return value if find_measure(self._method.select).higher_is_better else -value
