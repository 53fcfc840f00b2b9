"""Pruned sets: label powerset on the frequent label sets, alone and as an ensemble."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mlbench.algorithms._numerics.log_loss import Problem
from mlbench.algorithms.base import Prediction, stores_parameters
from mlbench.algorithms.parameters import choice, count, fraction
from mlbench.algorithms.wrappers.single_label import answers
from mlbench.algorithms.wrappers.transformation import GRID, Training, Transformation, wrapper
from mlbench.arrays import Array, Matrix
from mlbench.errors import InputError


class Pruned(NamedTuple):
    """A problem whose classes are the rows of `label_sets`."""

    label_sets: Array
    problem: Problem


@stores_parameters
class PrunedSets(Transformation):
    """Pruned sets (Read, Pfahringer, Holmes 2008).

    Each label set of more than p rows is a class. Any other row is replaced by copies that have frequent
    subsets of its labels. The winning class is the decision, and a label's score is the summed probability of
    the classes that hold it.

    Attributes
    ----------
    label_sets_ : for each model, an array of shape (classes, varying labels).

    >>> X, Y = [[-2], [-1], [1], [2]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> PrunedSets().fit(X, Y).predict([[3]])
    array([[0, 1]])
    """

    p: int = count(3, "a label set is frequent when more rows than this have it", least=0)
    strategy: str = choice(
        "A", "copies for the b best subsets, or for all with more than b labels", ("A", "B")
    )
    b: int = count(2, "the strategy's number", least=0)

    def _samples(self, n_rows: int, random: np.random.RandomState) -> list[Array]:
        return [np.arange(n_rows)]

    def _fit_varying(self, training: Training) -> None:
        samples = self._samples(len(training.Y), training.random)
        usable = [pruned for rows in samples if (pruned := self._pruned(training.Y, rows))]
        if not usable:
            raise InputError(
                f"Pruned sets cannot apply: no label set is shared by more than p={self.p} of the "
                f"{len(samples[0]):,} rows that it learns from. Lower p, or use rakel."
            )
        self.label_sets_ = [pruned.label_sets for pruned in usable]
        self.models_ = self._fit_problems(training, (pruned.problem for pruned in usable))

    def _pruned(self, Y: Array, rows: Array) -> Pruned | None:
        packed = np.packbits(Y[rows], axis=1)  # sorts as the labels do, and far sooner
        _, first, set_of, counts = np.unique(
            packed, axis=0, return_index=True, return_inverse=True, return_counts=True
        )
        sets = Y[rows[first]].astype(np.float32)
        sizes = sets.sum(axis=1)
        # Larger sets first, then more frequent ones, then in the order of binary numbers.
        frequent = np.array([i for i in np.lexsort([-counts, -sizes]) if counts[i] > self.p])
        if not len(frequent):
            return None
        taken = (sets @ sets[frequent].T == sizes[frequent]) & (sizes[frequent] > 0)
        taken &= taken.cumsum(axis=1) <= self.b if self.strategy == "A" else sizes[frequent] > self.b
        taken[frequent] = np.eye(len(frequent), dtype=bool)
        copied, classes = np.nonzero(taken[set_of.ravel()])
        return Pruned(sets[frequent].astype(np.uint8), Problem(rows[copied], classes))

    def _each_model(self, X: Matrix) -> Iterator[Prediction]:
        for label_sets, answer in zip(self.label_sets_, answers(self.models_, X), strict=True):
            yield Prediction(answer.probabilities @ label_sets, label_sets[answer.chosen])

    def _predict_varying(self, X: Matrix) -> Prediction:
        return next(self._each_model(X))


@stores_parameters
class EnsembleOfPrunedSets(PrunedSets):
    """Pruned sets on random samples of the rows (Read, Pfahringer, Holmes 2008).

    A label is predicted when the winning sets of at least half of the models hold it. A sample without a
    frequent label set gives no model.

    >>> X, Y = [[-2], [-1], [1], [2]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> EnsembleOfPrunedSets(random_state=0).fit(X, Y).predict([[3]])
    array([[0, 1]])
    """

    models: int = count(10, "number of models")
    sample: float = fraction(0.66, "share of the rows that a model learns from")
    p: int = 2
    b: int = 3
    scores: str = choice(
        "mean", "the mean of the models' scores, or the share of their votes", ("mean", "votes")
    )

    def _samples(self, n_rows: int, random: np.random.RandomState) -> list[Array]:
        return [random.permutation(n_rows)[: math.ceil(self.sample * n_rows)] for _ in range(self.models)]

    def _predict_varying(self, X: Matrix) -> Prediction:
        scores, votes = np.divide(sum(map(np.array, self._each_model(X))), len(self.label_sets_))
        return Prediction(votes if self.scores == "votes" else scores, votes >= 0.5)


_GRID = {**GRID, "p": (0, 1, 2, 3, 4, 5, 8), "b": (0, 1, 2, 3, 4, 6, 9)}
ALGORITHMS = [
    wrapper(
        name="ps",
        title="PS",
        summary="pruned sets: one class for each frequent label set",
        estimator=PrunedSets,
        citation="read2008multilabel",
        grid=_GRID,
    ),
    wrapper(
        name="eps",
        title="EPS",
        summary="ensemble of pruned sets",
        estimator=EnsembleOfPrunedSets,
        citation="read2008multilabel",
        grid=_GRID,
        test_settings={"models": 3},
    ),
]
