"""What the models of all labels' probabilities have in common."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from mlbench.algorithms._numerics.products import by_density
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, varying_labels
from mlbench.algorithms.memo import Memo
from mlbench.arrays import Array, Matrix, dense
from mlbench.errors import InputError

_LARGEST = float(np.finfo(np.float32).max)


class Probabilistic(MultiLabelClassifier):
    """Scores are probabilities. A constant label has 0 or 1, and subclasses see only the other labels.

    Attributes
    ----------
    threshold_ : a label is predicted above this probability, which is 0.5 unless a subclass tunes it.
        It may then be an array, with one for each label.
    """

    threshold_: float | Array

    def _fit_varying(self, X: Matrix, Y: Array, memo: Memo) -> None:
        raise NotImplementedError

    def _probabilities(self, X: Matrix) -> Array:
        raise NotImplementedError

    def predict_proba(self, X: ArrayLike | Matrix) -> Array:
        """Return each label's probability, of shape (rows, labels)."""
        return self.decision_function(X)

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        self.varying_, self.constants_, self.threshold_ = varying_labels(Y), (Y == 1).any(axis=0), 0.5
        if self.varying_.any():
            self._fit_varying(X, Y[:, self.varying_], memo)

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        P = np.tile(self.constants_.astype(np.float64), (X.shape[0], 1))
        if self.varying_.any():
            P[:, self.varying_] = self._probabilities(X)
        return Prediction(P, self.threshold_ < P)


class SinglePrecision(Probabilistic):
    """Gets features in single precision: sparse or dense as the training rows suggest, however they came."""

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        X = memo.get("single precision", lambda: _single(X))
        self.is_dense_ = isinstance(X, np.ndarray)
        super()._fit(X, Y, memo)

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        X = _single(X)
        return super()._predict(dense(X) if self.is_dense_ else sparse.csr_array(X), memo)


def _single(X: Matrix) -> Matrix:
    if abs(X).max() > _LARGEST:
        raise InputError("The features are too large for single precision. Scale them first.")
    return by_density(X, np.float32)
