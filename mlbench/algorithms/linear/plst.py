"""PLST and CPLST: ridge regression onto a few directions of the label space."""

import math

import numpy as np
from sklearn.utils.extmath import safe_sparse_dot

from mlbench.algorithms._numerics.products import by_density
from mlbench.algorithms._numerics.ridge import ridge_solution
from mlbench.algorithms._numerics.shares import share_of
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import count_or_share, positive, powers
from mlbench.algorithms.preprocess import append_ones
from mlbench.arrays import Array, Matrix, require_memory


@stores_parameters
class PLST(MultiLabelClassifier):
    """Principal label space transformation (Tai and Lin, Neural Computation 24(9), 2012).

    Z is the labels, coded -1/+1, less their means m, and V holds the M leading eigenvectors of Z'Z. W is the
    ridge regression of ZV on [X, 1]; the intercept is penalised too. Scores are [X, 1] W V' + m, and a label
    is predicted above 0. With all directions this is plain ridge regression.

    Attributes
    ----------
    directions_ : V, of shape (labels, M).
    coef_, intercept_ : the whole model, as arrays of shape (features, labels) and (labels,).

    >>> PLST(M=1).fit([[0], [1], [5], [6]], [[1, 0], [1, 0], [0, 1], [0, 1]]).predict([[0.5], [7]]).tolist()
    [[1, 0], [0, 1]]
    """

    M: float | str = count_or_share(
        0.5, "number of directions; a share is of the labels, rounded up", ("all",)
    )
    ridge: float = positive(0.1, "ridge penalty")

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        (n, d), q = X.shape, Y.shape[1]
        purpose = f"{type(self).__name__} on {n:,} rows of {d:,} features and {q:,} labels"
        require_memory(8 * (3 * min(n, d) ** 2 + 3 * q * (n + d + q)), purpose)
        X = memo.get("by density", lambda: by_density(X, np.float64))
        signs = 2.0 * Y - 1
        means = signs.mean(axis=0)
        Z = signs - means
        W = memo.get(("weights", self.ridge), lambda: self._regress(append_ones(X), Z, memo))
        rising = memo.get(("directions", self.ridge), lambda: np.linalg.eigh(self._scatter(X, Z, memo))[1])
        M = q if isinstance(self.M, str) else math.ceil(share_of(q, self.M)) if self.M < 1 else int(self.M)
        self.directions_ = rising[:, ::-1][:, :M].copy()
        W = W @ self.directions_ @ self.directions_.T
        self.coef_, self.intercept_ = W[:-1], W[-1] + means

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        scores = X @ self.coef_ + self.intercept_
        return Prediction(scores, scores > 0)

    def _scatter(self, X: Matrix, Z: Array, memo: Memo) -> Array:
        """The matrix whose leading eigenvectors are the directions."""
        return Z.T @ Z

    def _regress(self, A: Matrix, Z: Array, memo: Memo) -> Array:
        """Return (A'A + ridge I)^-1 A'Z, through the smaller of A'A and AA'."""
        is_tall = A.shape[0] >= A.shape[1]
        factors = (A.T, A) if is_tall else (A, A.T)
        gram = memo.get(("gram", A.shape), lambda: safe_sparse_dot(*factors, dense_output=True))
        if is_tall:
            return ridge_solution(gram, A.T @ Z, self.ridge)
        return A.T @ ridge_solution(gram, Z, self.ridge)


class CPLST(PLST):
    """Conditional principal label space transformation (Chen and Lin, NIPS 2012).

    Like `PLST`, but with the directions that the features predict best: the leading eigenvectors of
    Z'X (X'X + ridge I)^-1 X'Z, where X is not centred and has no column of ones.

    >>> CPLST(M=1).fit([[0], [1], [5], [6]], [[1, 0], [1, 0], [0, 1], [0, 1]]).predict([[0.5], [7]]).tolist()
    [[1, 0], [0, 1]]
    """

    def _scatter(self, X: Matrix, Z: Array, memo: Memo) -> Array:
        return (X.T @ Z).T @ self._regress(X, Z, memo)


_GRID: dict[str, tuple[float | str, ...]] = {
    "ridge": powers(2, -5, 14),
    "M": (0.2, 0.4, 0.5, 0.6, 0.8, "all"),
}

ALGORITHMS = [
    Algorithm(
        name="plst",
        title="PLST",
        summary="ridge regression onto the labels' principal directions",
        estimator=PLST,
        citation="tai2012multilabel",
        basis=Basis.CHECKED,
        family=Family.CORRELATION,
        grid=_GRID,
        whole_grid_is_cheap=True,
    ),
    Algorithm(
        name="cplst",
        title="CPLST",
        summary="ridge regression onto the label directions that the features predict best",
        estimator=CPLST,
        citation="chen2012featureaware",
        basis=Basis.CHECKED,
        family=Family.CORRELATION,
        grid=_GRID,
        whole_grid_is_cheap=True,
    ),
]
