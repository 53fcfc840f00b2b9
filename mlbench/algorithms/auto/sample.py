"""The training rows as the members see them: in three views, and with their copies and groups known."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse

from mlbench.algorithms._numerics.products import by_density
from mlbench.algorithms.views import Views
from mlbench.arrays import Array, Matrix
from mlbench.data import copies
from mlbench.data.folds import cut_folds
from mlbench.unknown import has_unknown, known_cells, known_means, labels_by_known_rows

_FOLDS = 5


class Member(Protocol):
    def scores(self, X: Matrix) -> Array:
        """Estimates of the labels, which may lie outside 0..1."""


class Fitted(NamedTuple):
    """A member, and for each training row its scores when fitted without that row and its group."""

    member: Member
    out_of_fold: Array


class Part(NamedTuple):
    """Labels that are known on the same rows, and each distinct row's number of copies among those."""

    labels: Array | slice
    sizes: Array


class Sample:
    """Training rows. The copies of a row count as one distinct row, and a group is only ever left out whole.

    Attributes
    ----------
    copy_of : for each row, the number of its distinct row.
    sizes, distinct, mean_labels : each distinct row's number of copies, features and mean known labels.
    means : each label's mean over the rows where it is known.
    groups : each distinct row's group; None if no group has two.
    """

    def __init__(self, X: Matrix, Y: Array, groups: Array | None = None) -> None:
        self.X, self.Y, self.views = by_density(X, np.float64), Y, Views(X)
        self.has_unknown, self.means = has_unknown(Y), known_means(Y)
        alike = _first_copies(self.X)
        if groups is not None:
            joined = copies.units(self.X, groups)
            groups = groups if joined is None else joined
            alike = copies.first_equal(np.column_stack([alike, groups]).astype(np.float64))
        first, self.copy_of, self.sizes = np.unique(alike, return_inverse=True, return_counts=True)
        self.distinct = self.X[first]
        self.groups = None if groups is None or len(np.unique(groups)) == len(first) else groups[first]

    @cached_property
    def mean_labels(self) -> Array:
        if not self.has_unknown:
            return self.over_copies(self.Y)
        return self.over_copies(np.nan_to_num(self.Y)) / np.maximum(
            self.over_copies(known_cells(self.Y)), 1e-99
        )

    @cached_property
    def parts(self) -> list[Part]:
        if not self.has_unknown:
            return [Part(slice(None), self.sizes)]
        return [
            Part(labels, np.bincount(self.copy_of[rows], minlength=len(self.sizes)))
            for labels, rows in labels_by_known_rows(self.Y)
        ]

    def over_copies(self, values: Array) -> Array:
        """Each distinct row's mean of the values of its copies."""
        shares = sparse.csr_array((1 / self.sizes[self.copy_of], (self.copy_of, np.arange(len(self.Y)))))
        return shares @ values

    def folds(self, random: np.random.RandomState) -> Iterator[Array]:
        """Masks of the held-out rows of five random folds, or of one a group if there are fewer groups."""
        order = random.permutation(len(self.sizes)).argsort()
        fold_of = cut_folds(order, _FOLDS, self.groups)[self.copy_of]
        return (fold_of == fold for fold in range(fold_of.max() + 1))


# Fits a member, whose settings are chosen already, on any sample.
Recipe = Callable[[Sample], Fitted]


def _first_copies(X: Matrix) -> Array:
    """For each row, the first that equals it. Categories are no copies: leaving one out hides all it says."""
    first = copies.first_equal(X)
    n_distinct = len(np.unique(first))
    are_categories = n_distinct == 1 or len(first) >= copies.CATEGORY_REPEATS * n_distinct
    return np.arange(len(first)) if are_categories else first
