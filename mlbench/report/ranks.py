"""`mlbench.compare`: the rank tests of a table, with the sentences, tables and diagrams that report them."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from mlbench import stats
from mlbench.report import rank_wording
from mlbench.report.document import Block, Figure, Findings, Heading, Notice, Paragraph
from mlbench.report.figures.diagrams import Diagram
from mlbench.report.figures.ranks import diagram, diagram_figure
from mlbench.report.tables.ranks import control_table, friedman_table, rank_table, wilcoxon_table
from mlbench.report.tables.table import Table
from mlbench.stats.comparison import TESTS, Pair

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["TESTS", "Pair", "RankComparison", "compare", "friedman_table"]


class RankComparison(stats.RankTests):
    """The numbers of `mlbench.stats.RankTests`, and ways to show them."""

    @property
    def warnings(self) -> list[str]:
        return [
            *rank_wording.ranking_warnings(self),
            *rank_wording.all_pairs_warnings(self),
            *(rank_wording.control_warnings(self) if len(self.average_ranks) > 2 else ()),
        ]

    def friedman_sentence(self) -> str:
        return rank_wording.friedman_sentence(self)

    def sentence(self, test: str = "nemenyi") -> str:
        """What a post-hoc test found: the groups that its diagram shows."""
        return rank_wording.sentence(self, test)

    def sentences(self, tests: Iterable[str] | None = None) -> list[str]:
        """Friedman's verdict, then that of each post-hoc test."""
        return [self.friedman_sentence(), *map(self.sentence, self.tests if tests is None else tests)]

    def diagram(self, test: str = "nemenyi") -> Diagram:
        return diagram(self, test)

    def figure(self, test: str = "nemenyi", *, name: str = "", subject: str = "", number: str = "") -> Figure:
        """The test's diagram. `subject` opens the caption, and is usually the measure."""
        return diagram_figure(self, test, name=name, subject=subject, number=number)

    def rank_table(self, *, name: str = "average-ranks", subject: str = "") -> Table:
        return rank_table(self, name=name, subject=subject)

    def wilcoxon_table(self, *, name: str = "wilcoxon-holm", subject: str = "") -> Table:
        return wilcoxon_table(self, name=name, subject=subject)

    def blocks(self) -> list[Block]:
        """A whole report: ranks, warnings, and each test's verdict and diagram."""
        blocks: list[Block] = [self.rank_table(), *map(Notice, self.warnings)]
        if self.testable:
            blocks.append(Findings("", [[rank_wording.leader_sentence(self)], [self.friedman_sentence()]]))
            blocks += [Heading("Friedman"), Paragraph(self.friedman_sentence())]
            for test in self.tests:
                blocks += [Heading(TESTS[test]), Paragraph(self.sentence(test)), self.figure(test)]
            blocks.append(self.wilcoxon_table())
            if self.control:
                blocks.append(control_table({"": self}))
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
            "wilcoxon_control": (
                [vars(pair) for pair in self.against_control.values()]
                if self.testable and self.control
                else []
            ),
            "datasets": list(self.datasets),
            "left_out": list(self.left_out),
            "warnings": self.warnings,
        }


def compare(
    frame: "pd.DataFrame", *, higher_is_better: bool, control: str | None = None, alpha: float = 0.05
) -> RankComparison:
    """Run the rank tests on a table with a row a data set and a column an algorithm. NaN marks a gap.

    >>> import pandas as pd
    >>> table = pd.DataFrame({"A": [0.9, 0.8, 0.7], "B": [0.5, 0.6, 0.9]}, index=["x", "y", "z"])
    >>> comparison = compare(table, higher_is_better=True)
    >>> comparison.order, comparison.friedman.rejects
    (['A', 'B'], False)
    """
    tests = stats.compare(frame, higher_is_better=higher_is_better, control=control, alpha=alpha)
    return RankComparison(**vars(tests))
