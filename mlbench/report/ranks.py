"""`mlbench.compare`: the rank tests of a table, with the sentences, tables and diagrams that report them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from mlbench import stats
from mlbench.report import rank_wording
from mlbench.report.analysis.bayesian import BayesianTests
from mlbench.report.bayesian import bayesian_blocks, bayesian_sentence
from mlbench.report.document import Block, Figure, Findings, Heading, Notice, Paragraph
from mlbench.report.figures.ranks import diagram_figure
from mlbench.report.tables.ranks import control_table, rank_table, wilcoxon_table
from mlbench.stats.bayesian import check_rope
from mlbench.stats.comparison import TESTS

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class RankComparison(stats.RankTests):
    """The numbers of `mlbench.stats.RankTests`, and ways to show them."""

    rope: float | None = None

    @cached_property
    def bayesian(self) -> BayesianTests | None:
        """With a rope: the control against each rival or, without one, each algorithm against the next."""
        return (
            BayesianTests.over_datasets(self, self.rope) if self.testable and self.rope is not None else None
        )

    @property
    def warnings(self) -> list[str]:
        return [
            *rank_wording.ranking_warnings(self),
            *rank_wording.all_pairs_warnings(self),
            *(rank_wording.control_warnings(self) if len(self.average_ranks) > 2 else ()),
        ]

    def sentences(self) -> list[str]:
        """Friedman's verdict, then that of each post-hoc test, and of the Bayesian test."""
        return [
            rank_wording.friedman_sentence(self),
            *(rank_wording.sentence(self, each) for each in self.tests),
            *([bayesian_sentence(self.bayesian)] if self.bayesian else ()),
        ]

    def figure(self, test: str = "nemenyi") -> Figure:
        """The test's diagram. Its `draw()` gives a matplotlib figure."""
        return diagram_figure(self, test)

    def blocks(self) -> list[Block]:
        """A whole report: ranks, warnings, and each test's verdict and diagram."""
        blocks: list[Block] = [rank_table(self), *map(Notice, self.warnings)]
        if self.testable:
            friedman = rank_wording.friedman_sentence(self)
            blocks.append(Findings("", [[rank_wording.leader_sentence(self)], [friedman]]))
            blocks += [Heading("Friedman"), Paragraph(friedman)]
            for test in self.tests:
                blocks += [
                    Heading(TESTS[test]),
                    Paragraph(rank_wording.sentence(self, test)),
                    self.figure(test),
                ]
            blocks.append(wilcoxon_table(self))
            if self.control:
                blocks.append(control_table({"": self}))
        if self.bayesian:
            blocks += [Heading("Bayesian signed-rank test"), *bayesian_blocks({"": self.bayesian})]
        return blocks

    def as_dict(self) -> dict[str, Any]:
        """Plain values for JSON. None stands for infinity, and for a test that does not apply."""

        def tested(value: float) -> float | None:
            return value if self.testable and math.isfinite(value) else None

        against = self.against_control if self.testable and self.control else {}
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
            "wilcoxon_control": [vars(pair) for pair in against.values()],
            "datasets": list(self.datasets),
            "left_out": list(self.left_out),
            "warnings": self.warnings,
            **(self._bayesian_figures() if self.rope is not None else {}),
        }

    def _bayesian_figures(self) -> dict[str, Any]:
        tests = self.bayesian
        found: dict[str, Any] = {"rope": self.rope, "bayesian_pairs": tests.as_list() if tests else []}
        if self.control:
            found["bayesian"] = (
                {rival: each.as_dict() for (_, rival), each in tests.pairs.items()} if tests else {}
            )
        return found


def compare(
    frame: "pd.DataFrame",
    *,
    higher_is_better: bool,
    control: str | None = None,
    alpha: float = 0.05,
    rope: float | None = None,
) -> RankComparison:
    """Run the rank tests on a table with a row a data set and a column an algorithm. NaN marks a gap.

    With `rope`, the largest difference that counts as none, the result also has `bayesian`.

    >>> import pandas as pd
    >>> table = pd.DataFrame({"A": [0.9, 0.8, 0.7], "B": [0.5, 0.6, 0.9]}, index=["x", "y", "z"])
    >>> comparison = compare(table, higher_is_better=True)
    >>> comparison.order, comparison.friedman.rejects
    (['A', 'B'], False)
    """
    tests = stats.compare(frame, higher_is_better=higher_is_better, control=control, alpha=alpha)
    return RankComparison(**vars(tests), rope=None if rope is None else check_rope(rope))
