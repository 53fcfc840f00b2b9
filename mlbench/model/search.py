"""Nested tuning: choosing parameters by cross-validation inside the training rows."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np

from mlbench.algorithms.entry import Algorithm
from mlbench.algorithms.registry import ALGORITHMS
from mlbench.arrays import Array
from mlbench.data.dataset import Dataset
from mlbench.data.folds import inner_folds
from mlbench.errors import InputError
from mlbench.experiment.method import Method
from mlbench.measures.thresholds import best_thresholds
from mlbench.model.estimators import create, defaults
from mlbench.model.evaluator import Evaluator
from mlbench.model.strategies import FAST_POINTS, Point, best_by_descent, best_of_grid, spread_points
from mlbench.spec.definition import Grid
from mlbench.spec.protocol import OWN_SCALING, SCALING_AXIS

INNER_FOLDS = 5
LIGHT_FOLDS = 3
LIGHT_HOLDS_OUT_ABOVE = 1000  # training rows, from which only the first of the folds is scored


@dataclass(frozen=True)
class Choice:
    """What a search chose from which grid, which search ran, and which axes ended too soon.

    A light search also gives its number of trials, and for each measure of decisions the threshold that
    served it best on the chosen point's held-out scores.
    """

    parameters: dict[str, Any]
    grid: Grid
    ran: str
    on_edge: list[str]
    n_fits: int
    trials: int = 0
    thresholds: dict[str, float] = field(default_factory=dict)


def usable_grid(method: Method, n_train: int) -> Grid:
    """The method's grid without the values that make no sense for these parameters and this many rows."""
    narrow = entry.usable_grid if (entry := _entry(method)) else None
    own = {name: values for name, values in method.grid.items() if "." not in name}
    if narrow is None or method.own_grid or not own:
        return method.grid
    of_steps = {name: values for name, values in method.grid.items() if name not in own}
    return {**of_steps, **narrow(own, create(method), n_train - math.ceil(n_train / _n_folds(method)))}


def tries_whole_grid(method: Method, grid: Grid) -> bool:
    entry = _entry(method)
    cheap = (
        entry and entry.whole_grid_is_cheap and not method.own_grid and not any("." in name for name in grid)
    )
    return method.search == "grid" or (method.search == "fast" and (cheap or _size(grid) <= FAST_POINTS))


def most_fits(method: Method, n_train: int) -> int:
    grid = usable_grid(method, n_train)
    if method.search == "light":
        return (1 if n_train > LIGHT_HOLDS_OUT_ABOVE else LIGHT_FOLDS) * len(_trials(method, grid, 0))
    return INNER_FOLDS * (_size(grid) if tries_whole_grid(method, grid) else FAST_POINTS)


def search(method: Method, training: Dataset, scaling: str, seed: int) -> Choice:
    """Choose parameters. `training` holds the training rows and nothing else."""
    n_rows = len(training.Y)
    if n_rows < _n_folds(method):
        raise InputError(f"A search needs at least {_n_folds(method)} training rows, not {n_rows}.")
    grid = usable_grid(method, n_rows)
    fold_of = inner_folds(n_rows, training.units, _n_folds(method), "inner folds", seed)
    if method.search == "light":
        return _light_search(method, grid, training, fold_of, scaling, seed)
    shape, whole = tuple(map(len, grid.values())), tries_whole_grid(method, grid)
    n_folds, start = int(fold_of.max()) + 1, _start(method, grid)
    evaluator = Evaluator(method, grid, training, fold_of, scaling, seed, keep_folds=not whole)
    if whole:
        best = best_of_grid(evaluator.merits, n_folds, shape, start)
    else:
        best = best_by_descent(evaluator.merits, n_folds, shape, start, _directions(method, grid))
    return _choice(method, evaluator, grid, best, "grid" if whole else method.search)


