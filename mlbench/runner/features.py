"""The features that a model sees: missing values filled and columns scaled, both from training rows alone."""

import numpy as np
from scipy import sparse

from mlbench.arrays import Array, Matrix
from mlbench.scaling import ColumnScaler


def prepared_features(X_train: Matrix, X_test: Matrix, scaling: str) -> tuple[Matrix, Matrix]:
    """Return fresh copies of the training and test features, ready for any algorithm."""
    if any(np.isnan(_values(X)).any() for X in (X_train, X_test)):
        X_train, X_test = X_train.copy(), X_test.copy()
        means = _column_means(X_train)
        for X in (X_train, X_test):
            columns = X.indices if isinstance(X, sparse.csr_array) else slice(None)
            np.copyto(_values(X), means[columns], where=np.isnan(_values(X)))
    scaler = ColumnScaler.fit(X_train, scaling)
    return scaler(X_train), scaler(X_test)


def _values(X: Matrix) -> Array:
    return X if isinstance(X, np.ndarray) else X.data


def _column_means(X: Matrix) -> Array:
    """Means over the values that are present; 0 for a column that has none."""
    missing = np.isnan(_values(X))
    if isinstance(X, np.ndarray):
        sums, n_missing = np.nansum(X, axis=0), missing.sum(axis=0)
    else:
        sums = np.bincount(X.indices[~missing], X.data[~missing], minlength=X.shape[1])
        n_missing = np.bincount(X.indices[missing], minlength=X.shape[1])
    return sums / np.maximum(X.shape[0] - n_missing, 1)
