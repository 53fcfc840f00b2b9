"""Calibrated label ranking: a vote between every two labels, and between each label and a virtual one."""

import itertools

import numpy as np

from mlbench.algorithms._numerics.log_loss import Problem
from mlbench.algorithms.base import Prediction, stores_parameters
from mlbench.algorithms.parameters import choice
from mlbench.algorithms.wrappers.single_label import Answer, answers, each_label
from mlbench.algorithms.wrappers.transformation import Training, Transformation, wrapper
from mlbench.arrays import Array, Matrix, require_memory

_TILE = 8


@stores_parameters
class CalibratedLabelRanking(Transformation):
    """Calibrated label ranking (Fürnkranz, Hüllermeier, Loza Mencía, Brinker 2008).

    A pair's classifier learns from the rows that have exactly one of its labels. Each label also meets a
    virtual label, through binary relevance. The score is a label's votes over the number of labels, and it is
    predicted when it has no fewer votes than the virtual label.

    Attributes
    ----------
    pairs_ : array of shape (pairs, 2), those that some training row tells apart.

    >>> X, Y = [[-2], [-1], [1], [2]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> CalibratedLabelRanking().fit(X, Y).predict([[3]])
    array([[0, 1]])
    """

    votes: str = choice(
        "hard", "a whole vote for the winner, or one split by the probability", ("hard", "soft")
    )

    def _fit_varying(self, training: Training) -> None:
        X, Y = training.X, training.Y
        self.pairs_ = _pairs(Y)
        features_of_a_label = np.count_nonzero(abs(X).T @ Y) / Y.shape[1]
        require_memory(
            8 * len(self.pairs_) * features_of_a_label, f"CLR on {len(self.pairs_):,} pairs of labels"
        )
        columns = np.ascontiguousarray(Y.T, dtype=np.uint8)

        def duel(a: int, b: int) -> Problem:
            rows = np.flatnonzero(columns[a] != columns[b])
            return Problem(rows, columns[a, rows])

        self.relevance_ = self._fit_problems(training, each_label(Y))
        self.duels_ = self._fit_problems(training, itertools.starmap(duel, self.pairs_))

    def _predict_varying(self, X: Matrix) -> Prediction:
        votes = np.array([self._vote(answer) for answer in answers(self.relevance_, X)])
        virtual = (1 - votes).sum(axis=0)
        for (a, b), answer in zip(self.pairs_, answers(self.duels_, X), strict=True):
            vote = self._vote(answer)
            votes[a] += vote
            votes[b] += 1 - vote
        return Prediction(votes.T / len(votes), (votes >= virtual).T)

    def _vote(self, answer: Answer) -> Array:
        return answer.probability() if self.votes == "soft" else answer.says_yes().astype(np.float64)


def _pairs(Y: Array) -> Array:
    """The pairs a < b of unequal columns, tile by tile, so that neighbouring pairs share their rows."""
    together = Y.T.astype(np.float64) @ Y
    a, b = np.nonzero(np.triu(together.diagonal()[:, None] + together.diagonal() > 2 * together))
    return np.column_stack([a, b])[np.lexsort([b // _TILE, a // _TILE])]


ALGORITHMS = [
    wrapper(
        name="clr",
        title="CLR",
        summary="calibrated label ranking: a vote between every two labels",
        estimator=CalibratedLabelRanking,
        citation="furnkranz2008multilabel",
    ),
]