def _light_search(
    method: Method, grid: Grid, training: Dataset, fold_of: Array, scaling: str, seed: int
) -> Choice:
    points = _trials(method, grid, seed)
    folds = range(1 if len(fold_of) > LIGHT_HOLDS_OUT_ABOVE else int(fold_of.max()) + 1)
    scores: dict[Point, list[Array]] = {}
    highest = -math.inf

    def keep(point: Point, merit: float, held_out: Array) -> None:
        nonlocal highest
        if len(folds) == 1:  # the data may be large, and a point that is behind cannot be chosen
            if merit < highest:
                return
            if merit > highest:
                scores.clear()
            highest = merit
        scores.setdefault(point, []).append(np.array(held_out, dtype=np.float64))

    evaluator = Evaluator(method, grid, training, fold_of, scaling, seed, keep_folds=False, on_scores=keep)
    # The first of equals, so the defaults stand until something beats them.
    best = points[np.sum([evaluator.merits(points, fold) for fold in folds], axis=0).argmax()]
    choice = replace(_choice(method, evaluator, grid, best, "light"), trials=len(points))
    if best not in scores:  # a class that gives decisions alone
        return choice
    truth = np.vstack([training.truth[fold_of == fold] for fold in folds])
    return replace(choice, thresholds=best_thresholds(truth, np.vstack(scores[best])))


def _trials(method: Method, grid: Grid, seed: int) -> list[Point]:
    """The defaults, and then draws. A parameter without a default starts in the middle of its axis."""
    usual = defaults(method) | {SCALING_AXIS: OWN_SCALING}
    first = tuple(
        _position(values, usual[name]) if name in usual else len(values) // 2 for name, values in grid.items()
    )
    draws = spread_points(tuple(map(len, grid.values())), first, seed)
    return [first, *itertools.islice(draws, method.trials - 1)]


def _position(values: Sequence[Any], default: Any) -> int:
    """Beyond the end, if the axis lacks the default."""
    return values.index(default) if default in values else len(values)


def _choice(method: Method, evaluator: Evaluator, grid: Grid, best: Point, ran: str) -> Choice:
    evaluator.check(best)
    on_edge = [
        name
        for (name, values), position in zip(grid.items(), best, strict=True)
        if len(values) > 2
        and position in (0, len(values) - 1)
        and _could_go_on(method, name, values[position], 1 if position else -1)
    ]
    return Choice(evaluator.parameters(best), grid, ran, on_edge, evaluator.n_fits)


def _could_go_on(method: Method, name: str, end: Any, direction: int) -> bool:
    """Whether a number lies beyond this end of an axis. None lies below a weight of 0, or one neighbour."""
    if not isinstance(end, int | float):
        return False
    table = {} if method.algorithm.is_users else create(method).parameter_table()
    beyond = end + direction if isinstance(end, int) else math.nextafter(end, direction * math.inf)
    return name not in table or table[name].accepts(beyond)


def _entry(method: Method) -> Algorithm | None:
    """A built-in algorithm's entry, which has hints for its search."""
    return None if method.algorithm.is_users else ALGORITHMS.entry(method.algorithm.name)


def _n_folds(method: Method) -> int:
    return LIGHT_FOLDS if method.search == "light" else INNER_FOLDS


def _size(grid: Grid) -> int:
    return math.prod(map(len, grid.values()))


def _start(method: Method, grid: Grid) -> Point:
    """The grid point nearest to the defaults; the middle of an axis whose default is of another kind."""
    usual = defaults(method)
    if usual.get("C", 1) is None:  # a wrapper leaves it to its base
        usual = usual | {"C": 1.0}
    return tuple(_nearest(list(values), usual.get(name)) for name, values in grid.items())


def _nearest(values: list[Any], default: Any) -> int:
    if default in values:
        return values.index(default)
    if all(isinstance(value, Real) for value in (default, *values)):
        return int(np.abs(np.subtract(values, default)).argmin())
    return len(values) // 2


def _directions(method: Method, grid: Grid) -> list[Point]:
    """The algorithm's own directions, then one for each parameter that none of them moves."""
    moves: list[Mapping[str, int]] = list(entry.directions) if (entry := _entry(method)) else []
    moves += [{name: 1} for name in grid if not any(name in move for move in moves)]
    directions = dict.fromkeys(tuple(move.get(name, 0) for name in grid) for move in moves)
    return [direction for direction in directions if any(direction)]
