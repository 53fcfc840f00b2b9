"""One set of predictions, checked once and measured as often as is asked."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlbench.arrays import Array
from mlbench.errors import match_name
from mlbench.measures.cells import Cells, LabelCounts
from mlbench.measures.registry import (
    COLUMNS,
    CONVENTIONS,
    MEASURES,
    OwnMeasure,
    find_measure,
    measure_name,
)
from mlbench.unknown import has_unknown, known_cells, with_nan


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

    NaN in `truth` is an unknown label. Measures use the known cells, and the rows and labels that have one.
    Where `scores` is None, every built-in measure that reads scores is NaN.
    """

    def __init__(
        self,
        truth: ArrayLike,
        scores: ArrayLike | None,
        predicted: ArrayLike,
        training: LabelCounts | None = None,
    ) -> None:
        truth, self._training = np.asarray(truth), training
        self._known = known_cells(truth)
        self._truth = _binary(np.where(self._known, truth, 0) if has_unknown(truth) else truth, "true labels")
        if self._truth.ndim != 2 or self._truth.size == 0:
            raise ValueError(f"The true labels must have shape (rows, labels), not {self._truth.shape}.")
        self._scores, self._predicted = checked_prediction(scores, predicted, self._truth.shape)

    def measure(self, name: str, convention: str = "strict") -> float:
        """Return one measure: a built-in one, or the user's as `file.py:function` or as a function."""
        name, convention = measure_name(name), match_name(convention, CONVENTIONS, "convention")
        if isinstance(name, OwnMeasure):
            return name.value(with_nan(self._truth, ~self._known), self._scores, self._predicted)
        measure = find_measure(name)
        if not len(self._cells.truth) or (self._scores is None and not measure.reads_decisions):
            return math.nan
        assert measure.compute
        return measure.compute(self._cells, convention)

    @cached_property
    def _cells(self) -> Cells:
        counts = self._known.any(axis=1)
        rows = slice(None) if counts.all() else counts
        scores: Any = None if self._scores is None else self._scores[rows]
        predicted = (self._predicted & self._known)[rows]
        return Cells(self._truth[rows], self._known[rows], scores, predicted, self._training)


def checked_prediction(
    scores: ArrayLike | None, predicted: ArrayLike, shape: tuple[int, ...]
) -> tuple[Array | None, Array]:
    """Scores as floats and decisions as booleans, or an error that says what an algorithm got wrong."""
    decisions = _binary(predicted, "predicted labels")
    values = None if scores is None else np.asarray(scores, dtype=np.float64)
    for what, array in (("scores", values), ("predicted labels", decisions)):
        if array is not None and array.shape != shape:
            raise ValueError(f"The {what} have shape {array.shape}, not {shape}.")
    if values is not None and not np.isfinite(values).all():
        raise ValueError("The scores hold NaN or infinity.")
    return values, decisions


def _binary(labels: ArrayLike, what: str) -> Array:
    array = np.asarray(labels)
    if array.dtype != bool and not ((array == 0) | (array == 1)).all():
        raise ValueError(f"The {what} must be 0 or 1.")
    return array.astype(bool, copy=False)
