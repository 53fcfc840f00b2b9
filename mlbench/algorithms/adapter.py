"""Fitting and scoring any estimator, whichever of scikit-learn's output shapes it returns."""

import random
import sys
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import get_tags

from mlbench.algorithms.base import MultiLabelClassifier, Prediction, copy_for_solvers, groups_for
from mlbench.arrays import Array, Matrix, dense, from_tensor
from mlbench.unknown import own_labels

SCORING_METHODS = ("decision_function", "predict_proba")


def seed_generators(seed: int) -> None:
    """Research code often draws from the global generators, in a constructor or a base classifier too."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)


def fit(estimator: Any, X: Matrix, Y: Array, seed: int, groups: Array | None = None) -> None:
    seed_generators(seed)
    if isinstance(estimator, MultiLabelClassifier) and not estimator.overrides("fit"):
        estimator.fit(X, Y, groups)
    else:
        estimator.fit(_own_copy(estimator, X), own_labels(Y), **groups_for(estimator, groups))


def predict(estimator: Any, X: Matrix, frequencies: Array) -> Prediction:
    """`frequencies` are the labels' shares in training. Without a scoring method, scores are None."""
    if isinstance(estimator, MultiLabelClassifier):
        return estimator.public_prediction(X)
    labels = _as_matrix(from_tensor(estimator.predict(_own_copy(estimator, X))))
    for name in SCORING_METHODS:
        if hasattr(estimator, name):
            output = from_tensor(getattr(estimator, name)(_own_copy(estimator, X)))
            scores = _scores(output, getattr(estimator, "classes_", None), len(frequencies))
            return Prediction(with_constant_labels_outermost(scores, frequencies), labels)
    return Prediction(None, labels)  # type: ignore[arg-type]


def with_constant_labels_outermost(scores: Array, frequencies: Array) -> Array:
    """Rank a label that no training row had below all others, and one that every row had above them.

    OneVsRestClassifier gives an unseen label the decision value 0, while most real ones are negative.
    Such a label gets one score for all rows, so that it says nothing about any of them.

    >>> with_constant_labels_outermost(np.array([[0.0, -2.0, 3.0]]), np.array([0, 0.5, 0.25]))
    array([[-3., -2.,  3.]])
    """
    never, always = frequencies == 0, frequencies == 1
    # Scores of the wrong shape are left for the measures to refuse.
    if scores.shape[1:] != frequencies.shape or not (never | always).any():
        return scores
    others = scores[:, ~(never | always)].astype(np.float64)
    least, most = others.min(initial=0.5), others.max(initial=0.5)
    lowest = 0 if least > 0 else least - max(1, abs(least) / 1000)
    highest = 1 if most < 1 else most + max(1, most / 1000)
    return np.where(never, np.float64(lowest), np.where(always, np.float64(highest), scores))


def _own_copy(estimator: Any, X: Matrix) -> Matrix:
    """X to keep or change, sparse only for an estimator whose tags ask for that."""
    try:
        takes_sparse = get_tags(estimator).input_tags.sparse
    except AttributeError:
        takes_sparse = False
    return copy_for_solvers(X if takes_sparse else dense(X))


def _as_matrix(output: Any) -> Array:
    array = dense(output) if sparse.issparse(output) else np.asarray(output)
    return array[:, np.newaxis] if array.ndim == 1 else array


def _scores(output: Any, classes: Any, n_labels: int) -> Array:
    if isinstance(output, list) and len(output) == n_labels and np.ndim(output[0]) == 2:
        classes = classes if isinstance(classes, list) else [None] * n_labels
        return np.column_stack([_positive_column(*pair) for pair in zip(output, classes, strict=True)])
    scores = _as_matrix(output)
    if n_labels == 1 and scores.ndim == 2 and np.shape(classes) == scores.shape[1:]:
        return _positive_column(scores, classes)[:, np.newaxis]
    return scores


def _positive_column(probabilities: Array, classes: Array | None) -> Array:
    """The probability of 1. A label that was constant in training has only its one class's column."""
    if classes is None and probabilities.shape[1] == 1:
        raise ValueError(
            "predict_proba gave a label one column, and there is no classes_ to say of which class."
        )
    if classes is not None and 1 not in classes:
        return np.zeros(len(probabilities))
    return probabilities[:, -1]
