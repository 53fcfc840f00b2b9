"""The base class that does the chores for every algorithm."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self, TypeVar, dataclass_transform

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import RANDOM_STATE, Parameter
from mlbench.algorithms.preprocess import PREPROCESS, Preprocessor
from mlbench.arrays import Array, Matrix, dense, from_tensor
from mlbench.data.folds import SYNTHETIC, n_units
from mlbench.errors import InputError
from mlbench.spec.notation import public_name
from mlbench.unknown import has_unknown, known_cells, own_labels

Class = TypeVar("Class", bound="type[CheckedEstimator]")

_PUBLIC_METHODS = ("fit", "predict", "decision_function", "predict_with_scores")


class Prediction(NamedTuple):
    """Scores and 0/1 decisions, both of shape (rows, labels).

    The scores are None where a user's class has no scoring method.
    """

    scores: Array
    labels: Array


@dataclass(frozen=True)
class Holdout:
    """Training rows and held-out rows, with the work that a search's candidates have shared on them."""

    X: Matrix
    Y: Array
    X_held_out: Matrix
    groups: Array | None = None  # of the training rows
    memos: dict[str | None, Memo] = field(default_factory=dict)

    def memo(self, preprocess: str | None) -> Memo:
        return self.memos.setdefault(preprocess, Memo())


class CheckedEstimator(BaseEstimator):
    """An algorithm or a step, which knows the meaning and the allowed values of its parameters."""

    _parameters: ClassVar[Mapping[str, Parameter]] = {"random_state": RANDOM_STATE}

    @classmethod
    def parameter_table(cls) -> dict[str, Parameter]:
        arguments = cls._get_param_names()
        return {name: parameter for name, parameter in cls._parameters.items() if name in arguments}

    def check_parameters(self) -> None:
        """Raise an error that names the first parameter with a value out of range."""
        for name, parameter in self.parameter_table().items():
            if not parameter.accepts(value := getattr(self, name)):
                raise InputError(
                    f"{type(self).__name__}: {public_name(name)} must be {parameter.allowed}, not {value!r}."
                )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


@dataclass_transform(kw_only_default=True, eq_default=False)
def stores_parameters(cls: Class) -> Class:
    """Write the constructor that scikit-learn expects, which only stores its arguments.

    `k: int = count(10, "neighbours")` in the class becomes the keyword argument `k=10`, beside those of the
    class's parents. A subclass that writes `k: int = 5` changes the default alone.
    """
    declared = {name: value for name, value in vars(cls).items() if isinstance(value, Parameter)}
    for name, parameter in declared.items():
        setattr(cls, name, parameter.default)
    cls._parameters = {**cls._parameters, **declared}
    dataclass(kw_only=True, eq=False, repr=False)(cls)
    return cls


