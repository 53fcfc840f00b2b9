"""The critical-difference diagram of a rank test."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from mlbench.report.document import Figure
from mlbench.report.figures import diagrams
from mlbench.report.rank_wording import dataset_count, p_text
from mlbench.stats.comparison import TESTS, RankTests


def diagram(ranks: RankTests, test: str = "nemenyi") -> diagrams.Diagram:
    ordered = {name: ranks.average_ranks[name] for name in ranks.order}
    if not ranks.testable:
        return diagrams.Diagram(ordered, note="Too few data sets or algorithms for a test.")
    note = ""
    if not ranks.friedman.rejects:
        note = f"Friedman's test does not reject (p = {p_text(ranks.friedman.p_value)})."
    if test == "bonferroni-dunn":
        return diagrams.Diagram(ordered, cd=ranks.cd(test), control=ranks.required_control, note=note)
    return diagrams.Diagram(ordered, ranks.groups(test), ranks.cd(test), note=note)


def how_to_read(ranks: RankTests, test: str) -> str:
    reading = "Bars join algorithms that the test does not separate"
    if test == "bonferroni-dunn":
        reading = f"The bar reaches one CD to each side of {ranks.control}; algorithms beyond it differ"
    return f"{reading} ({TESTS[test]}, α = {ranks.alpha:g})."


def diagram_figure(
    ranks: RankTests,
    test: str = "nemenyi",
    *,
    name: str = "",
    subject: str = "",
    number: str = "",
    latex: Mapping[str, str] | None = None,
) -> Figure:
    """The test's diagram. `subject` opens the caption, and is usually the measure."""
    titled = f"{subject}: average ranks" if subject else "Average ranks"
    caption = f"{titled} over {dataset_count(ranks)}, the best at the right. {how_to_read(ranks, test)}"
    draw = partial(diagrams.draw, replace(diagram(ranks, test), latex=latex or {}))
    title = f"{subject}: {TESTS[test]} diagram" if subject else f"{TESTS[test]} diagram"
    return Figure(name or test, caption, draw, number, title)
