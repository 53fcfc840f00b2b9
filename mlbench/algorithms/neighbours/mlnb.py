"""MLNB: naive Bayes for each label, on principal components chosen by a genetic search."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import linalg
from scipy.special import expit
from sklearn.utils import check_random_state
from sklearn.utils.extmath import safe_sparse_dot

from mlbench.algorithms._numerics.compiled import compiled
from mlbench.algorithms._numerics.genetic import best_mask
from mlbench.algorithms._numerics.naive_bayes import Moments, NaiveBayes
from mlbench.algorithms._numerics.products import by_density, multiply
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import count, flag, fraction, positive
from mlbench.arrays import Array, Matrix, dense, require_memory
from mlbench.data.folds import cut_folds, real_rows

_FITNESS_BLOCKS = 10
_CHUNK_ENTRIES = 1024
_EPSILON = float(np.finfo(np.float64).eps)
_LOG_LARGEST = math.log(np.finfo(np.float64).max)


@stores_parameters
class MLNB(MultiLabelClassifier):
    """Multi-label naive Bayes (Zhang, Peña and Robles, Information Sciences 179(19), 2009).

    The score is the posterior probability of the label, which is predicted from 0.5. The principal components
    come from the training rows alone. Only the genetic search is random.

    Attributes
    ----------
    mean_, components_ : with `pca`, arrays of shape (features,) and (features, components).
    mask_ : boolean array, the components (or features) in use.

    >>> X, Y = [[0.0], [0.1], [1.0], [1.1]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> MLNB(random_state=0).fit(X, Y).predict([[0.2], [0.9]]).tolist()
    [[1, 0], [0, 1]]
    """

    s: float = positive(1.0, "smoothing of the label priors")
    pca: bool = flag(True, "project on the leading principal components")
    ratio: float = fraction(0.3, "number of components, as a share of the features")
    genetic: bool = flag(True, "choose a subset of the components by genetic search")
    population: int = count(20, "masks in a generation", least=3)
    generations: int = count(100, "most generations")
    random_state: Any = None

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        if self.pca:
            size = math.ceil(self.ratio * X.shape[1])
            self.mean_, self.components_ = memo.get(("pca", size), lambda: _principal_components(X, size))
        features = self._projected(X)
        self.mask_ = np.ones(features.shape[1], dtype=bool)
        if self.genetic and len(Y) > 1:
            fitness, random = (
                Fitness(features, Y, self.s, self.row_groups_),
                check_random_state(self.random_state),
            )
            found = best_mask(fitness, len(self.mask_), self.population, self.generations, random)
            self.mask_ = found if found.any() else self.mask_
        self.bayes_ = NaiveBayes.fit(Moments.by_class(features, Y), self.s).restricted(self.mask_)

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        scores = expit(self.bayes_.log_odds(self._projected(X)[:, self.mask_]))
        return Prediction(scores, scores >= 0.5)

    def _projected(self, X: Matrix) -> Array:
        if not self.pca:
            return dense(X)
        X = by_density(X, np.float64)
        if isinstance(X, np.ndarray):
            return (X - self.mean_) @ self.components_
        return multiply(X, self.components_) - self.mean_ @ self.components_


def _principal_components(X: Matrix, size: int) -> tuple[Array, Array]:
    n, d = X.shape
    require_memory(32 * d**2, f"MLNB's PCA of {d:,} features")
    X = by_density(X, np.float64)
    mean = X.mean(axis=0)
    if isinstance(X, np.ndarray):
        centred = X - mean
        scatter = centred.T @ centred
    else:
        scatter = safe_sparse_dot(X.T, X, dense_output=True) - n * np.outer(mean, mean)
    _, vectors = linalg.eigh(scatter, driver="evd", overwrite_a=True)
    return mean, np.ascontiguousarray(vectors[:, ::-1][:, :size])


def _blocks(n: int, groups: Array | None) -> tuple[Array, list[slice]]:
    """The real rows in the order of their blocks, and each block's place. The last block takes the rest."""
    n_blocks = min(_FITNESS_BLOCKS, n)
    sizes = np.full(n_blocks, n // n_blocks)
    sizes[-1] += n % n_blocks
    rows = real_rows(n, groups)
    block_of = cut_folds(np.arange(n), sizes, groups)[rows]
    ends = np.bincount(block_of).cumsum()
    return rows[np.argsort(block_of, kind="stable")], [slice(*pair) for pair in pairwise([0, *ends])]


class Fitness:
    """The mean of Hamming loss and ranking loss that a mask gets, cross-validated on ten consecutive blocks.

    What a feature says about a held-out row does not depend on the mask, so it is computed once. The masks of
    a generation are much alike, so their log odds are found as changes to those of their majority vote.
    """

    def __init__(self, X: Array, Y: Array, smoothing: float, groups: Array | None = None) -> None:
        rows, blocks = _blocks(len(Y), groups)
        X, Y, n_blocks = X[rows], Y[rows], len(blocks)
        (n, d), q = X.shape, Y.shape[1]
        require_memory(4 * n * d * q, f"MLNB's genetic search on {n:,} rows, {d:,} features and {q:,} labels")
        moments = [Moments.by_class(X[block], Y[block]) for block in blocks]
        self._truth, self._base = Y == 1, np.zeros(d, dtype=np.int8)
        self._evidence, self._log_odds = np.empty((d, n, q), dtype=np.float32), np.empty((n, q))
        # What one wrong decision, and one wrongly ordered pair, of each row adds to the fitness.
        self._costs = np.empty((n, 2))
        for b, block in enumerate(blocks):
            bayes = NaiveBayes.fit(Moments.stack(moments[:b] + moments[b + 1 :]).merged(), smoothing)
            bayes.evidence(X[block], out=self._evidence[:, block])
            self._log_odds[block] = bayes.prior
            n_pairs = self._truth[block].sum(axis=1) * (~self._truth[block]).sum(axis=1)
            self._costs[block, 0] = 1 / Y[block].size
            self._costs[block, 1] = 1 / np.maximum(n_pairs * np.count_nonzero(n_pairs), 1)
        self._costs /= 2 * n_blocks

    def __call__(self, masks: Array) -> Array:
        """Return the fitness, lower being better, of each row of `masks`."""
        majority = (masks.mean(axis=0) > 0.5).astype(np.int8)
        changes = np.vstack([majority - self._base, masks - majority])
        self._base = majority
        which, features = np.nonzero(changes)
        starts, signs = (
            np.searchsorted(which, np.arange(len(changes) + 1)),
            changes[which, features].astype(float),
        )
        return _losses(
            self._evidence, self._log_odds, self._truth, self._costs, starts, features.copy(), signs
        )


@compiled()
def _losses(
    evidence: Array, base: Array, truth: Array, costs: Array, starts: Array, features: Array, signs: Array
) -> Array:
    """Apply the first list of changes to `base` for good, then score each other list on top of it."""
    n_rows, q = base.shape
    losses, chunk = np.zeros(len(starts) - 2), max(1, _CHUNK_ENTRIES // q)
    # A few rows at a time, so that all the masks find their evidence in the cache.
    for first in range(0, n_rows, chunk):
        rows = slice(first, first + chunk)
        true_rows, true_labels = np.nonzero(truth[rows])
        z = base[rows].ravel()
        for change in range(len(starts) - 1):
            if change:
                z = base[rows].flatten()
            for at in range(starts[change], starts[change + 1]):
                sign, part = signs[at], evidence[features[at]][rows].ravel()
                for i in range(len(z)):
                    z[i] += sign * part[i]
            if change:
                losses[change - 1] += _loss(z.reshape(-1, q), true_rows, true_labels, costs[rows])
    return losses


@compiled()
def _loss(z: Array, true_rows: Array, true_labels: Array, costs: Array) -> float:
    """The rows' share of the fitness. The true labels' log odds become NaN, which no count includes."""
    loss, levels = 0.0, np.empty(len(true_rows))
    for at in range(len(levels)):
        row, label = true_rows[at], true_labels[at]
        loss += costs[row, 0] * (z[row, label] < 0)
        levels[at], z[row, label] = _lowest_tie(z[row, label]), np.nan
    for row in range(len(z)):
        loss += costs[row, 0] * _count_from(z[row], 0.0)
    for at in range(len(levels)):
        loss += costs[true_rows[at], 1] * _count_from(z[true_rows[at]], levels[at])
    return loss


@compiled()
def _count_from(values: Array, level: float) -> int:
    total = 0
    for i in range(len(values)):
        total += values[i] >= level
    return total


@compiled()
def _lowest_tie(z: float) -> float:
    """The lowest log odds whose score 1 / (1 + exp(-z)) rounds to that of z. Ties are ranking errors."""
    if z > 20:
        return -math.log((np.rint(math.exp(-z) / _EPSILON) + 0.5) * _EPSILON)
    return z if z >= -_LOG_LARGEST else -np.inf


_RATIOS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 1.0)
ALGORITHMS = [
    Algorithm(
        name=name,
        title=title,
        summary=summary,
        estimator=MLNB,
        citation="zhang2009feature",
        basis=Basis.CHECKED,
        family=Family.NEIGHBOURS,
        settings=settings,
        grid={"ratio": _RATIOS} if settings.get("pca", True) else {},
    )
    for name, title, summary, settings in (
        (
            "mlnb",
            "MLNB",
            "naive Bayes on principal components chosen by a (reconstructed) genetic search",
            {},
        ),
        ("mlnb-pca", "MLNB-PCA", "naive Bayes on the leading principal components", {"genetic": False}),
        ("mlnb-basic", "MLNB-basic", "Gaussian naive Bayes for each label", {"pca": False, "genetic": False}),
    )
]
