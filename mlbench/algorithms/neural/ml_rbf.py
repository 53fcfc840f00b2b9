"""ML-RBF: a radial basis function network whose centres are clusters of each label's rows."""

import math
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from mlbench.algorithms._numerics.kernel_expansion import kernel_outputs
from mlbench.algorithms._numerics.kernels import gaussian_kernel, squared_distances
from mlbench.algorithms._numerics.kmeans import k_means
from mlbench.algorithms._numerics.products import by_density
from mlbench.algorithms._numerics.shares import share_of
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import fraction, positive
from mlbench.algorithms.preprocess import append_ones
from mlbench.arrays import Array, Matrix, require_memory

# Centres that are closer than this share of their size differ only by rounding.
_ROUNDING = 1e-12


@stores_parameters
class MLRBF(MultiLabelClassifier):
    """Radial basis function network for multi-label learning (Zhang, Neural Processing Letters 29(2), 2009).

    k-means clusters the rows of each label. A row is described by exp(-|x - c|² / (2 s²)) for every centre c,
    where s is `width` times the mean distance between centres. The labels, coded -1/+1, are fitted to these
    values and a constant by least squares, and are predicted from 0.

    Attributes
    ----------
    centres_ : array of shape (centres, features).
    spread_ : s.
    coef_, intercept_ : arrays of shape (centres, labels) and (labels,).

    >>> X, Y = [[0], [1], [5], [6]], [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> MLRBF(random_state=0).fit(X, Y).predict([[0.5], [7]]).tolist()
    [[1, 0], [0, 1]]
    """

    ratio: float = fraction(0.01, "a label's clusters, as a share of its rows")
    width: float = positive(1.0, "width of the basis functions, in mean distances between centres")
    random_state: Any = None

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        (n, d), q = X.shape, Y.shape[1]
        sizes = [math.ceil(share_of(n_rows, self.ratio)) for n_rows in Y.sum(axis=0).tolist()]
        K = sum(sizes)
        require_memory(8 * (3 * K * (n + d + K) + 3 * n * q), f"ML-RBF on {n:,} rows with {K:,} centres")
        X = by_density(X, np.float64)
        key = ("centres", self.ratio, self.random_state)
        self.centres_, distance = memo.get(key, lambda: self._centres(X, Y, sizes))
        self.spread_ = self.width * distance or 1.0
        activations = gaussian_kernel(X, self.centres_, 0.5 / self.spread_**2)
        # Nested labels can repeat a centre, and the rest is ill-conditioned: the normal equations won't do.
        weights = np.linalg.lstsq(append_ones(activations), 2.0 * Y - 1)[0]
        self.coef_, self.intercept_ = weights[:-1], weights[-1]

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        outputs = kernel_outputs(by_density(X, np.float64), self.centres_, 0.5 / self.spread_**2, self.coef_)
        scores = outputs + self.intercept_
        return Prediction(scores, scores >= 0)

    def _centres(self, X: Matrix, Y: Array, sizes: list[int]) -> tuple[Array, float]:
        """The centres of all labels, and the mean distance between two of them."""
        random = check_random_state(self.random_state)
        clustered = [
            k_means(X[Y[:, label] == 1], size, random)[0] for label, size in enumerate(sizes) if size
        ]
        centres = np.vstack([np.empty((0, X.shape[1])), *clustered])
        if (K := len(centres)) < 2:
            return centres, 0.0
        distance = float(np.sqrt(squared_distances(centres, centres)).sum()) / (K * (K - 1))
        return centres, distance if distance > _ROUNDING * np.abs(centres).max() else 0.0


ALGORITHMS = [
    Algorithm(
        name="ml-rbf",
        title="ML-RBF",
        summary="a radial basis function network on clusters of each label's rows",
        estimator=MLRBF,
        citation="zhang2009mlrbf",
        basis=Basis.CHECKED,
        family=Family.NEURAL,
        grid={
            "ratio": (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5),
            "width": (0.125, 0.25, 0.35, 0.5, 0.7, 1.0, 1.5, 2.0, 3.0, 4.0, 8.0, 16.0, 32.0),
        },
    )
]
