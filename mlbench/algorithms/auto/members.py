"""The members of `auto` besides its ridges: extra trees, neighbours and sparse logistic regressions."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit, logit
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.tree import ExtraTreeRegressor

from mlbench.algorithms._numerics.neighbours import most_neighbours, nearest_neighbours
from mlbench.algorithms.auto.ridges import total_variance
from mlbench.algorithms.auto.sample import Fitted, Member, Sample
from mlbench.algorithms.base import copy_for_solvers
from mlbench.algorithms.views import View
from mlbench.arrays import Array, Matrix, dense
from mlbench.unknown import known_cells

_PROJECTED_LABELS = 10
_SPARSE_TREES_BELOW = 0.04
_NEIGHBOURS = 20
_MEAN_WEIGHT = 0.01  # of a label's mean, beside a weight of 1 for all the rows that vote
_MOST_LOGISTIC_WORK = 1.5e7
# scikit-learn 1.8 replaced `penalty` by `l1_ratio`.
_L1 = {"penalty": "l1"} if getattr(LogisticRegression(), "penalty", None) == "l2" else {"l1_ratio": 1}


@dataclass(frozen=True)
class OnColumns:
    """A member that was fitted on some of the columns."""

    member: Member
    start: int
    stop: int

    def scores(self, X: Matrix) -> Array:
        return self.member.scores(X[:, self.start : self.stop])


@dataclass(frozen=True)
class AmongKnown:
    """Turns a member's weighted means of `_votes` into the share of yes among the known votes."""

    member: Member
    means: Array

    def scores(self, X: Matrix) -> Array:
        return self.shares(self.member.scores(X))

    def shares(self, votes: Array) -> Array:
        positive, known = np.hsplit(votes, 2)
        return (positive + _MEAN_WEIGHT * self.means) / (known + _MEAN_WEIGHT)


def _votes(sample: Sample) -> Array:
    """The labels. If some are unknown, a column for each label follows that says where it is known."""
    return np.hstack([sample.Y == 1, known_cells(sample.Y)]) if sample.has_unknown else sample.Y


def _voted(sample: Sample, member: Member, out_of_fold: Array) -> Fitted:
    if not sample.has_unknown:
        return Fitted(member, out_of_fold)
    among_known = AmongKnown(member, sample.means)
    return Fitted(among_known, among_known.shares(out_of_fold))


@dataclass(frozen=True)
class _Tree:
    """Keeps which training rows each leaf holds: with many labels that is far smaller than their means."""

    splits: ExtraTreeRegressor
    shares: sparse.csr_array

    def scores(self, X: Matrix, Y: sparse.csr_array) -> Array:
        return (self.shares[self.splits.apply(X, check_input=False)] @ Y).toarray()


@dataclass(frozen=True)
class Forest:
    trees: list[_Tree]
    Y: sparse.csr_array

    def scores(self, X: Matrix) -> Array:
        X = _single(X)
        return np.divide(sum(tree.scores(X, self.Y) for tree in self.trees), len(self.trees))


def extra_trees(sample: Sample, partitions: int, random: np.random.RandomState) -> Fitted:
    """One tree for each fold of each partition, so every partition has one that did not see a given row."""
    (n, d), q = sample.X.shape, sample.Y.shape[1]
    X, Y = _single(sample.X), sparse.csr_array(_votes(sample), dtype=np.float64)
    # An unknown cell stands at its label's mean, where it draws a split neither way.
    labels = np.where(known_cells(sample.Y), sample.Y, sample.means) if sample.has_unknown else Y
    by_column = sparse.csc_array(X) if X.size < _SPARSE_TREES_BELOW * n * d else np.asfortranarray(dense(X))
    n_features = max(1, int(min(100, max(0.1 * d, min(0.3 * d, 30)))))
    trees, out_of_fold = [], np.zeros(Y.shape)
    for held_out in (fold for _ in range(partitions) for fold in sample.folds(random)):
        targets = (
            labels @ random.normal(size=(q, _PROJECTED_LABELS)) if q > _PROJECTED_LABELS else dense(labels)
        )
        splits = ExtraTreeRegressor(
            min_samples_leaf=2, max_features=n_features, random_state=random.randint(2**31 - 1)
        ).fit(by_column, targets, sample_weight=1.0 - held_out, check_input=False)
        seen = np.flatnonzero(~held_out)
        leaves = splits.apply(X, check_input=False)[seen]
        shares = (1 / np.bincount(leaves)[leaves], (leaves, seen))
        trees.append(_Tree(splits, sparse.csr_array(shares, shape=(splits.tree_.node_count, n))))
        out_of_fold[held_out] += trees[-1].scores(X[held_out], Y)
    return _voted(sample, Forest(trees, Y), out_of_fold / partitions)


