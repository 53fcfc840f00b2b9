"""Extremely randomised trees, each of which predicts all the labels."""

import numpy as np
from scipy import sparse
from sklearn.tree import ExtraTreeRegressor
from sklearn.utils import check_random_state

from mlbench.algorithms._numerics.forest import Tree, mean_frequencies
from mlbench.algorithms.base import stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import count, fraction
from mlbench.algorithms.probabilistic import SinglePrecision
from mlbench.arrays import Array, Matrix, require_memory


@stores_parameters
class ExtraTrees(SinglePrecision):
    """scikit-learn's `ExtraTreesRegressor` on the 0/1 labels (Geurts, Ernst, Wehenkel 2006).

    The trees are grown one at a time, so that each can be packed before the next.

    Attributes
    ----------
    trees_ : a list of `Tree`.

    >>> X, Y = [[-2], [-1], [1], [2]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> ExtraTrees(n_estimators=5, random_state=0).fit(X, Y).predict([[3]])
    array([[0, 1]])
    """

    n_estimators: int = count(100, "number of trees")
    max_features: float = fraction(0.3, "share of the features that a node draws")
    min_samples_leaf: int = count(2, "fewest rows in a leaf")
    random_state: int | None = None

    def _fit_varying(self, X: Matrix, Y: Array, memo: Memo) -> None:
        kept = self.n_estimators * (32 * len(Y) / self.min_samples_leaf + 8 * np.count_nonzero(Y))
        require_memory(32 * Y.size + kept, f"A forest of {self.n_estimators:,} trees on {len(Y):,} rows")
        columns = np.asfortranarray(X) if self.is_dense_ else sparse.csc_array(X)
        targets, labels, weights = Y.astype(np.float64, order="C"), sparse.csr_array(Y), np.ones(len(Y))
        tree = ExtraTreeRegressor(
            max_features=float(self.max_features), min_samples_leaf=self.min_samples_leaf
        )
        seeds = check_random_state(self.random_state).randint(2**31 - 1, size=self.n_estimators)
        self.trees_ = [
            Tree.of(tree.set_params(random_state=seed).fit(columns, targets), X, labels, weights)
            for seed in seeds
        ]

    def _probabilities(self, X: Matrix) -> Array:
        return mean_frequencies(self.trees_, X)


ALGORITHMS = [
    Algorithm(
        name="extra-trees",
        title="Extra trees",
        summary="a forest of trees with random splits, each for all labels",
        estimator=ExtraTrees,
        citation="geurts2006extremely",
        basis=Basis.LIBRARY,
        family=Family.TREES,
        grid={
            "max_features": (0.01, 0.03, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0),
            "min_samples_leaf": (1, 2, 3, 5, 10),
        },
        test_settings={"n_estimators": 3},
    )
]
