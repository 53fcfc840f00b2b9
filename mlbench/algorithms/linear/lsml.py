"""LSML: label-specific features, learned together with a map that fills in missing labels."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.extmath import safe_sparse_dot

from mlbench.algorithms._numerics.products import by_density
from mlbench.algorithms._numerics.proximal import momentum_weights, soft_threshold, spectral_norm
from mlbench.algorithms._numerics.ridge import ridge_solution
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.linear.clml import best_threshold
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import count, non_negative, parameter, positive, powers
from mlbench.algorithms.preprocess import Preprocessor, unit_rows_without_zeros
from mlbench.arrays import Array, Matrix, require_memory
from mlbench.unknown import has_unknown, known_cells, labels_by_known_rows


@dataclass(frozen=True)
class _OverKnown:
    """Stands in for A'B, where each column that it multiplies has only the rows that know its label."""

    A: Matrix
    B: Matrix
    known: Array

    def __matmul__(self, M: Array) -> Array:
        return self.A.T @ (self.known * (self.B @ M))

    def __rmul__(self, factor: float) -> "_OverKnown":
        return _OverKnown(self.A, self.B, factor * self.known)

    @property
    def T(self) -> "_OverKnown":
        return _OverKnown(self.B, self.A, self.known)


class _Moments(NamedTuple):
    G: Any  # X'X
    B: Any  # X'Y
    H: Any  # Y'Y
    counts: Array  # Y'Y again, always as an array
    norms: tuple[float, ...]  # the spectral norms of the first three


@stores_parameters
class LSML(MultiLabelClassifier):
    """Learning with missing labels (Huang et al., Information Sciences 492, 2019).

    Takes a few accelerated proximal steps, from the ridge solution W and from C = 0, on

        |XW - YC|²/2 + lambda1/2 |YC - Y|² + lambda2 |W|_1 + lambda3 |C|_1 + lambda4 tr(W Lap(C) W'),

    where C >= 0 fills in the labels and Lap(C) is its Laplacian. The early stop is part of the method.
    Scores are XW, and a label is predicted from the threshold upwards.

    The paper writes a missing label as 0. Given NaN, both squared errors leave that cell out, which is
    mlbench's own step.

    Attributes
    ----------
    coef_ : W, of shape (features, labels).
    correlations_ : C, of shape (labels, labels).
    threshold_ : `threshold`, or else the cut with the best example-based accuracy on the labels given.
    objective_ : after each step, the loss of the authors' stopping rule. It has no halves, and counts the
        non-zero entries in place of the l1 norms.

    >>> LSML().fit([[1, 0], [0, 1]], [[1, 0], [0, 1]]).predict([[1, 0]]).tolist()
    [[1, 0]]
    """

    takes_unknown = True

    lambda1: float = non_negative(100.0, "weight that keeps the filled-in labels near the given ones")
    lambda2: float = non_negative(1e-5, "weight of the l1 norm that selects label-specific features")
    lambda3: float = non_negative(1e-3, "weight of the l1 norm of the label correlations")
    lambda4: float = non_negative(1e-5, "weight of the agreement between correlated labels")
    rho: float = positive(1.0, "ridge penalty of the starting point")
    backtracking: bool = parameter(
        True,
        "shorten the steps only when they prove too long",
        "true or false",
        lambda value: value in (0, 1),
    )
    threshold: float | None = non_negative(None, "least score of a predicted label; none tunes it")
    max_iter: int = count(30, "most steps")
    tol: float = non_negative(0.01, "relative change of the loss at which the steps end")
    preprocess: str | None = "unit+bias"

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        d, q = X.shape[1], Y.shape[1]
        require_memory(8 * (3 * d**2 + 10 * q * (d + q)), f"LSML on {d:,} features and {q:,} labels")
        moments = memo.get("moments", lambda: _moments(by_density(X, np.float64), Y.astype(np.float64)))
        start = memo.get(("start", self.rho), lambda: _ridge_start(moments, Y, self.rho))
        self.coef_, self.correlations_, self.objective_ = self._descend(moments, start)
        self.threshold_ = best_threshold(X @ self.coef_, Y) if self.threshold is None else self.threshold

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        scores = X @ self.coef_
        return Prediction(scores, scores >= self.threshold_)

    def _preprocessor(self) -> Preprocessor:
        return Preprocessor(self.preprocess, unit=unit_rows_without_zeros)

    def _descend(self, moments: _Moments, W: Array) -> tuple[Array, Array, Array]:
        G, B, H, counts, (norm_G, norm_B, norm_H) = moments
        L = L0 = math.sqrt(2) * math.hypot(norm_G, norm_B, (1 + self.lambda1) * norm_H) or 1.0
        V = W_before = W
        GV = GW = GW_before = G @ W
        C = C_before = np.zeros_like(counts)
        losses: list[float] = []
        for momentum in momentum_weights(self.max_iter):
            coupling = self.lambda4 * _symmetric_laplacian(C)
            if self.backtracking:
                D = W - V
                curvature, length = np.vdot(D, GW - GV + D @ coupling), np.vdot(D, D)
                while length and curvature > L * length:
                    L *= 10
            else:
                L = math.hypot(L0, math.sqrt(2) * spectral_norm(coupling))

            T = C + momentum * (C - C_before)
            gradient = (1 + self.lambda1) * H @ T - B.T @ W - self.lambda1 * counts
            C_before, C = C, np.maximum(T - (gradient + self.lambda3) / L, 0)

            V, GV, BC = W + momentum * (W - W_before), GW + momentum * (GW - GW_before), B @ C
            gradient = GV - BC + self.lambda4 * V @ _symmetric_laplacian(C)
            W_before, W = W, soft_threshold(V - gradient / L, self.lambda2 / L)
            GW_before, GW = GW, G @ W

            HC = H @ C
            losses.append(
                np.vdot(W, GW - 2 * BC + W @ coupling / 2)
                + np.vdot(C, HC)
                + self.lambda1 * (np.vdot(C, HC - 2 * counts) + counts.trace())
                + self.lambda2 * np.count_nonzero(W)
                + self.lambda3 * np.count_nonzero(C)
            )
            if losses[-1] <= 0 or (len(losses) > 1 and abs(losses[-1] - losses[-2]) <= self.tol * losses[-2]):
                break
        return W, C, np.array(losses)


