"""NLR: two competing ridge models that remove false candidate labels."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from mlbench.algorithms._numerics.compiled import compiled
from mlbench.algorithms._numerics.products import by_density, multiply
from mlbench.algorithms._numerics.spectrum import Spectrum
from mlbench.algorithms.base import Holdout, MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import count, non_negative, positive, powers
from mlbench.arrays import Array, Matrix, require_memory

# Raw scores that lie closer together than this differ only by rounding.
_LEAST_SPAN = 1e-9
_NOTHING_LEFT = "NLR removed every candidate label. Raise lambda."


class _Rotated(NamedTuple):
    """The features along the eigenvectors of X'X, where each ridge solve is a division."""

    spectrum: Spectrum
    Z: Array


@stores_parameters
class NLR(MultiLabelClassifier):
    """Noisy label removal for partial multi-label learning (Yang et al., KDD 2024).

    Y holds each row's candidates, N marks those judged false, and E is all ones. W1 predicts that a label
    holds, and W2 that it does not. A fixed number of rounds, which ends short of the minimum, lowers

        |Y - N - XW1|² + |E - Y + N - XW2|² + beta |XW1 + XW2 - E|² + gamma (|W1|² + |W2|²) + lambda |N|_1.

    Scores are XW1, rescaled so that each row's run from 0 to 1. A row whose scores are all equal gets zeros.

    Attributes
    ----------
    coef_ : W1, of shape (features, labels).
    removed_ : N, a sparse boolean array of shape (training rows, labels).
    objective_ : the value after each round.

    >>> NLR().fit([[1, 0], [0, 1]], [[1, 0], [0, 1]]).decision_function([[1, 0], [0, 0]]).tolist()
    [[1.0, 0.0], [0.0, 0.0]]
    """

    lambda_: float = non_negative(2.1, "cost of removing a candidate label")
    beta: float = non_negative(100.0, "weight that makes the two models add up to 1")
    gamma: float = positive(10.0, "ridge penalty")
    threshold: float = non_negative(0.9, "score above which a label is predicted")
    rounds: int = count(100, "number of rounds")
    preprocess: str | None = "minmax"

    def predict_candidates(
        self, candidates: Sequence[Mapping[str, Any]], holdout: Holdout
    ) -> Iterator[Prediction]:
        """A point of a search that removes every label just loses, which calls for no warning."""
        for candidate in candidates:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", _NOTHING_LEFT)
                (prediction,) = super().predict_candidates([candidate], holdout)
            yield prediction

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        (n, d), q = X.shape, Y.shape[1]
        require_memory(8 * min(n, d) * (n + 10 * q), f"NLR on {n:,} rows of {d:,} features")
        spectrum, Z = memo.get("rotated", lambda: _rotated(by_density(X, np.float64)))
        W1, self.removed_, self.objective_ = self._alternate(Z, spectrum.values, Y)
        self.coef_ = spectrum.vectors @ W1.T
        if 0 < self.removed_.sum() == Y.sum():
            warnings.warn(_NOTHING_LEFT, stacklevel=2)

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        raw = X @ self.coef_
        raw -= raw.min(axis=1, keepdims=True)
        span = raw.max(axis=1, keepdims=True)
        scores = np.divide(raw, span, out=np.zeros_like(raw), where=span >= _LEAST_SPAN)
        return Prediction(scores, scores > self.threshold)

    def _alternate(self, Z: Array, G: Array, Y: Array) -> tuple[Array, sparse.csr_array, Array]:
        """G is the diagonal of Z'Z. The weights, and the products with Z, have a row for each label."""
        rows, labels = np.divmod(np.flatnonzero(Y), Y.shape[1])
        beta, ones = self.beta, Z.sum(axis=0)
        inverse = 1 / ((1 + beta) * G + self.gamma)
        is_false, values = np.zeros(len(rows), dtype=bool), []
        kept = Y.T.astype(np.float64) @ Z  # (Y - N)'Z
        W2 = np.zeros_like(kept)
        for _ in range(self.rounds):
            W1 = inverse * (kept + beta * (ones - G * W2))
            W2 = inverse * (ones - kept + beta * (ones - G * W1))
            _judge(Z, W2 - W1, rows, labels, self.lambda_ / 2 - 1, is_false, kept)
            both = W1 + W2
            values.append(
                (1 + beta) * Y.size
                + np.vdot(W1, (G + self.gamma) * W1 - 2 * kept)
                + np.vdot(W2, (G + self.gamma) * W2 - 2 * (ones - kept))
                + beta * np.vdot(both, G * both - 2 * ones)
                + self.lambda_ * is_false.sum()
            )
        removed = sparse.csr_array((is_false[is_false], (rows[is_false], labels[is_false])), shape=Y.shape)
        return W1, removed, np.array(values)


def _rotated(X: Matrix) -> _Rotated:
    spectrum = Spectrum.of(X)
    return _Rotated(spectrum, multiply(X, spectrum.vectors))


@compiled(fastmath=True)
def _judge(Z: Array, W: Array, rows: Array, labels: Array, bar: float, is_false: Array, kept: Array) -> None:
    """Mark the candidates at which ZW' is above the bar as false, and bring (Y - N)'Z up to date."""
    for candidate in range(len(rows)):
        z, w, doubt = Z[rows[candidate]], W[labels[candidate]], 0.0
        for k in range(len(z)):
            doubt += z[k] * w[k]
        if (doubt > bar) != is_false[candidate]:
            is_false[candidate] = doubt > bar
            for k in range(len(z)):
                kept[labels[candidate], k] += -z[k] if doubt > bar else z[k]


ALGORITHMS = [
    Algorithm(
        name="nlr",
        title="NLR",
        summary="ridge models for and against each label, which remove the false candidate labels",
        estimator=NLR,
        citation="yang2024noisy",
        basis=Basis.CHECKED,
        family=Family.WEAK_LABELS,
        grid={
            "gamma": powers(2, -3, 12),
            "beta": powers(2, 2, 14),
            "lambda_": (1.3, 1.7, 2.1, 2.5, 2.9, 3.3, 4.0, 5.0, 6.0, 8.0, 12.0),
        },
    )
]
