"""The rank tests of one table of results, and the tables, diagrams and sentences that report them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from mlbench import stats
from mlbench.errors import InputError, match_name
from mlbench.report.document import Block, Bullets, Figure, Heading, Paragraph
from mlbench.report.figures import diagrams
from mlbench.report.tables.table import Cell, Table

TESTS = {"nemenyi": "Nemenyi", "bonferroni-dunn": "Bonferroni-Dunn", "wilcoxon-holm": "Wilcoxon-Holm"}
FEW_DATASETS = 5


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
class RankComparison:
    """Every rank test of one measure. A `test` argument is one of `TESTS`.

    Attributes
    ----------
    datasets : those that have a figure for every algorithm. Only they are ranked.
    left_out : the other data sets, each with the algorithms that it lacks.
    average_ranks : by algorithm, in the table's order.
    pairs : by the two names, the better average rank first.
    """

    datasets: tuple[str, ...]
    left_out: dict[str, tuple[str, ...]]
    average_ranks: dict[str, float]
    friedman: stats.Friedman
    nemenyi_cd: float
    bonferroni_dunn_cd: float
    pairs: dict[tuple[str, str], Pair]
    control: str | None
    alpha: float

    @property
    def testable(self) -> bool:
        return len(self.datasets) > 1 and len(self.average_ranks) > 1

    @property
    def order(self) -> list[str]:
        """The algorithms, the best first."""
        return _best_first(self.average_ranks)

    @property
    def tests(self) -> list[str]:
        """The post-hoc tests that apply."""
        return [test for test in TESTS if self.testable and (test != "bonferroni-dunn" or self.control)]

    @property
    def warnings(self) -> list[str]:
        found = []
        if self.left_out:
            gaps = "; ".join(
                f"{name} (no figure for {_listed(lacks)})" for name, lacks in self.left_out.items()
            )
            found.append(f"Left out of the ranking: {gaps}.")
        if not self.testable:
            found.append("Rank tests need at least two algorithms and two complete data sets.")
        elif len(self.datasets) <= FEW_DATASETS or self.nemenyi_cd > len(self.average_ranks) - 1:
            found.append(
                f"With {len(self.average_ranks)} algorithms on {len(self.datasets)} data sets the rank tests "
                "have little power, and their p-values are rough."
            )
        return found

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
        return (self.pairs.get((a, b)) or self.pairs[b, a]).adjusted_p_value < self.alpha

    def beats(self, a: str, b: str, test: str = "nemenyi") -> bool:
        """Whether the post-hoc test finds `a` better than `b`."""
        if not self.differ(a, b, test):
            return False
        if self.cd(test) is not None:
            return self.average_ranks[a] < self.average_ranks[b]
        pair = self.pairs.get((a, b)) or self.pairs[b, a]
        return a == (pair.first if pair.r_plus > pair.r_minus else pair.second)

    def groups(self, test: str = "nemenyi") -> list[tuple[str, ...]]:
        """What the diagram's bars join. For Bonferroni-Dunn, all that lie in the control's interval."""
        if test == "bonferroni-dunn":
            return [tuple(name for name in self.order if not self.differ(name, self._control(), test))]
        return stats.joined_runs(self.order, partial(self.differ, test=test))

    def friedman_sentence(self) -> str:
        if not self.testable:
            return "Friedman's test does not apply."
        result = self.friedman
        text = (
            f"Friedman's test {'rejects' if result.rejects else 'does not reject'} equal performance at "
            f"α = {self.alpha:g}: χ² = {result.chi2:.3f}, F{result.df} = {_figure(result.f)}, "
            f"critical value {_figure(result.critical_f)}, p = {_p(result.p_value)}."
        )
        if result.f == math.inf:
            text += " All data sets give the same order, and p is the exact chance of that."
        return text

    def sentence(self, test: str = "nemenyi") -> str:
        """What a post-hoc test found: the groups that its diagram shows."""
        cd = self.cd(test)
        subject = f"The {TESTS[test]} test" + (f" (CD = {_figure(cd)})" if cd else "")
        if test == "bonferroni-dunn":
            control = self._control()
            verdicts = {
                "better than": [name for name in self.order if self.beats(control, name, test)],
                "worse than": [name for name in self.order if self.beats(name, control, test)],
                "not separated from": [name for name in self.groups(test)[0] if name != control],
            }
            found = "; ".join(f"{verdict} {_listed(names)}" for verdict, names in verdicts.items() if names)
            text = f"{subject} finds {control} {found}."
        elif groups := self.groups(test):
            listed = "; ".join(f"{{{', '.join(group)}}}" for group in groups)
            text = f"{subject} finds no significant difference within {listed}."
        else:
            text = f"{subject} separates each algorithm from the next in rank."
        if not self.friedman.rejects and any(self.differ(a, b, test) for a, b in self._tested_pairs(test)):
            text += " As Friedman's test does not reject, the differences that it finds are not established."
        return text

    def sentences(self, tests: Iterable[str] | None = None) -> list[str]:
        """Friedman's verdict, then that of each post-hoc test."""
        return [self.friedman_sentence(), *map(self.sentence, self.tests if tests is None else tests)]

    def diagram(self, test: str = "nemenyi") -> diagrams.Diagram:
        ranks = {name: self.average_ranks[name] for name in self.order}
        if not self.testable:
            return diagrams.Diagram(ranks, note="Too few data sets or algorithms for a test.")
        note = ""
        if not self.friedman.rejects:
            note = f"Friedman's test does not reject (p = {_p(self.friedman.p_value)})."
        if test == "bonferroni-dunn":
            return diagrams.Diagram(ranks, cd=self.cd(test), control=self._control(), note=note)
        return diagrams.Diagram(ranks, self.groups(test), self.cd(test), note=note)

    def figure(self, test: str = "nemenyi", *, name: str = "", subject: str = "", number: str = "") -> Figure:
        """The test's diagram. `subject` opens the caption, and is usually the measure."""
        if test == "bonferroni-dunn":
            reading = f"The bar reaches one CD to each side of {self._control()}; algorithms beyond it differ"
        else:
            reading = "A bar joins algorithms that the test does not separate"
        caption = (
            f"{_titled(subject)} over {self._dataset_count()}, the best at the right. "
            f"{reading} ({TESTS[test]}, α = {self.alpha:g})."
        )
        return Figure(name or test, caption, partial(diagrams.draw, self.diagram(test)), number)

    def rank_table(self, *, name: str = "average-ranks", subject: str = "") -> Table:
        best = min(self.average_ranks.values(), default=0)
        ranks = [(algorithm, self.average_ranks[algorithm]) for algorithm in self.order]
        return Table(
            name,
            _titled(subject),
            f"Over {self._dataset_count()}. Rank 1 is the best, and ties share their mean rank.",
            ["Algorithm", "Average rank"],
            [
                [algorithm, Cell(f"{rank:.3f}", rank == best) if self.datasets else "–"]
                for algorithm, rank in ranks
            ],
        )

    def wilcoxon_table(self, *, name: str = "wilcoxon-holm", subject: str = "") -> Table:
        return Table(
            name,
            f"{subject}: Wilcoxon signed-rank tests" if subject else "Wilcoxon signed-rank tests",
            f"Two-sided, over {self._dataset_count()}. R+ sums the ranks where the first is better. "
            f"Bold: below α = {self.alpha:g} after Holm's correction over all pairs.",
            ["First", "Second", "R+", "R−", "p", "Adjusted p"],
            [
                [
                    pair.first,
                    pair.second,
                    f"{pair.r_plus:.1f}",
                    f"{pair.r_minus:.1f}",
                    _p(pair.p_value),
                    Cell(_p(pair.adjusted_p_value), self.differ(pair.first, pair.second, "wilcoxon-holm")),
                ]
                for pair in self.pairs.values()
            ],
        )

    def blocks(self) -> list[Block]:
        """A whole report: ranks, warnings, and each test's verdict and diagram."""
        blocks: list[Block] = [self.rank_table(), Bullets(self.warnings)]
        if self.testable:
            blocks += [Heading("Friedman"), Paragraph(self.friedman_sentence())]
            for test in self.tests:
                blocks += [Heading(TESTS[test]), Paragraph(self.sentence(test)), self.figure(test)]
            blocks.append(self.wilcoxon_table())
        return blocks

    def as_dict(self) -> dict[str, Any]:
        """Plain values for JSON. None stands for infinity, and for a test that does not apply."""

        def tested(value: float) -> float | None:
            return value if self.testable and math.isfinite(value) else None

        return {
            "average_ranks": self.average_ranks,
            "friedman_chi2": tested(self.friedman.chi2),
            "friedman_f": tested(self.friedman.f),
            "p_value": tested(self.friedman.p_value),
            "critical_f": tested(self.friedman.critical_f),
            "friedman_rejects": self.friedman.rejects,
            "nemenyi_cd": tested(self.nemenyi_cd),
            "bonferroni_dunn_cd": tested(self.bonferroni_dunn_cd),
            "alpha": self.alpha,
            "control": self.control,
            "groups": {test: list(map(list, self.groups(test))) for test in self.tests},
            "wilcoxon": [vars(pair) for pair in self.pairs.values()] if self.testable else [],
            "datasets": list(self.datasets),
            "left_out": list(self.left_out),
            "warnings": self.warnings,
        }

    def _control(self) -> str:
        if self.control is None:
            raise InputError("The Bonferroni-Dunn test needs a control: give --control.")
        return self.control

    def _tested_pairs(self, test: str) -> list[tuple[str, str]]:
        return [pair for pair in self.pairs if test != "bonferroni-dunn" or self.control in pair]

    def _dataset_count(self) -> str:
        return "1 data set" if len(self.datasets) == 1 else f"{len(self.datasets)} data sets"


