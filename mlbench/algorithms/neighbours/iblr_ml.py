"""IBLR-ML: logistic regressions on the shares of all labels among a row's nearest neighbours."""

import numpy as np
from scipy import sparse

from mlbench.algorithms._numerics.logistic import Solver
from mlbench.algorithms._numerics.neighbours import most_neighbours, nearest_neighbours
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.neighbours.sizes import NEIGHBOURS, worth_finding
from mlbench.algorithms.parameters import count, positive, powers
from mlbench.algorithms.wrappers.single_label import answers, each_label, fit_together
from mlbench.arrays import Array, Matrix, require_memory
from mlbench.scaling import ColumnScaler


@stores_parameters
class IBLRML(MultiLabelClassifier):
    """Instance-based learning by logistic regression (Cheng and Hüllermeier, Machine Learning 76, 2009).

    A row is described by the share of its k nearest training rows that carry each label. A training row has
    no neighbour in its own group, and the earlier of two equally distant rows is the nearer. Each label has a
    logistic regression on all these shares; its probability is the score, and it is predicted from 0.5.

    Mulan's all but unpenalised model is `ridge=1e-8`. There, a rare label's result depends on the solver.

    >>> X, Y = [[0], [1], [5], [6]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> IBLRML(k=3).fit(X, Y).predict([[0.5], [7]]).tolist()
    [[1, 0], [0, 1]]
    """

    k: int = count(10, "number of neighbours")
    C: float = positive(1.0, "inverse of the logistic regressions' penalty")
    ridge: float | None = positive(None, "Weka's penalty, on standardised shares; it takes the place of C")
    preprocess: str | None = "minmax"

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        n, q = Y.shape
        require_memory(8 * q * (4 * n + 3 * q), f"IBLR-ML on {n:,} rows and {q:,} labels")
        self.X_, self.Y_ = X.copy(), sparse.csr_array(Y)
        shares = self._shares(None, memo)
        self.scaler_ = ColumnScaler.fit(shares, "none" if self.ridge is None else "standard")
        # Weka's deviations have the divisor n - 1, and ours n.
        C = self.C if self.ridge is None else max(n - 1, 1) / n / (2 * self.ridge)
        self.models_ = list(fit_together(Solver(self.scaler_(shares), Memo(budget=0)), C, each_label(Y)))

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        shares = self.scaler_(self._shares(X, memo))
        scores = np.column_stack([answer.probability() for answer in answers(self.models_, shares)])
        return Prediction(scores, scores >= 0.5)

    def _shares(self, X: Matrix | None, memo: Memo) -> Array:
        """The labels' shares among the neighbours of each row of X, or of each training row."""
        n = self.Y_.shape[0]
        reach = min(worth_finding(self.k, memo), most_neighbours(n, self.row_groups_))
        k, key = min(self.k, reach), ("neighbours", reach, X is None)
        nearest = memo.get(key, lambda: nearest_neighbours(self.X_, reach, X, self.row_groups_))[:, :k]
        starts = k * np.arange(len(nearest) + 1)
        marks = sparse.csr_array((np.ones(nearest.size), nearest.flatten(), starts), shape=(len(nearest), n))
        return (marks @ self.Y_).toarray() / max(k, 1)


ALGORITHMS = [
    Algorithm(
        name="iblr-ml",
        title="IBLR-ML",
        summary="logistic regressions on the shares of all labels among the k nearest rows",
        estimator=IBLRML,
        citation="cheng2009combining",
        basis=Basis.MULAN,
        family=Family.NEIGHBOURS,
        grid={"k": NEIGHBOURS, "C": powers(2, -3, 11)},
    )
]
