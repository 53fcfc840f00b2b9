"""Self-tuning models: members that score each training row without it, joined by a logistic stack."""

from collections.abc import Iterator
from functools import partial
from typing import ClassVar

import numpy as np
from sklearn.utils import check_random_state

from mlbench.algorithms.auto import members, ridges
from mlbench.algorithms.auto.sample import Member, Recipe, Sample
from mlbench.algorithms.auto.stack import Stack, fit_stack, soft_logit, thresholds
from mlbench.algorithms.base import stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import choice, count
from mlbench.algorithms.probabilistic import Probabilistic
from mlbench.arrays import Array, Matrix, require_memory
from mlbench.data.folds import real_rows

# The stack's working arrays, each of the labels' shape, beside one for each member.
_WORKING_ARRAYS = 8


@stores_parameters
class SelfTuning(Probabilistic):
    """Stacks the members that `_members` yields.

    Attributes
    ----------
    members_ : the fitted members, in the order of `stack_.weights`.
    """

    _most_members: ClassVar = 1

    decide: str = choice(
        "balanced",
        "the threshold: as low as costs 1% more errors, the best for micro F1, or 0.5",
        ("balanced", "f1", "half"),
    )
    random_state: int | None = None

    def _members(self, sample: Sample, random: np.random.RandomState) -> Iterator[Recipe]:
        raise NotImplementedError

    def _fit_varying(self, X: Matrix, Y: Array, memo: Memo) -> None:
        key = tuple(item for item in self.get_params().items() if item[0] != "decide")
        self.members_, self.stack_, by_rule = memo.get(key, lambda: self._stacked(X, Y))
        self.threshold_ = by_rule[self.decide]

    def _stacked(self, X: Matrix, Y: Array) -> tuple[list[Member], Stack, dict[str, float]]:
        require_memory(8 * Y.size * (self._most_members + _WORKING_ARRAYS), f"Stacking {Y.size:,} scores")
        # Synthetic rows are for the members to learn from. Their settings and the stack come from real rows.
        groups, rows = self.row_groups_, real_rows(len(Y), self.row_groups_)
        if groups is None or len(rows) == len(Y):
            real = whole = Sample(X, Y, groups)
        else:
            real, whole = Sample(X[rows], Y[rows], groups[rows]), Sample(X, Y)
        fitted: list[Member] = []
        inputs = np.empty((self._most_members, *real.Y.shape))
        for recipe in self._members(real, check_random_state(self.random_state)):
            member, out_of_fold = recipe(real)
            inputs[len(fitted)] = soft_logit(out_of_fold)
            fitted.append(member if whole is real else recipe(whole).member)
        inputs = inputs[: len(fitted)]
        stack = fit_stack(inputs, real.Y)
        return fitted, stack, thresholds(stack.probabilities(inputs), real.Y)

    def _probabilities(self, X: Matrix) -> Array:
        return self.stack_.probabilities([soft_logit(member.scores(X)) for member in self.members_])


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
