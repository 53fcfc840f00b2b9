"""Rank-SVM: a large margin between each row's true and false labels."""

from collections.abc import Callable

import numpy as np

from mlbench.algorithms._numerics.kernel_expansion import SIGMA, kernel_outputs, sigma_for
from mlbench.algorithms._numerics.kernels import gaussian_kernel
from mlbench.algorithms._numerics.lbfgs import minimise
from mlbench.algorithms._numerics.pair_loss import PairLoss
from mlbench.algorithms._numerics.products import by_density, multiply, transposed
from mlbench.algorithms._numerics.row_thresholds import RowThreshold, best_cuts
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import choice, count, non_negative, positive, powers
from mlbench.arrays import Array, Matrix, require_memory

_MARGIN, _KNEE = 1.0, 0.01
# A single step may gain next to nothing far from the minimum, so progress is judged over several.
_WINDOW = 10
_LEAST_EIGENVALUE = 1e-10


@stores_parameters
class RankSVM(MultiLabelClassifier):
    """Ranking support vector machine (Elisseeff and Weston, NIPS 2001).

    With scores F = XW + b, it minimises

        |W|²/2 + C sum_i mean max(0, 1 - F[i, a] + F[i, b]),

    where the mean is over the true labels a and the false labels b of row i. Rows with no labels, or all,
    are left out. The hinge's corner is rounded over a width of 0.01, so that L-BFGS can solve the problem.

    A label is predicted from the row's threshold upwards, a linear function of its scores that is fitted to
    the best cuts of the training rows.

    Attributes
    ----------
    coef_ : array with a column for each label, and a row for each feature or, with the kernel, training row.
    intercept_ : array of shape (labels,).
    threshold_ : a `RowThreshold`.
    objective_ : the value after each round, with the rounded hinge.

    >>> RankSVM().fit([[0], [1], [5], [6]], [[1, 0], [1, 0], [0, 1], [0, 1]]).predict([[0.5], [7]]).tolist()
    [[1, 0], [0, 1]]
    """

    kernel: str = choice("linear", "the model's kernel", ("linear", "gaussian"))
    sigma: float | str = SIGMA
    C: float = positive(1.0, "cost of a margin violation")
    rounds: int = count(1000, "most rounds of L-BFGS")
    tol: float = non_negative(1e-4, "relative fall of the objective in ten rounds at which they end")

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        ranked = Y.any(axis=1) & ~Y.all(axis=1)
        if ranked.any():  # or else all scores stay 0, and the threshold alone decides
            X, Y = X[ranked], Y[ranked]
        (n, d), q = X.shape, Y.shape[1]
        weights = 26 * d * q if self.kernel == "linear" else n * (5 * n + 26 * q)
        require_memory(8 * (weights + 8 * n * q), f"Rank-SVM ({self.kernel}) on {n:,} rows and {q:,} labels")
        if self.kernel == "linear":
            Z = by_density(X, np.float64)
            W, self.intercept_, self.objective_ = self._solve(Z, Y)
            self.coef_ = W
        else:
            self.X_, self.sigma_ = X.copy(), sigma_for(self.sigma, self.n_features_in_)
            Z, values = memo.get(("kernel", self.sigma_), lambda: _kernel_features(X, self.sigma_))
            W, self.intercept_, self.objective_ = self._solve(Z, Y)
            self.coef_ = Z @ (W / values[:, None])
        scores = Z @ W + self.intercept_
        self.threshold_ = RowThreshold.fit(scores, best_cuts(scores, Y))

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        if self.kernel == "linear":
            outputs = X @ self.coef_
        else:
            outputs = kernel_outputs(X, self.X_, self.sigma_, self.coef_)
        scores = outputs + self.intercept_
        return Prediction(scores, scores >= self.threshold_.of(scores))

    def _solve(self, X: Matrix, Y: Array) -> tuple[Array, Array, Array]:
        """Return W, b and the objective's values."""
        mean, values = X.mean(axis=0), []

        def is_done(value: float) -> bool:
            values.append(value)
            return len(values) > _WINDOW and values[-_WINDOW - 1] - value <= self.tol * value

        start = np.zeros((X.shape[1] + 1) * Y.shape[1])
        minimum = minimise(self._objective(X, mean, Y), start, self.rounds, is_done=is_done)
        weights = minimum.x.reshape(-1, Y.shape[1])
        return weights[:-1], weights[-1] - mean @ weights[:-1], np.array(values or [minimum.value])

    def _objective(self, X: Matrix, mean: Array, Y: Array) -> Callable[[Array, Array], float]:
        """The problem in W and the biases of the centred features, which is far better conditioned."""
        columns, (F, slopes) = transposed(X), np.empty((2, *Y.shape))
        pair_loss = PairLoss(Y, _MARGIN, _KNEE, self.C / _KNEE)

        def objective(flat: Array, flat_gradient: Array) -> float:
            weights, gradient = flat.reshape(-1, Y.shape[1]), flat_gradient.reshape(-1, Y.shape[1])
            W = weights[:-1]
            np.add(multiply(X, W, out=F), weights[-1] - mean @ W, out=F)
            slopes.fill(0)
            loss = pair_loss.add(F, slopes)
            gradient[-1] = slopes.sum(axis=0)
            multiply(columns, slopes, out=gradient[:-1])
            gradient[:-1] += W - np.outer(mean, gradient[-1])
            return float(np.vdot(W, W)) / 2 + loss

        return objective


def _kernel_features(X: Matrix, sigma: float) -> tuple[Array, Array]:
    """Z, for which ZZ' is the kernel matrix and Z'Z is diagonal, and that diagonal."""
    values, vectors = np.linalg.eigh(gaussian_kernel(X, X, sigma))
    kept = values > _LEAST_EIGENVALUE * values[-1]
    return vectors[:, kept] * np.sqrt(values[kept]), values[kept]


ALGORITHMS = [
    Algorithm(
        name="rank-svm",
        title="Rank-SVM",
        summary="a large margin between each row's true and false labels",
        estimator=RankSVM,
        citation="elisseeff2001kernel",
        basis=Basis.CHECKED,
        family=Family.MARGIN,
        grid={"C": powers(2, -9, 8)},
    )
]
