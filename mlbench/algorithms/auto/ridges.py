"""Linear and kernel ridge regression, tuned by their leave-one-out error, which has a closed form.

w copies are one row with their mean labels, and its equation is multiplied by sqrt(w). The fit is the same as
on all rows, and leaving that row out leaves out every copy. Rows of one group are left out together.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg
from sklearn.utils import gen_batches
from sklearn.utils.extmath import safe_sparse_dot

from mlbench.algorithms._numerics.compiled import compiled
from mlbench.algorithms._numerics.kernels import gaussian_from_distances, squared_distances
from mlbench.algorithms.auto.left_out import LeftOut
from mlbench.algorithms.auto.sample import Fitted, Recipe, Sample, View
from mlbench.algorithms.parameters import powers
from mlbench.arrays import Array, Matrix, dense, require_memory

LINEAR_PENALTIES = powers(2, -8, 8)
KERNEL_PENALTIES = powers(2, -8, 3)
GAMMAS = powers(2, -2, 3)
_EIGENVECTORS_UP_TO = 2000
_MANHATTAN_UP_TO = 500
_TUNING_ROWS = 1000
_EXACT_UP_TO = 6000
_LANDMARKS = 3000
_BLOCK_ROWS = 1000

Pairwise = Callable[[Matrix, Matrix], Array]


@dataclass(frozen=True)
class LinearModel:
    view: View
    weights: Array
    intercepts: Array

    def scores(self, X: Matrix) -> Array:
        return self.view(X) @ self.weights + self.intercepts


@dataclass(frozen=True)
class KernelModel:
    view: View
    kernel: Pairwise
    rows: Matrix
    weights: Array
    intercepts: Array

    def scores(self, X: Matrix) -> Array:
        X = self.view(X)
        blocks = gen_batches(X.shape[0], _BLOCK_ROWS)
        return (
            np.vstack([self.kernel(X[rows], self.rows) @ self.weights for rows in blocks]) + self.intercepts
        )


@dataclass(frozen=True)
class ExponentialKernel:
    """exp(-gamma D), where D is a distance."""

    distances: Pairwise
    gamma: float

    def __call__(self, A: Matrix, B: Matrix) -> Array:
        distances = self.distances(A, B)
        return gaussian_from_distances(distances, self.gamma, out=distances)


@dataclass(frozen=True)
class CentredKernel:
    """(a - centre).(b - centre) / variance, without making sparse rows dense."""

    centre: Array
    variance: float = 1.0

    def __call__(self, A: Matrix, B: Matrix) -> Array:
        products = safe_sparse_dot(A, B.T, dense_output=True)
        products -= (A @ self.centre)[:, None]
        products -= B @ self.centre - self.centre @ self.centre
        products /= self.variance
        return products


class Tuned(NamedTuple):
    """A kernel and penalty, with their leave-one-out error on the tuning rows."""

    error: float
    penalty: float
    view: View
    kernel: Pairwise


class _Equations(NamedTuple):
    """A column of the square roots of the rows' numbers of copies, and the centred labels times it."""

    roots: Array
    targets: Array
    left_out: LeftOut


def linear_ridge(sample: Sample, random: np.random.RandomState) -> Recipe:
    view, X = sample.views.ranked, sample.views.ranked(sample.distinct)
    variance = total_variance(X, sample.sizes)
    if min(X.shape) > _EIGENVECTORS_UP_TO:
        kernel, rows = CentredKernel(sample.sizes @ X / len(sample.Y), variance), tuning_rows(sample, random)
        error, penalty = _best_penalty(kernel(X[rows], X[rows]), _equations(sample, rows), LINEAR_PENALTIES)
        return partial(kernel_ridge, tuned=Tuned(error, penalty, view, kernel), random=random)

    path = _RidgePath(sample, view, X)
    penalty = min(
        variance * np.array(LINEAR_PENALTIES), key=lambda each: np.square(path.residuals(each)).sum()
    )
    return lambda rows: (path if rows is sample else _RidgePath(rows, view, view(rows.distinct))).fitted(
        penalty
    )


