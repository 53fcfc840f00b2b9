"""LLSF and LLSF-DL: sparse linear models in which unlike labels are kept from sharing features."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from mlbench.algorithms._numerics.gram import Gram
from mlbench.algorithms._numerics.label_similarity import label_cosines
from mlbench.algorithms._numerics.products import by_density
from mlbench.algorithms._numerics.proximal import momentum_weights, soft_threshold, spectral_norm
from mlbench.algorithms._numerics.ridge import ridge_solution
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import count, non_negative, positive, powers
from mlbench.algorithms.preprocess import Preprocessor, unit_rows_without_zeros
from mlbench.arrays import Array, Matrix, require_memory

_PREDICTION_ROUNDS = 3


@stores_parameters
class LLSF(MultiLabelClassifier):
    """Label-specific features (Huang, Li, Huang and Wu, ICDM 2015).

    With R one minus the cosines between labels, W takes accelerated proximal steps from the ridge solution on

        1/2 |X W - Y|² + alpha/2 trace(R W'W) + beta |W|_1

    This need not have a minimum, so the authors' stopping rule is part of the method. A label is predicted
    from a score of 0.5.

    Attributes
    ----------
    W_ : array of shape (preprocessed features, labels).
    n_iter_ : the number of steps taken.
    objective_ : after each step, the loss of the authors' stopping rule, which counts non-zero weights.

    >>> X, Y = [[1, 0], [0, 1], [1, 1]] * 5, [[1, 0], [0, 1], [1, 1]] * 5
    >>> LLSF().fit(X, Y).predict([[3, 0], [0, 2]]).tolist()
    [[1, 0], [0, 1]]
    """

    alpha: float = non_negative(2**-5, "weight of the label correlation term")
    beta: float = non_negative(2**-3, "weight of the L1 penalty on the features' weights")
    rho: float = positive(0.1, "ridge penalty of the start")
    max_iter: int = count(100, "most proximal steps", least=0)
    tol: float = non_negative(1e-4, "stop when the loss moves by no more than this")
    preprocess: str | None = "unit+bias"

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        moments = memo.get("moments", lambda: _Moments.of(X, Y))
        self.W_, self.objective_ = self._feature_weights(moments, self._ridge_start(moments, memo))
        self.n_iter_ = len(self.objective_)

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        scores = X @ self.W_
        return Prediction(scores, scores >= 0.5)

    def _preprocessor(self) -> Preprocessor:
        return Preprocessor(self.preprocess, unit=unit_rows_without_zeros)

    def _ridge_start(self, m: "_Moments", memo: Memo) -> "_Point":
        return _Point(
            *memo.get(("start", self.rho), lambda: m.with_products(ridge_solution(m.G.array, m.B, self.rho)))
        )

    def _feature_weights(self, m: "_Moments", start: "_Point") -> tuple[Array, Array]:
        lipschitz = math.hypot(m.norm_G, self.alpha * m.norm_R) * math.sqrt(2) or 1.0
        point, before, losses = start, start, [0.0]
        for momentum in momentum_weights(self.max_iter):
            point, before = self._step(m, point, before, momentum, m.B, lipschitz), point
            losses.append(self._loss(point, m.B) + np.trace(m.H))
            if self._stops(losses[-1], losses[-2]):
                break
        return point.W, np.array(losses[1:])

    def _step(
        self,
        m: "_Moments",
        point: "_Point",
        before: "_Point",
        momentum: float,
        cross: Array,
        lipschitz: float,
    ) -> "_Point":
        """One step on W, where `cross` is X' times whatever X W has to fit."""
        # The plain step is affine in W, so extrapolating it spares a second product with G.
        now, then = (p.W - (p.GW + self.alpha * p.WR) / lipschitz for p in (point, before))
        moved = now + momentum * (now - then) + cross / lipschitz
        return _Point(*m.with_products(soft_threshold(moved, self.beta / lipschitz)))

    def _loss(self, point: "_Point", cross: Array) -> float:
        """The terms in W of the authors' stopping loss, which has no halves and counts non-zero weights."""
        W = point.W
        smooth = np.vdot(W, point.GW) - 2 * np.vdot(W, cross) + self.alpha * np.vdot(W, point.WR)
        return float(smooth + self.beta * np.count_nonzero(W))

    def _stops(self, loss: float, before: float) -> bool:
        return loss <= 0 or abs(loss - before) <= self.tol


@stores_parameters
class LLSFDL(LLSF):
    """LLSF with class-dependent labels (Huang, Li, Huang and Wu, IEEE TKDE, 2016).

    The labels serve as further features, with weights U:

        1/2 |X W + Y U - Y|² + alpha/2 trace(R W'W) + beta |W|_1 + gamma |U|_1

    A new row's labels are first guessed by a plain LLSF, then revised three times.

    Attributes
    ----------
    W_, first_guess_ : arrays of shape (preprocessed features, labels); the second is the plain LLSF's W.
    U_ : array of shape (labels, labels).
    n_iter_ : the number of steps taken.
    objective_ : after each step, the loss of the authors' stopping rule, which counts non-zero weights.

    >>> X, Y = [[1, 0], [0, 1], [1, 1]] * 5, [[1, 0], [0, 1], [1, 1]] * 5
    >>> LLSFDL().fit(X, Y).predict([[3, 0], [0, 2]]).tolist()
    [[1, 0], [0, 1]]
    """

    alpha: float = 4**-3
    beta: float = 4**-2
    gamma: float = non_negative(64.0, "weight of the L1 penalty on the labels' weights")
    tol: float = non_negative(1e-3, "stop when the loss moves by no more than this share of itself")

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        m = memo.get("moments", lambda: _Moments.of(X, Y))
        start = self._ridge_start(m, memo)
        plain = ("first guess", self.alpha, self.beta, self.rho, self.max_iter, self.tol)
        self.first_guess_, _ = memo.get(plain, lambda: self._feature_weights(m, start))

        squares = 3 * (m.norm_G**2 + (self.alpha * m.norm_R) ** 2 + m.norm_B**2) + 2 * m.norm_H**2
        lipschitz, identity = math.sqrt(squares) or 1.0, np.eye(self.n_labels_)
        point, before, losses = start, start, [0.0]
        U = U_before = ridge_solution(m.H, m.H, self.rho)
        cross = m.B @ (identity - U)
        for momentum in momentum_weights(self.max_iter):
            point, before = self._step(m, point, before, momentum, cross, lipschitz), point
            ahead = U + momentum * (U - U_before)
            gradient = m.H @ ahead + m.B.T @ point.W - m.H
            U, U_before = soft_threshold(ahead - gradient / lipschitz, self.gamma / lipschitz), U
            rest = identity - U
            cross = m.B @ rest
            label_terms = np.vdot(rest, m.H @ rest) + self.gamma * np.count_nonzero(U)
            losses.append(self._loss(point, cross) + label_terms)
            if self._stops(losses[-1], losses[-2]):
                break
        self.W_, self.U_, self.objective_ = point.W, U, np.array(losses[1:])
        self.n_iter_ = len(self.objective_)

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        from_features, labels = X @ self.W_, X @ self.first_guess_ >= 0.5
        for _ in range(_PREDICTION_ROUNDS):
            scores = from_features + labels @ self.U_
            labels = scores >= 0.5
        return Prediction(scores, labels)

    def _stops(self, loss: float, before: float) -> bool:
        return loss <= 0 or abs(loss - before) <= self.tol * abs(before)


@dataclass(frozen=True)
class _Point:
    """Weights W with their products G W and W R."""

    W: Array
    GW: Array
    WR: Array


@dataclass(frozen=True)
class _Moments:
    """G = X'X, B = X'Y, H = Y'Y and the label dissimilarity R, with their spectral norms."""

    G: Gram
    B: Array
    H: Array
    R: Array
    norm_G: float
    norm_B: float
    norm_H: float
    norm_R: float

    @classmethod
    def of(cls, X: Matrix, Y: Array) -> Self:
        require_memory(24 * X.shape[1] ** 2, f"LLSF on {X.shape[1]:,} features")
        X, Y = by_density(X, np.float64), Y.astype(np.float64)
        G, B, H, R = Gram.of(X), X.T @ Y, Y.T @ Y, 1 - label_cosines(Y)
        return cls(G, B, H, R, *map(spectral_norm, (G.array, B, H, R)))

    def with_products(self, W: Array) -> tuple[Array, Array, Array]:
        W = np.ascontiguousarray(W)
        return W, self.G @ W, W @ self.R


_RHO = powers(2, -5, 8)

# The stopping rule makes the scores jump about in rho, so a worse middle value must not hide the far one.
_DIRECTIONS = ({"rho": 2}, {"beta": 1}, {"rho": 1}, {"alpha": 1})

ALGORITHMS = [
    Algorithm(
        name="llsf",
        title="LLSF",
        summary="sparse linear model in which unlike labels are kept from sharing features",
        estimator=LLSF,
        citation="huang2015learning",
        basis=Basis.CHECKED,
        family=Family.SPECIFIC_FEATURES,
        grid={"beta": (0.0, *powers(2, -9, 3)), "alpha": (0.0, *powers(2, -12, 2)), "rho": _RHO},
        directions=_DIRECTIONS,
        revision="2",
    ),
    Algorithm(
        name="llsf-dl",
        title="LLSF-DL",
        summary="LLSF with the other labels as further features",
        estimator=LLSFDL,
        citation="huang2016learning",
        basis=Basis.CHECKED,
        family=Family.SPECIFIC_FEATURES,
        grid={
            "gamma": powers(2, 3, 18),
            "beta": (0.0, *powers(2, -11, 2)),
            "rho": _RHO,
            "alpha": (0.0, *powers(2, -11, 3)),
        },
        directions=({"gamma": 1}, *_DIRECTIONS),
        revision="2",
    ),
]