def compare(
    frame: pd.DataFrame, *, higher_is_better: bool, control: str | None = None, alpha: float = 0.05
) -> RankComparison:
    """Run the rank tests on a table with a row a data set and a column an algorithm. NaN marks a gap.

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
    ranks = dict(zip(algorithms, stats.average_ranks(scores, higher_is_better=True).tolist(), strict=True))
    return RankComparison(
        datasets=tuple(datasets[complete]),
        left_out={
            name: tuple(algorithms[row]) for name, row in zip(datasets, gaps, strict=True) if row.any()
        },
        average_ranks=ranks,
        friedman=stats.friedman(scores, alpha),
        nemenyi_cd=stats.nemenyi_cd(k, n, alpha),
        bonferroni_dunn_cd=stats.bonferroni_dunn_cd(k, n, alpha),
        pairs=_pairs(dict(zip(algorithms, scores.T, strict=True)), _best_first(ranks)),
        control=None if control is None else match_name(control, algorithms, "control algorithm"),
        alpha=alpha,
    )


def friedman_table(
    by_measure: Mapping[str, RankComparison], *, name: str = "friedman", number: str = ""
) -> Table:
    """Friedman's test with one row a measure."""
    rows = []
    for measure, comparison in by_measure.items():
        result = comparison.friedman
        figures = [*map(_figure, (result.chi2, result.f, result.critical_f)), _p(result.p_value)]
        verdict = [*figures, "yes" if result.rejects else "no"] if comparison.testable else ["–"] * 5
        rows.append([measure, str(len(comparison.average_ranks)), str(len(comparison.datasets)), *verdict])
    alphas = _listed(list(dict.fromkeys(f"{comparison.alpha:g}" for comparison in by_measure.values())))
    return Table(
        name,
        "Friedman's test",
        f"For k algorithms on N data sets: Iman and Davenport's F, and its critical value at α = {alphas}.",
        ["Measure", "k", "N", "χ²", "F", "Critical F", "p", "Rejects"],
        rows,
        notes=list(dict.fromkeys(text for comparison in by_measure.values() for text in comparison.warnings)),
        number=number,
    )


def _pairs(scores: Mapping[str, np.ndarray], order: Sequence[str]) -> dict[tuple[str, str], Pair]:
    tests = {(a, b): stats.wilcoxon(scores[a], scores[b]) for a, b in combinations(order, 2)}
    adjusted = stats.holm([test.p_value for test in tests.values()]).tolist()
    return {
        (a, b): Pair(a, b, test.r_plus, test.r_minus, test.p_value, p)
        for ((a, b), test), p in zip(tests.items(), adjusted, strict=True)
    }


def _best_first(ranks: Mapping[str, float]) -> list[str]:
    """Equal ranks go by name, so that the order of a table's columns changes no group."""
    return sorted(ranks, key=lambda name: (ranks[name], name))


def _titled(subject: str) -> str:
    return f"{subject}: average ranks" if subject else "Average ranks"


def _listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def _figure(value: float) -> str:
    return "∞" if value == math.inf else f"{value:.3f}"


def _p(value: float) -> str:
    return f"{value:.4f}" if value >= 0.0001 else f"{value:.1e}"
