"""BRkNN: each label's share among a row's nearest neighbours."""

import numpy as np
from scipy import sparse

from mlbench.algorithms._numerics.neighbours import neighbour_places
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.neighbours.sizes import NEIGHBOURS, worth_finding
from mlbench.algorithms.parameters import choice, count
from mlbench.arrays import Array, Matrix


@stores_parameters
class BRkNN(MultiLabelClassifier):
    """Binary relevance with k nearest neighbours (Spyromitros, Tsoumakas and Vlahavas, SETN 2008).

    Rows that tie with the k-th nearest all count, which makes k' neighbours. If c of them carry a label, its
    score is (c + 1/n) / (k' + q/n), for n training rows and q labels. It is predicted from 0.5.

    Variant a predicts the top label where that leaves none. Variant b predicts as many top labels as the
    neighbours have on average. Of two labels with equal scores, the earlier goes first.

    >>> BRkNN(k=2).fit([[0], [1], [9], [10]], [[1, 0], [1, 0], [0, 1], [0, 1]]).predict([[2]]).tolist()
    [[1, 0]]
    """

    k: int = count(10, "number of neighbours")
    variant: str | None = choice(
        None, "a predicts at least one label, b as many as the neighbours have", ("a", "b")
    )
    preprocess: str | None = "minmax"

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        self.X_, self.Y_ = X.copy(), memo.get("sparse labels", lambda: sparse.csr_array(Y))

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        n, q = self.Y_.shape
        reach = worth_finding(self.k, memo)
        neighbours = memo.get(("places", reach), lambda: neighbour_places(self.X_, reach, X)).copy()
        neighbours.data = (neighbours.data <= min(self.k, n)).astype(np.float64)
        votes, voters = (neighbours @ self.Y_).toarray(), neighbours.sum(axis=1)[:, None] + q / n
        scores = (votes + 1 / n) / voters
        if self.variant == "b":
            places = (-votes).argsort(axis=1, kind="stable").argsort(axis=1)
            return Prediction(scores, places < np.floor(votes.sum(axis=1, keepdims=True) / voters + 0.5))
        labels = scores >= 0.5
        if self.variant == "a":
            labels[np.arange(len(scores)), scores.argmax(axis=1)] = True
        return Prediction(scores, labels)


ALGORITHMS = [
    Algorithm(
        name="brknn",
        title="BRkNN",
        summary="each label's share among the k nearest rows",
        estimator=BRkNN,
        citation="spyromitros2008empirical",
        basis=Basis.MULAN,
        family=Family.NEIGHBOURS,
        grid={"k": NEIGHBOURS},
        whole_grid_is_cheap=True,
    )
]
