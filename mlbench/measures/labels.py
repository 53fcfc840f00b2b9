"""Measures of each label by itself, over the rows where it is known. `truth` and `known` are booleans."""

from collections.abc import Iterator

import numpy as np

from mlbench.arrays import Array


def label_auc(truth: Array, scores: Array | None, known: Array | None = None) -> Array:
    """Each label's area under the ROC curve, in which a tie counts half. NaN where it is undefined."""
    areas = np.full(truth.shape[1], np.nan)
    if scores is None:
        return areas
    for label, (carries, column) in enumerate(_columns(truth, scores, known)):
        true, false = column[carries], np.sort(column[~carries])
        if len(true) and len(false):
            twice_beaten = np.searchsorted(false, true, "left") + np.searchsorted(false, true, "right")
            areas[label] = twice_beaten.sum() / 2 / (len(true) * len(false))
    return areas


def label_average_precision(truth: Array, scores: Array, known: Array | None = None) -> Array:
    """Each label's mean precision at the scores of its true rows. NaN for a label that no row has."""
    precisions = np.full(truth.shape[1], np.nan)
    for label, (carries, column) in enumerate(_columns(truth, scores, known)):
        if carries.any():
            true = np.sort(column[carries])
            n_true_above = len(true) - np.searchsorted(true, true)
            precisions[label] = np.mean(n_true_above / (len(column) - np.searchsorted(np.sort(column), true)))
    return precisions


def _columns(truth: Array, scores: Array, known: Array | None) -> Iterator[tuple[Array, Array]]:
    for label in range(truth.shape[1]):
        rows = slice(None) if known is None else known[:, label]
        yield truth[rows, label], scores[rows, label]
