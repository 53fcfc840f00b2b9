"""The features that a model sees: filled, scaled and weighted as the training rows alone decide."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse

from mlbench.arrays import Array, Matrix
from mlbench.scaling import ColumnScaler


def prepared_features(
    X_train: Matrix, X_test: Matrix, scaling: str, words: Sequence[int] = ()
) -> tuple[Matrix, Matrix]:
    """Return fresh copies of the training and test features, ready for any algorithm.

    `words` is the data set's. Their columns are not scaled, which would undo their weights.
    """
    if not words:
        return _scaled(X_train, X_test, scaling)
    ends = X_train.shape[1] - sum(words) + np.cumsum([0, *words])
    blocks = [_scaled(X_train[:, : ends[0]], X_test[:, : ends[0]], scaling)] if ends[0] else []
    blocks += [_tf_idf(X_train[:, start:stop], X_test[:, start:stop]) for start, stop in pairwise(ends)]
    X_train, X_test = (
        sparse.hstack(list(map(sparse.csr_array, side)), "csr") for side in zip(*blocks, strict=True)
    )
    return X_train, X_test


def _tf_idf(train: Matrix, test: Matrix) -> tuple[Matrix, Matrix]:
    """Words that no training row has are dropped first, so that they count in no row's length either."""
    from sklearn.feature_extraction.text import TfidfTransformer

    seen = np.flatnonzero(train.sum(axis=0))
    if not len(seen):
        return np.zeros((train.shape[0], 1)), np.zeros((test.shape[0], 1))
    weights = TfidfTransformer().fit(train[:, seen])
    return weights.transform(train[:, seen]), weights.transform(test[:, seen])


def _scaled(X_train: Matrix, X_test: Matrix, scaling: str) -> tuple[Matrix, Matrix]:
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
