"""GLOCAL: latent labels, with label correlations learned over all rows and within groups of them."""

import warnings
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from mlbench.algorithms._numerics.descent import AnyCost, Quadratic, descend
from mlbench.algorithms._numerics.products import by_density, multiply, transposed, used_columns
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import count, non_negative, positive, powers
from mlbench.arrays import Array, Matrix
from mlbench.unknown import has_unknown, known_cells


@stores_parameters
class GLOCAL(MultiLabelClassifier):
    """Multi-label learning with global and local label correlation.

    With labels Y of -1 and +1, latent labels V, and a learned Laplacian Z_m Z_m' for each k-means group m,
    short descents on one matrix after another lower

        |Y - VU'|² + a |V - XW|² + rV |V|² + rU |U|² + rW |W|² + sum_m tr(U W' B_m W U' Z_m Z_m'),

    where B_m = cg (n_m / n) X'X + cl X_m'X_m. As in the authors' program, the coefficients are the parameters
    rescaled by the size of each term. Scores are XWU', and a label is predicted above 0. The step rule
    magnifies rounding, so a seed repeats its scores only on the same BLAS.

    As in the paper, the first term leaves out the labels that are unknown.

    Attributes
    ----------
    coef_ : WU', of shape (features, labels).
    objective_ : after each round of both phases, half the first two terms, which the stopping rule watches.

    References
    ----------
    Zhu, Kwok, Zhou, IEEE TKDE 30(6) (2018) 1081-1094.

    Examples
    --------
    >>> X, Y = [[1, 0], [1, 0.1], [0, 1], [0.1, 1]], [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> GLOCAL(random_state=0).fit(X, Y).predict([[1, 0], [0, 1]]).tolist()
    [[1, 0], [0, 1]]
    """

    takes_unknown = True

    lambda_: float = positive(1.0, "weight of the error in predicting the latent labels")
    lambda_local: float = non_negative(1e-5, "weight of the label correlations within groups")
    lambda_global: float = non_negative(1e-3, "weight of the label correlations over all rows")
    rho: float = non_negative(0.125, "weight of the squared norms of U, V and W")
    k: int = count(20, "number of latent labels")
    g: int = count(3, "number of groups of rows")
    max_iter: int = count(15, "most rounds in the warm-up, and again in the main phase")
    preprocess: str | None = "minmax"
    random_state: int | None = None

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        self.coef_, self.objective_ = np.zeros((X.shape[1], Y.shape[1])), np.empty(0)
        used = used_columns(X)  # the weights of the others start at zero and stay there
        if not used.any():
            return
        X = by_density(X[:, used], np.float64)
        random = check_random_state(self.random_state)
        seed = random.randint(2**31 - 1)
        groups = memo.get(("groups", self.g, seed), lambda: _groups(X, self.g, seed))
        factors = _Factors(self, X, 2.0 * Y - 1, groups, random)
        errors = self._repeat(factors.warm_up_round, factors.error, tolerance=1e-3)
        errors += self._repeat(factors.main_round, factors.error, tolerance=1e-6)
        self.objective_ = np.array(errors)
        self.coef_[used] = factors.W @ factors.U.T

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        scores = X @ self.coef_
        return Prediction(scores, scores > 0)

    def _repeat(
        self, one_round: Callable[[], None], error: Callable[[], float], tolerance: float
    ) -> list[float]:
        errors: list[float] = []
        for _ in range(self.max_iter):
            one_round()
            errors.append(error())
            if len(errors) >= 5 and all(abs(errors[-1] - earlier) < tolerance for earlier in errors[-5:-2]):
                break
        return errors