class _RidgePath:
    """One decomposition of X, the view of the distinct rows, which gives the ridge of every penalty."""

    def __init__(self, sample: Sample, view: View, X: Matrix) -> None:
        self._sample, self._view, self._X = sample, view, X
        self._roots, self._targets, self._left_out = _equations(sample)
        self._centre = sample.sizes @ X / len(sample.Y)
        self._U, self._e = _left_singular_pairs(X, self._centre, self._roots)
        self._projected, self._squares = self._U.T @ self._targets, self._U**2
        self._with_intercept = np.hstack([self._U, self._roots / np.sqrt(len(sample.Y))])

    def residuals(self, penalty: float) -> Array:
        g = self._e / (self._e + penalty)
        errors = self._targets - self._U @ (g[:, None] * self._projected)
        diagonal = 1 - self._sample.sizes / len(self._sample.Y) - self._squares @ g
        return self._left_out.with_hat(errors, diagonal, self._with_intercept, np.append(np.sqrt(g), 1))

    def fitted(self, penalty: float) -> Fitted:
        dual = self._roots * (self._U @ (self._projected / (self._e + penalty)[:, None]))
        weights = self._X.T @ dual - np.outer(self._centre, dual.sum(axis=0))
        model = LinearModel(self._view, weights, self._sample.Y.mean(axis=0) - self._centre @ weights)
        return Fitted(model, _out_of_fold(self._sample, self.residuals(penalty)))


def total_variance(X: Matrix, sizes: Array) -> float:
    """The columns' variances summed, with each row counted `sizes` times; 1 if the rows are all alike."""
    shares = sizes / sizes.sum()
    variance = float((shares @ X**2 - (shares @ X) ** 2).sum())
    return variance if variance > 1e-12 else 1.0


def _left_singular_pairs(X: Matrix, centre: Array, roots: Array) -> tuple[Array, Array]:
    """U and e such that roots (X - centre) = U diag(sqrt e) V', from the smaller Gram matrix."""
    is_wide = X.shape[1] >= X.shape[0]
    if is_wide:
        gram = roots * CentredKernel(centre)(X, X) * roots.T
    else:
        centred = roots * (dense(X) - centre)
        gram = centred.T @ centred
    e, vectors = linalg.eigh(gram, driver="evd")
    kept = e > 1e-10 * max(e[-1], 1)
    e, vectors = e[kept], vectors[:, kept]
    return vectors if is_wide else centred @ (vectors / np.sqrt(e)), e


def tuning_rows(sample: Sample, random: np.random.RandomState) -> Array:
    """A random part of the rows. Tuning is pointless if the kernel of them all will not fit in memory."""
    n = len(sample.sizes)
    require_memory(
        10 * n * (n if n <= _EXACT_UP_TO else _LANDMARKS), f"Kernel ridge regression on {n:,} rows"
    )
    return np.sort(random.permutation(n)[:_TUNING_ROWS])


def kernel_forms(sample: Sample) -> list[tuple[View, Pairwise]]:
    """The view and the distance of each of the three kernels."""
    views = sample.views
    rough = _euclidean if views.text_like or sample.X.shape[1] > _MANHATTAN_UP_TO else _manhattan
    return [(views.standard, squared_distances), (views.ranked, rough), (views.bounded, rough)]


def tuned_kernels(sample: Sample, random: np.random.RandomState) -> list[Tuned]:
    """Each of the three kernels at its best width and penalty, all judged on the same rows."""
    rows = tuning_rows(sample, random)
    equations = _equations(sample, rows)
    best = []
    for view, distances in kernel_forms(sample):
        X = view(sample.distinct[rows])
        D = distances(X, X)
        trials = (
            Tuned(
                *_best_penalty(gaussian_from_distances(D, gamma), equations, KERNEL_PENALTIES),
                view,
                ExponentialKernel(distances, gamma),
            )
            for gamma in np.array(GAMMAS) / median_distance(D)
        )
        best.append(min(trials, key=lambda trial: trial.error))
    return best


def median_distance(D: Array) -> float:
    apart = D[D > 1e-6]
    return float(np.median(apart)) if len(apart) else 1.0


