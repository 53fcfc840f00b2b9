"""RBRL: Rank-SVM and binary relevance in one low-rank model, linear or with a Gaussian kernel."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from sklearn.utils.extmath import row_norms

from mlbench.algorithms._numerics.compiled import compiled
from mlbench.algorithms._numerics.kernel_expansion import SIGMA, kernel_outputs, sigma_for
from mlbench.algorithms._numerics.kernels import gaussian_kernel
from mlbench.algorithms._numerics.pair_loss import PairLoss
from mlbench.algorithms._numerics.proximal import momentum_weights
from mlbench.algorithms._numerics.running_product import RunningProduct, plus_multiple
from mlbench.algorithms._numerics.shifted import ShiftedRows
from mlbench.algorithms._numerics.spectrum import shrink_singular_values
from mlbench.algorithms._numerics.thin_products import SymmetricMatrix
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import choice, count, non_negative, powers
from mlbench.arrays import Array, Matrix, require_memory

_PAIR_MARGIN = 2.0


class _Design(NamedTuple):
    """What the steps need of Z, which is X or the kernel matrix."""

    times: Callable[[Array], Array]
    gradient: Callable[[Array, Array], Array]  # Z'R + lambda1 Omega(P), from R and P
    squared_row_norms: Array


@stores_parameters
class RBRL(MultiLabelClassifier):
    """Joint Ranking SVM and binary relevance with low-rank learning (Wu et al., Neural Networks 122, 2020).

    With labels Y coded -1/+1 and F = ZW, where Z is X or the kernel matrix K, accelerated steps lower

        |max(0, 1 - Y o F)|²/2 + lambda1/2 tr(W' Omega) + lambda2/2 sum_i mean h² + lambda3 |W|_*.

    Omega is W, or KW. The mean is over the pairs of a true label a and a false label b of row i, with
    h = max(0, 2 - F[i, a] + F[i, b]). The authors' short steps often end before the minimum, so their length
    and number are part of the method. The labels with a score above 0 are predicted, or else the top one.

    Attributes
    ----------
    coef_ : W, with a row for each feature or, with the kernel, for each training row.
    objective_ : the value after each step.

    >>> RBRL().fit([[0], [1], [5], [6]], [[1, 0], [1, 0], [0, 1], [0, 1]]).predict([[0.5], [7]]).tolist()
    [[1, 0], [0, 1]]
    """

    kernel: str = choice("gaussian", "the model's kernel", ("gaussian", "linear"))
    sigma: float | str = SIGMA
    lambda1: float = non_negative(1.0, "ridge penalty")
    lambda2: float = non_negative(0.01, "weight of the ranking loss")
    lambda3: float = non_negative(0.1, "weight of the trace norm, which lowers the rank")
    max_steps: int = count(1999, "most steps")
    tol: float = non_negative(1e-6, "relative change of the objective at which the steps end")
    preprocess: str | None = "standard+bias"

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        (n, d), q = X.shape, Y.shape[1]
        if self.kernel == "linear":
            require_memory(8 * 8 * (n + d) * q, f"RBRL on {n:,} rows and {q:,} labels")
            rows = memo.get("shifted rows", lambda: ShiftedRows(X))
            norms = row_norms(X, squared=True)
            design = _Design(
                rows.running_product(q),
                lambda R, P: plus_multiple(rows.transposed_times(R), P, self.lambda1),
                norms,
            )
        else:
            require_memory(13 * n**2 + 16 * 8 * n * q, f"RBRL's kernel on {n:,} rows")
            self.X_ = X.copy()
            self.sigma_ = sigma_for(self.sigma, self.n_features_in_)
            K, norms = memo.get(("kernel", self.sigma_), lambda: _kernel_matrix(X, self.sigma_))
            design = _Design(
                RunningProduct(K.times, n, q), lambda R, P: K.times(plus_multiple(R, P, self.lambda1)), norms
            )
        self.coef_, self.objective_ = self._descend(design, Y, d if self.kernel == "linear" else n)

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        if self.kernel == "linear":
            scores = X @ self.coef_
        else:
            scores = kernel_outputs(X, self.X_, self.sigma_, self.coef_)
        labels = scores > 0
        labels[np.arange(len(scores)), scores.argmax(axis=1)] = True
        return Prediction(scores, labels)

    def _descend(self, Z: _Design, Y: Array, n_weights: int) -> tuple[Array, Array]:
        L, is_linear = self._lipschitz_bound(Z.squared_row_norms, Y), self.kernel == "linear"
        W = W_before = np.zeros((n_weights, Y.shape[1]))
        F = F_before = np.zeros(Y.shape)
        slopes, values = np.empty(Y.shape), []
        pair_loss = PairLoss(Y, _PAIR_MARGIN, math.inf, self.lambda2)

        def loss(F: Array) -> float:
            """Return the two losses of the scores F, and write their gradient into `slopes`."""
            return _squared_hinge(F.ravel(), Y.ravel(), slopes.ravel()) + pair_loss.add(F, slopes)

        for momentum in momentum_weights(self.max_steps):
            V, ZV = _extrapolated(W, W_before, momentum), _extrapolated(F, F_before, momentum)
            loss(ZV)
            V = plus_multiple(V, Z.gradient(slopes, V), -1 / L)
            W_before, F_before = W, F
            W, trace_norm = shrink_singular_values(V, self.lambda3 / L)
            F = Z.times(W)
            penalty = self.lambda1 / 2 * np.vdot(W, W if is_linear else F) + self.lambda3 * trace_norm
            values.append(loss(F) + penalty)
            if len(values) > 1 and abs(values[-1] - values[-2]) <= self.tol * values[-2]:
                break
        return W, np.array(values)

    def _lipschitz_bound(self, squared_row_norms: Array, Y: Array) -> float:
        n_true = Y.sum(axis=1, keepdims=True, dtype=np.int64)
        n_false = Y.shape[1] - n_true
        n_pairs = (n_true * n_false).ravel()
        ranked = n_pairs > 0
        partners = np.where(Y == 1, n_false, n_true)[ranked]
        ranking = (
            partners.sum(axis=0) * ((squared_row_norms[ranked] / n_pairs[ranked]) ** 2 @ partners)
        ).max()
        squared_norm = squared_row_norms.sum()
        ridge = 1 if self.kernel == "linear" else squared_norm
        return math.sqrt(3 * (squared_norm**2 + self.lambda1**2 * ridge + self.lambda2**2 * ranking)) or 1.0


def _kernel_matrix(X: Matrix, sigma: float) -> tuple[SymmetricMatrix, Array]:
    K = gaussian_kernel(X, X, sigma)
    return SymmetricMatrix(K), row_norms(K, squared=True)


@compiled()
def _extrapolated(current: Array, before: Array, momentum: float) -> Array:
    return (current.ravel() + momentum * (current.ravel() - before.ravel())).reshape(current.shape)


@compiled(fastmath=True)
def _squared_hinge(F: Array, Y: Array, slopes: Array) -> float:
    total = 0.0
    for k in range(len(F)):
        sign = 2.0 * Y[k] - 1
        shortfall = max(1 - sign * F[k], 0.0)
        slopes[k] = -sign * shortfall
        total += shortfall**2
    return total / 2


ALGORITHMS = [
    Algorithm(
        name=name,
        title=title,
        summary=f"Rank-SVM and binary relevance in one low-rank model, {form}",
        estimator=RBRL,
        citation="wu2020joint",
        basis=Basis.CHECKED,
        family=Family.MARGIN,
        settings=settings,
        grid={"lambda1": penalties, "lambda2": (0.0, *powers(2, -7, 6)), "lambda3": (0.0, *trace_weights)},
        test_settings={"max_steps": 50},
    )
    # Standardised features are long, so the linear model needs a far heavier penalty than the kernel.
    for name, title, form, settings, penalties, trace_weights in (
        ("rbrl", "RBRL", "with a Gaussian kernel", {}, powers(2, -9, 5), powers(2, -7, 4)),
        ("rbrl-linear", "RBRL-linear", "linear", {"kernel": "linear"}, powers(2, 0, 17), powers(2, -4, 8)),
    )
]
