"""Binary relevance."""

import numpy as np
from sklearn.base import BaseEstimator

from mlbench.algorithms.base import Prediction
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.transformation import GRID, Transformation, grid_if_base_has_c
from mlbench.arrays import Array, Matrix


class BinaryRelevance(Transformation):
    """One classifier a label (Boutell, Luo, Shen, Brown 2004).

    Scores are the base's probabilities where it has them, and otherwise its decision values.

    >>> BinaryRelevance().fit([[-2], [-1], [1], [2]], [[1, 0], [1, 0], [0, 1], [0, 1]]).predict([[3]])
    array([[0, 1]])
    """

    def __init__(
        self,
        *,
        base: str | BaseEstimator = "svm",
        C: float | None = None,
        preprocess: str | None = "none",
        random_state: int | None = None,
    ) -> None:
        self.base = base
        self.C = C
        self.preprocess = preprocess
        self.random_state = random_state

    def _fit_varying(self, X: Matrix, Y: Array, random: np.random.RandomState) -> None:
        self.classifiers_ = [self._new_base(random).fit(X, label) for label in Y.T]

    def _predict_varying(self, X: Matrix) -> Prediction:
        scores = [
            each.predict_proba(X)[:, 1] if hasattr(each, "predict_proba") else each.decision_function(X)
            for each in self.classifiers_
        ]
        return Prediction(
            np.column_stack(scores), np.column_stack([each.predict(X) for each in self.classifiers_])
        )


ALGORITHMS = [
    Algorithm(
        "br",
        "BR",
        "binary relevance: one classifier a label",
        BinaryRelevance,
        "Boutell, Luo, Shen, Brown, Pattern Recognition 37(9), 2004",
        Basis.PAPER,
        family=Family.TRANSFORMATION,
        grid=GRID,
        usable_grid=grid_if_base_has_c,
    )
]
