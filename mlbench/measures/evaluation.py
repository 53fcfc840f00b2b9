"""One set of predictions, checked once and measured as often as is asked."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from mlbench.arrays import Array
from mlbench.errors import match_name
from mlbench.measures.counting import mean
from mlbench.measures.labels import label_auc, label_average_precision
from mlbench.measures.ranking import Ranking
from mlbench.measures.registry import (
    COLUMNS,
    CONVENTIONS,
    MEASURES,
    OwnMeasure,
    column_of,
    find_measure,
    measure_name,
)
from mlbench.measures.sets import set_measures


def evaluate(
    truth: ArrayLike, scores: ArrayLike, predicted: ArrayLike, convention: str = "strict"
) -> dict[str, float]:
    """Return all 14 measures in the given convention.

    >>> figures = evaluate([[1, 0, 0, 1]], [[0.9, 0.2, 0.6, 0.1]], [[1, 0, 1, 0]])
    >>> figures["hamming_loss"], figures["average_precision"]
    (0.5, 0.75)
    """
    evaluation = Evaluation(truth, scores, predicted)
    return {name: evaluation.measure(name, convention) for name in MEASURES}


def evaluate_all(truth: ArrayLike, scores: ArrayLike, predicted: ArrayLike) -> dict[str, float]:
    """Return the values that every stored row holds, keyed by `column_of`."""
    evaluation = Evaluation(truth, scores, predicted)
    return {column: evaluation.measure(name, convention) for column, (name, convention) in COLUMNS.items()}


class Evaluation:
    """One checked set of predictions. Measures are computed when asked for, and share one sort.

    Where `scores` is None, every built-in measure that reads scores is NaN.
    """

    def __init__(self, truth: ArrayLike, scores: ArrayLike | None, predicted: ArrayLike) -> None:
        self._truth = _binary(truth, "true labels")
        self._predicted = _binary(predicted, "predicted labels")
        self._scores = None if scores is None else np.asarray(scores, dtype=np.float64)
        if self._truth.ndim != 2 or self._truth.size == 0:
            raise ValueError(f"The true labels must have shape (rows, labels), not {self._truth.shape}.")
        for what, array in (("scores", self._scores), ("predicted labels", self._predicted)):
            if array is not None and array.shape != self._truth.shape:
                raise ValueError(f"The {what} have shape {array.shape}, not {self._truth.shape}.")
        if self._scores is not None and not np.isfinite(self._scores).all():
            raise ValueError("The scores hold NaN or infinity.")

    def measure(self, name: str, convention: str = "strict") -> float:
        """Return one measure: a built-in one, or the user's as `file.py:function` or as a function."""
        name, convention = measure_name(name), match_name(convention, CONVENTIONS, "convention")
        truth, scores = self._truth, self._scores
        if isinstance(name, OwnMeasure):
            return name.value(truth, scores, self._predicted)
        if find_measure(name).reads_decisions:
            return self._set_measures[column_of(name, convention)]
        if scores is None:
            return math.nan
        if find_measure(name).has_conventions:
            return mean(getattr(self._ranking, name)(convention))
        match name.split("@"):
            case [family, k]:
                return mean(getattr(self._ranking, f"{family}_at")(int(k)))
            case ["macro_auc"]:
                return _mean_of_defined(label_auc(truth, scores))
            case ["micro_auc"]:
                return _mean_of_defined(label_auc(truth.reshape(-1, 1), scores.reshape(-1, 1)))
            case ["macro_average_precision"]:
                return _mean_of_defined(label_average_precision(truth, scores))
        raise NotImplementedError(name)

    @cached_property
    def _ranking(self) -> Ranking:
        return Ranking(self._truth, np.asarray(self._scores))

    @cached_property
    def _set_measures(self) -> dict[str, float]:
        return set_measures(self._truth, self._predicted)


def _mean_of_defined(values: Array) -> float:
    return mean(values[~np.isnan(values)])


def _binary(labels: ArrayLike, what: str) -> Array:
    array = np.asarray(labels)
    if array.dtype != bool and not ((array == 0) | (array == 1)).all():
        raise ValueError(f"The {what} must be 0 or 1.")
    return array.astype(bool, copy=False)