def _single(X: Matrix) -> Matrix:
    """X as scikit-learn's trees take it unchecked."""
    return copy_for_solvers(X.astype(np.float32))


@dataclass(frozen=True)
class Neighbours:
    """The mean labels of the 20 nearest rows, weighted 1/3, 1/4, 1/5 and so on. Copies share their places."""

    view: View
    rows: Matrix
    sizes: Array
    mean_labels: Array

    def scores(self, X: Matrix) -> Array:
        return self.votes(nearest_neighbours(self.rows, min(_NEIGHBOURS, len(self.sizes) - 1), self.view(X)))

    def votes(self, nearest: Array) -> Array:
        weight_up_to = np.append(0, np.cumsum(1 / np.arange(3, _NEIGHBOURS + 3)))
        reached = weight_up_to[np.minimum(self.sizes[nearest].cumsum(axis=1), _NEIGHBOURS)]
        weights = np.diff(reached, prepend=0) / reached[:, -1:]
        parts = weights.ravel(), nearest.ravel(), np.arange(0, nearest.size + 1, nearest.shape[1])
        return sparse.csr_array(parts, shape=(len(nearest), len(self.sizes))) @ self.mean_labels


def neighbours(sample: Sample) -> Fitted:
    view = sample.views.standard
    member = Neighbours(view, view(sample.distinct), sample.sizes, sample.over_copies(_votes(sample)))
    k = min(_NEIGHBOURS, most_neighbours(len(sample.sizes), sample.groups))
    nearest = nearest_neighbours(member.rows, k, groups=sample.groups)
    return _voted(sample, member, member.votes(nearest)[sample.copy_of])


@dataclass(frozen=True)
class Logistic:
    """The mean probability of each fold's models, whose sparse weights have the shape (features, labels)."""

    view: View
    folds: list[tuple[sparse.csr_array, Array]]

    def scores(self, X: Matrix) -> Array:
        X = self.view(X)
        return np.mean([expit(dense(X @ weights) + intercepts) for weights, intercepts in self.folds], axis=0)


def logistic_is_affordable(sample: Sample) -> bool:
    (n, q), X = sample.Y.shape, sample.X
    return ((X.size if sample.views.text_like else n * X.shape[1]) + 10 * n) * q <= _MOST_LOGISTIC_WORK


def sparse_logistic(sample: Sample, random: np.random.RandomState) -> Fitted:
    view = sample.views.ranked if sample.views.text_like else sample.views.standard
    X = view(sample.X)
    centre = np.zeros(X.shape[1]) if sample.views.text_like else X.mean(axis=0)
    spread = np.sqrt(total_variance(X, np.ones(X.shape[0])))
    scaled = X / spread if sample.views.text_like else (X - centre) / spread
    folds, out_of_fold = [], np.empty(sample.Y.shape)
    for held_out in sample.folds(random):
        rows, seed = scaled[~held_out], random.randint(2**31 - 1)
        solutions = np.column_stack([_lasso_logistic(rows, label, seed) for label in sample.Y[~held_out].T])
        weights = solutions[:-1] / spread
        folds.append((sparse.csr_array(weights), solutions[-1] - centre @ weights))
        out_of_fold[held_out] = expit(X[held_out] @ weights + folds[-1][1])
    return Fitted(Logistic(view, folds), out_of_fold)


def _lasso_logistic(X: Matrix, label: Array, seed: int) -> Array:
    """The weights, followed by the intercept."""
    if not (known := known_cells(label)).all():
        X, label = X[known], label[known]
    if label.all() or not label.any():
        return np.append(np.zeros(X.shape[1]), logit((label.sum() + 0.5) / (len(label) + 1)))
    model = LogisticRegression(
        C=5, solver="liblinear", intercept_scaling=5, tol=0.01, random_state=seed, **_L1
    )
    with (
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        config_context(assume_finite=True, skip_parameter_validation=True),
    ):
        model.fit(X, label)
    return np.append(model.coef_, model.intercept_)
