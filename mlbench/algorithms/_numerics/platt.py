"""Platt's sigmoid, fitted by Newton's method as in LIBSVM (Lin, Lin and Weng, Machine Learning 68, 2007)."""

import numpy as np
from scipy.special import expit

from mlbench.arrays import Array

_MAX_STEPS = 100
_STEP_LENGTHS = 0.5 ** np.arange(34)


def fit_sigmoid(outputs: Array, positive: Array) -> tuple[float, float]:
    """Return A and B such that 1 / (1 + exp(A f + B)) is the chance that a row with output f is positive.

    >>> A, B = fit_sigmoid(np.array([-1.0, 1.0]), np.array([False, True]))
    >>> round(float(expit(-(A + B))), 4)
    0.6667
    """
    n1 = np.count_nonzero(positive)
    n0 = len(positive) - n1
    targets = np.where(positive, (n1 + 1) / (n1 + 2), 1 / (n0 + 2))
    design = np.vstack([outputs, np.ones(len(outputs))])

    def cross_entropy(point: Array) -> float:
        z = point @ design
        return float(targets @ z + (np.maximum(-z, 0) + np.log1p(np.exp(-np.abs(z)))).sum())

    point = np.array([0, np.log((n0 + 1) / (n1 + 1))])
    loss = cross_entropy(point)
    for _ in range(_MAX_STEPS):
        chances = expit(-point @ design)
        gradient = design @ (targets - chances)
        if np.abs(gradient).max() < 1e-5:
            break
        hessian = (design * (chances * (1 - chances))) @ design.T + 1e-12 * np.eye(2)
        direction = -np.linalg.lstsq(hessian, gradient)[0]
        for length in _STEP_LENGTHS:
            trial = cross_entropy(point + length * direction)
            if trial < loss + 1e-4 * length * (gradient @ direction):
                point, loss = point + length * direction, trial
                break
        else:
            break
    return float(point[0]), float(point[1])
