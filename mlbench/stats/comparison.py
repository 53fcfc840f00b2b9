"""Every rank test of one table of results."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from mlbench.errors import InputError, match_name
from mlbench.stats.groups import joined_runs
from mlbench.stats.ranks import Friedman, average_ranks, bonferroni_dunn_cd, friedman, nemenyi_cd
from mlbench.stats.signed_ranks import holm, wilcoxon

if TYPE_CHECKING:
    import pandas as pd

TESTS = {"nemenyi": "Nemenyi", "bonferroni-dunn": "Bonferroni-Dunn", "wilcoxon-holm": "Wilcoxon-Holm"}


@dataclass(frozen=True)
class Pair:
    """Wilcoxon's test of two algorithms. `r_plus` is the rank sum where `first` is better."""

    first: str
    second: str
    r_plus: float
    r_minus: float
    p_value: float
    adjusted_p_value: float


@dataclass(frozen=True)
class RankTests:
    """Every rank test of one measure. A `test` argument is one of `TESTS`.

    Attributes
    ----------
    datasets : those that have a figure for every algorithm. Only they are ranked.
    left_out : the other data sets, each with the algorithms that it lacks.
    average_ranks : by algorithm, in the table's order.
    merits : by algorithm, its figure on each of `datasets`, negated where lower is better.
    """

    datasets: tuple[str, ...]
    left_out: dict[str, tuple[str, ...]]
    average_ranks: dict[str, float]
    friedman: Friedman
    nemenyi_cd: float
    bonferroni_dunn_cd: float
    merits: dict[str, tuple[float, ...]] = field(repr=False)
    control: str | None
    alpha: float

    @property
    def testable(self) -> bool:
        return len(self.datasets) > 1 and len(self.average_ranks) > 1

    @property
    def order(self) -> list[str]:
        """The algorithms, the best first. Equal ranks go by name, so the table's order changes no group."""
        return sorted(self.average_ranks, key=lambda name: (self.average_ranks[name], name))

    @property
    def tests(self) -> list[str]:
        """The post-hoc tests that apply."""
        return [test for test in TESTS if self.testable and (test != "bonferroni-dunn" or self.control)]

    @property
    def required_control(self) -> str:
        if self.control is None:
            raise InputError("This test needs a control: give --control.")
        return self.control

    @cached_property
    def pairs(self) -> dict[tuple[str, str], Pair]:
        """Wilcoxon's tests by the two names, the better average rank first. Holm runs over all pairs."""
        return {(pair.first, pair.second): pair for pair in self._tested(combinations(self.order, 2))}

    @cached_property
    def against_control(self) -> dict[str, Pair]:
        """Wilcoxon's tests of the control against each rival, by rival. Holm runs over these alone."""
        control = self.required_control
        rivals = (name for name in self.average_ranks if name != control)
        return {pair.second: pair for pair in self._tested((control, rival) for rival in rivals)}

    def place(self, algorithm: str) -> int:
        """From 1. Algorithms of equal average rank share the better place."""
        return 1 + sum(rank < self.average_ranks[algorithm] for rank in self.average_ranks.values())

    def differing_rivals(self, *, better: bool) -> list[str]:
        """Those that Wilcoxon's test finds better than the control, or worse. The best comes first."""
        pairs = (self.against_control[name] for name in self.order if name != self.control)
        differing = (pair for pair in pairs if pair.adjusted_p_value < self.alpha)
        return [pair.second for pair in differing if (pair.r_minus > pair.r_plus) == better]

    def cd(self, test: str) -> float | None:
        """The test's critical difference. Wilcoxon-Holm has none."""
        return {
            "nemenyi": self.nemenyi_cd,
            "bonferroni-dunn": self.bonferroni_dunn_cd,
            "wilcoxon-holm": None,
        }[test]

    def differ(self, a: str, b: str, test: str = "nemenyi") -> bool:
        """Whether the post-hoc test separates two algorithms. Friedman's verdict is not consulted."""
        if a == b or not self.testable:
            return False
        if (cd := self.cd(test)) is not None:
            return abs(self.average_ranks[a] - self.average_ranks[b]) >= cd
        return self._pair(a, b).adjusted_p_value < self.alpha

    def beats(self, a: str, b: str, test: str = "nemenyi") -> bool:
        """Whether the post-hoc test finds `a` better than `b`."""
        if not self.differ(a, b, test):
            return False
        if self.cd(test) is not None:
            return self.average_ranks[a] < self.average_ranks[b]
        pair = self._pair(a, b)
        return a == (pair.first if pair.r_plus > pair.r_minus else pair.second)

    def standing(self, rival: str, test: str) -> int:
        """1 where the control beats the rival, -1 where it loses, else 0. Friedman's test must reject."""
        if self.control is None or not self.friedman.rejects:
            return 0
        return self.beats(self.control, rival, test) - self.beats(rival, self.control, test)

    def groups(self, test: str = "nemenyi") -> list[tuple[str, ...]]:
        """What the diagram's bars join. For Bonferroni-Dunn, all that lie in the control's interval."""
        if test == "bonferroni-dunn":
            return [tuple(name for name in self.order if not self.differ(name, self.required_control, test))]
        return joined_runs(self.order, partial(self.differ, test=test))

    def _pair(self, a: str, b: str) -> Pair:
        return self.pairs.get((a, b)) or self.pairs[b, a]

    def _tested(self, family: Iterable[tuple[str, str]]) -> list[Pair]:
        tests = {(a, b): wilcoxon(self.merits[a], self.merits[b]) for a, b in family}
        adjusted = holm([test.p_value for test in tests.values()]).tolist()
        return [
            Pair(a, b, test.r_plus, test.r_minus, test.p_value, p)
            for ((a, b), test), p in zip(tests.items(), adjusted, strict=True)
        ]


def compare(
    frame: "pd.DataFrame", *, higher_is_better: bool, control: str | None = None, alpha: float = 0.05
) -> RankTests:
    """Run the rank tests on a table with a row a data set and a column an algorithm. NaN marks a gap.

    >>> import pandas as pd
    >>> table = pd.DataFrame({"A": [0.9, 0.8, 0.7], "B": [0.5, 0.6, 0.9]}, index=["x", "y", "z"])
    >>> comparison = compare(table, higher_is_better=True)
    >>> comparison.order, comparison.friedman.rejects
    (['A', 'B'], False)
    """
    algorithms, datasets = np.array(frame.columns.map(str), object), np.array(frame.index.map(str), object)
    for kind, names in (("algorithm", list(algorithms)), ("data set", list(datasets))):
        if len(set(names)) < len(names):
            raise InputError(f"The {kind} {max(names, key=names.count)!r} occurs more than once.")
    scores = frame.to_numpy(np.float64, na_value=np.nan) * (1 if higher_is_better else -1)
    gaps = np.isnan(scores)
    complete = ~gaps.any(axis=1)
    scores = scores[complete]
    n, k = scores.shape
    ranks = dict(zip(algorithms, average_ranks(scores, higher_is_better=True).tolist(), strict=True))
    return RankTests(
        datasets=tuple(datasets[complete]),
        left_out={
            name: tuple(algorithms[row]) for name, row in zip(datasets, gaps, strict=True) if row.any()
        },
        average_ranks=ranks,
        friedman=friedman(scores, alpha),
        nemenyi_cd=nemenyi_cd(k, n, alpha),
        bonferroni_dunn_cd=bonferroni_dunn_cd(k, n, alpha),
        merits=dict(zip(algorithms, map(tuple, scores.T.tolist()), strict=True)),
        control=None if control is None else match_name(control, algorithms, "control algorithm"),
        alpha=alpha,
    )
