"""Binary relevance."""

import copy
from collections.abc import Iterator

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.utils import gen_batches

from mlbench.algorithms._numerics.logistic import Solver
from mlbench.algorithms.base import Prediction, stores_parameters
from mlbench.algorithms.wrappers.single_label import BATCH_COLUMNS, each_label
from mlbench.algorithms.wrappers.transformation import Training, Transformation, wrapper
from mlbench.arrays import Matrix


@stores_parameters
class BinaryRelevance(Transformation):
    """One classifier a label (Boutell, Luo, Shen, Brown 2004).

    Scores are the base's probabilities where it has them, and otherwise its decision values.

    >>> BinaryRelevance().fit([[-2], [-1], [1], [2]], [[1, 0], [1, 0], [0, 1], [0, 1]]).predict([[3]])
    array([[0, 1]])
    """

    takes_unknown = True

    base: str | BaseEstimator = "svm"

    def _fit_varying(self, training: Training) -> None:
        if self._is_base("logistic"):
            self.classifiers_ = list(self._logistic_regressions(training))
        else:
            X = training.X
            self.classifiers_ = [
                self._new_base(training.random).fit(X if len(y) == X.shape[0] else X[rows], y)
                for rows, y in each_label(training.Y)
            ]

    def _logistic_regressions(self, training: Training) -> Iterator[BaseEstimator]:
        """Solved together, and handed out as scikit-learn's own objects."""
        X, C, template = training.X, self.C or 1.0, self.template()
        solver, problems = Solver(X, training.memo), list(each_label(training.Y))
        for batch in gen_batches(len(problems), BATCH_COLUMNS):
            solution = solver.solve(problems[batch], C)
            weights = np.zeros((len(solution.intercepts), 1, X.shape[1]))
            weights[:, 0, solution.features] = solution.weights.T
            for coef, intercept in zip(weights, solution.intercepts[:, None], strict=True):
                model = copy.copy(template)
                model.C, model.coef_, model.intercept_ = C, coef, intercept
                model.classes_, model.n_features_in_ = np.arange(2), X.shape[1]
                yield model

    def _predict_varying(self, X: Matrix) -> Prediction:
        if self._is_base("logistic"):
            weights = np.vstack([each.coef_ for each in self.classifiers_])
            logits = X @ weights.T + np.hstack([each.intercept_ for each in self.classifiers_])
            return Prediction(expit(logits), logits > 0)
        scores = [
            each.predict_proba(X)[:, 1] if hasattr(each, "predict_proba") else each.decision_function(X)
            for each in self.classifiers_
        ]
        return Prediction(
            np.column_stack(scores), np.column_stack([each.predict(X) for each in self.classifiers_])
        )


ALGORITHMS = [
    wrapper(
        "br",
        "BR",
        "binary relevance: one classifier a label",
        BinaryRelevance,
        "boutell2004learning",
        revision="2",
    )
]
