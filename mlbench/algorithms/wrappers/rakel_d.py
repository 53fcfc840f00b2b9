"""Disjoint RAkEL: label powerset on each part of a random partition of the labels."""

from collections.abc import Sequence
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np

from mlbench.algorithms.base import Prediction, stores_parameters
from mlbench.algorithms.parameters import count, parameter
from mlbench.algorithms.wrappers.powerset import powersets
from mlbench.algorithms.wrappers.single_label import answers
from mlbench.algorithms.wrappers.transformation import (
    GRID,
    Training,
    Transformation,
    renumbered,
    require_each_label_once,
    wrapper,
)
from mlbench.arrays import Matrix


def _are_groups(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(
        isinstance(group, list | tuple) and all(isinstance(label, Integral) for label in group)
        for group in value
    )


@stores_parameters
class DisjointRAkEL(Transformation):
    """RAkELd (Tsoumakas, Katakis, Vlahavas 2011): a label takes its group's score and decision.

    Attributes
    ----------
    groups_ : lists of the varying labels' numbers.

    >>> X, Y = [[-2], [-1], [1], [2]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> DisjointRAkEL(random_state=0).fit(X, Y).predict([[3]])
    array([[0, 1]])
    """

    k: int = count(3, "labels in a group")
    groups: Sequence[Sequence[int]] | None = parameter(
        None, "groups to use as they are", "lists of label numbers from 0", _are_groups
    )

    def _fit_varying(self, training: Training) -> None:
        Y = training.Y
        if self.groups is None:
            self.groups_ = random_groups(Y.shape[1], self.k, training.random)
        else:
            require_each_label_once(chain(*self.groups), self.n_labels_, "RAkELd: groups")
            self.groups_ = [kept for group in self.groups if (kept := renumbered(group, self.varying_))]
        self.label_sets_, problems = powersets(Y, self.groups_)
        self.models_ = self._fit_problems(training, problems)

    def _predict_varying(self, X: Matrix) -> Prediction:
        scores, labels = np.empty((2, X.shape[0], self.varying_.sum()))
        for group, sets, answer in zip(self.groups_, self.label_sets_, answers(self.models_, X), strict=True):
            scores[:, group], labels[:, group] = answer.probabilities @ sets, sets[answer.chosen]
        return Prediction(scores, labels)


def random_groups(n_labels: int, k: int, random: np.random.RandomState) -> list[list[int]]:
    """Groups of k labels. A single label that is left over joins the last."""
    end = n_labels - 1 if k > 1 else n_labels
    return [sorted(group.tolist()) for group in np.split(random.permutation(n_labels), range(k, end, k))]


ALGORITHMS = [
    wrapper(
        name="rakel-d",
        title="RAkELd",
        summary="label powerset on disjoint groups of labels",
        estimator=DisjointRAkEL,
        citation="tsoumakas2011random",
        grid={**GRID, "k": (2, 3, 4, 5, 6, 8)},
    ),
]
