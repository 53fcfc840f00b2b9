"""Label powerset, on all labels or on random subsets of them (RAkEL)."""

import math
from collections.abc import Sequence

import numpy as np

from mlbench.algorithms._numerics.log_loss import Problem
from mlbench.algorithms.base import Prediction, stores_parameters
from mlbench.algorithms.parameters import count
from mlbench.algorithms.wrappers.single_label import answers
from mlbench.algorithms.wrappers.transformation import Training, Transformation, wrapper
from mlbench.arrays import Array, Matrix, require_memory


@stores_parameters
class LabelPowerset(Transformation):
    """Each distinct label set is one class of a multi-class problem.

    A label's score is the summed probability of the classes that hold it; a base without probabilities gives
    the softmax of its decision values. With `k`, this is RAkEL (Tsoumakas, Katakis, Vlahavas 2011): one such
    model for each of several random subsets of k labels, with scores averaged and a majority vote.

    >>> LabelPowerset().fit([[-2], [-1], [1], [2]], [[1, 0], [1, 0], [0, 1], [0, 1]]).predict([[3]])
    array([[0, 1]])
    """

    k: int | None = count(None, "labels in a subset; none for all")
    subsets: int | None = count(
        None, "number of subsets; none for twice the labels, and never too few to cover them"
    )

    def _fit_varying(self, training: Training) -> None:
        Y, q = training.Y, training.Y.shape[1]
        self.subsets_ = covering_subsets(q, self.k or q, self.subsets or 2 * q, training.random)
        self.label_sets_, problems = powersets(Y, self.subsets_)
        most = max(map(len, self.label_sets_))
        require_memory(24 * len(Y) * most, f"A powerset of {most:,} label sets")
        self.models_ = self._fit_problems(training, problems)

    def _predict_varying(self, X: Matrix) -> Prediction:
        holders = np.bincount(np.concatenate(self.subsets_))
        scores, votes = np.zeros((2, X.shape[0], len(holders)))
        for subset, sets, answer in zip(
            self.subsets_, self.label_sets_, answers(self.models_, X), strict=True
        ):
            scores[:, subset] += answer.probabilities @ sets
            votes[:, subset] += sets[answer.chosen]
        return Prediction(scores / holders, votes > holders / 2)


def powersets(Y: Array, subsets: Sequence[Sequence[int]]) -> tuple[list[Array], list[Problem]]:
    """For each subset of the labels, the label sets that occur, and the problem with those as its classes."""
    found = [np.unique(Y[:, subset], axis=0, return_inverse=True) for subset in subsets]
    rows = np.arange(len(Y))
    return [sets for sets, _ in found], [Problem(rows, classes.ravel()) for _, classes in found]


def covering_subsets(n_labels: int, size: int, wanted: int, random: np.random.RandomState) -> list[list[int]]:
    """Distinct random subsets, the first of which cover every label between them."""
    size = min(size, n_labels)
    order = np.tile(random.permutation(n_labels), 2)
    subsets = {frozenset(order[start : start + size].tolist()): None for start in range(0, n_labels, size)}
    while len(subsets) < min(wanted, math.comb(n_labels, size)):
        subsets[frozenset(random.choice(n_labels, size, replace=False).tolist())] = None
    return [sorted(subset) for subset in subsets]


ALGORITHMS = [
    wrapper(
        name,
        title,
        summary,
        LabelPowerset,
        "tsoumakas2011random",
        settings=settings,
        revision="2",
    )
    for name, title, summary, settings in (
        ("lp", "LP", "label powerset: one class a label set", {}),
        ("rakel", "RAkEL", "label powerset on random subsets of labels", {"k": 3}),
    )
]
