"""A threshold for each row, as a linear function of its scores (Elisseeff and Weston, NIPS 2001)."""

from typing import NamedTuple, Self

import numpy as np

from mlbench.arrays import Array

# How far the cut lies outside a row's scores when it takes all labels or none.
CLEARANCE = 0.1
# The scores of a low-rank model, or scores that sum to zero, are collinear but for rounding.
_LEAST_SINGULAR_VALUE = 1e-8


class RowThreshold(NamedTuple):
    weights: Array
    constant: float

    @classmethod
    def fit(cls, scores: Array, cuts: Array) -> Self:
        """The least-squares fit of the cuts, and of those the one with the least norm."""
        design = np.column_stack([scores, np.ones(len(scores))])
        solution = np.linalg.lstsq(design, cuts, rcond=_LEAST_SINGULAR_VALUE)[0]
        return cls(solution[:-1], float(solution[-1]))

    def of(self, scores: Array) -> Array:
        """The rows' thresholds, as a column."""
        return (scores @ self.weights + self.constant)[:, None]


def best_cuts(scores: Array, Y: Array) -> Array:
    """For each row, the lowest cut between its scores that puts the fewest labels on the wrong side.

    >>> best_cuts(np.array([[1.0, 4.0, 2.0], [1.0, 4.0, 2.0]]), np.array([[0, 1, 0], [1, 1, 1]])).tolist()
    [3.0, 0.9]
    """
    order = scores.argsort(axis=1, kind="stable")
    rising, truth = np.take_along_axis(scores, order, axis=1), np.take_along_axis(Y, order, axis=1)
    midpoints = (rising[:, :-1] + rising[:, 1:]) / 2
    cuts = np.hstack([rising[:, :1] - CLEARANCE, midpoints, rising[:, -1:] + CLEARANCE])
    # Raising the cut past a true label makes an error, and past a false one mends one.
    errors = np.pad(np.where(truth == 1, 1, -1).cumsum(axis=1), ((0, 0), (1, 0)))
    return cuts[np.arange(len(cuts)), errors.argmin(axis=1)]