@stores_parameters
class MultiLabelClassifier(ClassifierMixin, CheckedEstimator):
    """Checks parameters and input, applies `preprocess`, and leaves `_fit` and `_predict` to the subclass.

    Both hooks get preprocessed float64 features, dense or CSR, which they must not change, and a memo.
    In a search the memo lives as long as the inner fold, so whatever a hook gets through it is computed once.
    A `_fit` that holds out rows gives `row_groups_` to `mlbench.data.folds.cut_folds`.
    A subclass that can learn from the known labels alone sets `takes_unknown = True`.
    """

    takes_unknown: ClassVar[bool] = False
    preprocess: str | None = PREPROCESS

    def __init_subclass__(cls, **arguments: Any) -> None:
        super().__init_subclass__(**arguments)
        # Shared work goes straight to the hooks, so it would pass over a subclass's own public methods.
        if cls.overrides(*_PUBLIC_METHODS) and "predict_candidates" not in vars(cls):
            cls.predict_candidates = MultiLabelClassifier._predict_each_alone  # type: ignore[method-assign]

    @classmethod
    def overrides(cls, *methods: str) -> bool:
        """Whether a subclass has replaced any of these methods."""
        return any(getattr(cls, name) is not getattr(MultiLabelClassifier, name) for name in methods)

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        """Learn from X and the uint8 0/1 labels Y. If some are unknown, Y has floats, with NaN for those."""
        raise NotImplementedError

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        raise NotImplementedError

    def fit(self, X: ArrayLike | Matrix, Y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from features of shape (rows, features) and 0/1 labels of shape (rows, labels).

        `groups` names each row's group, such as its patient. An algorithm that holds out rows of its own then
        holds out whole groups. The group -1 is for synthetic rows, which take no part in such folds.
        """
        memo = Memo(budget=0)
        self._fit(*self._training_input(X, Y, memo, groups), memo)
        return self

    def decision_function(self, X: ArrayLike | Matrix) -> Array:
        """Return finite scores of shape (rows, labels); higher means more relevant."""
        return self.predict_with_scores(X).scores

    def predict(self, X: ArrayLike | Matrix) -> Array:
        """Return 0/1 decisions of shape (rows, labels)."""
        return self.predict_with_scores(X).labels

    def predict_with_scores(self, X: ArrayLike | Matrix) -> Prediction:
        """Return scores and decisions for the cost of one."""
        check_is_fitted(self)
        scores, labels = self._predict(self._new_input(X), Memo(budget=0))
        return Prediction(np.asarray(scores, dtype=np.float64), np.asarray(labels, dtype=np.int64))

    def predict_candidates(
        self, candidates: Sequence[Mapping[str, Any]], holdout: Holdout
    ) -> Iterator[Prediction]:
        """Yield, in order, the prediction for the held-out rows with each set of parameters."""
        for candidate in candidates:
            model, X, Y, X_held_out, memo = self._candidate(candidate, holdout)
            model._fit(X, Y, memo)
            yield model._predict(X_held_out, memo)

    def _predict_each_alone(
        self, candidates: Sequence[Mapping[str, Any]], holdout: Holdout
    ) -> Iterator[Prediction]:
        for candidate in candidates:
            model = clone(self).set_params(**candidate)
            model.fit(holdout.X.copy(), own_labels(holdout.Y), **groups_for(model, holdout.groups))
            yield model.public_prediction(holdout.X_held_out)

    def public_prediction(self, X: Matrix) -> Prediction:
        """What `decision_function` and `predict` give, at the cost of one where neither is overridden."""
        if not self.overrides("decision_function", "predict"):
            return self.predict_with_scores(X.copy() if self.overrides("predict_with_scores") else X)
        outputs = self.decision_function(X.copy()), self.predict(X.copy())
        return Prediction(*(np.asarray(from_tensor(output)) for output in outputs))

    def _candidate(
        self, parameters: Mapping[str, Any], holdout: Holdout
    ) -> tuple[Self, Matrix, Array, Matrix, Memo]:
        """A copy with these parameters, ready for `_fit`; its X, Y and held-out X; and its memo."""
        model = clone(self).set_params(**parameters)
        memo = holdout.memo(model.preprocess)
        X, Y = model._training_input(holdout.X, holdout.Y, memo, holdout.groups)
        return model, X, Y, memo.get("held-out input", lambda: model._new_input(holdout.X_held_out)), memo

    def _preprocessor(self) -> Preprocessor:
        return Preprocessor(self.preprocess)

    def _training_input(
        self, X: ArrayLike | Matrix, Y: ArrayLike, memo: Memo, groups: ArrayLike | None = None
    ) -> tuple[Matrix, Array]:
        self.check_parameters()
        features = self._checked_features(X, reset=True)
        labels = checked_labels(Y, features.shape[0], self.takes_unknown)
        self.row_groups_ = checked_groups(groups, len(labels))
        fresh = self._preprocessor()
        self.preprocessor_, features = memo.get("input", lambda: (fresh, fresh.fit_transform(features)))
        self.n_labels_ = labels.shape[1]
        self.classes_ = np.arange(self.n_labels_)
        return features, labels

    def _new_input(self, X: ArrayLike | Matrix) -> Matrix:
        return self.preprocessor_.transform(self._checked_features(X, reset=False))

    def _checked_features(self, X: ArrayLike | Matrix, reset: bool) -> Matrix:
        checked = validate_data(self, X, accept_sparse="csr", dtype=np.float64, order="C", reset=reset)
        if isinstance(checked, np.ndarray):
            return checked
        canonical = sparse.csr_array(copy_for_solvers(checked))  # SciPy sorts indices in place
        canonical.sum_duplicates()
        return canonical

    def __sklearn_is_fitted__(self) -> bool:
        # The default test would take the parameter `lambda_` for something learned.
        return hasattr(self, "n_labels_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.multi_label = True
        return tags


def copy_for_solvers(X: Matrix) -> Matrix:
    """A copy. If it is sparse, its indices have the 32 bits that scikit-learn's solvers and trees want."""
    if isinstance(X, np.ndarray):
        return np.array(X)
    return sparse.csr_array((X.data.copy(), X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape)


def varying_labels(Y: Array) -> Array:
    """Which labels have both a 0 and a 1 among their known cells."""
    return (Y == 0).any(axis=0) & (Y == 1).any(axis=0)


def groups_for(estimator: Any, groups: Array | None) -> dict[str, Array]:
    """The keyword that passes groups to a `fit` which takes them."""
    return {"groups": groups.copy()} if groups is not None and has_fit_parameter(estimator, "groups") else {}


def checked_groups(groups: ArrayLike | None, n_rows: int) -> Array | None:
    """The groups as numbers; None if they tie no rows. One group alone cannot be held out, so is parted."""
    if groups is None:
        return None
    if (names := np.asarray(groups)).shape != (n_rows,):
        raise ValueError(f"groups must have shape ({n_rows},), not {names.shape}.")
    real, numbers = names != SYNTHETIC, np.full(n_rows, SYNTHETIC)
    distinct, inverse = np.unique(names[real], return_inverse=True)
    numbers[real] = inverse if len(distinct) > 1 else np.arange(len(inverse))
    return numbers if 1 < n_units(n_rows, numbers) < n_rows else None


def checked_labels(Y: ArrayLike, n_rows: int, takes_unknown: bool = False) -> Array:
    """Return Y as a dense array of uint8, or of floats if it holds NaN; or say what is wrong with it."""
    if Y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    labels = dense(Y) if sparse.issparse(Y) else np.asarray(Y)
    if labels.ndim != 2 or labels.shape[0] != n_rows or labels.shape[1] == 0:
        raise ValueError(f"Y must have shape ({n_rows}, labels), not {labels.shape}.")
    if has_unknown(labels) and not takes_unknown:
        raise ValueError("Y must hold only 0 and 1: this method cannot learn from unknown labels (NaN).")
    if not known_cells(labels).any():
        raise ValueError("Y has no known label: every cell is NaN.")
    if not ((labels == 0) | (labels == 1) | ~known_cells(labels)).all():
        raise ValueError("Y must hold only 0 and 1.")
    return np.ascontiguousarray(labels, dtype=np.float64 if has_unknown(labels) else np.uint8)
