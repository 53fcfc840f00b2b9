"""Linear and kernel ridge regression, tuned by their leave-one-out error, which has a closed form.

w copies are one row with their mean labels, and its equation is multiplied by sqrt(w). The fit is the same as
on all rows, and leaving that row out leaves out every copy. Rows of one group are left out together.

A label's equations are those of the rows where it is known. Labels with the same rows share one solve, and
all share the kernel and the penalty.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg
from sklearn.utils import gen_batches
from sklearn.utils.extmath import safe_sparse_dot

from mlbench.algorithms._numerics.compiled import compiled
from mlbench.algorithms._numerics.kernels import gaussian_from_distances, squared_distances
from mlbench.algorithms.auto.left_out import LeftOut
from mlbench.algorithms.auto.sample import Fitted, Recipe, Sample
from mlbench.algorithms.parameters import powers
from mlbench.algorithms.views import View
from mlbench.arrays import Array, Matrix, dense, require_memory
from mlbench.data.folds import n_units

LINEAR_PENALTIES = powers(2, -8, 8)
KERNEL_PENALTIES = powers(2, -8, 3)
GAMMAS = powers(2, -2, 3)
_EIGENVECTORS_UP_TO = 2000
_MANHATTAN_UP_TO = 500
_TUNING_ROWS = 1000
_TUNING_PARTS = 8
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
    """Those of some `labels`, on the `rows` where they are known.

    `roots` is a column of the square roots of the rows' numbers of copies. The targets are the centred labels
    times it.
    """

    labels: Array | slice
    rows: Array | slice
    sizes: Array
    roots: Array
    targets: Array
    left_out: LeftOut

    def square(self, K: Array) -> Array:
        """The kernel among these rows; a view of K if they are all."""
        return K if isinstance(self.rows, slice) else K[np.ix_(self.rows, self.rows)]

    def of(self, X: Matrix) -> Matrix:
        return X if isinstance(self.rows, slice) else X[self.rows]


def linear_ridge(sample: Sample, random: np.random.RandomState) -> Recipe:
    view, X = sample.views.ranked, sample.views.ranked(sample.distinct)
    variance = total_variance(X, sample.sizes)
    if min(X.shape) > _EIGENVECTORS_UP_TO:
        kernel, rows = CentredKernel(sample.sizes @ X / len(sample.Y), variance), tuning_rows(sample, random)
        error, penalty = _best_penalty(kernel(X[rows], X[rows]), _for_tuning(sample, rows), LINEAR_PENALTIES)
        return partial(kernel_ridge, tuned=Tuned(error, penalty, view, kernel), random=random)

    penalties = variance * np.array(LINEAR_PENALTIES)
    errors, path = np.zeros(len(penalties)), None
    for equations in _for_tuning(sample):
        path = _RidgePath(X, equations)
        errors += [np.square(path.residuals(each)).sum() for each in penalties]
    penalty = penalties[errors.argmin()]

    def fitted(rows: Sample) -> Fitted:
        if path and rows is sample and not sample.has_unknown:
            return _linear_fit(rows, view, [path], penalty)
        X = view(rows.distinct)
        return _linear_fit(rows, view, (_RidgePath(X, each) for each in _equations(rows)), penalty)

    return fitted


class _RidgePath:
    """One decomposition of X, the view of the distinct rows, which gives the ridge of every penalty."""

    def __init__(self, X: Matrix, equations: _Equations) -> None:
        self.equations, self._X, self._n_rows = equations, equations.of(X), equations.sizes.sum()
        self.centre = equations.sizes @ self._X / self._n_rows
        self._U, self._e = _left_singular_pairs(self._X, self.centre, equations.roots)
        self._projected, self._squares = self._U.T @ equations.targets, self._U**2
        self._with_intercept = np.hstack([self._U, equations.roots / np.sqrt(self._n_rows)])

    def residuals(self, penalty: float) -> Array:
        g = self._e / (self._e + penalty)
        errors = self.equations.targets - self._U @ (g[:, None] * self._projected)
        diagonal = 1 - self.equations.sizes / self._n_rows - self._squares @ g
        scales = np.append(np.sqrt(g), 1)
        return self.equations.left_out.with_hat(errors, diagonal, self._with_intercept, scales)

    def weights(self, penalty: float) -> Array:
        dual = self.equations.roots * (self._U @ (self._projected / (self._e + penalty)[:, None]))
        return self._X.T @ dual - np.outer(self.centre, dual.sum(axis=0))


def _linear_fit(sample: Sample, view: View, paths: Iterable[_RidgePath], penalty: float) -> Fitted:
    weights, intercepts = np.zeros((sample.X.shape[1], len(sample.means))), sample.means.copy()
    out_of_fold = _OutOfFold(sample)
    for path in paths:
        weights[:, path.equations.labels] = own = path.weights(penalty)
        intercepts[path.equations.labels] -= path.centre @ own
        out_of_fold.add(path.equations, path.residuals(penalty))
    return Fitted(LinearModel(view, weights, intercepts), out_of_fold.scores)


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


def tuned_kernels(sample: Sample, random: np.random.RandomState, n_kernels: int = 3) -> list[Tuned]:
    """Each of the first kernels at its best width and penalty, all judged on the same rows."""
    rows = tuning_rows(sample, random)
    equations = _for_tuning(sample, rows)
    best = []
    for view, distances in kernel_forms(sample)[:n_kernels]:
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


def _best_penalty(K: Array, parts: Sequence[_Equations], penalties: tuple[float, ...]) -> tuple[float, float]:
    """The least leave-one-out error, and its penalty."""
    errors = np.zeros(len(penalties))
    for equations in parts:
        share = equations.targets.size / sum(each.targets.size for each in parts)
        errors += share * np.array(_left_out_errors(equations.square(K), equations, penalties))
    return min(zip(errors.tolist(), penalties, strict=True))


def _left_out_errors(K: Array, equations: _Equations, penalties: tuple[float, ...]) -> list[float]:
    """Single precision is enough to choose by."""
    K = equations.roots * K * equations.roots.T
    K[np.abs(K) < 1e-9] = 0  # or the decomposition crawls through subnormal numbers
    e, U = linalg.eigh(K.astype(np.float32), driver="evd", overwrite_a=True, check_finite=False)
    projected, squares = U.T @ equations.targets.astype(np.float32), U**2

    def error(penalty: float) -> float:
        inverse = 1 / (np.maximum(e, 0) + penalty)
        residuals = equations.left_out.with_product(
            U @ (inverse[:, None] * projected), squares @ inverse, U, np.sqrt(inverse)
        )
        return float(np.square(residuals).mean(dtype=np.float64))

    return list(map(error, penalties))


def kernel_ridge(sample: Sample, tuned: Tuned, random: np.random.RandomState) -> Fitted:
    X = tuned.view(sample.distinct)
    is_exact = X.shape[0] <= _EXACT_UP_TO
    rows = X if is_exact else X[np.sort(random.permutation(X.shape[0])[:_LANDMARKS])]
    N = tuned.kernel(X, rows)
    K = N if is_exact else tuned.kernel(rows, rows)
    weights, out_of_fold = np.zeros((rows.shape[0], len(sample.means)), order="F"), _OutOfFold(sample)
    for equations in _equations(sample):
        if is_exact:
            own, residuals = _exact_fit(equations.square(K), equations, tuned.penalty)
        else:
            own, residuals = _landmark_fit(equations.of(N), K, equations, tuned.penalty)
        weights[_block(equations.rows if is_exact else slice(None), equations.labels)] = own
        out_of_fold.add(equations, residuals)
    return Fitted(KernelModel(tuned.view, tuned.kernel, rows, weights, sample.means), out_of_fold.scores)


def _exact_fit(K: Array, equations: _Equations, penalty: float) -> tuple[Array, Array]:
    """With G = (K + penalty I)^-1, the weights are A = G Y and the residuals A_i / G_ii. Overwrites K."""
    *_, roots, targets, left_out = equations
    K *= roots
    K *= roots.T
    K.flat[:: len(K) + 1] += penalty
    factor = linalg.cholesky(K.T, lower=True, overwrite_a=True, check_finite=False)
    A = linalg.cho_solve((factor, True), targets, check_finite=False)
    inverse, _ = linalg.lapack.dtrtri(factor, lower=True, overwrite_c=True)
    return roots * A, left_out.with_product(A, np.einsum("ki,ki->i", inverse, inverse), inverse.T)


def _landmark_fit(N: Array, K: Array, equations: _Equations, penalty: float) -> tuple[Array, Array]:
    """With G = (N'N + penalty K)^-1, A = G N'Y and r_i = (Y - NA)_i / (1 - N_i G N_i'). Overwrites N."""
    *_, roots, targets, left_out = equations
    N *= roots
    system = N.T @ N + penalty * K
    system.flat[:: len(K) + 1] += 1e-10 * system.diagonal().mean()
    factor = linalg.cholesky(system.T, lower=True, overwrite_a=True, check_finite=False)
    A = linalg.cho_solve((factor, True), N.T @ targets, check_finite=False)
    errors = targets - N @ A
    whitened = linalg.solve_triangular(factor, N.T, lower=True, overwrite_b=True, check_finite=False)
    return A, left_out.with_hat(errors, 1 - np.einsum("ki,ki->i", whitened, whitened), whitened.T)


def _equations(sample: Sample, among: Array | slice = slice(None)) -> list[_Equations]:
    """For each set of labels that are known on the same rows. Rows are numbered within `among`.

    There are none for labels that only one row or group knows, as it cannot be left out.
    """
    found = []
    for labels, all_sizes in sample.parts:
        rows = np.flatnonzero(all_sizes[among]) if sample.has_unknown else slice(None)
        sizes, groups = all_sizes[among][rows], None if sample.groups is None else sample.groups[among][rows]
        if not sample.has_unknown or n_units(len(sizes), groups) > 1:
            roots, centred = np.sqrt(sizes)[:, None], (sample.mean_labels[among] - sample.means)
            targets = roots * centred[_block(rows, labels)]
            found.append(_Equations(labels, rows, sizes, roots, targets, LeftOut(groups)))
    return found


def _for_tuning(sample: Sample, among: Array | slice = slice(None)) -> list[_Equations]:
    """Each set of equations costs a decomposition, so only those whose labels vary most tune."""
    return sorted(_equations(sample, among), key=lambda each: -np.square(each.targets).sum())[:_TUNING_PARTS]


class _OutOfFold:
    """Each cell's score without its row. Where there is no equation, it is the label's mean."""

    def __init__(self, sample: Sample) -> None:
        self._sample, self._scores = sample, np.tile(sample.means, (len(sample.sizes), 1))

    def add(self, equations: _Equations, residuals: Array) -> None:
        cells = _block(equations.rows, equations.labels)
        self._scores[cells] = self._sample.mean_labels[cells] - residuals / equations.roots

    @property
    def scores(self) -> Array:
        return self._scores[self._sample.copy_of]


def _block(rows: Array | slice, labels: Array | slice) -> tuple[Any, ...]:
    return (rows, labels) if isinstance(rows, slice) or isinstance(labels, slice) else np.ix_(rows, labels)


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
