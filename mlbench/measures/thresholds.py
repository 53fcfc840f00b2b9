"""One rule that turns any method's scores into decisions, so that methods are compared on their scores."""

from collections.abc import Mapping

import numpy as np

from mlbench.arrays import Array
from mlbench.measures.evaluation import Evaluation
from mlbench.measures.registry import MEASURES
from mlbench.measures.sets import set_measures
from mlbench.unknown import known_cells

# Precision alone, or recall alone, is best where no label or every label is predicted.
THRESHOLDED = ("hamming_loss", "f1", "macro_f1", "micro_f1", "example_f1", "accuracy", "subset_accuracy")
# The thresholds on trial predict from a sixteenth to 16 times as many labels as are true.
_SHARES = 2 ** np.linspace(-4, 4, 129)


def best_thresholds(truth: Array, scores: Array) -> dict[str, float]:
    """For each measure, the highest of the thresholds that serve it best. One serves all labels.

    >>> best_thresholds(np.array([[1, 0], [0, 1]]), np.array([[0.5, 0.25], [0.125, 0.75]]))["micro_f1"]
    0.375
    """
    counts = known_cells(truth).any(axis=1)
    if not counts.any():
        return {}
    known, true, scores = known_cells(truth)[counts], truth[counts] == 1, scores[counts]
    candidates = _candidates(scores[known], true.sum())
    figures = [set_measures(true, (scores > each) & known, known) for each in candidates]
    best = {name: np.argmax if MEASURES[name].higher_is_better else np.argmin for name in THRESHOLDED}
    return {name: float(candidates[best[name]([each[name] for each in figures])]) for name in THRESHOLDED}


def at_thresholds(truth: Array, scores: Array, thresholds: Mapping[str, float]) -> dict[str, float]:
    """Each measure of the labels that score above its threshold, under the name that a row gives it."""
    return {
        thresholded(name): Evaluation(truth, None, np.asarray(scores) > threshold).measure(name)
        for name, threshold in thresholds.items()
    }


def thresholded(measure: str) -> str:
    return f"{measure}_at_threshold"


def _candidates(scores: Array, n_true: int) -> Array:
    """Falling thresholds: one that no score passes, and then ones midway between two distinct scores."""
    values, counts = np.unique(-scores, return_counts=True)
    values = -values
    below = np.append((values[:-1] + values[1:]) / 2, np.nextafter(values[-1], -np.inf))
    after = np.searchsorted(counts.cumsum(), n_true * _SHARES).clip(max=len(values) - 1)
    return np.append(values[0], below[np.unique(after)])
