"""Fitting and scoring any estimator, whichever of scikit-learn's output shapes it returns."""

import random
import sys
import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import get_tags

from mlbench.algorithms.base import MultiLabelClassifier, Prediction
from mlbench.arrays import Array, Matrix, dense


def seed_generators(seed: int) -> None:
    """Research code often draws from the global generators, in a constructor or a base classifier too."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)


def fit(estimator: Any, X: Matrix, Y: Array, seed: int) -> None:
    seed_generators(seed)
    if isinstance(estimator, MultiLabelClassifier) and not estimator.overrides("fit"):
        estimator.fit(X, Y)
    else:
        estimator.fit(_own_copy(estimator, X), Y.astype(np.int64))


def predict(estimator: Any, X: Matrix, n_labels: int) -> Prediction:
    if isinstance(estimator, MultiLabelClassifier):
        return estimator.public_prediction(X)
    labels = _as_matrix(estimator.predict(_own_copy(estimator, X)))
    for name in ("decision_function", "predict_proba"):
        if hasattr(estimator, name):
            output = getattr(estimator, name)(_own_copy(estimator, X))
            scores = _scores(output, getattr(estimator, "classes_", None), n_labels)
            return Prediction(_with_constant_labels_outermost(scores, estimator), labels)
    warnings.warn(
        "it has neither decision_function nor predict_proba, so its 0/1 predictions serve as scores",
        stacklevel=1,
    )
    return Prediction(labels, labels)


def _with_constant_labels_outermost(scores: Array, estimator: Any) -> Array:
    """OneVsRestClassifier gives a label that was constant in training the decision value 0 or 1.

    Most real decision values are negative, so an unseen label would rank above them.
    """
    while hasattr(estimator, "best_estimator_") or hasattr(estimator, "_final_estimator"):
        estimator = (
            estimator.best_estimator_ if hasattr(estimator, "best_estimator_") else estimator._final_estimator
        )
    if not hasattr(estimator, "label_binarizer_") or not hasattr(estimator, "decision_function"):
        return scores
    constant = np.array(
        [type(each).__name__ == "_ConstantPredictor" for each in getattr(estimator, "estimators_", ())]
    )
    if scores.shape[1:] != constant.shape:
        return scores
    return np.where(constant, np.where(scores > 0, scores.max() + 1, scores.min() - 1), scores)


def _own_copy(estimator: Any, X: Matrix) -> Matrix:
    """X to keep or change, sparse only for an estimator whose tags ask for that."""
    try:
        takes_sparse = get_tags(estimator).input_tags.sparse
    except AttributeError:
        takes_sparse = False
    if isinstance(X, np.ndarray) or not takes_sparse:
        return np.array(dense(X))
    return sparse.csr_array((X.data.copy(), X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape)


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
