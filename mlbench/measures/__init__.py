"""The 14 measures: predictions in, numbers out.

`truth` and `predicted` are 0/1 arrays of shape (rows, labels); `scores` has the same shape, higher meaning
more relevant. A measure that is defined on no row or label of its input is NaN.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata

from mlbench.arrays import Array
from mlbench.errors import match_name

CONVENTIONS = ("strict", "zhang", "mulan")


@dataclass(frozen=True)
class Measure:
    """A measure's name in options and files, its title in tables, and which way is better."""

    name: str
    title: str
    higher_is_better: bool
    has_conventions: bool = False


MEASURES = {
    measure.name: measure
    for measure in (
        Measure("hamming_loss", "Hamming loss", False),
        Measure("one_error", "One-error", False, has_conventions=True),
        Measure("coverage", "Coverage", False, has_conventions=True),
        Measure("ranking_loss", "Ranking loss", False, has_conventions=True),
        Measure("average_precision", "Average precision", True, has_conventions=True),
        Measure("precision", "Precision", True),
        Measure("recall", "Recall", True),
        Measure("f1", "F1", True),
        Measure("macro_f1", "Macro F1", True),
        Measure("micro_f1", "Micro F1", True),
        Measure("example_f1", "Example F1", True),
        Measure("accuracy", "Accuracy", True),
        Measure("subset_accuracy", "Subset accuracy", True),
        Measure("macro_auc", "Macro AUC", True),
    )
}


def in_words(measure: str) -> str:
    """A measure's title as it stands inside a sentence."""
    title = MEASURES[measure].title
    return title if title.startswith(("Hamming", "F1")) else title[0].lower() + title[1:]


def column_of(measure: str, convention: str) -> str:
    """The name under which `evaluate_all` reports a measure.

    >>> column_of("coverage", "zhang"), column_of("coverage", "strict"), column_of("f1", "zhang")
    ('coverage_zhang', 'coverage', 'f1')
    """
    plain = convention == "strict" or not MEASURES[measure].has_conventions
    return measure if plain else f"{measure}_{convention}"


COLUMNS = {
    column_of(name, convention): (name, convention if measure.has_conventions else "strict")
    for convention in CONVENTIONS
    for name, measure in MEASURES.items()
}


def evaluate(
    truth: ArrayLike, scores: ArrayLike, predicted: ArrayLike, convention: str = "strict"
) -> dict[str, float]:
    """Return all 14 measures, the four ranking measures in the given convention.

    >>> figures = evaluate([[1, 0, 0, 1]], [[0.9, 0.2, 0.6, 0.1]], [[1, 0, 1, 0]])
    >>> figures["hamming_loss"], figures["average_precision"]
    (0.5, 0.75)
    """
    evaluation = Evaluation(truth, scores, predicted)
    return {name: evaluation.measure(name, convention) for name in MEASURES}


def evaluate_all(truth: ArrayLike, scores: ArrayLike, predicted: ArrayLike) -> dict[str, float]:
    """Return every measure in every convention, keyed by `column_of`."""
    evaluation = Evaluation(truth, scores, predicted)
    return {column: evaluation.measure(name, convention) for column, (name, convention) in COLUMNS.items()}


class Evaluation:
    """One checked set of predictions. Measures are computed when asked for, and share one sort."""

    def __init__(self, truth: ArrayLike, scores: ArrayLike, predicted: ArrayLike) -> None:
        self._truth = _binary(truth, "true labels")
        self._predicted = _binary(predicted, "predicted labels")
        self._scores = np.asarray(scores, dtype=np.float64)
        if self._truth.ndim != 2 or self._truth.size == 0:
            raise ValueError(f"The true labels must have shape (rows, labels), not {self._truth.shape}.")
        for what, array in (("scores", self._scores), ("predicted labels", self._predicted)):
            if array.shape != self._truth.shape:
                raise ValueError(f"The {what} have shape {array.shape}, not {self._truth.shape}.")
        if not np.isfinite(self._scores).all():
            raise ValueError("The scores hold NaN or infinity.")

    def measure(self, name: str, convention: str = "strict") -> float:
        """Return one measure."""
        name = match_name(name, MEASURES, "measure")
        convention = match_name(convention, CONVENTIONS, "convention")
        if MEASURES[name].has_conventions:
            return _mean(getattr(self._ranking, name)(convention))
        if name == "macro_auc":
            return _macro_auc(self._truth, self._scores)
        return self._set_measures[name]

    @cached_property
    def _ranking(self) -> "_Ranking":
        return _Ranking(self._truth, self._scores)

    @cached_property
    def _set_measures(self) -> dict[str, float]:
        truth, predicted = self._truth, self._predicted
        both = truth & predicted
        hits, n_true, n_predicted = both.sum(axis=1), truth.sum(axis=1), predicted.sum(axis=1)
        both_empty = (n_true == 0) & (n_predicted == 0)
        precision = _mean(_ratio(hits, n_predicted) + both_empty)
        recall = _mean(_ratio(hits, n_true) + both_empty)
        return {
            "hamming_loss": _mean(truth != predicted),
            "precision": precision,
            "recall": recall,
            "f1": 2 * precision * recall / (precision + recall) if precision + recall else 0.0,
            "macro_f1": _mean(_ratio(2 * both.sum(axis=0), truth.sum(axis=0) + predicted.sum(axis=0))),
            "micro_f1": float(_ratio(2 * hits.sum(), n_true.sum() + n_predicted.sum())),
            "example_f1": _mean(_ratio(2 * hits, n_true + n_predicted) + both_empty),
            "accuracy": _mean(_ratio(hits, n_true + n_predicted - hits) + both_empty),
            "subset_accuracy": _mean((truth == predicted).all(axis=1)),
        }


