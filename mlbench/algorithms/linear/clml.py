"""CLML: a linear model with common and label-specific features, smoothed over labels and over neighbours."""

import math
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from sklearn.utils.extmath import safe_sparse_dot

from mlbench.algorithms._numerics.label_similarity import label_cosines
from mlbench.algorithms._numerics.neighbours import neighbours_with_ties
from mlbench.algorithms._numerics.products import by_density
from mlbench.algorithms._numerics.proximal import momentum_weights, soft_threshold, spectral_norm
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import count, non_negative, positive, powers
from mlbench.arrays import Array, Matrix, require_memory
from mlbench.unknown import known_cells

_NEIGHBOURHOOD = 10
_THRESHOLD_STEPS = 50


class _Moments(NamedTuple):
    """All that the descent needs of the training rows."""

    gram: Array  # X'X
    cross: Array  # X'Y
    roughness: Array  # X' Lx X, which is not symmetric
    label_laplacian: Array  # Ly
    norms: tuple[float, float, float]  # the spectral norms of gram, roughness and label_laplacian
    n_positives: int


@stores_parameters
class CLML(MultiLabelClassifier):
    """Takes a few accelerated proximal steps from the ridge solution, on the objective

        |XW - Y|² / 2 + alpha/2 tr(XW Ly W'X') + lambda1/2 tr(W'X' Lx XW) + beta |W|_1 + lambda2 |W|_21,

    where Ly and Lx are the Laplacians of the labels' cosines and of the rows' ten nearest neighbours.
    As in the authors' program the descent ends long before the minimum, so its start and step size are part
    of the method. Scores are XW, and a label is predicted from the threshold upwards.

    Attributes
    ----------
    coef_ : W, of shape (features, labels).
    threshold_ : `threshold`, or else the cut with the best example-based accuracy on the training rows.
    n_iter_ : steps taken.
    objective_ : after each step, the loss of the authors' stopping rule, which counts non-zero weights.

    References
    ----------
    Li, Li, Hu, Yu, Pattern Recognition 121 (2022) 108259.

    Examples
    --------
    >>> CLML().fit([[1, 0], [0, 1]], [[1, 0], [0, 1]]).predict([[1, 0]]).tolist()
    [[1, 0]]
    """

    alpha: float = non_negative(2**-6, "weight of the agreement between similar labels")
    beta: float = non_negative(2**-7, "weight of the l1 norm, which selects label-specific features")
    gamma: float = positive(8.0, "ridge penalty of the starting point")
    lambda1: float = non_negative(2**-7, "weight of the agreement between neighbouring rows")
    lambda2: float = non_negative(2**-5, "weight of the l2,1 norm, which selects common features")
    threshold: float | None = non_negative(None, "least score of a predicted label; none tunes it")
    max_iter: int = count(30, "most steps")
    tol: float = non_negative(1e-3, "change of the loss at which the steps end")
    preprocess: str | None = "minmax"

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        d = X.shape[1]
        require_memory(5 * 8 * d**2, f"CLML on {d:,} features")
        moments = memo.get("moments", lambda: _moments(by_density(X, np.float64), Y))
        self.coef_ = self._descend(
            moments, memo.get(("start", self.gamma), lambda: _ridge(moments, self.gamma))
        )
        if not np.isfinite(self.coef_).all():
            raise FloatingPointError("CLML's steps diverged. Lower beta, lambda2 or max_iter.")
        self.threshold_ = best_threshold(X @ self.coef_, Y) if self.threshold is None else self.threshold

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        scores = X @ self.coef_
        return Prediction(scores, scores >= self.threshold_)

    def _descend(self, moments: _Moments, W: Array) -> Array:
        G, B, M, Ly, (norm_G, norm_M, norm_Ly), n_positives = moments
        smooth_bound = 2 * math.hypot(norm_G, self.alpha * norm_G * norm_Ly, self.lambda1 * norm_M)
        lipschitz = math.hypot(smooth_bound, self.lambda2 * _inverse_lengths(W).max()) or 1.0

        def quadratic_part(W: Array) -> Array:
            GW = G @ W
            return GW + self.alpha * GW @ Ly + self.lambda1 * (M @ W)

        # That part is linear in W, so its value at each iterate serves both the loss and the next gradient.
        QW = quadratic_part(W)
        W_before, QW_before, losses = W, QW, [0.0]
        for momentum in momentum_weights(self.max_iter):
            row_penalties = self.lambda2 * _inverse_lengths(W)
            Z = W + momentum * (W - W_before)
            gradient = QW + momentum * (QW - QW_before) - B + row_penalties * Z
            W_before, QW_before = W, QW
            W = soft_threshold(Z - gradient / lipschitz, self.beta / lipschitz)
            QW = quadratic_part(W)
            # The authors' stopping rule counts non-zero weights where the objective has their l1 norm.
            loss = np.vdot(W, QW - 2 * B + row_penalties * W) + n_positives + self.beta * np.count_nonzero(W)
            losses.append(loss)
            if loss <= 0 or abs(loss - losses[-2]) <= self.tol:
                break
        self.objective_, self.n_iter_ = np.array(losses[1:]), len(losses) - 1
        return W


def _moments(X: Matrix, Y: Array) -> _Moments:
    neighbours = neighbours_with_ties(X, _NEIGHBOURHOOD)
    row_laplacian = sparse.diags_array(neighbours.sum(axis=1)) - neighbours
    cosines = label_cosines(Y)
    label_laplacian = np.diag(cosines.sum(axis=1)) - cosines
    gram = safe_sparse_dot(X.T, X, dense_output=True)
    roughness = safe_sparse_dot(X.T, row_laplacian @ X, dense_output=True)
    norms = spectral_norm(gram), spectral_norm(roughness), spectral_norm(label_laplacian)
    return _Moments(gram, X.T @ Y.astype(np.float64), roughness, label_laplacian, norms, int(Y.sum()))


def _ridge(moments: _Moments, gamma: float) -> Array:
    # Elimination leaves an all-zero feature's weights exactly zero; noise there would set the step size.
    return linalg.lu_solve(linalg.lu_factor(moments.gram + gamma * np.eye(len(moments.gram))), moments.cross)


def _inverse_lengths(W: Array) -> Array:
    """One over each row's length, as a column; zero for a zero row."""
    lengths = np.linalg.norm(W, axis=1, keepdims=True)
    return np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)


def best_threshold(scores: Array, Y: Array) -> float:
    """The lowest of 51 cuts, from 0 to the top score, with the best example-based accuracy."""
    truth, known, cuts = Y == 1, known_cells(Y), np.linspace(0, max(scores.max(), 0), _THRESHOLD_STEPS + 1)

    def accuracy(cut: float) -> float:
        predicted = (scores >= cut) & known
        return ((predicted & truth).sum(axis=1) / np.maximum((predicted | truth).sum(axis=1), 1)).mean()

    return float(max(cuts, key=accuracy))


ALGORITHMS = [
    Algorithm(
        name="clml",
        title="CLML",
        summary="linear, with common and label-specific features, smoothed over labels and neighbours",
        estimator=CLML,
        citation="li2022learning",
        basis=Basis.CHECKED,
        family=Family.SPECIFIC_FEATURES,
        grid={
            "gamma": powers(2, -1, 11),
            **dict.fromkeys(("beta", "lambda2"), (0.0, *powers(2, -10, 3))),
            "lambda1": (0.0, *powers(2, -16, -3)),
            "alpha": (0.0, *powers(2, -12, 1)),
        },
    )
]
