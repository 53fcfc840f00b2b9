"""What each kind of step has in common."""

import hashlib
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from mlbench import clock
from mlbench.algorithms.base import CheckedEstimator, checked_labels, stores_parameters
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import is_count_or_share, parameter
from mlbench.arrays import Array, Matrix
from mlbench.data.folds import SYNTHETIC

Shared: TypeAlias = Callable[[str, Callable[[], Any]], Any]  # name, how to compute it -> it, computed once

# The tasks of a sweep over `keep` come to a process one by one, and all need the same ranking.
_RANKINGS = Memo(budget=200_000_000)


class BaseStep(CheckedEstimator):
    def _checked(self, X: ArrayLike | Matrix, Y: ArrayLike) -> tuple[Matrix, Array]:
        self.check_parameters()
        checked = validate_data(self, X, accept_sparse="csr", dtype=np.float64, order="C")
        features = checked if isinstance(checked, np.ndarray) else sparse.csr_array(checked)
        return features, checked_labels(Y, features.shape[0]).astype(np.int64)


@stores_parameters
class Selection(SelectorMixin, BaseStep):
    """Ranks the features by `_merits`, and keeps the best in their original order.

    Attributes
    ----------
    ranking_ : the columns from best to worst; the lower index wins a tie.
    spared_seconds_ : how long the ranking took, if it was found ready.
    """

    keep: float = parameter(
        50, "features to keep", "a whole number from 1, or a share between 0 and 1", is_count_or_share
    )

    def _merits(self, X: Matrix, Y: Array, shared: Shared) -> Array:
        """One value a feature; higher is better."""
        raise NotImplementedError

    def fit(self, X: ArrayLike | Matrix, Y: ArrayLike) -> Self:
        features, labels = self._checked(X, Y)
        data, start = (type(self).__qualname__, _hash(features, labels)), clock.now()

        def ranked() -> tuple[Array, float]:
            merits = self._merits(
                features, labels, lambda name, compute: _RANKINGS.get((data, name), compute)
            )
            return np.argsort(-merits, kind="stable"), clock.since(start).wall

        ranking, seconds = _RANKINGS.get((data, repr({**self.get_params(), "keep": None})), ranked)
        self.ranking_, self.spared_seconds_ = ranking.copy(), max(seconds - clock.since(start).wall, 0)
        if self.keep > len(ranking):
            warnings.warn(
                f"keep is {self.keep}, but there are {len(ranking)} features, so all are kept", stacklevel=2
            )
        return self

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        n_kept = int(self.keep) if self.keep >= 1 else max(1, round(self.keep * len(self.ranking_)))
        return np.argsort(self.ranking_) < n_kept


class Resampling(BaseStep):
    """Adds rows to those given.

    Attributes
    ----------
    sources_ : for each returned row, the number of the given row that it repeats, or -1 if it is synthetic.
    """

    def _new_rows(self, X: Matrix, Y: Array) -> tuple[Matrix, Array, Array]:
        """All the rows to train on, those given and then the added ones, and their `sources_`."""
        raise NotImplementedError

    def fit_resample(self, X: ArrayLike | Matrix, Y: ArrayLike) -> tuple[Matrix, Array]:
        features, labels = self._checked(X, Y)
        self.sources_ = np.arange(len(labels))
        if labels.any():
            features, labels, self.sources_ = self._new_rows(features, labels)
        return features, labels

    def resampled_groups(self, groups: Array | None) -> Array:
        """The groups of the returned rows, from those of the given ones. A copy joins its source's group."""
        if groups is None:
            return self.sources_
        return np.where(self.sources_ == SYNTHETIC, SYNTHETIC, groups[self.sources_])


class Threshold(BaseStep):
    """Turns scores into decisions. One with `folds` learns from each fold's truth and out-of-fold scores."""

    folds = 0
    shuffle = True

    def fit(self, Y: Array, folds: Sequence[tuple[Array, Array]]) -> Self:
        raise NotImplementedError

    def decide(self, scores: Array) -> Array:
        raise NotImplementedError


def imbalance(Y: Array) -> tuple[Array, float]:
    """Each label's ratio max(n) / n_j, which is NaN without a positive, and the mean of the others."""
    counts = Y.sum(axis=0)
    ratios = counts.max() / np.where(counts > 0, counts, np.nan)
    return ratios, float(np.nanmean(ratios))


def _hash(X: Matrix, Y: Array) -> bytes:
    hashed = hashlib.sha256(repr((X.shape, Y.shape)).encode())
    for part in (Y, X) if isinstance(X, np.ndarray) else (Y, X.data, X.indices, X.indptr):
        hashed.update(np.ascontiguousarray(part).data)
    return hashed.digest()
