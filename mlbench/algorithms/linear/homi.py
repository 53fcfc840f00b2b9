"""HOMI: linear scores, passed through a learned map that rebuilds each label from all the labels."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.linalg import norm
from scipy import linalg, sparse
from sklearn.preprocessing import normalize
from sklearn.utils import check_random_state, gen_batches

from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import count, non_negative, positive, powers
from mlbench.arrays import Array, Matrix, dense, require_memory

_BLOCK_ENTRIES = 2**20
# The correlations with two copies of a row may differ in their last bits.
_TIE = 1e-12


class _Basis(NamedTuple):
    """U with U'(X'X + lambda I)U = I and U'X'LXU = diag(m), and the data in its terms."""

    U: Array
    m: Array
    cross: Array  # U'X'Y
    sums: Array  # U'X'1


@stores_parameters
class HOMI(MultiLabelClassifier):
    """High-rank and high-order label correlations (Si et al., IEEE TKDE 36(8), 2024).

    The scores are O = (XW + 1z')B + 1t', and a label is predicted above 0.5. From a random start, W, z, B
    and t are solved for in turn, to lower

        |Y - XW - 1z'|² + beta |Y - YB - 1t'|² + gamma tr(O'LO) + lambda (|W|² + |B|² + |z|² + |t|²),

    where L is the Laplacian of the graph that joins each row to the s rows most correlated with it.

    Attributes
    ----------
    coef_, intercept_ : WB and B'z + t, of shapes (features, labels) and (labels,).
    correlations_ : B, of shape (labels, labels).
    objective_ : after each round, the loss of the authors' stopping rule, whose norms are not squared.

    >>> X, Y = [[0], [1], [5], [6]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> HOMI(random_state=0).fit(X, Y).predict([[0.5], [7]]).tolist()
    [[1, 0], [0, 1]]
    """

    beta: float = non_negative(2.0, "weight of rebuilding the labels from themselves")
    lambda_: float = positive(1.0, "ridge penalty")
    gamma: float = non_negative(1.0, "weight of the agreement between correlated rows")
    s: int = count(10, "number of neighbours of each row")
    max_iter: int = count(100, "most rounds")
    tol: float = non_negative(5e-6, "change of the loss at which the rounds end")
    preprocess: str | None = "whiten"
    random_state: Any = None

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        (n, d), q = X.shape, Y.shape[1]
        require_memory(8 * (4 * n * d + 6 * d**2 + 8 * q**2), f"HOMI on {n:,} rows of {d:,} features")
        labels = Y.astype(np.float64)
        moments = memo.get(("moments", self.s), lambda: _moments(dense(X), labels, self.s))
        basis = memo.get(("basis", self.s, self.lambda_), lambda: _basis(*moments, self.lambda_))
        W, z, B, t, self.objective_ = self._alternate(basis, labels)
        self.coef_, self.intercept_, self.correlations_ = W @ B, z @ B + t, B

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        scores = X @ self.coef_ + self.intercept_
        return Prediction(scores, scores > 0.5)

    def _alternate(self, basis: _Basis, Y: Array) -> tuple[Array, Array, Array, Array, Array]:
        (U, m, cross, sums), (n, q) = basis, Y.shape
        beta, lambda_, gamma = self.beta, self.lambda_, self.gamma
        H, counts, identity = Y.T @ Y, Y.sum(axis=0), np.eye(q)
        random = check_random_state(self.random_state)
        t, z, B = random.random_sample(q), random.random_sample(q), random.random_sample((q, q))
        losses = [0.0]
        for _ in range(self.max_iter):
            # With W = UC, the Sylvester equation for W falls apart along the eigenvectors Q of BB'.
            b, Q = np.linalg.eigh(B @ B.T)
            C = ((cross - np.outer(sums, z)) @ Q / (1 + gamma * np.outer(m, b))) @ Q.T
            W, residual_sums = U @ C, counts - sums @ C
            z = residual_sums / (n + lambda_)
            roughness = (C.T * m) @ C  # W'X'LXW
            system = beta * H + lambda_ * identity + gamma * roughness
            B = np.linalg.solve(system, beta * (H - np.outer(counts, t)))
            R = identity - B
            t = beta * (counts @ R) / (beta * n + lambda_)

            fit = H.trace() + np.vdot(C, C - 2 * cross) - lambda_ * np.vdot(W, W)
            fit += z @ (n * z - 2 * residual_sums)
            rebuilding = np.vdot(R, H @ R) + t @ (n * t - 2 * counts @ R)
            losses.append(
                np.sqrt(max(fit, 0))
                + beta * np.sqrt(max(rebuilding, 0))
                + gamma * np.vdot(B, roughness @ B)
                + lambda_ * (norm(W) + norm(B) + norm(z) + norm(t))
            )
            if abs(losses[-1] - losses[-2]) <= self.tol:
                break
        return W, z, B, t, np.array(losses[1:])


def _moments(X: Array, Y: Array, s: int) -> tuple[Array, Array, Array, Array]:
    """X'X, X'LX, X'Y and X'1."""
    # L is the Laplacian of (S + S')/2. Ties can make S dense, so it is never held whole.
    degrees, SX = np.zeros(len(X)), np.empty_like(X)
    for rows, S in _correlation_graph(X, s):
        degrees[rows] += S.sum(axis=1) / 2
        degrees += S.sum(axis=0) / 2
        SX[rows] = S @ X
    roughness = X.T @ (degrees[:, None] * X - SX)
    return X.T @ X, (roughness + roughness.T) / 2, X.T @ Y, X.sum(axis=0)


def _basis(gram: Array, roughness: Array, cross: Array, sums: Array, lambda_: float) -> _Basis:
    m, U = linalg.eigh(roughness, gram + lambda_ * np.eye(len(gram)))
    return _Basis(U, m, U.T @ cross, sums @ U)


def _correlation_graph(X: Array, s: int) -> Iterator[tuple[slice, sparse.csr_array]]:
    """Yield S in blocks of rows: each row's s largest Pearson correlations with rows, ties included.

    A row's correlation with itself counts as 0, and so does every one of a row whose entries are all equal.
    """
    n, s = len(X), min(s, len(X))
    shifted = X - X[:, :1]
    directions = normalize(shifted - shifted.mean(axis=1, keepdims=True))
    for rows in gen_batches(n, max(1, _BLOCK_ENTRIES // n)):
        block = directions[rows] @ directions.T
        np.fill_diagonal(block[:, rows], 0)
        block[block < np.partition(block, n - s, axis=1)[:, [n - s]] - _TIE] = 0
        yield rows, sparse.csr_array(block)


ALGORITHMS = [
    Algorithm(
        name="homi",
        title="HOMI",
        summary="linear scores, passed through a learned map that rebuilds each label from all labels",
        estimator=HOMI,
        citation="si2024multilabel",
        basis=Basis.CHECKED,
        family=Family.CORRELATION,
        grid={
            "gamma": (0.0, *powers(2, -6, 8)),
            "lambda_": powers(2, -3, 13),
            "beta": (0.0, *powers(2, -6, 8)),
        },
        test_settings={"max_iter": 10},
    )
]
