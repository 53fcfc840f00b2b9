"""Self-tuning models: members that score each training row without it, joined by a logistic stack."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import check_random_state

from mlbench.algorithms.auto import members, ridges
from mlbench.algorithms.auto.sample import Fitted, Member, Recipe, Sample
from mlbench.algorithms.auto.stack import Stack, fit_stack, soft_logit, thresholds
from mlbench.algorithms.base import checked_groups, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import choice, count
from mlbench.algorithms.probabilistic import Probabilistic
from mlbench.arrays import Array, Matrix, require_memory
from mlbench.data.folds import real_rows
from mlbench.unknown import known_cells

# The stack's working arrays, each of the labels' shape, beside one for each member.
_WORKING_ARRAYS = 8
_EMBEDDING_MEMBERS = 2  # at most


@stores_parameters
class SelfTuning(Probabilistic):
    """Stacks the members that `_members` yields.

    Attributes
    ----------
    members_ : the fitted members, in the order of `stack_.weights`.
    """

    _most_members: ClassVar = 1
    takes_unknown = True

    decide: str = choice(
        "balanced",
        "the threshold: as low as costs 1% more errors, the best for micro F1, 0.5, or each label's best",
        ("balanced", "f1", "half", "per-label"),
    )
    embedded: int | None = count(None, "leading features that are sentence embeddings; --embed sets it", 0)
    random_state: int | None = None

    def _members(self, sample: Sample, random: np.random.RandomState) -> Iterator[Recipe]:
        raise NotImplementedError

    def _embedding_members(self, sample: Sample, random: np.random.RandomState) -> Iterator[Recipe]:
        return self._members(sample, random)

    def _fit_varying(self, X: Matrix, Y: Array, memo: Memo) -> None:
        key = tuple(item for item in self.get_params().items() if item[0] != "decide")
        self.members_, self.stack_, by_rule = memo.get(key, lambda: self._stacked(X, Y))
        self.threshold_ = by_rule[self.decide]
        if self.decide == "per-label":
            self.threshold_ = np.full(self.n_labels_, 0.5)
            self.threshold_[self.varying_] = by_rule[self.decide]

    def _stacked(self, X: Matrix, Y: Array) -> tuple[list[Member], Stack, dict[str, Any]]:
        if self.embedded and self.embedded > X.shape[1]:
            raise ValueError(f"embedded is {self.embedded}, but there are {X.shape[1]} features.")
        groups = self.row_groups_
        if not (labelled := known_cells(Y).any(axis=1)).all():
            X, Y = X[labelled], Y[labelled]
            groups = checked_groups(None if groups is None else groups[labelled], len(Y))
        n_members = self._most_members + (_EMBEDDING_MEMBERS if self.embedded else 0)
        require_memory(8 * Y.size * (n_members + _WORKING_ARRAYS), f"Stacking {Y.size:,} scores")
        real_labels = Y[real_rows(len(Y), groups)]
        fitted: list[Member] = []
        inputs = np.empty((n_members, *real_labels.shape))
        for member, out_of_fold in self._of_each_block(X, Y, groups):
            inputs[len(fitted)] = soft_logit(out_of_fold)
            fitted.append(member)
        inputs = inputs[: len(fitted)]
        stack = fit_stack(inputs, real_labels)
        return fitted, stack, thresholds(stack.probabilities(inputs), real_labels)

    def _of_each_block(self, X: Matrix, Y: Array, groups: Array | None) -> Iterator[Fitted]:
        """Embeddings get members of their own, so that the stack weighs them against the other features."""
        random, cut = check_random_state(self.random_state), self.embedded
        if not cut:
            yield from _fitted(partial(self._members, random=random), X, Y, groups)
            return
        for start, stop, recipes in ((cut, X.shape[1], self._members), (0, cut, self._embedding_members)):
            if start < stop:
                for member, scores in _fitted(partial(recipes, random=random), X[:, start:stop], Y, groups):
                    yield Fitted(members.OnColumns(member, start, stop), scores)

    def _probabilities(self, X: Matrix) -> Array:
        return self.stack_.probabilities([soft_logit(member.scores(X)) for member in self.members_])


def _fitted(
    recipes: Callable[[Sample], Iterator[Recipe]], X: Matrix, Y: Array, groups: Array | None
) -> Iterator[Fitted]:
    """Synthetic rows are for the members to learn from. Their settings and the stack come from real rows."""
    rows = real_rows(len(Y), groups)
    if groups is None or len(rows) == len(Y):
        real = whole = Sample(X, Y, groups)
    else:
        real, whole = Sample(X[rows], Y[rows], groups[rows]), Sample(X, Y)
    for recipe in recipes(real):
        member, out_of_fold = recipe(real)
        yield Fitted(member if whole is real else recipe(whole).member, out_of_fold)


class AutoRidge(SelfTuning):
    """Ridge regression on ranked features, with the penalty of least leave-one-out error.

    >>> X = np.arange(40.0)[:, None]
    >>> AutoRidge().fit(X, np.c_[X < 20, X >= 20]).predict([[35]])
    array([[0, 1]])
    """

    def _members(self, sample: Sample, random: np.random.RandomState) -> Iterator[Recipe]:
        yield ridges.linear_ridge(sample, random)


class AutoKernelRidge(SelfTuning):
    """Kernel ridge regression with the kernel, width and penalty of least leave-one-out error."""

    def _members(self, sample: Sample, random: np.random.RandomState) -> Iterator[Recipe]:
        best = min(ridges.tuned_kernels(sample, random), key=lambda tuned: tuned.error)
        yield partial(ridges.kernel_ridge, tuned=best, random=random)


@stores_parameters
class Auto(SelfTuning):
    """A stack of a ridge, three kernel ridges, extra trees, neighbours and sparse logistic regressions."""

    _most_members: ClassVar = 7

    partitions: int = count(30, "random partitions into five folds, with one tree a fold")

    def _members(self, sample: Sample, random: np.random.RandomState) -> Iterator[Recipe]:
        yield ridges.linear_ridge(sample, random)
        for tuned in ridges.tuned_kernels(sample, random):
            yield partial(ridges.kernel_ridge, tuned=tuned, random=random)
        yield partial(members.extra_trees, partitions=self.partitions, random=random)
        yield members.neighbours
        if members.logistic_is_affordable(sample):
            yield partial(members.sparse_logistic, random=random)

    def _embedding_members(self, sample: Sample, random: np.random.RandomState) -> Iterator[Recipe]:
        """No single coordinate of an embedding means anything, so trees and sparse weights are of no use."""
        yield ridges.linear_ridge(sample, random)
        [gaussian] = ridges.tuned_kernels(sample, random, n_kernels=1)
        yield partial(ridges.kernel_ridge, tuned=gaussian, random=random)


ALGORITHMS = [
    Algorithm(
        name,
        title,
        summary,
        estimator,
        "",
        Basis.OWN,
        family=Family.SELF_TUNING,
        test_settings={"partitions": 1} if estimator is Auto else {},
    )
    for name, title, summary, estimator in (
        ("auto", "Auto", "a stack of seven models; the one to try first", Auto),
        ("ridge", "Ridge", "ridge regression that picks its own penalty", AutoRidge),
        (
            "kernel-ridge",
            "Kernel ridge",
            "kernel ridge that picks its own kernel and penalty",
            AutoKernelRidge,
        ),
    )
]
