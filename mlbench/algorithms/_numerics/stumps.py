"""The search for AdaBoost.MH's best stump, over features that are sorted once."""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from mlbench.algorithms._numerics.compiled import compiled
from mlbench.arrays import Array, Matrix, dense

_TIE = 1e-8


class SortedFeatures(NamedTuple):
    """The entries above their feature's minimum, by feature and then by value. Sparse data has few.

    `cuts` lie midway between an entry and the next lower value; an entry that repeats a value has NaN.
    """

    features: Array
    rows: Array
    cuts: Array

    @classmethod
    def of(cls, X: Matrix) -> Self:
        lowest = dense(X.min(axis=0)).ravel()
        if isinstance(X, np.ndarray) or lowest.any():
            X = dense(X)
            rows, features = np.nonzero(lowest < X)
            values = X[rows, features]
        else:
            rows, features, values = sparse.find(X)
        order = np.lexsort((rows, values, features))
        rows, features, values = rows[order], features[order], values[order]
        below = np.where(np.diff(features, prepend=-1) > 0, lowest[features], np.roll(values, 1))
        # The midpoint of neighbouring floats may round to the lower, which must stay below the cut.
        cuts = np.maximum(below / 2 + values / 2, np.nextafter(below, np.inf))
        return cls(features.astype(np.int64), rows.astype(np.int64), np.where(values > below, cuts, np.nan))

    def best_stump(self, weights: Array, totals: Array) -> tuple[int, float, Array]:
        """Return the feature, the cut and the rows above it with the least sum of sqrt(W+ W-).

        The sum is over both sides and all labels. `weights` has shape (rows, labels) and the labels' signs;
        `totals` holds W+ and W- of all rows. The first of equals wins. If no feature varies, no row is above.
        """
        if not len(self.rows):
            return 0, math.inf, self.rows
        merits = _merits(self.features, self.rows, self.cuts, weights, totals[0], totals[1])
        best = int(np.argmax(merits <= merits.min() + _TIE))
        end = np.searchsorted(self.features, self.features[best], side="right")
        return int(self.features[best]), float(self.cuts[best]), self.rows[best:end]


# Not the whole of fastmath, which would assume that no cut is NaN.
@compiled(fastmath={"reassoc", "contract", "nsz"})
def _merits(features: Array, rows: Array, cuts: Array, weights: Array, plus: Array, minus: Array) -> Array:
    q = weights.shape[1]
    merits, high_plus, high_minus = np.full(len(rows), np.inf), np.zeros(q), np.zeros(q)
    for at in range(len(rows) - 1, -1, -1):
        row = weights[rows[at]]
        for label in range(q):
            high_plus[label] += max(row[label], 0.0)
            high_minus[label] += max(-row[label], 0.0)
        if not np.isnan(cuts[at]):
            merit = 0.0
            for label in range(q):
                low = max(plus[label] - high_plus[label], 0.0) * max(minus[label] - high_minus[label], 0.0)
                merit += np.sqrt(low) + np.sqrt(high_plus[label] * high_minus[label])
            merits[at] = merit
        if at and features[at - 1] != features[at]:
            high_plus[:], high_minus[:] = 0.0, 0.0
    return merits
