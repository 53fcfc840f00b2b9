"""Gaussian naive Bayes for many labels at once, with MLNB's floor under each density."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.utils import gen_batches

from mlbench.algorithms._numerics.compiled import compiled
from mlbench.arrays import Array

_FLOOR = 1e-20
_LOG_FLOOR = math.log(_FLOOR)
# Of two numbers whose logarithms are this far apart, the smaller is lost in their sum.
_LOG_PRECISION = 37.0
_NO_SPREAD = 1e-9
_BLOCK_ENTRIES = 2**22


@dataclass(frozen=True)
class Moments:
    """Counts, means and summed squared deviations of groups of rows, the groups along the first axis.

    From `by_class` the groups are the negative and the positive rows, and the shape is (2, features, labels).
    """

    counts: Array
    means: Array
    squares: Array

    @classmethod
    def by_class(cls, X: Array, Y: Array) -> Self:
        counts, (means, squares) = np.zeros((2, 1, Y.shape[1])), np.zeros((2, 2, X.shape[1], Y.shape[1]))
        for value, label in np.ndindex(2, Y.shape[1]):
            rows = X[Y[:, label] == value]
            if len(rows):
                mean = rows.mean(axis=0)
                rows -= mean
                counts[value, :, label], means[value, :, label] = len(rows), mean
                squares[value, :, label] = np.einsum("ij,ij->j", rows, rows)
        return cls(counts, means, squares)

    @classmethod
    def stack(cls, parts: list[Self]) -> Self:
        return cls(*map(np.stack, zip(*((p.counts, p.means, p.squares) for p in parts), strict=True)))

    def merged(self) -> "Moments":
        """Join the groups along the first axis, without the cancellation of a sum of squares."""
        counts = self.counts.sum(axis=0)
        means = (self.counts * self.means).sum(axis=0) / np.maximum(counts, 1)
        return Moments(counts, means, (self.squares + self.counts * (self.means - means) ** 2).sum(axis=0))

    def deviations(self) -> Array:
        return np.sqrt(self.squares / np.maximum(self.counts - 1, 1))


@dataclass(frozen=True)
class NaiveBayes:
    """Prior log odds (labels,) and normal densities (2, features, labels). A width of 0 means no evidence."""

    prior: Array
    means: Array
    widths: Array

    @classmethod
    def fit(cls, moments: Moments, smoothing: float) -> Self:
        whole = moments.merged()
        overall, widths = whole.deviations(), moments.deviations()
        widths = np.where(widths > _NO_SPREAD * overall, widths, overall)
        # The second bound is what rounding leaves of a constant, for when no feature varies at all.
        varies = overall > np.maximum(_NO_SPREAD * overall.max(), 1e-13 * np.abs(whole.means))
        negatives, positives = moments.counts[:, 0] + smoothing
        return cls(
            np.log(positives / negatives), moments.means, widths * (varies & moments.counts.all(axis=0))
        )

    def restricted(self, mask: Array) -> "NaiveBayes":
        return NaiveBayes(self.prior, self.means[:, mask], self.widths[:, mask])

    def evidence(self, X: Array, out: Array) -> Array:
        """Fill `out`, of shape (features, rows, labels), with each feature's log likelihood ratio."""
        widths = np.where(self.widths > 0, self.widths, 1)
        scales, peaks = (self.widths > 0) / (math.sqrt(2) * widths), -np.log(math.sqrt(2 * math.pi) * widths)
        X, means, scales, peaks = map(np.ascontiguousarray, (X, self.means, scales, peaks))
        _log_ratios(X, means, scales, peaks, out)
        return out

    def log_odds(self, X: Array) -> Array:
        _, d, q = self.means.shape
        blocks = (X[rows] for rows in gen_batches(len(X), max(1, _BLOCK_ENTRIES // (d * q))))
        sums = [self.evidence(block, np.empty((d, len(block), q))).sum(axis=0) for block in blocks]
        return self.prior + np.vstack(sums)


@compiled()
def _log_ratios(X: Array, means: Array, scales: Array, peaks: Array, out: Array) -> None:
    n_features, n_rows, n_labels = out.shape
    for f in range(n_features):
        for row in range(n_rows):
            x = X[row, f]
            for j in range(n_labels):
                absent = peaks[0, f, j] - ((x - means[0, f, j]) * scales[0, f, j]) ** 2
                present = peaks[1, f, j] - ((x - means[1, f, j]) * scales[1, f, j]) ** 2
                out[f, row, j] = _floored(present) - _floored(absent)


@compiled()
def _floored(log_density: float) -> float:
    if abs(log_density - _LOG_FLOOR) > _LOG_PRECISION:
        return max(log_density, _LOG_FLOOR)
    return math.log(math.exp(log_density) + _FLOOR)
