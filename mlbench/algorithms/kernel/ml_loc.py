"""ML-LOC: SVMs on the features and on a code that says which label correlations hold near a row."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.extmath import safe_sparse_dot

from mlbench.algorithms._numerics.kernels import gaussian_from_distances, gaussian_kernel, squared_distances
from mlbench.algorithms._numerics.kmeans import k_means
from mlbench.algorithms._numerics.products import by_density
from mlbench.algorithms._numerics.svm import Problem, Solution, StoredKernel, solve
from mlbench.algorithms._numerics.svr_sweeps import rough_coefficients
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters, varying_labels
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import choice, count, non_negative, positive, powers
from mlbench.arrays import Array, Matrix, require_memory
from mlbench.data.folds import Part, parts

_JITTER = 1e-4
_SETTLED = 1e-3
_SVR_GAMMAS = (0.1, 1.0, 10.0)
_SVR_EPSILONS = (0.01, 0.1, 1.0)
_SVR_FOLDS = 5
_ONE_CLASS_SCORE = 1e6
_BLOCK_ROWS = 2000


@stores_parameters
class MLLOC(MultiLabelClassifier):
    """Multi-label learning with local label correlations (Huang and Zhou, AAAI 2012).

    A training row's code places its label set among m prototypes, and joins the features of one SVM a label.
    A new row's code comes from one support vector regression a prototype. A label is predicted when its score
    is above 0; one that has a single class in training ranks below or above all others.

    Attributes
    ----------
    codes_ : array of shape (training rows, prototypes); each row sums to 1.
    dual_coef_, intercept_ : the SVMs, arrays of shape (training rows, labels) and (labels,).
    code_settings_ : array of shape (prototypes, 2), the gamma and epsilon chosen for each regression.
    objective_ : for each round, the hinge loss plus the codes' cost, which its update of the codes minimises.

    >>> X, Y = [[1, 0], [0, 1], [1, 1]] * 10, [[1, 0], [0, 1], [1, 1]] * 10
    >>> MLLOC(random_state=0).fit(X, Y).predict([[1, 0], [0, 1]]).tolist()
    [[1, 0], [0, 1]]
    """

    lambda1: float = positive(1.0, "the SVMs' cost of a margin violation")
    lambda2: float = non_negative(100.0, "how strongly a code is drawn to the nearest prototype")
    m: int = count(15, "number of prototypes")
    rounds: int = count(1, "most rounds of updating SVMs, codes and prototypes")
    kernel: str = choice("linear", "the SVMs' kernel on the features", ("linear", "gaussian"))
    sigma: float = positive(1.0, "the Gaussian kernel is exp(-squared distance / (2 sigma²))")
    random_state: Any = None

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        require_memory(32 * len(Y) ** 2, f"ML-LOC on {len(Y):,} rows")
        self.X_, random = by_density(X, np.float64).copy(), check_random_state(self.random_state)
        self._fit_codes_and_svms(2.0 * Y - 1, random)
        key = ("regressions", self.codes_.tobytes())
        regressions = memo.get(key, lambda: _fit_regressions(self.X_, self.codes_, self.row_groups_, random))
        self.code_settings_, self.code_coef_, self.code_intercept_ = regressions

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        X = by_density(X, np.float64)
        scores = np.vstack([self._outputs(X[rows]) for rows in gen_batches(X.shape[0], _BLOCK_ROWS)])
        beyond = np.maximum(_ONE_CLASS_SCORE, 2 * np.abs(scores).max(axis=1, keepdims=True))
        scores[:, self.one_class_] *= beyond
        return Prediction(scores, scores > 0)

    def _kernel(self, X: Matrix) -> Array:
        if self.kernel == "linear":
            return safe_sparse_dot(X, self.X_.T, dense_output=True)
        return gaussian_kernel(X, self.X_, 1 / (2 * self.sigma**2))

    def _fit_codes_and_svms(self, T: Array, random: np.random.RandomState) -> None:
        prototypes, clusters = k_means(T, min(self.m, len(np.unique(T, axis=0))), random)
        self.codes_ = np.eye(len(prototypes))[clusters]
        self.one_class_ = ~varying_labels(T > 0)
        K, varying = self._kernel(self.X_), ~self.one_class_
        K.flat[:: len(K) + 1] += _JITTER
        svms, last_value = self._fit_svms(K, T, {}), np.inf
        totals = []
        for _ in range(self.rounds):
            a, b = self.dual_coef_[:, varying], self.intercept_[varying]
            costs = self.lambda2 * squared_distances(T, prototypes)
            self.codes_, values = best_codes(T[:, varying], K @ a + b, self.codes_.T @ a, costs)
            shares = self.codes_.sum(axis=0)[:, None]
            np.divide(self.codes_.T @ T, shares, out=prototypes, where=shares > 0)
            svms = self._fit_svms(K, T, svms)
            totals.append(values.sum())
            # The authors watch the last row alone.
            if abs(values[-1] - last_value) < _SETTLED:
                break
            last_value = values[-1]
        self.objective_ = np.array(totals)
        if not all(svm.converged for svm in svms.values()):
            warnings.warn("An SVM stopped short of its optimum. Scale the features.", ConvergenceWarning, 2)

    def _fit_svms(self, K: Array, T: Array, starts: dict[int, Solution]) -> dict[int, Solution]:
        kernel, svms = StoredKernel(K + self.codes_ @ self.codes_.T), {}
        self.dual_coef_, self.intercept_ = np.zeros(T.shape), T[0].copy()
        for label in np.flatnonzero(~self.one_class_).tolist():
            start = starts[label].coefficients if starts else None
            svms[label] = solve(kernel, Problem.classification(T[:, label] > 0, self.lambda1), start)
            self.dual_coef_[:, label], self.intercept_[label] = svms[label].coefficients, svms[label].bias
        return svms

    def _outputs(self, X: Matrix) -> Array:
        distances, gammas = squared_distances(X, self.X_), self.code_settings_[:, 0]
        codes = np.tile(self.code_intercept_, (X.shape[0], 1))
        for gamma in np.unique(gammas):
            codes[:, gammas == gamma] += (
                gaussian_from_distances(distances, gamma) @ self.code_coef_[:, gammas == gamma]
            )
        return self._kernel(X) @ self.dual_coef_ + codes @ (self.codes_.T @ self.dual_coef_) + self.intercept_


def best_codes(T: Array, H: Array, U: Array, costs: Array) -> tuple[Array, Array]:
    """Minimise each row's sum(hinge(t (h + c U))) + costs·c over the simplex; return codes and minima."""
    nearest = costs.argmin(axis=1)
    codes = np.eye(len(U))[nearest]
    # Where no other vertex has a lower subgradient, the nearest prototype is optimal without a program.
    slopes = costs - (T * (T * (H + U[nearest]) < 1)) @ U.T
    for row in np.flatnonzero(slopes.min(axis=1) < slopes[np.arange(len(T)), nearest]):
        codes[row] = _solve_program(T[row], H[row], U, costs[row])
    return codes, np.maximum(1 - T * (H + codes @ U), 0).sum(axis=1) + (costs * codes).sum(axis=1)


