"""Steepest descent with the step and stopping rules of GLOCAL's program, where they regularise."""

import math
from collections.abc import Callable
from typing import Protocol

import numpy as np

from mlbench.arrays import Array

_MAX_STEPS, _MAX_TRIALS = 60, 25


class Slope(Protocol):
    """A point x, and the direction against which it moves."""

    x: Array

    def direction(self) -> Array: ...

    def fall(self, step: float) -> float:
        """By how much the cost falls from x to x - step * direction."""

    def move(self, step: float) -> None:
        """Take the step that was tried last."""


def descend(slope: Slope) -> Array:
    """Take backtracking steps, each first trying the length that the last one's gain suggests.

    >>> descend(Quadratic(np.zeros(1), np.array([-6.0]), lambda d: 2 * d)).round(2).tolist()
    [3.0]
    """
    falls: list[float] = []
    while len(falls) < _MAX_STEPS:
        direction = slope.direction()
        length = math.sqrt(np.vdot(direction, direction))
        if length < 1e-6:
            break
        step = 4 * falls[-1] / length**2 if falls else 0.0
        if step * length <= 2**-52:
            step = 1 / length
        fall = slope.fall(step)
        for _ in range(_MAX_TRIALS - 1):
            if fall >= 1e-4 * step * length**2:
                break
            step /= 2
            fall = slope.fall(step)
        if not fall >= 0:
            break
        slope.move(step)
        falls.append(fall)
        if step * length < 1e-10 or (len(falls) >= 4 and max(falls[-4:-1]) < 1e-5):
            break
    return slope.x


class Quadratic:
    """A quadratic cost, given by its gradient at x and its Hessian: one product serves a step's trials."""

    def __init__(self, x: Array, gradient: Array, hessian: Callable[[Array], Array]) -> None:
        self.x, self._gradient, self._hessian = x, gradient, hessian

    def direction(self) -> Array:
        self._bend = self._hessian(self._gradient)
        self._slope = float(np.vdot(self._gradient, self._gradient))
        self._curvature = float(np.vdot(self._gradient, self._bend))
        return self._gradient

    def fall(self, step: float) -> float:
        return step * (self._slope - step * self._curvature / 2)

    def move(self, step: float) -> None:
        self.x = self.x - step * self._gradient
        self._gradient = self._gradient - step * self._bend


class AnyCost:
    """A cost evaluated at each trial point, after `project`. The direction need not be its gradient."""

    def __init__(
        self,
        x: Array,
        cost: Callable[[Array], float],
        direction: Callable[[Array], Array],
        project: Callable[[Array], Array] = np.asarray,
    ) -> None:
        self.x, self._value = x, cost(x)
        self._cost, self._direction_at, self._project = cost, direction, project

    def direction(self) -> Array:
        self._direction = self._direction_at(self.x)
        return self._direction

    def fall(self, step: float) -> float:
        self._trial = self._project(self.x - step * self._direction)
        self._trial_value = self._cost(self._trial)
        return self._value - self._trial_value

    def move(self, step: float) -> None:
        self.x, self._value = self._trial, self._trial_value
