"""What the general-purpose models of all labels' probabilities have in common."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from mlbench.algorithms._numerics.products import by_density
from mlbench.algorithms.base import MultiLabelClassifier, Prediction
from mlbench.algorithms.memo import Memo
from mlbench.arrays import Array, Matrix, dense
from mlbench.errors import InputError

_LARGEST = float(np.finfo(np.float32).max)


class Probabilistic(MultiLabelClassifier):
    """Scores are probabilities, and a label is predicted above 0.5. A constant label has 0 or 1.

    Subclasses see only the other labels, and features in single precision. These are sparse or dense as the
    training rows' share of zeros suggests, however they arrived.
    """

    def _fit_varying(self, X: Matrix, Y: Array, memo: Memo) -> None:
        raise NotImplementedError

    def _probabilities(self, X: Matrix) -> Array:
        raise NotImplementedError

    def predict_proba(self, X: ArrayLike | Matrix) -> Array:
        """Return each label's probability, of shape (rows, labels)."""
        return self.decision_function(X)

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        self.varying_, self.first_row_ = Y.min(axis=0) != Y.max(axis=0), Y[0].copy()
        X = memo.get("single precision", lambda: _single(X))
        self.is_dense_ = isinstance(X, np.ndarray)
        if self.varying_.any():
            self._fit_varying(X, Y[:, self.varying_], memo)

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        P = np.tile(self.first_row_.astype(np.float64), (X.shape[0], 1))
        if self.varying_.any():
            X = _single(X)
            P[:, self.varying_] = self._probabilities(dense(X) if self.is_dense_ else sparse.csr_array(X))
        return Prediction(P, P > 0.5)


def _single(X: Matrix) -> Matrix:
    if abs(X).max() > _LARGEST:
        raise InputError("The features are too large for single precision. Scale them first.")
    return by_density(X, np.float32)
