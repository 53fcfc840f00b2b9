"""COCOA: balanced classifiers of each label, alone and coupled with others, and a threshold for its F1."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from mlbench.algorithms._numerics.log_loss import Problem
from mlbench.algorithms.base import Prediction, stores_parameters
from mlbench.algorithms.parameters import count
from mlbench.algorithms.wrappers.single_label import answers
from mlbench.algorithms.wrappers.transformation import Training, Transformation, wrapper
from mlbench.arrays import Array, Matrix

_THRESHOLDS = np.arange(1, 20) / 20


@stores_parameters
class COCOA(Transformation):
    """Cross-coupling aggregation (Zhang, Li, Liu 2015).

    With a partner, the classes are: the label is on (1); only the partner is (2); neither is (0). Every
    classifier learns from equally many rows of each class that exists. The score is their mean probability of
    class 1.

    Attributes
    ----------
    thresholds_ : for each varying label, the score above which it is predicted.

    >>> X, Y = [[-2], [-1], [1], [2]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> COCOA(random_state=0).fit(X, Y).predict([[3]])
    array([[0, 1]])
    """

    partners: int = count(10, "most other labels that a label is coupled with", least=0)

    def _fit_varying(self, training: Training) -> None:
        Y = training.Y
        self.n_partners_ = min(self.partners, Y.shape[1] - 1)
        self.models_ = self._fit_problems(training, self._problems(Y, training.random))
        scores, f1 = self._scores(training.X), []
        for threshold in _THRESHOLDS:
            predicted = scores >= threshold
            f1.append(2 * (predicted & (Y == 1)).sum(axis=0) / (predicted.sum(axis=0) + Y.sum(axis=0)))
        self.thresholds_ = _THRESHOLDS[np.argmax(f1, axis=0)]

    def _problems(self, Y: Array, random: np.random.RandomState) -> Iterator[Problem]:
        columns = np.ascontiguousarray(Y.T)
        for label, column in enumerate(columns):
            yield balanced(column, random)
            for partner in random.permutation(np.delete(np.arange(len(columns)), label))[: self.n_partners_]:
                yield balanced(np.where(column, 1, 2 * columns[partner]), random)

    def _scores(self, X: Matrix) -> Array:
        each, size = (answer.probability() for answer in answers(self.models_, X)), self.n_partners_ + 1
        return np.column_stack([sum(islice(each, size)) for _ in range(self.varying_.sum())]) / size

    def _predict_varying(self, X: Matrix) -> Prediction:
        scores = self._scores(X)
        return Prediction(scores, scores > self.thresholds_)


def balanced(classes: Array, random: np.random.RandomState) -> Problem:
    """Cut every class at random to the size of the smallest."""
    members = [np.flatnonzero(classes == each) for each in np.flatnonzero(np.bincount(classes))]
    size = min(map(len, members))
    rows = np.concatenate([random.permutation(each)[:size] for each in members])
    return Problem(rows, classes[rows])


ALGORITHMS = [
    wrapper(
        name="cocoa",
        title="COCOA",
        summary="balanced classifiers of label pairs, aimed at macro F1",
        estimator=COCOA,
        citation="zhang2015towards",
    ),
]
