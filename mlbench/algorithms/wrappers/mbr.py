"""Stacked binary relevance: a second level that sees the first level's probabilities of all labels."""

from dataclasses import replace

import numpy as np

from mlbench.algorithms._numerics.log_loss import Problem
from mlbench.algorithms.base import Prediction, stores_parameters
from mlbench.algorithms.parameters import choice, count
from mlbench.algorithms.wrappers.single_label import answers, each_label
from mlbench.algorithms.wrappers.transformation import Training, Transformation, wrapper
from mlbench.arrays import Array, Matrix, require_memory, side_by_side
from mlbench.data.folds import Part, parts, real_rows


@stores_parameters
class StackedBinaryRelevance(Transformation):
    """Stacking, also called MBR or 2BR (Godbole and Sarawagi 2004; Tsoumakas et al. 2009).

    The second level learns from out-of-fold probabilities, with the folds stratified on each label in turn.
    New rows pass through a first level that was fitted on all rows.

    >>> X, Y = [[-2], [-1], [1], [2]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> StackedBinaryRelevance(random_state=0).fit(X, Y).predict([[3]])
    array([[0, 1]])
    """

    folds: int = count(10, "folds that give the second level its inputs", least=2)
    features: str = choice("yes", "whether the second level sees the features too", ("yes", "no"))

    def _fit_varying(self, training: Training) -> None:
        Y = training.Y
        require_memory(64 * Y.size, f"Stacking {Y.size:,} scores")
        self.first_ = self._fit_problems(training, each_label(Y))
        stacked = replace(training, X=self._second_input(training.X, self._out_of_fold(training)))
        real = real_rows(len(Y), training.groups)
        self.second_ = self._fit_problems(stacked, (Problem(real, label) for label in Y[real].T))

    def _out_of_fold(self, training: Training) -> Array:
        Y = training.Y
        folds = stratified_parts(Y, min(self.folds, len(Y)), training.groups, training.random)
        cases = [(label, part) for label, of_label in enumerate(folds) for part in of_label]

        def problem(label: int, part: Part) -> Problem:
            rows = np.delete(np.arange(len(Y)), part.unseen)
            return Problem(rows, Y[rows, label])

        models, P = self._fit_problems(training, (problem(*case) for case in cases)), np.zeros(Y.shape)
        for (label, part), answer in zip(cases, answers(models, training.X), strict=True):
            P[part.held_out, label] = answer.probability()[part.held_out]
        return P

    def _second_input(self, X: Matrix, P: Array) -> Matrix:
        return P if self.features == "no" else side_by_side([X, P])

    def _predict_varying(self, X: Matrix) -> Prediction:
        P = np.column_stack([answer.probability() for answer in answers(self.first_, X)])
        second = list(answers(self.second_, self._second_input(X, P)))
        scores = np.column_stack([answer.probability() for answer in second])
        return Prediction(scores, np.column_stack([answer.says_yes() for answer in second]))


def stratified_parts(
    Y: Array, folds: int, groups: Array | None, random: np.random.RandomState
) -> list[list[Part]]:
    """Each label's folds. Single rows are dealt out in turn: the negative ones, and then the positive."""
    orders = (Y.T + random.random_sample(Y.T.shape)).argsort(axis=1)
    return [
        parts(order, folds, groups, None if groups is None else label[:, np.newaxis])
        for order, label in zip(orders, Y.T, strict=True)
    ]


ALGORITHMS = [
    wrapper(
        name="mbr",
        title="MBR",
        summary="stacking: a second br on the first one's probabilities",
        estimator=StackedBinaryRelevance,
        citation="godbole2004discriminative",
        test_settings={"folds": 3},
    ),
]