class _Factors:
    """U, V, W and each Z_m, with the descents on them. The rows are sorted by group."""

    def __init__(
        self, model: GLOCAL, X: Matrix, Y: Array, groups: Array, random: np.random.RandomState
    ) -> None:
        (n, q), d, k, sizes = Y.shape, model.n_features_in_, model.k, np.bincount(groups)
        order = np.argsort(groups, kind="stable")
        self.X, self.Y = X[order], np.nan_to_num(Y[order])
        self.known = known_cells(Y[order]) if has_unknown(Y) else None
        self.X_transposed = transposed(self.X)
        self.gram = self.X.T @ self.X if isinstance(X, np.ndarray) and X.shape[1] < 2 * n else None
        self.groups = [slice(*ends) for ends in pairwise([0, *sizes.cumsum()])]

        self.a = model.lambda_ * q / k
        self.cl = model.lambda_local * q * len(sizes) ** 2 / n
        self.cg_shares = model.lambda_global * q / n * sizes / n
        self.rV, self.rU, self.rW = model.rho * q / k, model.rho * n / k, model.rho * n * q / (d * k)

        self.U, self.V = random.uniform(size=(q, k)), random.uniform(size=(n, k))[order]
        self.Z = random.uniform(size=(len(sizes), q, k))
        self.W, self.identity = np.zeros((X.shape[1], k)), np.eye(k)

    def error(self) -> float:
        misfit, latent_misfit = self._misfit(self.U), self.V - multiply(self.X, self.W)
        return float(np.vdot(misfit, misfit) + self.a * np.vdot(latent_misfit, latent_misfit)) / 2

    def warm_up_round(self) -> None:
        H = self.V.T @ self.V + self.rU * self.identity

        def hessian(U: Array) -> Array:
            return U @ H if self.known is None else (self.known * (self.V @ U.T)).T @ self.V + self.rU * U

        self.U = _descend_quadratic(self.U, hessian, self.Y.T @ self.V)
        self._descend_on_V()
        self.W = _descend_quadratic(self.W, self._ridge_hessian, self.a * multiply(self.X_transposed, self.V))

    def main_round(self) -> None:
        E = self._spread_over_groups(self._group_grams(multiply(self.X, self.W)))
        for m, E_m in enumerate(E):
            self._descend_on_Z(m, self.U @ E_m @ self.U.T)
        self._descend_on_V()
        self._descend_on_U(E)
        self._descend_on_W()

    def _misfit(self, U: Array) -> Array:
        misfit = self.Y - self.V @ U.T
        return misfit if self.known is None else self.known * misfit

    def _ridge_hessian(self, W: Array) -> Array:
        product = multiply(self.X_transposed, multiply(self.X, W)) if self.gram is None else self.gram @ W
        product *= self.a
        product += self.rW * W
        return product

    def _group_grams(self, F: Array) -> Array:
        return np.array([F[rows].T @ F[rows] for rows in self.groups])

    def _spread_over_groups(self, grams: Array) -> Array:
        """From each group's F_m'F_m, each W' B_m W."""
        return self.cg_shares[:, None, None] * grams.sum(axis=0) + self.cl * grams

    def _descend_on_V(self) -> None:
        H = self.U.T @ self.U + (self.a + self.rV) * self.identity
        pull = self.Y @ self.U + self.a * multiply(self.X, self.W)

        def hessian(V: Array) -> Array:
            if self.known is None:
                return V @ H
            return (self.known * (V @ self.U.T)) @ self.U + (self.a + self.rV) * V

        self.V = _descend_quadratic(self.V, hessian, pull)

    def _descend_on_Z(self, m: int, S: Array) -> None:
        self.Z[m] = descend(
            AnyCost(self.Z[m], lambda Z: float(np.vdot(Z, S @ Z)) / 2, lambda Z: S @ Z, _unit_rows)
        )

    # In these two, the authors' line search sees spectral norms where the objective has Frobenius norms.
    # That ends the descents early, which shapes the result.

    def _descend_on_U(self, E: Array) -> None:
        YY, YV, VV, L = self.Y.T @ self.Y, self.Y.T @ self.V, self.V.T @ self.V, self.Z @ self.Z.mT

        def misfit_gram(U: Array) -> Array:
            if self.known is None:
                cross = U @ YV.T
                return YY - cross - cross.T + U @ VV @ U.T
            misfit = self._misfit(U)
            return misfit.T @ misfit

        def direction(U: Array) -> Array:
            of_misfit = U @ VV - YV if self.known is None else -self._misfit(U).T @ self.V
            return of_misfit + self.rU * U + (L @ U @ E).sum(axis=0)

        def cost(U: Array) -> float:
            misfit = _top_eigenvalue(misfit_gram(U))
            return misfit + self.rU * _top_eigenvalue(U.T @ U) + float(np.vdot(L @ U, U @ E))

        self.U = descend(AnyCost(self.U, cost, direction))

    def _descend_on_W(self) -> None:
        C = self.U.T @ self.Z @ self.Z.mT @ self.U
        # Regrouped by rows, the trace term is the sum over groups of tr(F_m T_m F_m'), with F = XW.
        T = np.tensordot(self.cg_shares, C, axes=1) + self.cl * C

        def trace_gradient(F: Array) -> Array:
            return np.vstack([F[rows] @ T_m for rows, T_m in zip(self.groups, T, strict=True)])

        def cost(W: Array) -> float:
            F = multiply(self.X, W)
            misfit = F - self.V
            trace = float(np.vdot(F, trace_gradient(F)))
            return self.a * _top_eigenvalue(misfit.T @ misfit) + self.rW * _top_eigenvalue(W.T @ W) + trace

        def direction(W: Array) -> Array:
            F = multiply(self.X, W)
            return multiply(self.X_transposed, self.a * (F - self.V) + trace_gradient(F)) + self.rW * W

        self.W = descend(AnyCost(self.W, cost, direction))


def _descend_quadratic(x: Array, hessian: Callable[[Array], Array], pull: Array) -> Array:
    """Descend on <x, hessian(x)> / 2 - <x, pull>."""
    return descend(Quadratic(x, hessian(x) - pull, hessian))


def _top_eigenvalue(gram: Array) -> float:
    return float(np.linalg.eigvalsh(gram)[-1])


def _unit_rows(Z: Array) -> Array:
    return Z / np.maximum(np.sqrt(np.einsum("ij,ij->i", Z, Z)), 1e-300)[:, None]


def _groups(X: Matrix, g: int, seed: int) -> Array:
    """Number the k-means clusters that are not empty."""
    if not isinstance(X, np.ndarray):  # scikit-learn wants 32-bit indices
        X = sparse.csr_array((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # fewer distinct rows than g
        clusters = KMeans(min(g, X.shape[0]), n_init=1, random_state=seed).fit_predict(X)
    return np.unique(clusters, return_inverse=True)[1]


ALGORITHMS = [
    Algorithm(
        name="glocal",
        title="GLOCAL",
        summary="linear prediction of latent labels, with learned global and local label correlations",
        estimator=GLOCAL,
        citation="zhu2018multilabel",
        basis=Basis.CHECKED,
        family=Family.WEAK_LABELS,
        grid={"rho": powers(2, -6, 7), "k": (3, 5, 10, 15, 20, 30, 40, 60, 100)},
        test_settings={"k": 3, "max_iter": 2},
    )
]