class _Ranking:
    """Each row's labels from best to worst. A measure returns the values of the rows that count."""

    def __init__(self, truth: Array, scores: Array) -> None:
        # Reversing a stable sort puts the later of two tied labels first, as Zhang's code and Mulan do.
        order = np.argsort(scores, axis=1, kind="stable")[:, ::-1]
        self._scores = np.take_along_axis(scores, order, axis=1)
        self._truth = np.take_along_axis(truth, order, axis=1)
        self._true_so_far = np.cumsum(self._truth, axis=1, dtype=np.int32)
        self._rows, self._places = np.nonzero(self._truth)
        self._n_true = self._true_so_far[:, -1].astype(np.int64)
        self._n_false = truth.shape[1] - self._n_true
        self._any_true = self._n_true > 0
        self._mixed = self._any_true & (self._n_false > 0)

    @cached_property
    def _worst_rank(self) -> Array:
        """For each place, the rank of the last label that has the same score."""
        n_labels = self._scores.shape[1]
        ranks = np.full(self._scores.shape, n_labels, dtype=np.int32)
        ends_tie = self._scores[:, :-1] != self._scores[:, 1:]
        np.copyto(ranks[:, :-1], np.arange(1, n_labels, dtype=np.int32), where=ends_tie)
        return np.minimum.accumulate(ranks[:, ::-1], axis=1)[:, ::-1]

    def _true_ranks(self, ties_lose: bool) -> tuple[Array, Array]:
        """Each true label's rank, and how many true labels have that rank or a better one."""
        ranks = self._worst_rank[self._rows, self._places] if ties_lose else self._places + 1
        return ranks, self._true_so_far[self._rows, ranks - 1]

    def _row_sums(self, values: Array) -> Array:
        return np.bincount(self._rows, weights=values, minlength=len(self._truth))

    def one_error(self, convention: str) -> Array:
        if convention == "mulan":
            return ~self._truth[:, 0]
        n_top = self._worst_rank[:, 0]
        n_true_top = self._true_so_far[np.arange(len(n_top)), n_top - 1]
        if convention == "zhang":
            return (n_true_top == 0)[self._mixed]
        return (n_true_top < n_top)[self._any_true]

    def coverage(self, convention: str) -> Array:
        ranks, _ = self._true_ranks(ties_lose=convention == "strict")
        depth = np.full(len(self._truth), 0 if convention == "mulan" else -1)
        last_true = np.cumsum(self._n_true)[self._any_true] - 1
        depth[self._any_true] = ranks[last_true] - 1
        return depth[self._any_true] if convention == "strict" else depth

    def ranking_loss(self, convention: str) -> Array:
        ranks, n_true_above = self._true_ranks(ties_lose=convention != "mulan")
        loss = _ratio(self._row_sums(ranks - n_true_above), self._n_true * self._n_false)
        return loss if convention == "mulan" else loss[self._mixed]

    def average_precision(self, convention: str) -> Array:
        ranks, n_true_above = self._true_ranks(ties_lose=convention == "strict")
        precision = _ratio(self._row_sums(n_true_above / ranks), self._n_true)
        return precision[self._mixed if convention == "zhang" else self._any_true]


def _macro_auc(truth: Array, scores: Array) -> float:
    n_true = truth.sum(axis=0)
    pairs = n_true * (len(truth) - n_true)
    right_pairs = (rankdata(scores, axis=0) * truth).sum(axis=0) - n_true * (n_true + 1) / 2
    return _mean(_ratio(right_pairs, pairs)[pairs > 0])


def _binary(labels: ArrayLike, what: str) -> Array:
    array = np.asarray(labels)
    if array.dtype != bool and not ((array == 0) | (array == 1)).all():
        raise ValueError(f"The {what} must be 0 or 1.")
    return array.astype(bool, copy=False)


def _ratio(numerator: Array, denominator: Array) -> Array:
    """Divide counts; where the denominator is 0 so is the numerator, and the result is 0."""
    return numerator / np.maximum(denominator, 1)


def _mean(values: Array) -> float:
    return float(values.mean()) if values.size else float("nan")
