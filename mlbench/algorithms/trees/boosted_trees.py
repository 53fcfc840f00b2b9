"""Gradient-boosted trees for each label, by the optional package XGBoost."""

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

from mlbench.algorithms.base import stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family, require_extra
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import count, fraction, non_negative, positive
from mlbench.algorithms.probabilistic import SinglePrecision
from mlbench.arrays import Array, Matrix, require_memory

_BOOSTER_SETTINGS = ("learning_rate", "max_depth", "colsample_bynode", "max_bin", "min_child_weight")


@stores_parameters
class XGBoost(SinglePrecision):
    """XGBoost (Chen and Guestrin 2016) with the logistic loss: each round adds one tree for each label.

    In sparse features it takes a zero as a missing value, and learns which way to send it.

    Attributes
    ----------
    booster_ : the fitted `xgboost.Booster`.
    objective_ : the mean log loss of the training rows after each round.
    """

    n_estimators: int = count(100, "number of rounds")
    learning_rate: float = positive(0.1, "the factor on each tree's output")
    max_depth: int = count(4, "depth of a tree")
    colsample_bynode: float = fraction(0.3, "share of the features that a node draws")
    max_bin: int = count(32, "most intervals that a feature is cut into", least=2)
    min_child_weight: float = non_negative(0.1, "least sum of second derivatives in a leaf")
    random_state: int | None = None

    def check_parameters(self) -> None:
        super().check_parameters()
        require_extra("xgboost", "XGBoost")

    def _fit_varying(self, X: Matrix, Y: Array, memo: Memo) -> None:
        import xgboost

        require_memory(24 * Y.size, f"XGBoost on {len(Y):,} rows and {Y.shape[1]:,} labels")
        binned = memo.get(
            ("binned", self.max_bin),
            lambda: xgboost.QuantileDMatrix(_accepted(X), Y, max_bin=self.max_bin, nthread=1),
        )
        settings = {name: getattr(self, name) for name in _BOOSTER_SETTINGS}
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        settings |= {"objective": "binary:logistic", "eval_metric": "logloss", "nthread": 1, "seed": seed}
        losses: dict = {}
        booster = xgboost.train(
            settings,
            binned,
            self.n_estimators,
            evals=[(binned, "train")],
            evals_result=losses,
            verbose_eval=False,
        )
        self.booster_, self.objective_ = booster, np.array(losses["train"]["logloss"])

    def _probabilities(self, X: Matrix) -> Array:
        return self.booster_.inplace_predict(_accepted(X)).reshape(X.shape[0], -1)


def _accepted(X: Matrix) -> Array | sparse.csr_matrix:
    return X if isinstance(X, np.ndarray) else sparse.csr_matrix(X)


ALGORITHMS = [
    Algorithm(
        name="xgboost",
        title="XGBoost",
        summary="gradient-boosted trees for each label",
        estimator=XGBoost,
        citation="chen2016xgboost",
        basis=Basis.LIBRARY,
        family=Family.TREES,
        grid={
            "max_depth": (1, 2, 3, 4, 5, 6, 8, 10, 14),
            "learning_rate": (0.02, 0.035, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.5),
            "colsample_bynode": (0.01, 0.03, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1.0),
        },
        test_settings={"n_estimators": 3},
        extra="xgboost",
    )
]
