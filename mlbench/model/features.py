"""The features that an algorithm sees: filled, scaled and weighted as the training rows alone decide."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Self

import numpy as np
from scipy import sparse

from mlbench.arrays import Array, Matrix, dense
from mlbench.scaling import ColumnScaler
from mlbench.spec.protocol import VIEWS


class Features:
    """`words` is the data set's. Their columns are weighted and not scaled, which would undo the weights.

    The first `embedded` columns stay as they are: each text has length 1 there, as it has among the words.
    """

    def __init__(self, scaling: str, words: Sequence[int] = (), embedded: int = 0) -> None:
        self.scaling, self.words, self.embedded = scaling, tuple(words), embedded

    def fit(self, X: Matrix) -> Self:
        ends = (X.shape[1] - sum(self.words) + np.cumsum([0, *self.words])).tolist()
        self.blocks_: list[tuple[int, int, Numbers | Words]] = []
        for start, stop, scaling in ((0, self.embedded, "none"), (self.embedded, ends[0], self.scaling)):
            if start < stop:
                numbers = ViewedNumbers if scaling in VIEWS else Numbers
                self.blocks_.append((start, stop, numbers(_columns(X, start, stop), scaling)))
        self.blocks_ += [(start, stop, Words(X[:, start:stop])) for start, stop in pairwise(ends)]
        return self

    def transform(self, X: Matrix) -> Matrix:
        """Return a fresh copy, ready for any algorithm."""
        blocks = [block.transform(_columns(X, start, stop)) for start, stop, block in self.blocks_]
        if len(blocks) == 1 and not self.words:
            return blocks[0]
        return sparse.hstack(list(map(sparse.csr_array, blocks)), "csr")


def prepared_features(
    X_train: Matrix, X_test: Matrix, scaling: str, words: Sequence[int] = (), embedded: int = 0
) -> tuple[Matrix, Matrix]:
    """Both sides of a split, where the fitted `Features` need not be kept."""
    features = Features(scaling, words, embedded).fit(X_train)
    return features.transform(X_train), features.transform(X_test)


class Numbers:
    """A missing value becomes its column's mean, or 0 where the column has no value."""

    def __init__(self, X: Matrix, scaling: str) -> None:
        missing = np.isnan(_values(X))
        if isinstance(X, np.ndarray):
            sums, n_missing = np.nansum(X, axis=0), missing.sum(axis=0)
        else:
            sums = np.bincount(X.indices[~missing], X.data[~missing], minlength=X.shape[1])
            n_missing = np.bincount(X.indices[missing], minlength=X.shape[1])
        self.means = sums / np.maximum(X.shape[0] - n_missing, 1)
        self.scaler = ColumnScaler.fit(self._filled(X), scaling)

    def transform(self, X: Matrix) -> Matrix:
        return self.scaler(self._filled(X))

    def _filled(self, X: Matrix) -> Matrix:
        if not (missing := np.isnan(_values(X))).any():
            return X
        X = X.copy()
        np.copyto(
            _values(X), self.means if isinstance(X, np.ndarray) else self.means[X.indices], where=missing
        )
        return X


class ViewedNumbers(Numbers):
    """Filled, and then in one of the scalings that a light search tries."""

    def __init__(self, X: Matrix, scaling: str) -> None:
        from mlbench.algorithms.views import Views

        super().__init__(X, "none")
        self.view = getattr(Views(self._filled(X)), VIEWS[scaling])

    def transform(self, X: Matrix) -> Matrix:
        viewed = self.view(self._filled(X))
        # A user's class that was written for dense data must not get sparse data from a search.
        return dense(viewed) if isinstance(X, np.ndarray) else viewed


class Words:
    """tf-idf. Words that no training row has are dropped first, so that they count in no row's length."""

    def __init__(self, counts: Matrix) -> None:
        from sklearn.feature_extraction.text import TfidfTransformer

        self.seen = np.flatnonzero(counts.sum(axis=0))
        self.weights = TfidfTransformer().fit(counts[:, self.seen]) if len(self.seen) else None

    def transform(self, counts: Matrix) -> Matrix:
        return (
            self.weights.transform(counts[:, self.seen]) if self.weights else np.zeros((counts.shape[0], 1))
        )


def _columns(X: Matrix, start: int, stop: int) -> Matrix:
    return X if stop - start == X.shape[1] else X[:, start:stop]


def _values(X: Matrix) -> Array:
    return X if isinstance(X, np.ndarray) else X.data
