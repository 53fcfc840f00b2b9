"""MLFC: a sparse linear model on the features and on learned stand-ins for the labels."""

import math
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms

from mlbench.algorithms._numerics.gram import Gram
from mlbench.algorithms._numerics.neighbours import nearest_neighbours
from mlbench.algorithms._numerics.products import by_density, multiply, transposed
from mlbench.algorithms._numerics.proximal import momentum_weights, soft_threshold, spectral_norm
from mlbench.algorithms._numerics.ridge import ridge_solution
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import count, non_negative, positive, powers
from mlbench.arrays import Array, Matrix, require_memory


@stores_parameters
class MLFC(MultiLabelClassifier):
    """Label-specific features with label-correlation features (Zhang et al., Knowledge-Based Systems, 2018).

    Each training row gets one extra feature a label; together they form C. W and C take turns on

        1/2 |[X, C] W - Y|² + alpha/2 |C - Y|² + beta |W|_1

    A new row borrows the mean extra features of its k nearest rows by cosine. A label is predicted from a
    score of 0.5. The method is random only for m above 1.

    Attributes
    ----------
    W_ : array of shape (features + labels, labels).
    C_ : array of shape (training rows, labels).
    objective_ : the value after each round.

    >>> X, Y = [[1, 0], [0, 1], [1, 1]] * 10, [[1, 0], [0, 1], [1, 1]] * 10
    >>> MLFC().fit(X, Y).predict([[1, 0], [0, 1]]).tolist()
    [[1, 0], [0, 1]]
    """

    alpha: float = positive(1.0, "how closely the extra features follow the labels")
    beta: float = non_negative(0.1, "weight of the L1 penalty")
    gamma: float = positive(0.1, "ridge penalty of the start")
    m: int = count(1, "clusters of label sets from which the extra features start")
    k: int = count(10, "number of neighbours that lend a new row its extra features")
    outer: int = count(20, "number of rounds")
    inner: int = count(10, "proximal steps in each round")
    preprocess: str | None = "minmax+unit"
    random_state: Any = None

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        d = X.shape[1]
        require_memory(32 * (d + self.n_labels_) ** 2, f"MLFC on {d:,} features")
        self.directions_ = _directions(X, spare_axis=0)
        X, Y = by_density(X, np.float64), Y.astype(np.float64)
        X_t = transposed(X)
        XX, XY = memo.get("moments", lambda: (Gram.of(X), X.T @ Y))
        C = self._cluster_centres(Y)
        XC = multiply(X_t, C)
        W = ridge_solution(np.block([[XX.array, XC], [XC.T, C.T @ C]]), np.vstack([XY, C.T @ Y]), self.gamma)
        self.objective_ = np.empty(self.outer)
        for round_ in range(self.outer):
            W = self._descend(_joint_gram(XX, multiply(X_t, C), C.T @ C), np.vstack([XY, C.T @ Y]), W)
            # The exact minimiser over C, written as a correction to Y.
            residual = Y - Y @ W[d:] - multiply(X, W[:d])
            C = Y + residual @ ridge_solution(W[d:] @ W[d:].T, W[d:], self.alpha).T
            squares = np.sum(((C - Y) @ W[d:] - residual) ** 2) + self.alpha * np.sum((C - Y) ** 2)
            self.objective_[round_] = squares / 2 + self.beta * np.abs(W).sum()
        self.W_, self.C_ = W, C

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        d, k = X.shape[1], min(self.k, len(self.C_))
        neighbours = memo.get(
            ("neighbours", k), lambda: nearest_neighbours(self.directions_, k, _directions(X, 1))
        )
        extra = sum(self.C_[column] for column in neighbours.T) / k
        scores = X @ self.W_[:d] + extra @ self.W_[d:]
        return Prediction(scores, scores >= 0.5)

    def _cluster_centres(self, Y: Array) -> Array:
        """For each row, the centre of its cluster of label sets."""
        if self.m == 1:
            return np.tile(Y.mean(axis=0), (len(Y), 1))
        from sklearn.cluster import KMeans

        clusters = KMeans(
            min(self.m, len(np.unique(Y, axis=0))), n_init=1, random_state=self.random_state
        ).fit(Y)
        return clusters.cluster_centers_[clusters.labels_]

    def _descend(self, G: LinearOperator, B: Array, W: Array) -> Array:
        lipschitz, before = math.sqrt(2) * spectral_norm(G) or 1.0, W
        for momentum in momentum_weights(self.inner):
            ahead = W + momentum * (W - before)
            gradient = G.matmat(ahead) - B
            W, before = soft_threshold(ahead - gradient / lipschitz, self.beta / lipschitz), W
        return W


def _joint_gram(XX: Gram, XC: Array, CC: Array) -> LinearOperator:
    """[X, C]'[X, C], applied block by block, since only the small blocks change between rounds."""
    d, size = len(XC), sum(XC.shape)

    def times(W: Array) -> Array:
        on_X, on_C = np.split(W.reshape(size, -1), [d])
        return np.vstack([XX @ on_X + XC @ on_C, XC.T @ on_X + CC @ on_C])

    return LinearOperator((size, size), times, rmatvec=times, matmat=times, dtype=np.float64)


def _directions(X: Matrix, spare_axis: int) -> Matrix:
    """Unit rows, among which Euclidean distance orders as the cosine does.

    A zero row points along one of two added axes. Training rows and queries use different ones, so that its
    cosine with every row is 0.
    """
    spare = np.zeros((X.shape[0], 2))
    spare[:, spare_axis] = row_norms(X) == 0
    return sparse.hstack([normalize(sparse.csr_array(X)), sparse.csr_array(spare)], format="csr")


ALGORITHMS = [
    Algorithm(
        name="mlfc",
        title="MLFC",
        summary="sparse linear model on the features and on learned stand-ins for the labels",
        estimator=MLFC,
        citation="zhang2018multilabel",
        basis=Basis.RECONSTRUCTED,
        family=Family.SPECIFIC_FEATURES,
        grid={"beta": powers(2, -7, 5), "alpha": powers(2, -10, 3), "k": (3, 5, 10, 15, 20, 30, 50, 80, 120)},
    )
]
