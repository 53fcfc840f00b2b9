"""ML-kNN: Bayes' rule on how many of a row's neighbours carry each label."""

import numpy as np

from mlbench.algorithms._numerics.neighbours import most_neighbours, nearest_neighbours
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.neighbours.sizes import NEIGHBOURS, worth_finding
from mlbench.algorithms.parameters import count, non_negative
from mlbench.arrays import Array, Matrix


@stores_parameters
class MLkNN(MultiLabelClassifier):
    """Multi-label k-nearest neighbours (Zhang and Zhou, Pattern Recognition 40(7), 2007).

    The score is the posterior probability of the label, which is predicted from 0.5. A training row has no
    neighbour in its own group, and the earlier of two equally distant rows is the nearer. Where there are too
    few rows, k is as large as it can be.

    Attributes
    ----------
    posterior_ : array of shape (k + 1, labels), the score for each number of neighbours with the label.

    >>> MLkNN(k=1).fit([[0], [1], [10], [11]], [[1], [0], [1], [0]]).decision_function([[0.1]]).tolist()
    [[0.25]]
    """

    k: int = count(10, "number of neighbours")
    s: float = non_negative(1.0, "smoothing added to every count")

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        n, q = Y.shape
        self.X_, self.Y_ = X.copy(), Y.copy()
        cells = self._votes(None, memo) * q + np.arange(q)
        n_cells = (min(self.k, most_neighbours(n, self.row_groups_)) + 1) * q
        without, with_label = np.bincount(
            (cells + n_cells * (Y == 1)).ravel(), minlength=2 * n_cells
        ).reshape(2, -1, q)
        prior = (self.s + with_label.sum(axis=0)) / (2 * self.s + n)
        present, absent = prior * self._likelihood(with_label), (1 - prior) * self._likelihood(without)
        evidence = present + absent
        self.posterior_ = np.divide(
            present, evidence, out=np.tile(prior, (len(present), 1)), where=evidence > 0
        )

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        scores = np.take_along_axis(self.posterior_, self._votes(X, memo), axis=0)
        return Prediction(scores, scores >= 0.5)

    def _likelihood(self, counts: Array) -> Array:
        total = self.s * len(counts) + counts.sum(axis=0)
        return (self.s + counts) / np.where(total > 0, total, 1)

    def _votes(self, X: Matrix | None, memo: Memo) -> Array:
        """How many neighbours of each row of X, or of each training row, carry each label."""
        reach = min(worth_finding(self.k, memo), most_neighbours(len(self.Y_), self.row_groups_))
        if reach == 0:
            return np.zeros((1 if X is None else X.shape[0], self.n_labels_), dtype=np.intp)
        neighbours = memo.get(
            ("neighbours", reach, X is None), lambda: nearest_neighbours(self.X_, reach, X, self.row_groups_)
        )
        votes = np.zeros((len(neighbours), self.n_labels_), dtype=np.intp)
        for column in neighbours.T[: self.k]:
            votes += self.Y_[column]
        return votes


ALGORITHMS = [
    Algorithm(
        name="ml-knn",
        title="ML-kNN",
        summary="Bayes' rule on the label counts among the k nearest rows",
        estimator=MLkNN,
        citation="zhang2007mlknn",
        basis=Basis.CHECKED,
        family=Family.NEIGHBOURS,
        grid={"k": NEIGHBOURS},
        whole_grid_is_cheap=True,
        usable_grid=lambda grid, _, n_rows: {
            name: [k for k in values if k < n_rows] or values[:1] if name == "k" else values
            for name, values in grid.items()
        },
        test_settings={"k": 3},
    )
]
