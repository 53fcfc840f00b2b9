"""Ridge regression on the labels, with each label's score nudged by the labels that it occurs with."""

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.linear_model import Ridge


class MyMethod(BaseEstimator):
    def __init__(self, alpha=1.0, blend=0.1):
        self.alpha = alpha
        self.blend = blend

    def fit(self, X, Y):
        self.ridge_ = Ridge(self.alpha).fit(X, Y)
        together = Y.T @ Y
        self.mix_ = together / np.maximum(together.sum(axis=0), 1)
        return self

    def decision_function(self, X):
        scores = self.ridge_.predict(X)
        return (1 - self.blend) * scores + self.blend * scores @ self.mix_

    def predict(self, X):
        return self.decision_function(X) > 0.5
