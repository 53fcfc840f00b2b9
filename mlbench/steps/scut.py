"""SCut: a tuned threshold for each label."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from mlbench.algorithms.base import stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis
from mlbench.algorithms.parameters import choice
from mlbench.arrays import Array
from mlbench.steps.base import Threshold
from mlbench.steps.pcut import FOLDS, SHUFFLE, midpoints
from mlbench.steps.registry import Kind
from mlbench.unknown import known_cells

_LEAST_TO_TUNE = 10


@stores_parameters
class SCut(Threshold):
    """Gives each label the mean of the thresholds that serve the measure best in each fold.

    A label with fewer than ten rows is too rare to tune: to catch its one row, the threshold might let all
    rows pass. It takes the threshold that is best for all labels together. Another label that some fold lacks
    is tuned on all folds together, and one that no row has is never predicted.

    Examples
    --------
    >>> Y = np.array([[0], [0], [1]])
    >>> SCut().fit(Y, [(Y, np.array([[0.125], [0.25], [0.5]]))]).thresholds_.tolist()
    [0.375]
    """

    measure: str = choice("macro_f1", "what the thresholds serve", ("macro_f1", "hamming_loss"))
    folds: int = FOLDS
    shuffle: bool = SHUFFLE

    def fit(self, Y: Array, folds: Sequence[tuple[Array, Array]]) -> Self:
        all_truth, all_scores = (np.vstack(part) for part in zip(*folds, strict=True))
        counts = np.nansum(Y, axis=0)
        self.thresholds_ = np.full(Y.shape[1], np.inf)
        if (rare := (counts > 0) & (counts < _LEAST_TO_TUNE)).any():
            self.thresholds_[rare] = self._best(all_truth.ravel(), all_scores.ravel())
        for label in np.flatnonzero(counts >= _LEAST_TO_TUNE):
            parts = [(truth[:, label], scores[:, label]) for truth, scores in folds]
            if not all((truth == 1).any() for truth, _ in parts):
                parts = [(all_truth[:, label], all_scores[:, label])]
            self.thresholds_[label] = np.mean([self._best(*part) for part in parts])
        return self

    def decide(self, scores: Array) -> Array:
        return (scores >= self.thresholds_).astype(np.int64)

    def _best(self, truth: Array, scores: Array) -> float:
        """The lowest of the best among the lowest score, the midpoints, and just above the highest."""
        ordered, true = np.sort(scores[known_cells(truth)]), np.sort(scores[truth == 1])
        candidates = np.concatenate([ordered[:1], midpoints(ordered), [np.nextafter(ordered[-1], np.inf)]])
        n_predicted = len(ordered) - np.searchsorted(ordered, candidates)
        n_hits = len(true) - np.searchsorted(true, candidates)
        merit = (
            2 * n_hits / (n_predicted + len(true)) if self.measure == "macro_f1" else 2 * n_hits - n_predicted
        )
        return float(candidates[merit.argmax()])


STEPS = [
    Algorithm(
        "scut",
        "SCut",
        "a tuned threshold for each label",
        SCut,
        "yang2001study",
        Basis.MULAN,
        family=Kind.THRESHOLD,
        revision="2",
    ),
]
