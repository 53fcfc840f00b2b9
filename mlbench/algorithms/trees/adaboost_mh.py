"""AdaBoost.MH: boosted stumps, each of which votes on every label."""

from functools import partial
from typing import NamedTuple

import numpy as np

from mlbench.algorithms._numerics.compiled import compiled
from mlbench.algorithms._numerics.stumps import SortedFeatures
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import count
from mlbench.arrays import Array, Matrix, dense, require_memory

_ROUNDS = (5, 10, 25, 50, 100, 200, 300, 400, 600, 800, 1200, 1600)


class _Round(NamedTuple):
    feature: int
    cut: float
    outputs: Array  # of shape (2, labels): below the cut, and from it upwards
    shrinkage: float  # the factor by which the round lowered the exponential loss


class _Run(NamedTuple):
    weights: Array  # of shape (rows, labels), with the signs of the labels
    rounds: tuple[_Round, ...]


@stores_parameters
class AdaBoostMH(MultiLabelClassifier):
    """AdaBoost.MH with real-valued stumps (Schapire and Singer, Machine Learning 37(3), 1999).

    Each pair of a row and a label y = ±1 has a weight. Let W+ and W- be the summed weights of a label's
    positive and negative rows on one side of a stump. A round takes the stump with the least sum of
    sqrt(W+ W-), which outputs h = ln((W+ + e) / (W- + e)) / 2 with e = 0.5 / (rows × labels), and multiplies
    the weights by exp(-yh). The score is the sum of the outputs, and a label is predicted above 0.

    Attributes
    ----------
    features_, cuts_ : the stumps, as arrays of shape (rounds,).
    outputs_ : array of shape (rounds, 2, labels): below the cut, and from it upwards.
    objective_ : after each round, the mean of exp(-y score) over the training rows and labels.

    >>> AdaBoostMH(rounds=1).fit([[0], [1], [5], [6]], [[1, 0], [1, 0], [0, 1], [0, 1]]).cuts_.tolist()
    [3.0]
    """

    rounds: int = count(100, "number of stumps")

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        n, q = Y.shape
        purpose = f"AdaBoost.MH with {self.rounds:,} rounds on {n:,} rows and {q:,} labels"
        require_memory(8 * (10 * X.size + 3 * n * q + 4 * self.rounds * q), purpose)
        features = memo.get("sorted features", lambda: SortedFeatures.of(X))
        run = _Run((2.0 * Y - 1) / Y.size, ())
        # Pausing at the grid's values lets one run serve them all.
        for end in (*(stop for stop in _ROUNDS if stop < self.rounds), self.rounds):
            run = memo.get(("run", end), partial(_continued, run, features, end))
        self.features_, self.cuts_, self.outputs_, shrinkages = map(np.array, zip(*run.rounds, strict=True))
        self.objective_ = shrinkages.cumprod()

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        low, high = self.outputs_[:, 0], self.outputs_[:, 1]
        scores = low.sum(axis=0) + (dense(X[:, self.features_]) >= self.cuts_) @ (high - low)
        return Prediction(scores, scores > 0)


def _continued(run: _Run, features: SortedFeatures, end: int) -> _Run:
    weights, rounds = run.weights.copy(), list(run.rounds)
    smoothing, sides = 0.5 / weights.size, np.zeros(len(weights), dtype=np.intp)
    totals = _side_sums(weights, sides)[0]
    while len(rounds) < end:
        feature, cut, high_rows = features.best_stump(weights, totals)
        sides[:], sides[high_rows] = 0, 1
        sums = _side_sums(weights, sides)
        outputs = np.log((sums[:, 0] + smoothing) / (sums[:, 1] + smoothing)) / 2
        factors = np.exp(np.stack([-outputs, outputs], axis=1))
        shrinkage = float(np.vdot(sums, factors))
        factors /= shrinkage
        _reweigh(weights, sides, factors)
        totals = (sums * factors).sum(axis=0)
        rounds.append(_Round(feature, cut, outputs, shrinkage))
    return _Run(weights, tuple(rounds))


@compiled(fastmath=True)
def _side_sums(weights: Array, sides: Array) -> Array:
    """W+ and W-, in an array of shape (sides, 2, labels)."""
    sums = np.zeros((2, 2, weights.shape[1]))
    for row in range(len(weights)):
        plus, minus = sums[sides[row], 0], sums[sides[row], 1]
        for label in range(weights.shape[1]):
            plus[label] += max(weights[row, label], 0.0)
            minus[label] += max(-weights[row, label], 0.0)
    return sums


@compiled(fastmath=True)
def _reweigh(weights: Array, sides: Array, factors: Array) -> None:
    for row in range(len(weights)):
        plus, minus = factors[sides[row], 0], factors[sides[row], 1]
        for label in range(weights.shape[1]):
            weight = weights[row, label]
            weights[row, label] = max(weight, 0.0) * plus[label] + min(weight, 0.0) * minus[label]


ALGORITHMS = [
    Algorithm(
        name="adaboost-mh",
        title="AdaBoost.MH",
        summary="boosted stumps, each of which votes on every label",
        estimator=AdaBoostMH,
        citation="schapire1999improved",
        basis=Basis.PAPER,
        family=Family.TREES,
        grid={"rounds": _ROUNDS},
        whole_grid_is_cheap=True,
    )
]