def _moments(X: Matrix, Y: Array) -> _Moments:
    known, Y = known_cells(Y), np.nan_to_num(Y)
    G, B, H = safe_sparse_dot(X.T, X, dense_output=True), X.T @ Y, Y.T @ Y
    norms = tuple(map(spectral_norm, (G, B, H)))
    if known.all():
        return _Moments(G, B, H, H, norms)
    return _Moments(_OverKnown(X, X, known), _OverKnown(X, Y, known), _OverKnown(Y, Y, known), H, norms)


def _ridge_start(moments: _Moments, Y: Array, rho: float) -> Array:
    if not has_unknown(Y):
        return ridge_solution(moments.G, moments.B, rho)
    W = np.empty((moments.G.A.shape[1], Y.shape[1]))
    for labels, rows in labels_by_known_rows(Y):
        X = moments.G.A[rows]
        W[:, labels] = ridge_solution(
            safe_sparse_dot(X.T, X, dense_output=True), X.T @ Y[rows][:, labels], rho
        )
    return W


def _symmetric_laplacian(C: Array) -> Array:
    laplacian = np.diag(C.sum(axis=1)) - C
    return laplacian + laplacian.T


ALGORITHMS = [
    Algorithm(
        name="lsml",
        title="LSML",
        summary="linear, with label-specific features and a learned map that fills in missing labels",
        estimator=LSML,
        citation="huang2019improving",
        basis=Basis.CHECKED,
        family=Family.WEAK_LABELS,
        grid={"rho": powers(2, -6, 7)},
    )
]