def _best_penalty(K: Array, equations: _Equations, penalties: tuple[float, ...]) -> tuple[float, float]:
    """The least leave-one-out error, and its penalty. Single precision is enough to choose by."""
    roots, targets, left_out = equations
    K = roots * K * roots.T
    K[np.abs(K) < 1e-9] = 0  # or the decomposition crawls through subnormal numbers
    e, U = linalg.eigh(K.astype(np.float32), driver="evd", overwrite_a=True, check_finite=False)
    projected, squares = U.T @ targets.astype(np.float32), U**2

    def error(penalty: float) -> float:
        inverse = 1 / (np.maximum(e, 0) + penalty)
        residuals = left_out.with_product(
            U @ (inverse[:, None] * projected), squares @ inverse, U, np.sqrt(inverse)
        )
        return float(np.square(residuals).mean(dtype=np.float64))

    return min((error(penalty), penalty) for penalty in penalties)


def kernel_ridge(sample: Sample, tuned: Tuned, random: np.random.RandomState) -> Fitted:
    X, equations = tuned.view(sample.distinct), _equations(sample)
    if X.shape[0] <= _EXACT_UP_TO:
        rows = X
        weights, residuals = _exact_fit(tuned.kernel(X, X), equations, tuned.penalty)
    else:
        rows = X[np.sort(random.permutation(X.shape[0])[:_LANDMARKS])]
        N, K = tuned.kernel(X, rows), tuned.kernel(rows, rows)
        weights, residuals = _landmark_fit(N, K, equations, tuned.penalty)
    model = KernelModel(tuned.view, tuned.kernel, rows, weights, sample.Y.mean(axis=0))
    return Fitted(model, _out_of_fold(sample, residuals))


def _exact_fit(K: Array, equations: _Equations, penalty: float) -> tuple[Array, Array]:
    """With G = (K + penalty I)^-1, the weights are A = G Y and the residuals A_i / G_ii. Overwrites K."""
    roots, targets, left_out = equations
    K *= roots
    K *= roots.T
    K.flat[:: len(K) + 1] += penalty
    factor = linalg.cholesky(K.T, lower=True, overwrite_a=True, check_finite=False)
    A = linalg.cho_solve((factor, True), targets, check_finite=False)
    inverse, _ = linalg.lapack.dtrtri(factor, lower=True, overwrite_c=True)
    return roots * A, left_out.with_product(A, np.einsum("ki,ki->i", inverse, inverse), inverse.T)


def _landmark_fit(N: Array, K: Array, equations: _Equations, penalty: float) -> tuple[Array, Array]:
    """With G = (N'N + penalty K)^-1, A = G N'Y and r_i = (Y - NA)_i / (1 - N_i G N_i'). Overwrites N."""
    roots, targets, left_out = equations
    N *= roots
    system = N.T @ N + penalty * K
    system.flat[:: len(K) + 1] += 1e-10 * system.diagonal().mean()
    factor = linalg.cholesky(system.T, lower=True, overwrite_a=True, check_finite=False)
    A = linalg.cho_solve((factor, True), N.T @ targets, check_finite=False)
    errors = targets - N @ A
    whitened = linalg.solve_triangular(factor, N.T, lower=True, overwrite_b=True, check_finite=False)
    return A, left_out.with_hat(errors, 1 - np.einsum("ki,ki->i", whitened, whitened), whitened.T)


def _equations(sample: Sample, rows: Array | slice = slice(None)) -> _Equations:
    roots = np.sqrt(sample.sizes[rows])[:, None]
    left_out = LeftOut(None if sample.groups is None else sample.groups[rows])
    return _Equations(roots, roots * (sample.mean_labels[rows] - sample.Y.mean(axis=0)), left_out)


def _out_of_fold(sample: Sample, residuals: Array) -> Array:
    return (sample.mean_labels - residuals / np.sqrt(sample.sizes)[:, None])[sample.copy_of]


def _euclidean(A: Matrix, B: Matrix) -> Array:
    squares = squared_distances(A, B)
    squares[squares < 1e-10] = 0  # the root would magnify the rounding between equal rows
    return np.sqrt(squares, out=squares)


@compiled(fastmath={"reassoc", "nsz"})
def _manhattan(A: Array, B: Array) -> Array:
    distances = np.empty((len(A), len(B)))
    for start in range(0, len(B), 64):  # a block of B that stays in the cache
        for i in range(len(A)):
            for j in range(start, min(start + 64, len(B))):
                total = 0.0
                for column in range(A.shape[1]):
                    total += abs(A[i, column] - B[j, column])
                distances[i, j] = total
    return distances
