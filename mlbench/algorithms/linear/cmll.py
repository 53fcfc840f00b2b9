"""CMLL and k-CMLL: features and labels embedded together, with a regression between the embeddings."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg

from mlbench.algorithms._numerics.kernels import gaussian_from_distances, gaussian_kernel, squared_distances
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import choice, fraction, non_negative, positive, powers
from mlbench.arrays import Array, Matrix, dense, require_memory

_NEGLIGIBLE = 1e-10
_MAX_PASSES, _TOLERANCE = 50, 1e-5
# A bound on the matrices of the data's size (n x n, with a kernel) that are alive at once.
_COPIES = 8


class _Data(NamedTuple):
    """Centred features, labels and a column of ones, perhaps in fewer coordinates than there are rows."""

    X: Array
    Y: Array
    ones: Array
    mean: Array
    floor: float  # singular values of X up to this are rounding


@stores_parameters
class CMLL(MultiLabelClassifier):
    """Compact multi-label learning, reconstructed from the paper's abstract.

    Orthonormal P (features x p) and V (rows x m) maximise tr(V' (beta Xc P P' Xc' + Y Y') V), for
    centred features Xc. Ridge regression maps the embedding Xc P to V, and V'Y / (1 + lambda) decodes that to
    scores. A label is predicted above 0.5. With the Gaussian kernel, the projection acts in the kernel's
    feature space and the regression is kernel ridge regression; its width is the rows' mean distance.

    Attributes
    ----------
    projection_, offset_ : x (or its kernel values) is embedded as x @ projection_ - offset_.
    coef_, intercept_ : map the embedding (with a kernel, its kernel values) to the scores.
    objective_ : the trace after each update of V, first with P the identity. Often one update is all.

    References
    ----------
    Lv, Wu, Peng, Liu, Xu, Geng, Pattern Recognition 113 (2021); arXiv 2009.08607.

    Examples
    --------
    >>> X, Y = [[0.0], [0.1], [0.9], [1.0]], [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> CMLL().fit(X, Y).predict([[0.05], [0.95]]).tolist()
    [[1, 0], [0, 1]]
    """

    kernel: str = choice("linear", "kernel of the projection and of the regression", ("linear", "gaussian"))
    beta: float = non_negative(0.01, "weight of the dependence between the two embeddings")
    lambda_: float = non_negative(0.0, "penalty of the decoder, which divides all scores by 1 + lambda")
    mu: float = fraction(1.0, "size of the features' embedding, as a share of the features")
    nu: float = fraction(1.0, "size of the labels' embedding, as a share of the labels")
    rho: float = positive(0.1, "ridge penalty of the regression")

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        (n, d), is_linear = X.shape, self.kernel == "linear"
        if is_linear:
            require_memory(_COPIES * 8 * max(n, d) * d, f"CMLL on {n:,} rows of {d:,} features")
            data = memo.get("linear data", lambda: _compressed(_centred(dense(X), Y)))
        else:
            require_memory(_COPIES * 8 * n**2, f"k-CMLL on {n:,} rows")
            self.gamma_, to_features, data = memo.get("kernel data", lambda: _kernel_data(X, Y))
            self.X_ = X.copy()
        p, m = _share_of(d, self.mu), _share_of(Y.shape[1], self.nu)
        key = (self.kernel, self.beta, p, m)
        P, targets, traces = memo.get(key, lambda: self._embed(data, p, m, memo))
        self.objective_ = np.array(traces)
        targets = targets / (1 + self.lambda_)

        U = data.X @ P
        self.offset_, self.intercept_ = data.mean @ P, data.ones @ targets / n
        if is_linear:
            self.projection_ = P
            self.coef_ = _regularised_solve(U.T @ U, self.rho, U.T @ targets)
        else:
            self.projection_, self.embedding_ = to_features @ P, U
            self.embedding_gamma_, K = _kernel_at_mean_distance(U)
            self.coef_ = _regularised_solve(K, self.rho, targets - self.intercept_)

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        if self.kernel == "linear":
            inputs = X @ self.projection_ - self.offset_
        else:
            embedding = gaussian_kernel(X, self.X_, self.gamma_) @ self.projection_ - self.offset_
            inputs = gaussian_kernel(embedding, self.embedding_, self.embedding_gamma_)
        scores = inputs @ self.coef_ + self.intercept_
        return Prediction(scores, scores > 0.5)

    def _embed(self, data: _Data, p: int, m: int, memo: Memo) -> tuple[Array, Array, list[float]]:
        """Return P; the labels as they are after encoding and decoding, V V'Y; and the objective's values."""
        X, Y = data.X, data.Y

        def label_embedding(U: Array) -> tuple[Array, float]:
            both = np.hstack([math.sqrt(self.beta) * U, Y])
            return _leading_directions(both, m, _NEGLIGIBLE * float(np.linalg.norm(both)))

        V, objective = memo.get((self.kernel, self.beta, m), lambda: label_embedding(X))
        if self.kernel == "linear" and p == X.shape[1]:  # P could only rotate, which ridge regression ignores
            return np.eye(p), V @ (V.T @ Y), [objective]
        P, _ = _leading_directions(X.T @ V, p, data.floor)
        traces = [objective]
        for _ in range(_MAX_PASSES - 1 if p < V.shape[1] else 0):
            before, (V, objective) = objective, label_embedding(X @ P)
            P, _ = _leading_directions(X.T @ V, p, data.floor)
            traces.append(objective)
            if abs(objective - before) < _TOLERANCE * before:
                break
        # The objective leaves further columns free; they take the principal directions of what is left.
        rest, _ = _leading_directions(X.T - P @ (X @ P).T, p - P.shape[1], data.floor)
        return np.hstack([P, rest]), V @ (V.T @ Y), traces


def _share_of(size: int, share: float) -> int:
    return max(1, math.ceil(round(share * size, 9)))  # 0.7 * 10 must not become 8


def _centred(X: Array, Y: Array) -> _Data:
    mean = X.mean(axis=0)
    centred = X - mean
    floor = _NEGLIGIBLE * np.linalg.norm(centred) + 1e-14 * np.linalg.norm(X)
    return _Data(centred, Y.astype(np.float64), np.ones(len(X)), mean, float(floor))


def _compressed(data: _Data) -> _Data:
    """The same columns in an orthonormal basis of their span: all that follows needs only their products."""
    n, d = data.X.shape
    if n <= 2 * (d + data.Y.shape[1]):
        return data
    R = np.asarray(np.linalg.qr(np.column_stack([data.X, data.Y, data.ones]), mode="r"))
    return data._replace(X=R[:, :d], Y=R[:, d:-1], ones=R[:, -1])


def _kernel_data(X: Matrix, Y: Array) -> tuple[float, Array, _Data]:
    """The kernel's gamma, the matrix that maps kernel values to explicit features, and those features."""
    gamma, K = _kernel_at_mean_distance(X)
    values, vectors = linalg.eigh(K, overwrite_a=True, driver="evd")
    kept = values > _NEGLIGIBLE * values[-1]
    vectors, roots = vectors[:, kept], np.sqrt(values[kept])
    return gamma, vectors / roots, _centred(vectors * roots, Y)


def _kernel_at_mean_distance(X: Matrix) -> tuple[float, Array]:
    n, squared = X.shape[0], squared_distances(X, X)
    sigma = float(np.sqrt(squared).sum()) / max(n * (n - 1), 1) or 1.0
    gamma = 1 / (2 * sigma**2)
    return gamma, gaussian_from_distances(squared, gamma, out=squared)


def _leading_directions(A: Array, count: int, floor: float) -> tuple[Array, float]:
    """Up to `count` leading left singular vectors with values above `floor`; the values' sum of squares."""
    n, count = len(A), min(count, *A.shape)
    if count == 0:
        return np.empty((n, 0)), 0.0
    if n <= 2 * A.shape[1]:
        # Several times faster than a whole SVD, but blind to small singular values.
        squares, vectors = linalg.eigh(A @ A.T, subset_by_index=(n - count, n - 1), overwrite_a=True)
        if len(squares) == count and squares[0] > max(1e-8 * squares[-1], floor**2):
            return vectors, float(squares.sum())
    vectors, values, _ = linalg.svd(A, full_matrices=False)
    count = int((values[:count] > floor).sum())
    return vectors[:, :count].copy(), float(values[:count] @ values[:count])


def _regularised_solve(gram: Array, rho: float, right: Array) -> Array:
    gram[np.diag_indices_from(gram)] += rho
    return np.linalg.solve(gram, right)


_TENTHS = tuple(tenths / 10 for tenths in range(2, 11))
_variant = partial(
    Algorithm,
    estimator=CMLL,
    citation="lv2021compact",
    basis=Basis.RECONSTRUCTED,
    family=Family.CORRELATION,
    grid={"rho": powers(2, -9, 10), "mu": _TENTHS, "beta": (0.0, *powers(10, -5, 3)), "nu": _TENTHS},
)

ALGORITHMS = [
    _variant(
        name="cmll",
        title="CMLL",
        summary="ridge regression between compact, mutually dependent embeddings of features and labels",
    ),
    _variant(
        name="k-cmll",
        title="k-CMLL",
        summary="CMLL with Gaussian kernels; its memory grows with the square of the rows",
        settings={"kernel": "gaussian", "rho": 1.0},
    ),
]
