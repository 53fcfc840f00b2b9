"""The benchmark's figures: ranks, wins, failures and times of many algorithms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median, multimode
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlbench import stats
from mlbench.algorithms.entry import Basis
from mlbench.algorithms.registry import ALGORITHMS
from mlbench.arrays import Array
from mlbench.grouping import grouped
from mlbench.measures import find_measure
from mlbench.report.analysis import comparison as analysis
from mlbench.report.analysis.bayesian import BayesianTests, rope_of
from mlbench.report.analysis.results import Results
from mlbench.spec.protocol import SCALING_AXIS

# Trials on these chose the recipes of our methods, so only the others test them fairly.
GUIDING_SETS = ("arts", "birds", "emotions", "enron", "medical", "yeast")
ELO_ANCHOR = "BR"


class Rating(NamedTuple):
    """An Elo rating within its 95% interval. The data cannot tell a method from the first of its tier."""

    low: float
    rating: float
    high: float
    tier: int


@dataclass(frozen=True)
class Leaderboard:
    """The first of the results' measures orders the algorithms.

    Attributes
    ----------
    own : the user's algorithms.
    kinds : for each data set, "text", "images", "biology" or "other".
    has_one_rule : whether decisions are by the common rule for thresholds, and not each method's own.
    defaults : by data set and algorithm, the first measure's mean with no tuning; NaN after a failure.
    """

    title: str
    results: Results
    own: Sequence[str]
    kinds: Mapping[str, str]
    has_one_rule: bool
    defaults: Mapping[tuple[str, str], float]

    @property
    def measures(self) -> Sequence[str]:
        return self.results.style.measures

    @cached_property
    def ranks(self) -> dict[str, stats.RankTests]:
        return {measure: self.ranks_on(self.results.datasets, measure) for measure in self.measures}

    @property
    def order(self) -> list[str]:
        return self.ranks[self.measures[0]].order

    def top(self, n: int) -> list[str]:
        """The n best of the shipped algorithms, with the user's wherever they stand."""
        shipped = [name for name in self.order if name not in self.own][:n]
        return [name for name in self.order if name in (*shipped, *self.own)]

    def ranks_on(self, datasets: Sequence[str], measure: str, control: str | None = None) -> stats.RankTests:
        table, better = self._means[measure].loc[list(datasets)], find_measure(measure).higher_is_better
        return stats.compare(table, higher_is_better=better, control=control, alpha=self.results.style.alpha)

    def elo(self, measure: str) -> dict[str, Rating]:
        """Over the data sets that the ranks have, and in the ranks' order. It is empty without any."""
        ranks = self.ranks[measure]
        if not ranks.datasets:
            return {}
        anchor = ranks.order.index(ELO_ANCHOR) if ELO_ANCHOR in ranks.order else None
        found = stats.elo([self._merits(name, ranks.order, measure) for name in ranks.datasets], anchor)
        lows, highs = found.intervals.T.tolist()
        ratings = map(Rating, lows, found.ratings.tolist(), highs, found.tiers(range(len(lows))))
        return dict(zip(ranks.order, ratings, strict=True))

    def _merits(self, dataset: str, algorithms: Sequence[str], measure: str) -> Array:
        """A row for each split. A method that failed on the data set loses on all of them."""
        sign = 1 if find_measure(measure).higher_is_better else -1
        values = (sign * self.results.values(dataset, name, measure) for name in algorithms)
        return np.column_stack(np.broadcast_arrays(*(each if len(each) else -np.inf for each in values)))

    @cached_property
    def bayesian(self) -> list[BayesianTests]:
        """On the first measure: each of the user's algorithms against all others, or else the neighbours."""
        measure = self.measures[0]
        if (rope := rope_of(self.results, measure)) is None or not self.ranks[measure].testable:
            return []
        controls: Sequence[str | None] = self.own or [None]
        ranked = self.results.only(algorithms=self.order)
        return [
            BayesianTests.over_datasets(analysis.ranks(ranked.with_control(name), measure), rope)
            for name in controls
        ]

    def ranks_by_kind(self) -> dict[str, stats.RankTests]:
        by_kind = grouped(self.results.datasets, self.kinds.__getitem__)
        kinds = sorted(by_kind, key=["text", "images", "biology", "other"].index)
        return {kind: self.ranks_on(by_kind[kind], self.measures[0]) for kind in kinds}

    @cached_property
    def win_shares(self) -> dict[str, float]:
        """Of all pairs of a data set and a measure, the share in which each is best. A tie is divided."""
        merits = np.hstack([list(ranks.merits.values()) for ranks in self.ranks.values()])
        is_best = merits == merits.max(axis=0)
        shares = (is_best / is_best.sum(axis=0)).sum(axis=1) / max(merits.shape[1], 1)
        return dict(zip(self.results.algorithms, shares.tolist(), strict=True))

    def win_rate(self, first: str, second: str) -> float:
        """The share of data sets on which the first is better by the leading measure. A tie counts half."""
        merits = self.ranks[self.measures[0]].merits
        return float(np.mean(np.sign(np.subtract(merits[first], merits[second])) + 1) / 2)

    def failures(self, algorithm: str) -> list[str]:
        return [name for name in self.results.datasets if self.results.entries[name, algorithm].has_failed]

    @cached_property
    def ours(self) -> list[str]:
        """mlbench's own methods."""
        methods = analysis.methods([self.results])
        ours = {method for method, listing in ALGORITHMS.index.items() if listing.basis == Basis.OWN}
        return [name for name in self.order if methods.get(name) in ours]

    def rank_with_defaults(self, algorithm: str) -> float | None:
        """Its average rank on the first measure if it alone were not tuned."""
        ranks = self.ranks[self.measures[0]]
        if not ranks.datasets or any((name, algorithm) not in self.defaults for name in ranks.datasets):
            return None
        sign = 1 if find_measure(self.measures[0]).higher_is_better else -1
        others = self._means[self.measures[0]].loc[list(ranks.datasets)].drop(columns=algorithm).to_numpy()
        untuned = np.array([[self.defaults[name, algorithm]] for name in ranks.datasets])
        leads = np.nan_to_num(sign * (others - untuned), nan=1).round(12)
        return float(np.mean(1 + ((np.sign(leads) + 1) / 2).sum(axis=1)))

    def trials(self, algorithm: str) -> list[int]:
        """The numbers that its searches had, rising; none where they were not recorded."""
        return sorted({row.search.trials for row in self.results.rows(algorithm=algorithm)} - {0})

    def edge_share(self, algorithm: str | None = None) -> float | None:
        """Of the searches that tuned a parameter, the share that ended on an edge which could be moved."""
        searches = (row.search for row in self.results.rows(algorithm=algorithm))
        ends = [bool(each.on_edge) for each in searches if each.grid.keys() - {SCALING_AXIS}]
        return sum(ends) / len(ends) if ends else None

    @cached_property
    def machine(self) -> str:
        """The one that ran the most data sets by itself. A tie goes by name."""
        return max(multimode(self._sole_machines.values()), default="")

    @cached_property
    def timed_datasets(self) -> list[str]:
        return [name for name, machine in self._sole_machines.items() if machine == self.machine]

    @cached_property
    def cpu_seconds(self) -> dict[str, float]:
        """The median of a task's search and fit, for the algorithms that ran the timed data sets there."""
        timed = {
            name: [row for dataset in self.timed_datasets for row in self.results.rows(dataset, name)]
            for name in self.results.algorithms
        }
        return {
            name: median(row.search.cpu_seconds + row.result.cpu_seconds for row in rows)
            for name, rows in timed.items()
            if {row.origin.hardware for row in rows} == {self.machine}
        }

    @cached_property
    def _sole_machines(self) -> dict[str, str]:
        """For each data set on which one machine ran all the shipped algorithms, that machine."""
        shipped = [name for name in self.results.algorithms if name not in self.own]
        machines = {
            dataset: {row.origin.hardware for name in shipped for row in self.results.rows(dataset, name)}
            for dataset in self.results.datasets
        }
        return {dataset: found.pop() for dataset, found in machines.items() if len(found) == 1}

    def pareto_front(self) -> list[str]:
        """From fast to slow, each algorithm that ranks better than all faster ones."""
        ranks, front = self.ranks[self.measures[0]].average_ranks, list[str]()
        for name in sorted(self.cpu_seconds, key=lambda name: (self.cpu_seconds[name], ranks[name])):
            if not front or ranks[name] < ranks[front[-1]]:
                front.append(name)
        return front

    @cached_property
    def _means(self) -> dict[str, pd.DataFrame]:
        return {measure: analysis.ranked_means(self.results, measure) for measure in self.measures}
