"""Label frequencies: the floor that every method should beat."""

import numpy as np

from mlbench.algorithms.base import MultiLabelClassifier, Prediction
from mlbench.algorithms.entry import Algorithm, Basis
from mlbench.algorithms.memo import Memo
from mlbench.arrays import Array, Matrix
from mlbench.unknown import known_means


class Prior(MultiLabelClassifier):
    """Gives every row the labels' training frequencies as scores, and predicts those above 0.5.

    >>> Prior().fit([[0], [1], [2], [3]], [[1, 0], [1, 0], [1, 1], [0, 0]]).decision_function([[9]])
    array([[0.75, 0.25]])
    """

    takes_unknown = True

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        self.frequencies_ = known_means(Y)

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        scores = np.tile(self.frequencies_, (X.shape[0], 1))
        return Prediction(scores, scores > 0.5)


ALGORITHMS = [Algorithm("prior", "Prior", "label frequencies; ignores the features", Prior, "", Basis.PAPER)]
