"""The single-label problems that a wrapper poses, and the base classifier's answers to them."""

import itertools
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if

from mlbench.algorithms._numerics.log_loss import Problem
from mlbench.algorithms._numerics.logistic import Solution, Solver
from mlbench.arrays import Array, Matrix
from mlbench.unknown import has_unknown

# Wide enough for quick products, and narrow enough for the cache.
BATCH_COLUMNS = 64


class Answer(NamedTuple):
    """For each new row, the probabilities of the classes that training had, and the class chosen."""

    classes: Array
    probabilities: Array
    chosen: Array

    def probability(self, wanted: int = 1) -> Array:
        return self.probabilities @ (self.classes == wanted)

    def says_yes(self) -> Array:
        return self.chosen == 1


class Models(Protocol):
    def answers(self, X: Matrix) -> Iterator[Answer]:
        """One for each problem, in order."""


def answers(fitted: Iterable[Models], X: Matrix) -> Iterator[Answer]:
    return itertools.chain.from_iterable(models.answers(X) for models in fitted)


def each_label(Y: Array) -> Iterator[Problem]:
    """Each label's problem, on the rows where it is known."""
    all_rows = np.arange(len(Y))
    for label in Y.T:
        rows = np.flatnonzero(~np.isnan(label)) if has_unknown(label) else all_rows
        yield Problem(rows, label[rows].astype(np.int64))


@dataclass(frozen=True)
class OneClass:
    """Stands in for a classifier where there is nothing to tell apart."""

    classes: Array

    def answers(self, X: Matrix) -> Iterator[Answer]:
        yield Answer(self.classes, np.ones((X.shape[0], 1)), self.classes.repeat(X.shape[0]))


@dataclass(frozen=True)
class Classifier:
    fitted: BaseEstimator

    def answers(self, X: Matrix) -> Iterator[Answer]:
        classes, P = self.fitted.classes_, probabilities(self.fitted, X)
        is_soft = hasattr(self.fitted, "predict_proba")
        yield _likeliest(classes, P) if is_soft else Answer(classes, P, self.fitted.predict(X))


@dataclass(frozen=True)
class LogisticBatch:
    """Problems solved together. Those of one class have no part in the solution."""

    classes: list[Array]
    solution: Solution | None

    def answers(self, X: Matrix) -> Iterator[Answer]:
        logits = iter(self.solution.logits(X) if self.solution else ())
        for classes in self.classes:
            if len(classes) == 1:
                yield from OneClass(classes).answers(X)
            elif len(classes) == 2:
                yield _likeliest(classes, expit(next(logits) * [-1, 1]))
            else:
                yield _likeliest(classes, softmax(next(logits), axis=1))


def _likeliest(classes: Array, P: Array) -> Answer:
    """Of two classes, the second wins from a probability of 0.5."""
    winners = (P[:, 1] >= 0.5).astype(np.intp) if len(classes) == 2 else P.argmax(axis=1)
    return Answer(classes, P, classes[winners])


def probabilities(classifier: BaseEstimator, X: Matrix) -> Array:
    """Its own, or else the softmax of its decision values."""
    if hasattr(classifier, "predict_proba"):
        return classifier.predict_proba(X)
    values = classifier.decision_function(X)
    return softmax(np.column_stack([-values, values]) if values.ndim == 1 else values, axis=1)


def fit_classifier(classifier: BaseEstimator, X: Matrix, classes: Array) -> BaseEstimator:
    with warnings.catch_warnings():
        # Nearly as many classes as rows is normal here, not a sign of a regression target.
        warnings.filterwarnings("ignore", "The number of unique classes")
        classifier.fit(X, classes)
    return classifier


def fit_each(
    new_base: Callable[[], BaseEstimator], X: Matrix, problems: Iterable[Problem]
) -> Iterator[Models]:
    for rows, classes in problems:
        if classes.min() == classes.max():
            yield OneClass(classes[:1].astype(np.int64))
        else:
            yield Classifier(fit_classifier(new_base(), X[rows], classes.astype(np.int64)))


def fit_together(solver: Solver, C: float, problems: Iterable[Problem]) -> Iterator[LogisticBatch]:
    """Logistic regressions, in batches of neighbouring problems."""
    present: list[Array] = []
    batch: list[Problem] = []
    width = 0
    for rows, classes in problems:
        occurs = np.bincount(classes) > 0
        present.append(np.flatnonzero(occurs))
        if len(present[-1]) > 1:
            batch.append(Problem(rows, (occurs.cumsum() - 1)[classes]))
            width += batch[-1].width
        if width >= BATCH_COLUMNS:
            yield LogisticBatch(present, solver.solve(batch, C))
            present, batch, width = [], [], 0
    if present:
        yield LogisticBatch(present, solver.solve(batch, C) if batch else None)


def _offered(method: str) -> Callable[[Any], Any]:
    return available_if(lambda self: hasattr(vars(self).get("fitted_", self.base), method))


class OnCopies(ClassifierMixin, BaseEstimator):
    """Gives a classifier its own copy of every input, since others read the same arrays after it."""

    def __init__(self, base: BaseEstimator) -> None:
        self.base = base

    def fit(self, X: Matrix, y: Array) -> Self:
        self.fitted_, self.classes_ = clone(self.base), np.unique(y)
        self.fitted_.fit(X.copy(), y.copy())
        return self

    def predict(self, X: Matrix) -> Array:
        return self.fitted_.predict(X.copy())

    @_offered("predict_proba")
    def predict_proba(self, X: Matrix) -> Array:
        return self.fitted_.predict_proba(X.copy())

    @_offered("decision_function")
    def decision_function(self, X: Matrix) -> Array:
        return self.fitted_.decision_function(X.copy())

    def __getattr__(self, name: str) -> Any:
        """What the classifier has learned, such as `coef_`."""
        if name.endswith("_") and not name.startswith("_") and "fitted_" in vars(self):
            return getattr(self.fitted_, name)
        raise AttributeError(name)

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.base)
