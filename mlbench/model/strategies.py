"""Ways through a grid. They see only positions on its axes, and each position's merit on an inner fold."""

import itertools
import math
import time
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

FAST_POINTS = 25
LIGHT_POINTS = 12
LIGHT_SECONDS = 60

Point: TypeAlias = tuple[int, ...]  # a position on each axis of the grid
Merits: TypeAlias = Callable[[Sequence[Point], int], list[float]]  # points, inner fold -> higher is better


class LightSearch:
    """At most 12 points and 60 CPU seconds. Every direction is tried before any is refined."""

    def __init__(self, merits: Merits, n_folds: int, shape: Point) -> None:
        self._merits, self._n_folds, self._shape = merits, n_folds, shape
        self._tried: dict[Point, float] = {}
        self._started = time.process_time()
        self.cut_short = False

    @property
    def best(self) -> Point:
        """The first of equals, so the start stands until something beats it."""
        return max(self._tried, key=self._tried.__getitem__)

    def run(self, start: Point, directions: Sequence[Point]) -> Point:
        self._try([start])
        if math.prod(self._shape) <= LIGHT_POINTS:
            self._try(list(itertools.product(*map(range, self._shape))))
            return self.best
        strides = [math.ceil(_reach(self._shape, direction) / 4) for direction in directions]
        for number, (direction, stride) in enumerate(zip(directions, strides, strict=True), 1):
            # Each later direction must still get a point.
            self._try(self._steps(direction, stride)[: max(1, self._room - (len(directions) - number))])
        moved = [self._has_moved(start, direction) for direction in directions]
        while self._room and not self.cut_short:
            n_tried, before = len(self._tried), strides
            strides = [
                stride if went else max(1, stride // 2) for stride, went in zip(strides, moved, strict=True)
            ]
            for index, direction in enumerate(directions):
                best = self.best
                self._try(self._steps(direction, strides[index]))
                moved[index] = self.best != best
            if len(self._tried) == n_tried and strides == before and max(strides) <= 1:
                break
        return self.best

    @property
    def _room(self) -> int:
        return LIGHT_POINTS - len(self._tried)

    def _steps(self, direction: Point, stride: int) -> list[Point]:
        steps = dict.fromkeys(_moved(self.best, direction, step, self._shape) for step in (-stride, stride))
        return [point for point in steps if point not in self._tried]

    def _has_moved(self, start: Point, direction: Point) -> bool:
        return bool(np.dot(np.subtract(self.best, start) != 0, np.abs(direction)))

    def _try(self, points: Sequence[Point]) -> None:
        """Points that go together share work. Their costs vary, so a batch aims at 1/8 of the time left."""
        waiting = [point for point in points if point not in self._tried][: self._room]
        while waiting:
            spent = time.process_time() - self._started
            if self._tried and spent >= LIGHT_SECONDS:
                self.cut_short = True
                return
            n_affordable = max(1, int((LIGHT_SECONDS - spent) / 8 * len(self._tried) / max(spent, 1e-3)))
            batch, waiting = waiting[:n_affordable], waiting[n_affordable:]
            sums = np.sum([self._merits(batch, fold) for fold in range(self._n_folds)], axis=0)
            self._tried |= dict(zip(batch, sums.tolist(), strict=True))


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
