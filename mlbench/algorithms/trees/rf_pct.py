"""RF-PCT: a random forest in which each tree predicts all the labels."""

import math
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import check_random_state

from mlbench.algorithms._numerics.forest import Tree, mean_frequencies
from mlbench.algorithms._numerics.products import by_density
from mlbench.algorithms._numerics.shares import share_of
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import choice, count, count_or_share
from mlbench.arrays import Array, Matrix, require_memory


@stores_parameters
class RFPCT(MultiLabelClassifier):
    """Random forest of predictive clustering trees (Kocev, Vens, Struyf and Džeroski, ECML 2007).

    Each tree is grown on a bootstrap sample, with the splits that most reduce the impurity summed over the
    labels. A label's variance is divided by its variance over all rows, so rare labels weigh as much
    as common ones. The score is the label's mean frequency in a row's leaves, and it is predicted above 0.5.

    Attributes
    ----------
    trees_ : a list of `Tree`.

    >>> X, Y = [[0], [1], [5], [6]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> RFPCT(trees=5, random_state=0).fit(X, Y).predict([[0.5], [7]]).tolist()
    [[1, 0], [0, 1]]
    """

    trees: int = count(100, "number of trees")
    impurity: str = choice("variance", "what a split reduces", ("variance", "entropy"))
    features: float | str = count_or_share(
        0.1,
        "features drawn at each node; a share, sqrt or log2 of them all is rounded down, and 1 added",
        ("sqrt", "log2"),
    )
    min_leaf: int = count(2, "fewest rows in a leaf")
    random_state: Any = None

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        (n, d), q = X.shape, Y.shape[1]
        kept = self.trees * (32 * n / self.min_leaf + 8 * np.count_nonzero(Y))
        require_memory(
            8 * 6 * n * q + kept, f"RF-PCT with {self.trees:,} trees on {n:,} rows and {q:,} labels"
        )
        rows, labels = by_density(X, np.float32), sparse.csr_array(Y)
        columns = np.asfortranarray(rows) if isinstance(rows, np.ndarray) else sparse.csc_array(rows)
        random = check_random_state(self.random_state)
        settings = {
            "max_features": self._n_drawn(d),
            "min_samples_leaf": self.min_leaf,
            "random_state": random,
        }
        if self.impurity == "variance":
            deviations = Y.std(axis=0)
            tree, targets = DecisionTreeRegressor(**settings), Y / np.where(deviations > 0, deviations, 1)
        else:
            tree, targets = DecisionTreeClassifier(criterion="entropy", **settings), Y
        self.trees_ = []
        for _ in range(self.trees):
            draws = np.bincount(random.randint(n, size=n), minlength=n)
            self.trees_.append(Tree.of(tree.fit(columns, targets, sample_weight=draws), rows, labels, draws))

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        scores = mean_frequencies(self.trees_, X)
        return Prediction(scores, scores > 0.5)

    def _n_drawn(self, d: int) -> int:
        if isinstance(self.features, str):
            wanted = math.floor(math.sqrt(d) if self.features == "sqrt" else math.log2(d)) + 1
        else:
            wanted = math.floor(share_of(d, self.features)) + 1 if self.features < 1 else int(self.features)
        return min(wanted, d)


ALGORITHMS = [
    Algorithm(
        name="rf-pct",
        title="RF-PCT",
        summary="a random forest in which each tree predicts all labels",
        estimator=RFPCT,
        citation="kocev2007ensembles",
        basis=Basis.CHECKED,
        family=Family.TREES,
        grid={"features": ("sqrt", 0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8), "min_leaf": (1, 2, 3, 5, 8, 15)},
        test_settings={"trees": 3},
    )
]
