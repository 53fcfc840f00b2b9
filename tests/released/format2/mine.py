import numpy as np


class Ridge:
    def __init__(self, alpha=1.0):
        self.alpha = alpha

    def fit(self, X, Y):
        X = np.c_[X, np.ones(len(X))]
        self.W_ = np.linalg.solve(X.T @ X + self.alpha * np.eye(X.shape[1]), X.T @ (2 * Y - 1))
        return self

    def decision_function(self, X):
        return np.c_[X, np.ones(len(X))] @ self.W_

    def predict(self, X):
        return self.decision_function(X) > 0
