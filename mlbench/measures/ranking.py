"""Measures of how each row ranks its labels."""

from functools import cached_property

import numpy as np

from mlbench.arrays import Array
from mlbench.measures.counting import ratio


class Ranking:
    """Each row's labels from best to worst. A measure returns the values of the rows that count.

    A label that is not `known` is false and comes last, where it changes no rank.
    """

    def __init__(self, truth: Array, scores: Array, known: Array) -> None:
        scores = scores if known.all() else np.where(known, scores, -np.inf)
        # Reversing a stable sort puts the later of two tied labels first, as Zhang's code and Mulan do.
        order = np.argsort(scores, axis=1, kind="stable")[:, ::-1]
        self._scores = np.take_along_axis(scores, order, axis=1)
        self._truth = np.take_along_axis(truth, order, axis=1)
        self._true_so_far = np.cumsum(self._truth, axis=1, dtype=np.int32)
        self._rows, self._places = np.nonzero(self._truth)
        self._n_true = self._true_so_far[:, -1].astype(np.int64)
        self._n_known = known.sum(axis=1)
        self._n_false = self._n_known - self._n_true
        self._any_true = self._n_true > 0
        self._mixed = self._any_true & (self._n_false > 0)

    @cached_property
    def _worst_rank(self) -> Array:
        """For each place, the rank of the last label that has the same score."""
        n_labels = self._scores.shape[1]
        ranks = np.full(self._scores.shape, n_labels, dtype=np.int32)
        ends_tie = self._scores[:, :-1] != self._scores[:, 1:]
        np.copyto(ranks[:, :-1], np.arange(1, n_labels, dtype=np.int32), where=ends_tie)
        return np.minimum.accumulate(ranks[:, ::-1], axis=1)[:, ::-1]

    def _true_ranks(self, ties_lose: bool) -> tuple[Array, Array]:
        """Each true label's rank, and how many true labels have that rank or a better one."""
        ranks = self._worst_rank[self._rows, self._places] if ties_lose else self._places + 1
        return ranks, self._true_so_far[self._rows, ranks - 1]

    def _row_sums(self, values: Array) -> Array:
        return np.bincount(self._rows, weights=values, minlength=len(self._truth))

    def one_error(self, convention: str) -> Array:
        if convention == "mulan":
            return ~self._truth[:, 0]
        n_top = self._worst_rank[:, 0]
        n_true_top = self._true_so_far[np.arange(len(n_top)), n_top - 1]
        if convention == "zhang":
            return (n_true_top == 0)[self._mixed]
        return (n_true_top < n_top)[self._any_true]

    def coverage(self, convention: str) -> Array:
        ranks, _ = self._true_ranks(ties_lose=convention == "strict")
        depth = np.full(len(self._truth), 0 if convention == "mulan" else -1)
        last_true = np.cumsum(self._n_true)[self._any_true] - 1
        depth[self._any_true] = ranks[last_true] - 1
        return depth[self._any_true] if convention == "strict" else depth

    def ranking_loss(self, convention: str) -> Array:
        ranks, n_true_above = self._true_ranks(ties_lose=convention != "mulan")
        loss = ratio(self._row_sums(ranks - n_true_above), self._n_true * self._n_false)
        return loss if convention == "mulan" else loss[self._mixed]

    def average_precision(self, convention: str) -> Array:
        ranks, n_true_above = self._true_ranks(ties_lose=convention == "strict")
        precision = ratio(self._row_sums(n_true_above / ranks), self._n_true)
        return precision[self._mixed if convention == "zhang" else self._any_true]

    def normalised_coverage(self, convention: str) -> Array:
        n_known = self._n_known[self._any_true] if convention == "strict" else self._n_known
        return self.coverage(convention) / n_known

    def precision_at(self, k: int) -> Array:
        """The share of true labels among the k best. Rows without a true label count, as 0."""
        return self._row_sums(self._places_when_ties_lose() < k) / k

    def ndcg_at(self, k: int) -> Array:
        """The discounted gain of the k best over the most possible. Rows without a true label count, as 0."""
        places = self._places_when_ties_lose()
        gain = self._row_sums((places < k) / np.log2(places + 2))
        most = np.cumsum(1 / np.log2(np.arange(self._truth.shape[1]) + 2))
        return gain / most[np.clip(self._n_true, 1, k) - 1]

    def _places_when_ties_lose(self) -> Array:
        """Each true label's place from 0, when it comes after the false labels of the same score."""
        ranks, n_true_above = self._true_ranks(ties_lose=True)
        return ranks - n_true_above + self._true_so_far[self._rows, self._places] - 1
