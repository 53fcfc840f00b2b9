"""BOOMER: gradient boosted rules, from its makers' package."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.utils import check_random_state, gen_batches

from mlbench.algorithms._numerics.products import by_density
from mlbench.algorithms.base import Holdout, MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family, require_extra
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import choice, count, fraction, non_negative, powers
from mlbench.arrays import Array, Matrix, dense, require_memory

_BLOCK_ENTRIES = 2**22


@stores_parameters
class BOOMER(MultiLabelClassifier):
    """Gradient boosted multi-label rules (Rapp et al., ECML PKDD 2020), as `mlrl-boomer` learns by default.

    A rule is a conjunction of tests on features, and adds a value to each label's score. Rules are added one
    at a time to lower each label's logistic loss. A label is predicted above 0.

    Attributes
    ----------
    features_ : the columns that the package is given.
    model_ : its `BoomerClassifier`, or None if the training labels were all 0 or all 1.
    """

    rules: int = count(1000, "number of rules, counting the first, which has no test")
    shrinkage: float = fraction(0.3, "factor on each rule's values")
    l2: float = non_negative(1.0, "ridge penalty on a rule's values")
    features: str = choice(
        "log2", "features tried for each test: about log2 of them, or all", ("log2", "all")
    )
    random_state: Any = None

    def check_parameters(self) -> None:
        super().check_parameters()
        require_extra("boomer", "BOOMER")

    def predict_candidates(
        self, candidates: Sequence[Mapping[str, Any]], holdout: Holdout
    ) -> Iterator[Prediction]:
        """A shorter model is the start of a longer one, so one fit serves every number of rules."""
        for candidate in candidates:
            model, X, Y, X_held_out, memo = self._candidate(candidate, holdout)
            alike = (each for each in candidates if {**each, "rules": 0} == {**candidate, "rules": 0})
            model._grow(X, Y, memo, max(each.get("rules", self.rules) for each in alike))
            yield model._predict(X_held_out, memo)

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        self._grow(X, Y, memo, self.rules)

    def _grow(self, X: Matrix, Y: Array, memo: Memo, n_rules: int) -> None:
        from mlrl.boosting import BoomerClassifier

        n, q = Y.shape
        require_memory(
            8 * q * (4 * n + n_rules), f"BOOMER with {n_rules:,} rules on {n:,} rows and {q:,} labels"
        )
        settings = {
            "max_rules": int(n_rules),
            "shrinkage": float(self.shrinkage),
            "l2_regularization_weight": float(self.l2),
            "feature_sampling": "none" if self.features == "all" else None,
            "random_state": int(check_random_state(self.random_state).randint(1, 2**31 - 1)),
            # A run spreads its tasks over the cores, so each keeps to one.
            "parallel_rule_refinement": "false",
            "parallel_statistic_update": "false",
            "parallel_prediction": "false",
        }
        self.features_, self.model_, self.constant_ = _varying_features(X), None, 2.0 * Y[0, 0] - 1
        if Y.min() < Y.max():
            rows = by_density(X[:, self.features_], np.float32)
            rows = rows if rows.size else dense(rows)  # the package fails on a sparse matrix without entries
            self.model_ = memo.get(
                ("rules", *settings.values()), lambda: BoomerClassifier(**settings).fit(rows, Y)
            )

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        scores = np.full((X.shape[0], self.n_labels_), self.constant_)
        if self.model_ is not None:
            for rows in gen_batches(X.shape[0], max(1, _BLOCK_ENTRIES // X.shape[1])):
                scores[rows] = self._scores(self.model_, dense(X[rows][:, self.features_]).astype(np.float32))
        return Prediction(scores, scores > 0)

    def _scores(self, model: Any, X: Array) -> Array:
        if hasattr(model, "decision_function"):
            return model.decision_function(X, max_rules=self.rules).reshape(len(X), -1)
        return model.predict(X, predict_scores=True, max_rules=self.rules)  # 0.12, the last for Python 3.11


def _varying_features(X: Matrix) -> Array:
    """The package ends training when all the features that it draws are constant, and needs at least two."""
    varying = np.flatnonzero(dense(X.max(axis=0)) > dense(X.min(axis=0)))
    return varying if len(varying) > 1 else np.resize(varying, 2)


ALGORITHMS = [
    Algorithm(
        name="boomer",
        title="BOOMER",
        summary="gradient boosted rules, each of which scores every label",
        estimator=BOOMER,
        citation="rapp2020learning",
        basis=Basis.LIBRARY,
        family=Family.TREES,
        grid={
            "rules": (250, 500, 750, 1000, 1500, 2000, 3000, 4000),
            "l2": (0.0, *powers(2, -3, 7)),
            "shrinkage": (0.02, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.5, 1.0),
        },
        test_settings={"rules": 20},
        extra="boomer",
    )
]
