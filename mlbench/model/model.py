"""The one model: fill and scale -> steps -> algorithm -> threshold.

A task, a search's candidate and `train` all fit this. scikit-learn's Pipeline would fit each of a
search's candidates from scratch; here the algorithm still gets all candidates of a fold at once.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from mlbench import clock
from mlbench.algorithms import adapter
from mlbench.algorithms.base import Holdout, MultiLabelClassifier, Prediction
from mlbench.arrays import Array, Matrix
from mlbench.data.dataset import Dataset
from mlbench.data.folds import cut_folds, equal_sizes, inner_folds, n_units
from mlbench.errors import InputError
from mlbench.experiment.method import Method
from mlbench.model.estimators import create, create_steps, needs_zeros, parameters_of
from mlbench.model.features import Features, prepared_features
from mlbench.spec.protocol import OWN_SCALING, SCALING_AXIS
from mlbench.steps.registry import Kind
from mlbench.unknown import has_unknown, known_means

if TYPE_CHECKING:  # most models have no step, and need not wait for these
    from mlbench.steps.base import Selection, Threshold

Candidates = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Fold(Holdout):
    """A holdout that keeps the folds that were last made from it."""

    derived: dict[str, tuple[str, Any]] = field(default_factory=dict)
    embedded: int = 0

    def holding_out(self, out: Array) -> "Fold":
        """A fold within the training rows."""
        groups = None if self.groups is None else self.groups[~out]
        return Fold(self.X[~out], self.Y[~out], self.X[out], groups, embedded=self.embedded)

    def made(self, purpose: str, settings: str, make: Callable[[], Any]) -> Any:
        if self.derived.get(purpose, ("",))[0] != settings:
            self.derived[purpose] = (settings, make())
        return self.derived[purpose][1]


@dataclass(frozen=True)
class Predictor:
    """What is left of a model after its fit: all that new rows need, and all that a model file holds."""

    features: Features
    selections: "Sequence[Selection]"
    estimator: Any
    threshold: "Threshold | None"
    frequencies: Array
    unseen: str

    def predict(self, X: Matrix) -> Prediction:
        """X is as a data set has it: coded, but neither filled nor scaled."""
        X = _selected(self.selections, self.features.transform(X))
        prediction = adapter.predict(self.estimator, X, self.frequencies)
        if self.threshold is not None:
            prediction = _decided(prediction, self.threshold)
        if self.unseen == "last" and prediction.scores is not None and not self.frequencies.all():
            scores = adapter.with_constant_labels_outermost(np.asarray(prediction.scores), self.frequencies)
            return Prediction(scores, prediction.labels)
        return prediction


class Model:
    """A method at some values of its parameters, on top of those that it fixes.

    Attributes
    ----------
    parameters_ : after `fit`, every parameter of the algorithm and its steps.
    fit_seconds_ : the time of the steps and the algorithm, with `spared_seconds_` of work found ready.
    """

    def __init__(
        self, method: Method, scaling: str, seed: int, parameters: Mapping[str, Any] | None = None
    ) -> None:
        self.method, self.seed, self.parameters = method, seed, dict(parameters or {})
        chosen = self.parameters.get(SCALING_AXIS, OWN_SCALING)
        self.scaling = scaling if chosen == OWN_SCALING else chosen
        self.steps = create_steps(method, self.parameters, seed)
        self.before = [self.steps[step.name] for step in method.steps if step.family != Kind.THRESHOLD]
        self.selections = [step for step in self.before if hasattr(step, "get_support")]
        thresholds = (self.steps[step.name] for step in method.steps if step.family == Kind.THRESHOLD)
        self.threshold: Threshold | None = next(thresholds, None)

    def fit(self, training: Dataset) -> Self:
        self.features_ = Features(self.scaling, training.words, training.embedded).fit(training.X)
        X, Y, groups = self.features_.transform(training.X), training.truth, training.units
        start = clock.now()
        if self.threshold is not None:
            [folds] = self._out_of_fold([{}], Fold(X, Y, X[:0], groups, embedded=training.embedded))
            self.threshold.fit(Y, folds)
        as_zero = self._takes_as_zero(Y)
        X, Y, groups = self._fit_steps(X, training.Y if as_zero else Y, groups)
        frequencies = known_means(Y)
        self.estimator_ = self._created({}, self._embedded_left(training.embedded))
        self.parameters_ = parameters_of(self.estimator_, self.steps) | {
            **self.method.parameters,
            **self.parameters,
        }
        if as_zero:
            self.parameters_["unknown_as_zero"] = True
        adapter.fit(self.estimator_, X, Y, self.seed, groups)
        self.spared_seconds_ = sum(getattr(step, "spared_seconds_", 0) for step in self.before)
        self.fit_seconds_ = clock.since(start).wall + self.spared_seconds_
        self.predictor_ = Predictor(
            self.features_, self.selections, self.estimator_, self.threshold, frequencies, self.method.unseen
        )
        return self

    def predict(self, X: Matrix) -> Prediction:
        return self.predictor_.predict(X)

    def fold(self, training: Dataset, held_out: Array) -> Fold:
        """For `predict_candidates`. The models of one search may share it, if they scale alike."""
        X, X_held_out = prepared_features(
            training.X[~held_out], training.X[held_out], self.scaling, training.words, training.embedded
        )
        groups = None if training.units is None else training.units[~held_out]
        return Fold(X, training.truth[~held_out], X_held_out, groups, embedded=training.embedded)

    def predict_candidates(self, candidates: Candidates, fold: Fold, decide: bool) -> Iterator[Prediction]:
        """The held-out prediction of each set of the algorithm's parameters. Scores need no threshold."""
        predictions = self._predictions(candidates, fold)
        if self.threshold is None or not decide:
            yield from predictions
            return
        for prediction, folds in zip(predictions, self._out_of_fold(candidates, fold), strict=True):
            yield _decided(prediction, self.threshold.fit(fold.Y, folds))

    def _predictions(self, candidates: Candidates, fold: Fold) -> Iterator[Prediction]:
        if self._takes_as_zero(fold.Y, candidates[0]):
            zeros = (fold.Y == 1).astype(np.int64)
            fold = fold.made(
                "labels", "unknown as zero", partial(replace, fold, Y=zeros, memos={}, derived={})
            )
        if self.before:
            settings = repr([step.get_params() for step in self.before])
            fold = fold.made("steps", settings, lambda given=fold: self._after_steps(given))  # type: ignore[misc]
        estimator = self._created(candidates[0], fold.embedded)
        if isinstance(estimator, MultiLabelClassifier):
            adapter.seed_generators(self.seed)
            yield from estimator.predict_candidates(candidates, fold)
            return
        for number, candidate in enumerate(candidates):
            estimator = self._created(candidate) if number else estimator
            adapter.fit(estimator, fold.X, fold.Y, self.seed, fold.groups)
            yield adapter.predict(estimator, fold.X_held_out, known_means(fold.Y))

    def _out_of_fold(self, candidates: Candidates, fold: Fold) -> Iterator[list[tuple[Array, Array]]]:
        """For each candidate, the truth and scores of the threshold's folds. They are cut before any step."""
        settings = repr((self.threshold.folds, self.threshold.shuffle)) if self.threshold else ""
        parts = fold.made("threshold", settings, lambda: self._threshold_folds(fold))
        streams = [self._predictions(candidates, inner) for _, inner in parts]
        for _ in candidates:
            yield [(truth, _finite(next(stream))) for (truth, _), stream in zip(parts, streams, strict=True)]

    def _threshold_folds(self, fold: Fold) -> list[tuple[Array, Fold]]:
        if self.threshold is None or not self.threshold.folds:
            return []
        n_rows = len(fold.Y)
        n_folds = min(self.threshold.folds, n_units(n_rows, fold.groups))
        if n_folds < 2:
            raise ValueError(
                f"A threshold needs at least 2 training {'rows' if fold.groups is None else 'groups'}."
            )
        if self.threshold.shuffle or fold.groups is not None:
            fold_of = inner_folds(n_rows, fold.groups, n_folds, "threshold folds", self.seed)
        else:
            fold_of = cut_folds(np.arange(n_rows), equal_sizes(n_rows, n_folds))
        held_out = (fold_of == each for each in range(n_folds))
        return [(fold.Y[out], fold.holding_out(out)) for out in held_out]

    def _created(self, parameters: Mapping[str, Any], embedded: int = 0) -> Any:
        adapter.seed_generators(self.seed)
        estimator = create(self.method, {**self.parameters, **parameters}, self.seed)
        if embedded and isinstance(estimator, MultiLabelClassifier) and "embedded" in estimator.get_params():
            estimator.set_params(embedded=embedded)
        return estimator

    def _takes_as_zero(self, Y: Array, parameters: Mapping[str, Any] | None = None) -> bool:
        """Whether the steps and the algorithm get 0 for unknown labels. A threshold never does."""
        return has_unknown(Y) and needs_zeros(self.method, {**self.parameters, **(parameters or {})})

    def _embedded_left(self, embedded: int) -> int:
        """How many of the leading columns the fitted selections keep."""
        for step in self.before:
            embedded = int(step.get_support()[:embedded].sum()) if hasattr(step, "get_support") else embedded
        return embedded

    def _after_steps(self, fold: Fold) -> Fold:
        X, Y, groups = self._fit_steps(fold.X, fold.Y, fold.groups)
        return Fold(
            X,
            Y,
            _selected(self.selections, fold.X_held_out),
            groups,
            embedded=self._embedded_left(fold.embedded),
        )

    def _fit_steps(self, X: Matrix, Y: Array, groups: Array | None) -> tuple[Matrix, Array, Array | None]:
        for step in self.before:
            if hasattr(step, "fit_resample"):
                X, Y = step.fit_resample(X, Y)
                groups = step.resampled_groups(groups)
            else:
                X = _kept(step.fit(X, Y), X)
        return X, Y, groups


def _selected(selections: "Sequence[Selection]", X: Matrix) -> Matrix:
    for selection in selections:
        X = _kept(selection, X)
    return X


def _kept(selection: "Selection", X: Matrix) -> Matrix:
    return X[:, selection.get_support(indices=True)]


def _finite(prediction: Prediction) -> Array:
    if prediction.scores is None:
        raise InputError("A threshold needs scores: give the class a decision_function or a predict_proba.")
    scores = np.asarray(prediction.scores, dtype=np.float64)
    if not np.isfinite(scores).all():
        raise ValueError("The scores hold NaN or infinity.")
    return scores


def _decided(prediction: Prediction, threshold: "Threshold") -> Prediction:
    return Prediction(prediction.scores, threshold.decide(_finite(prediction)))
