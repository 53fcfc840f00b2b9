"""Which pairs of algorithms the Bayesian tests compare, and by which test."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

from mlbench import stats
from mlbench.measures import file_name, find_measure
from mlbench.report.analysis import comparison as analysis
from mlbench.report.analysis.results import Results


@dataclass(frozen=True)
class BayesianTests:
    """On one measure: the control against each rival or, without one, each algorithm against the next."""

    pairs: Mapping[tuple[str, str], stats.Chances]
    rope: float
    ranks: stats.RankTests

    @classmethod
    def over_datasets(cls, ranks: stats.RankTests, rope: float) -> Self:
        merits = ranks.merits
        return cls(
            {(a, b): stats.signed_rank(merits[a], merits[b], rope) for a, b in _pairs(ranks)}, rope, ranks
        )

    @classmethod
    def over_folds(cls, results: Results, measure: str, rope: float) -> Self:
        [dataset], sign = results.datasets, 1 if find_measure(measure).higher_is_better else -1
        merits = {name: sign * results.values(dataset, name, measure) for name in results.algorithms}
        ratio, ranks = analysis.test_to_train(results, dataset), analysis.ranks(results, measure)
        return cls(
            {(a, b): stats.correlated_t(merits[a], merits[b], rope, ratio) for a, b in _pairs(ranks)},
            rope,
            ranks,
        )

    @property
    def is_over_folds(self) -> bool:
        return len(self.ranks.datasets) == 1

    def verdict(self, pair: tuple[str, str]) -> str:
        """The outcome that has a probability of at least 1 - α, if any."""
        outcome, chance = max(self.pairs[pair].as_dict().items(), key=lambda item: item[1])
        return outcome if chance >= 1 - self.ranks.alpha else "undecided"

    def as_list(self) -> list[dict[str, Any]]:
        return [{"first": a, "second": b, **chances.as_dict()} for (a, b), chances in self.pairs.items()]


def rope_of(results: Results, measure: str) -> float | None:
    rope = results.style.rope
    return rope.get(file_name(measure)) if isinstance(rope, Mapping) else rope


def tested_measures(results: Results) -> list[str]:
    """Those that have a rope, and enough results for a test."""
    roped = [measure for measure in results.style.measures if rope_of(results, measure) is not None]
    if len(results.datasets) > 1:
        return [measure for measure in roped if analysis.ranks(results, measure).testable]
    return [measure for measure in roped if _with_folds(results, measure)]


def bayesian_tests(results: Results) -> dict[str, BayesianTests]:
    found = {}
    for measure in tested_measures(results):
        rope = rope_of(results, measure) or 0.0
        if len(results.datasets) > 1:
            found[measure] = BayesianTests.over_datasets(analysis.ranks(results, measure), rope)
        else:
            paired = results.only(algorithms=_with_folds(results, measure))
            found[measure] = BayesianTests.over_folds(paired, measure, rope)
    return found


def _with_folds(results: Results, measure: str) -> list[str]:
    """The algorithms that can be paired on the one data set. A given split has only one set of test rows."""
    [dataset], control = results.datasets, results.style.control
    names = [name for name in results.algorithms if len(results.values(dataset, name, measure)) > 1]
    return names if len(names) > 1 and control in (None, *names) and not results.protocol.is_given else []


def _pairs(ranks: stats.RankTests) -> Iterator[tuple[str, str]]:
    if ranks.control:
        return ((ranks.control, name) for name in ranks.average_ranks if name != ranks.control)
    return pairwise(ranks.order)
