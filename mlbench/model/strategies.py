"""Ways through a grid. They see only positions on its axes, and each position's merit on an inner fold."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from mlbench.digests import shuffled

FAST_POINTS = 25
_MOST_COMPARED = 1000

Point: TypeAlias = tuple[int, ...]  # a position on each axis of the grid
Merits: TypeAlias = Callable[[Sequence[Point], int], list[float]]  # points, inner fold -> higher is better


def spread_points(shape: Point, tried: Point, seed: int) -> Iterator[Point]:
    """Every other point of the grid, in an order that gives the values of each axis about equal turns.

    A position of the point `tried` may lie beyond its axis.

    >>> list(spread_points((2, 2), (0, 0), seed=1))
    [(1, 1), (0, 1), (1, 0)]
    """
    seen, turns = {tried}, Counter(enumerate(tried))
    while True:
        axes = [
            sorted(shuffled(size, seed, len(seen), axis).tolist(), key=lambda place: turns[axis, place])
            for axis, size in enumerate(shape)
        ]
        # In a small grid, the values that have had the fewest turns may have met already.
        if (point := tuple(places[0] for places in axes)) in seen:
            new = (each for each in itertools.product(*axes) if each not in seen)
            near = list(itertools.islice(new, _MOST_COMPARED))
            if not near:
                return
            point = min(near, key=lambda each: sum(turns[turn] for turn in enumerate(each)))
        seen.add(point)
        turns.update(enumerate(point))
        yield point


def best_of_grid(merits: Merits, n_folds: int, shape: Point, start: Point) -> Point:
    """The point with the best mean over the inner folds; of equals, the one nearest to `start`."""
    points = list(itertools.product(*map(range, shape)))
    sums = np.sum([merits(points, fold) for fold in range(n_folds)], axis=0)
    return _nearest([points[number] for number in np.flatnonzero(sums == sums.max())], start)


def best_by_descent(
    merits: Merits, n_folds: int, shape: Point, start: Point, directions: Sequence[Point]
) -> Point:
    """Move along one direction at a time while that helps, halving the steps after each round."""
    best, best_merits = start, [merits([start], fold)[0] for fold in range(n_folds)]
    tried = {start}
    strides = [math.ceil(_reach(shape, direction) / 4) for direction in directions]
    while len(tried) < FAST_POINTS:
        before = best
        for direction, stride in zip(directions, strides, strict=True):
            while True:
                steps = dict.fromkeys(_moved(best, direction, step, shape) for step in (-stride, stride))
                rivals = [point for point in steps if point not in tried][: FAST_POINTS - len(tried)]
                tried.update(rivals)
                winner = _race(merits, n_folds, rivals, best_merits)
                if winner is None:
                    break
                best, best_merits = winner
        if best == before and max(strides, default=1) <= 1:
            break
        strides = [max(1, stride // 2) for stride in strides]
    return best


def _race(
    merits: Merits, n_folds: int, rivals: Sequence[Point], to_beat: list[float]
) -> tuple[Point, list[float]] | None:
    """The best rival, if it beats `to_beat`. After two folds, those a standard error behind drop out."""
    running: dict[Point, list[float]] = {point: [] for point in rivals}
    for fold in range(n_folds):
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


def _nearest(points: Sequence[Point], start: Point) -> Point:
    return min(points, key=lambda point: math.dist(point, start))


def _reach(shape: Point, direction: Point) -> int:
    return max((size - 1) // abs(step) for size, step in zip(shape, direction, strict=True) if step)


def _moved(point: Point, direction: Point, steps: int, shape: Point) -> Point:
    moved = np.add(point, np.multiply(steps, direction))
    return tuple(np.clip(moved, 0, np.subtract(shape, 1)).tolist())
