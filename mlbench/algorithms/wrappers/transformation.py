"""What the methods that wrap a single-label classifier have in common."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_random_state, get_tags

from mlbench.algorithms._numerics.log_loss import Problem
from mlbench.algorithms._numerics.logistic import Solver
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters, varying_labels
from mlbench.algorithms.entry import Algorithm, Basis, Family, Grid
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import parameter, positive, powers
from mlbench.algorithms.wrappers.single_label import Models, OnCopies, fit_each, fit_together
from mlbench.arrays import Array, Matrix, dense
from mlbench.errors import InputError, fold_name
from mlbench.unknown import own_labels


class FewerNeighbours(KNeighborsClassifier):
    """Takes all rows as neighbours where there are too few, as in the problem of a rare label."""

    def fit(self, X: Matrix, y: Array) -> KNeighborsClassifier:
        self.n_neighbors: int = min(self.n_neighbors, len(y))
        return super().fit(X, y)


BASES: dict[str, Callable[[], BaseEstimator]] = {
    "svm": partial(LinearSVC, max_iter=100_000),
    "logistic": partial(LogisticRegression, max_iter=1000),
    "rbf-svm": SVC,
    "forest": RandomForestClassifier,
    "tree": DecisionTreeClassifier,
    "naive-bayes": GaussianNB,
    "knn": FewerNeighbours,
}
_BASE_BY_FOLDED_NAME = {fold_name(name): make for name, make in BASES.items()}
GRID = {"C": powers(2, -11, 9)}
# The hinge wants a smaller C than the log loss, and a large one only slows it.
_LINEAR_SVMS_LARGEST_C, _OTHERS_SMALLEST_C = 16, 2**-8


@dataclass(frozen=True)
class Training:
    """The features, the labels that vary, and what a wrapper needs besides to learn them."""

    X: Matrix
    Y: Array
    random: np.random.RandomState
    memo: Memo
    groups: Array | None


@stores_parameters
class Transformation(MultiLabelClassifier):
    """Reduces the problem to single-label ones for `base`. Constant labels get no classifier.

    Subclasses fill in `_fit_varying` and `_predict_varying`, which see only the other labels.
    """

    base: str | BaseEstimator = parameter(
        "logistic",
        "the single-label classifier; set its own parameters as base__NAME",
        f"{', '.join(BASES)}, or any scikit-learn classifier (module:Class)",
        lambda base: (
            fold_name(base) in _BASE_BY_FOLDED_NAME if isinstance(base, str) else hasattr(base, "fit")
        ),
    )
    C: float | None = positive(None, "the base's C; none leaves it as it is")
    random_state: int | None = None

    def _fit_varying(self, training: Training) -> None:
        raise NotImplementedError

    def _predict_varying(self, X: Matrix) -> Prediction:
        raise NotImplementedError

    def set_params(self, **parameters: Any) -> Any:
        if any(name.startswith("base__") for name in parameters):
            self.set_params(base=parameters.get("base", self.base)).check_parameters()
            parameters["base"] = self.template()
        return super().set_params(**parameters)

    def check_parameters(self) -> None:
        super().check_parameters()
        if self.C is not None and "C" not in self.template().get_params():
            raise InputError(f"{type(self).__name__}: the base {self.base} has no parameter C.")

    def template(self) -> BaseEstimator:
        """An unfitted copy of the base classifier."""
        return (
            _BASE_BY_FOLDED_NAME[fold_name(self.base)]() if isinstance(self.base, str) else clone(self.base)
        )

    def _new_base(self, random: np.random.RandomState) -> BaseEstimator:
        base = self.template()
        seed = random.randint(2**31 - 1)
        unset = [
            name
            for name, value in base.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        base.set_params(**dict.fromkeys(unset, seed), **({} if self.C is None else {"C": self.C}))
        return base if isinstance(self.base, str) else OnCopies(base)

    def _is_base(self, name: str) -> bool:
        """Whether the base has this name and no parameter but C, so that a solver of ours can fit it."""
        return isinstance(self.base, str) and fold_name(self.base) == name

    def _fit_problems(self, training: Training, problems: Iterable[Problem]) -> list[Models]:
        # Drawn whatever the base, so that a seed poses the same problems to every base.
        seeds = np.random.RandomState(training.random.randint(2**31 - 1))
        if self._is_base("logistic"):
            return list(fit_together(Solver(training.X, training.memo), self.C or 1.0, problems))
        return list(fit_each(lambda: self._new_base(seeds), training.X, problems))

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        self.varying_, self.constants_ = varying_labels(Y), (Y == 1).any(axis=0).astype(np.uint8)
        if self.varying_.any():
            labels = own_labels(Y[:, self.varying_])
            random = check_random_state(self.random_state)
            self._fit_varying(Training(self._as_base_wants(X), labels, random, memo, self.row_groups_))

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        nothing = np.empty((X.shape[0], 0))
        varying = (
            self._predict_varying(self._as_base_wants(X))
            if self.varying_.any()
            else Prediction(nothing, nothing)
        )
        return with_constant_labels(varying, self.varying_, self.constants_)

    def _as_base_wants(self, X: Matrix) -> Matrix:
        return X if get_tags(self.template()).input_tags.sparse else dense(X)


def renumbered(labels: Iterable[int], varying: Array) -> list[int]:
    """The places of a user's label numbers among the varying labels; constant labels drop out."""
    return [int(varying[:label].sum()) for label in labels if varying[label]]


def require_each_label_once(labels: Iterable[int], n_labels: int, holder: str) -> None:
    if sorted(labels) != list(range(n_labels)):
        raise InputError(f"{holder} must hold each label number from 0 to {n_labels - 1} once.")


def with_constant_labels(
    prediction: Prediction, varying: Array, constants: Array, margin: float = 1
) -> Prediction:
    """Put the constant labels back, scored `margin` beyond both 0..1 and the row's other scores."""
    lowest = prediction.scores.min(axis=1, keepdims=True, initial=0) - margin
    highest = prediction.scores.max(axis=1, keepdims=True, initial=1) + margin
    scores = np.where(constants, highest, lowest)
    labels = np.tile(constants, (len(scores), 1))
    scores[:, varying], labels[:, varying] = prediction
    return Prediction(scores, labels)


def _grid_for_base(grid: Grid, estimator: Transformation, n_rows: int) -> Grid:
    base = estimator.template()
    if "C" not in grid or "C" not in base.get_params():
        return {name: values for name, values in grid.items() if name != "C"}
    if isinstance(base, LinearSVC):
        return {**grid, "C": [C for C in grid["C"] if C <= _LINEAR_SVMS_LARGEST_C]}
    return {**grid, "C": [C for C in grid["C"] if C >= _OTHERS_SMALLEST_C]}


# A wrapper's entry in the registry.
wrapper = partial(
    Algorithm, basis=Basis.MULAN, family=Family.TRANSFORMATION, grid=GRID, usable_grid=_grid_for_base
)
