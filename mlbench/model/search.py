"""Nested tuning: choosing parameters by cross-validation inside the training rows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from mlbench.algorithms.entry import Algorithm
from mlbench.algorithms.registry import ALGORITHMS
from mlbench.data.dataset import Dataset
from mlbench.data.folds import inner_folds
from mlbench.errors import InputError
from mlbench.experiment.method import Method
from mlbench.model.estimators import create, defaults
from mlbench.model.evaluator import Evaluator
from mlbench.model.strategies import (
    FAST_POINTS,
    LIGHT_POINTS,
    LightSearch,
    Point,
    best_by_descent,
    best_of_grid,
)
from mlbench.spec.definition import Grid

INNER_FOLDS = 5
LIGHT_FOLDS = 3
LIGHT_HOLDS_OUT_ABOVE = 1000  # training rows, from which only the first of the folds is scored


@dataclass(frozen=True)
class Choice:
    """What a search chose from which grid, which search ran, and which values lie at an end of their axis."""

    parameters: dict[str, Any]
    grid: Grid
    ran: str
    on_edge: list[str]
    n_fits: int
    cut_short: bool = False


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
        return (1 if n_train > LIGHT_HOLDS_OUT_ABOVE else LIGHT_FOLDS) * min(_size(grid), LIGHT_POINTS)
    return INNER_FOLDS * (_size(grid) if tries_whole_grid(method, grid) else FAST_POINTS)


def search(method: Method, training: Dataset, scaling: str, seed: int) -> Choice:
    """Choose parameters. `training` holds the training rows and nothing else."""
    n_rows = len(training.Y)
    if n_rows < _n_folds(method):
        raise InputError(f"A search needs at least {_n_folds(method)} training rows, not {n_rows}.")
    grid = usable_grid(method, n_rows)
    shape, whole = tuple(map(len, grid.values())), tries_whole_grid(method, grid)
    fold_of = inner_folds(n_rows, training.units, _n_folds(method), "inner folds", seed)
    n_folds, cut_short = int(fold_of.max()) + 1, False
    evaluator = Evaluator(method, grid, training, fold_of, scaling, seed, keep_folds=not whole)
    if whole:
        best = best_of_grid(evaluator.merits, n_folds, shape, _start(method, grid))
    elif method.search == "fast":
        best = best_by_descent(
            evaluator.merits, n_folds, shape, _start(method, grid), _directions(method, grid)
        )
    else:
        light = LightSearch(evaluator.merits, 1 if n_rows > LIGHT_HOLDS_OUT_ABOVE else n_folds, shape)
        best, cut_short = light.run(_start(method, grid), _directions(method, grid)), light.cut_short
    evaluator.check(best)
    on_edge = [
        name
        for (name, values), position in zip(grid.items(), best, strict=True)
        if len(values) > 2 and isinstance(values[position], Real) and position in (0, len(values) - 1)
    ]
    return Choice(
        evaluator.parameters(best),
        grid,
        "grid" if whole else method.search,
        on_edge,
        evaluator.n_fits,
        cut_short,
    )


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
