"""LIFT: for each label, a linear SVM on the distances to clusters of its positive and negative rows."""

import math
import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.extmath import row_norms

from mlbench.algorithms._numerics.kmeans import k_means
from mlbench.algorithms._numerics.platt import fit_sigmoid
from mlbench.algorithms._numerics.products import by_density, multiply
from mlbench.algorithms._numerics.svm import TOLERANCE, LinearKernel, Problem, Solution, solve
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import fraction, positive
from mlbench.arrays import Array, Matrix, require_memory
from mlbench.data.folds import Part, equal_sizes, parts, real_rows

_CALIBRATION_FOLDS = 5
_LEAST_CHANCE = 1e-7
_BLOCK_ROWS = 5000


class LabelModel(NamedTuple):
    """One label's centres (2m, features), its SVM on the distances to them, and Platt's A and B."""

    centres: Array
    weights: Array
    bias: float
    A: float = 0
    B: float = 0

    def outputs(self, X: Matrix, norms: Array) -> Array:
        return _distances(X, norms, self.centres) @ self.weights + self.bias

    def chances(self, X: Matrix, norms: Array) -> Array:
        return np.clip(expit(-(self.A * self.outputs(X, norms) + self.B)), _LEAST_CHANCE, 1 - _LEAST_CHANCE)


@stores_parameters
class LIFT(MultiLabelClassifier):
    """Label-specific features by clustering (Zhang and Wu, IEEE TPAMI 37(1), 2015).

    The score is the SVM's output turned into a probability by Platt's method, on five random folds. A label
    is predicted when its score is above 0.5.

    Attributes
    ----------
    models_ : a `LabelModel` for each label that has both classes, by label number.
    frequencies_ : array of shape (labels,); a label with one class scores its frequency, 0 or 1.

    >>> X, Y = [[1, 0], [0, 1], [1, 1]] * 10, [[1, 0], [0, 1], [1, 1]] * 10
    >>> LIFT(r=0.2, random_state=0).fit(X, Y).predict([[1, 0], [0, 1]]).tolist()
    [[1, 0], [0, 1]]
    """

    r: float = fraction(0.1, "clusters on each side, as a share of the smaller class")
    C: float = positive(1.0, "the SVM's cost of a margin violation")
    random_state: Any = None

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        (n, d), n_positive = X.shape, Y.sum(axis=0, dtype=np.int64)
        n_clusters = [math.ceil(self.r * smaller) for smaller in np.minimum(n_positive, n - n_positive)]
        require_memory(32 * n * max(n_clusters) + 16 * d * sum(n_clusters), f"LIFT on {n:,} rows")
        X, random = by_density(X, np.float64), check_random_state(self.random_state)
        real = real_rows(n, self.row_groups_)
        self.frequencies_, self.models_, converged = n_positive / n, {}, True
        for label in np.flatnonzero(n_clusters):
            has_label = Y[:, label] == 1
            model, kernel, svm = self._uncalibrated(X, has_label, random)
            folds = parts(random.permutation(n), equal_sizes(n, _CALIBRATION_FOLDS), self.row_groups_)
            if self.row_groups_ is None:
                outputs = _held_out_outputs(kernel, Problem.classification(has_label, self.C), svm, folds)
            else:
                outputs = self._outputs_of_refits(X, has_label, folds, random)
            A, B = fit_sigmoid(outputs[real], has_label[real])
            self.models_[int(label)] = model._replace(A=A, B=B)
            converged &= svm.converged
        if not converged:
            warnings.warn("An SVM stopped short of its optimum. Scale the features.", ConvergenceWarning, 2)

    def _uncalibrated(
        self, X: Matrix, has_label: Array, random: np.random.RandomState
    ) -> tuple[LabelModel, LinearKernel, Solution]:
        n_clusters = math.ceil(self.r * min(has_label.sum(), (~has_label).sum()))
        centres = np.vstack([k_means(X[side], n_clusters, random)[0] for side in (has_label, ~has_label)])
        features = _distances(X, row_norms(X, squared=True), centres)
        mean = features.mean(axis=0)
        features -= mean
        kernel = LinearKernel(features)
        svm = solve(kernel, Problem.classification(has_label, self.C))
        return LabelModel(centres, svm.weights, svm.bias - mean @ svm.weights), kernel, svm

    def _outputs_of_refits(
        self, X: Matrix, has_label: Array, folds: list[Part], random: np.random.RandomState
    ) -> Array:
        """Held-out outputs with the clusters found again: one patient's visits can make a cluster alone."""
        outputs = np.empty(len(has_label))
        for held_out, unseen in folds:
            rest = np.delete(np.arange(len(has_label)), unseen)
            if has_label[rest].all() or not has_label[rest].any():
                outputs[held_out] = 1 if has_label[rest[0]] else -1
            elif len(held_out):
                model, _, _ = self._uncalibrated(X[rest], has_label[rest], random)
                outputs[held_out] = model.outputs(X[held_out], row_norms(X[held_out], squared=True))
        return outputs

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        X, scores = by_density(X, np.float64), np.tile(self.frequencies_, (X.shape[0], 1))
        for rows in gen_batches(X.shape[0], _BLOCK_ROWS):
            block = X[rows]
            norms = row_norms(block, squared=True)
            for label, model in self.models_.items():
                scores[rows, label] = model.chances(block, norms)
        return Prediction(scores, scores > 0.5)


def _distances(X: Matrix, norms: Array, centres: Array) -> Array:
    squared = multiply(X, -2 * centres.T)
    squared += norms[:, None]
    squared += row_norms(centres, squared=True)
    return np.sqrt(np.maximum(squared, 0, out=squared), out=squared)


def _held_out_outputs(kernel: LinearKernel, problem: Problem, svm: Solution, folds: list[Part]) -> Array:
    """Each row's output from an SVM fitted without its fold. The clusters stay, as its authors have it."""
    # Where the best weights are about zero, outputs differ only by what the tolerance leaves over.
    # A warm start would leave traces of the held-out labels there, for the sigmoid to magnify.
    start = svm.coefficients if svm.outputs.std() > 20 * TOLERANCE else None
    outputs = np.empty(len(problem.targets))
    for held_out, unseen in folds:
        rest = np.delete(problem.targets, unseen)
        one_class = rest.min() == rest.max()
        outputs[held_out] = (
            rest[0] if one_class else solve(kernel, problem.without(unseen), start).outputs[held_out]
        )
    return outputs


ALGORITHMS = [
    Algorithm(
        name="lift",
        title="LIFT",
        summary="for each label, a linear SVM on the distances to clusters of its positive and negative rows",
        estimator=LIFT,
        citation="zhang2015lift",
        basis=Basis.CHECKED,
        family=Family.SPECIFIC_FEATURES,
        revision="2",
        grid={"r": (0.01, 0.02, 0.05, *(tenths / 10 for tenths in range(1, 11)))},
    )
]
