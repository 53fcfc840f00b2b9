"""PML-NI: a ridge model, split into a low-rank classifier and a sparse part that explains false labels."""

import numpy as np
from numpy.linalg import norm

from mlbench.algorithms._numerics.products import by_density
from mlbench.algorithms._numerics.proximal import soft_threshold
from mlbench.algorithms._numerics.row_thresholds import RowThreshold, best_cuts
from mlbench.algorithms._numerics.spectrum import Spectrum, shrink_singular_values
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import count, non_negative, powers
from mlbench.algorithms.preprocess import append_ones
from mlbench.arrays import Array, Matrix, require_memory

_FIRST_MU, _MU_GROWTH, _LARGEST_MU = 1e-4, 1.1, 1e10
_CALM, _FEASIBLE = 1e-5, 1e-7


@stores_parameters
class PMLNI(MultiLabelClassifier):
    """Partial multi-label learning with noisy label identification (Xie and Huang, IEEE TPAMI 44(7), 2022).

    Y holds each row's candidates: its true labels and some false ones. With a column of ones in X, minimise

        |Y - XH|²/2 + lambda/2 |H|² + beta |U|_* + gamma |V|_1    subject to H = U + V

    by alternating directions. Scores are XU. Each row has its own threshold, a linear function of its scores
    that is fitted to the candidates; the authors' program fits it to the true labels, which no user has.

    Attributes
    ----------
    coef_, intercept_ : U, as arrays of shape (features, labels) and (labels,).
    threshold_ : a `RowThreshold`.
    objective_ : the value after each round. It need not fall, as H = U + V holds only at the end.

    >>> PMLNI().fit([[1, 0], [0, 1]] * 10, [[1, 0], [0, 1]] * 10).predict([[1, 0]]).tolist()
    [[1, 0]]
    """

    lambda_: float = non_negative(10.0, "ridge penalty")
    beta: float = non_negative(0.5, "weight of the trace norm, which lowers the classifier's rank")
    gamma: float = non_negative(0.5, "weight of the l1 norm of the part that explains false labels")
    max_iter: int = count(500, "most rounds")
    preprocess: str | None = "symmetric"

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        d, q = X.shape[1], Y.shape[1]
        require_memory(10 * 8 * d * q, f"PML-NI on {d:,} features and {q:,} labels")
        spectrum, B = memo.get("moments", lambda: _moments(append_ones(by_density(X, np.float64)), Y))
        U, self.objective_ = self._alternate(spectrum, B, int(Y.sum()))
        self.coef_, self.intercept_ = U[:-1], U[-1]
        scores = X @ self.coef_ + self.intercept_
        self.threshold_ = RowThreshold.fit(scores, best_cuts(scores, Y))

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        outputs = X @ self.coef_
        scores = outputs + self.intercept_
        # As in the authors' program, a new row's threshold is taken from its scores without the intercept.
        return Prediction(scores, scores >= self.threshold_.of(outputs))

    def _alternate(self, spectrum: Spectrum, B: Array, n_candidates: int) -> tuple[Array, Array]:
        U = V = A = np.zeros_like(B)
        mu, values = _FIRST_MU, []
        for _ in range(self.max_iter):
            right = B + mu * (U + V) + A
            H = spectrum.solve(right, self.lambda_ + mu)
            target, U_before = H - A / mu, U
            U, trace_norm = shrink_singular_values(target - V, self.beta / mu)
            V = soft_threshold(target - U, self.gamma / mu)
            # (X'X + lambda I) H = right - mu H
            ridge_loss = (n_candidates + np.vdot(H, right - mu * H - 2 * B)) / 2
            values.append(ridge_loss + self.beta * trace_norm + self.gamma * np.abs(V).sum())

            size, gap = norm(H), U + V - H
            is_calm = mu * norm(U - U_before) <= _CALM * size
            if is_calm:
                mu = min(_MU_GROWTH * mu, _LARGEST_MU)
            A = A + mu * gap
            if is_calm and norm(gap) <= _FEASIBLE * size:
                break
        return U, np.array(values)


def _moments(X: Matrix, Y: Array) -> tuple[Spectrum, Array]:
    return Spectrum.of(X), X.T @ Y.astype(np.float64)


ALGORITHMS = [
    Algorithm(
        name="pml-ni",
        title="PML-NI",
        summary="a low-rank linear classifier beside a sparse model of the false candidate labels",
        estimator=PMLNI,
        citation="xie2022partial",
        basis=Basis.CHECKED,
        family=Family.WEAK_LABELS,
        grid={"lambda_": powers(2, -2, 13)},
        test_settings={"max_iter": 150},
    )
]
