"""Precision-recall and calibration curves, one panel a label."""

import textwrap
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import stats

from mlbench.arrays import Array
from mlbench.report.figures.curves import panels
from mlbench.report.figures.style import COLOURS, Drawing

_MOST_POINTS = 300
_BINS = 10
_LIMITS = (-0.03, 1.03)
_GUIDE = {"color": "grey", "linestyle": "--", "linewidth": 0.6}


class Label(NamedTuple):
    """One label on the held-out rows where it is known. `truth` and `predicted` are booleans."""

    truth: Array
    scores: Array
    predicted: Array


def precision_and_recall(truth: Array, scores: Array) -> tuple[Array, Array]:
    """At each score of a true row, from the highest down.

    >>> precision_and_recall(np.array([True, False, True, False]), np.array([0.9, 0.5, 0.5, 0.1]))
    (array([1.        , 0.66666667]), array([0.5, 1. ]))
    """
    true = np.sort(scores[truth])
    cuts = np.unique(true)[::-1]
    hits = len(true) - np.searchsorted(true, cuts)
    return hits / (len(scores) - np.searchsorted(np.sort(scores), cuts)), hits / len(true)


def binned(truth: Array, scores: Array, low: float, high: float) -> tuple[Array, Array, Array]:
    """The mean score, the true rows and all rows, in each tenth of the range that has any.

    >>> binned(np.array([False, True, True]), np.array([0.0, 0.05, 1.0]), 0, 1)
    (array([0.025, 1.   ]), array([1, 1]), array([2, 1]))
    """
    bins = np.digitize(scores, np.linspace(low, high, _BINS + 1)[1:-1])
    sizes = np.bincount(bins)
    filled = sizes > 0
    hits = np.bincount(bins[truth], minlength=len(sizes))
    return np.bincount(bins, scores)[filled] / sizes[filled], hits[filled], sizes[filled]


def precision_recall(labels: Mapping[str, Label]) -> Drawing:
    figure, plots = panels(list(map(_shortened, labels)), "Recall", "Precision")
    for plot, (truth, scores, predicted) in zip(plots, labels.values(), strict=True):
        precision, recall = precision_and_recall(truth, scores)
        shown = np.unique(np.linspace(0, len(recall) - 1, _MOST_POINTS).round().astype(int))
        plot.step([0, *recall[shown]], [precision[0], *precision[shown]], where="pre", color=COLOURS[2])
        plot.axhline(truth.mean(), **_GUIDE)  # type: ignore[arg-type]
        if predicted.any():
            plot.plot(predicted[truth].mean(), truth[predicted].mean(), "o", color=COLOURS[0])
        plot.set(xlim=_LIMITS, ylim=_LIMITS, xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    return figure


def calibration(labels: Mapping[str, Label], are_probabilities: bool) -> Drawing:
    figure, plots = panels(list(map(_shortened, labels)), "Score", "Share true")
    for plot, (truth, scores, _) in zip(plots, labels.values(), strict=True):
        ends = (0, 1) if are_probabilities else (scores.min(), scores.max())
        means, hits, sizes = binned(truth, scores, *ends)
        intervals = [
            stats.binomtest(k, n).proportion_ci(method="wilson") for k, n in zip(hits, sizes, strict=True)
        ]
        plot.vlines(means, *zip(*intervals, strict=True), color=COLOURS[3], linewidth=0.8)
        plot.plot(means, hits / sizes, "o-", color=COLOURS[2], markersize=2.5)
        plot.set(ylim=_LIMITS, yticks=[0, 0.5, 1])
        if are_probabilities:
            plot.plot([0, 1], [0, 1], **_GUIDE)  # type: ignore[arg-type]
            plot.set(xlim=_LIMITS, xticks=[0, 0.5, 1])
    return figure


def _shortened(name: str) -> str:
    return textwrap.fill(name, 22, max_lines=2, placeholder="…")