def _solve_program(t: Array, h: Array, U: Array, cost: Array) -> Array:
    from scipy.optimize import linprog

    m, q = U.shape
    hinges, simplex = np.hstack([-(U * t).T, -np.eye(q)]), [np.r_[np.ones(m), np.zeros(q)]]
    return linprog(np.r_[cost, np.ones(q)], A_ub=hinges, b_ub=t * h - 1, A_eq=simplex, b_eq=[1]).x[:m]


def _fit_regressions(
    X: Matrix, codes: Array, groups: Array | None, random: np.random.RandomState
) -> tuple[Array, Array, Array]:
    """Tune and fit one regression a code column; return the settings, dual coefficients and intercepts."""
    (n, m), distances = codes.shape, squared_distances(X, X).astype(np.float32)
    folds = [parts(random.permutation(n), [n // _SVR_FOLDS] * _SVR_FOLDS, groups) for _ in range(m)]
    trials = [(j, Problem.regression(codes[:, j], 1.0, e)) for j in range(m) for e in _SVR_EPSILONS]
    errors, settings, coefficients, biases = (
        np.full(m, np.inf),
        np.empty((m, 2)),
        np.empty((n, m)),
        np.empty(m),
    )
    for gamma in _SVR_GAMMAS:
        kernel, winners = StoredKernel(gaussian_from_distances(distances, gamma)), {}
        rough = rough_coefficients(
            kernel, [problem.without(fold.unseen) for j, problem in trials for fold in folds[j]]
        )
        for (j, problem), starts in zip(trials, rough.reshape(len(trials), _SVR_FOLDS, n), strict=True):
            error = _held_out_error(kernel, problem, folds[j], starts, give_up_from=errors[j])
            if error < errors[j]:
                errors[j], winners[j] = error, (problem, starts[0])
        for j, (problem, start) in winners.items():
            fit = solve(kernel, problem, start)
            settings[j], coefficients[:, j], biases[j] = (gamma, problem.epsilon), fit.coefficients, fit.bias
    return settings, coefficients, biases


def _held_out_error(
    kernel: StoredKernel, problem: Problem, folds: list[Part], starts: Array, give_up_from: float
) -> float:
    error = 0.0
    for (held_out, unseen), start in zip(folds, starts, strict=True):
        outputs = solve(kernel, problem.without(unseen), start).outputs
        error += ((outputs[held_out] - problem.targets[held_out]) ** 2).sum()
        if error >= give_up_from:
            break
    return error


ALGORITHMS = [
    Algorithm(
        name="ml-loc",
        title="ML-LOC",
        summary="SVMs on the features and on a code for the label correlations that hold near a row",
        estimator=MLLOC,
        citation="huang2012multilabel",
        basis=Basis.CHECKED,
        family=Family.CORRELATION,
        grid={"lambda1": powers(2, -11, 5)},
        revision="2",
        test_settings={"m": 3},
    )
]
