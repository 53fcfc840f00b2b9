"""Putting tables, tests and diagrams together as a report."""

import itertools
import re
import string
from collections.abc import Iterator, Sequence

from mlbench.analysis import comparison as analysis
from mlbench.analysis.results import Results
from mlbench.analysis.style import Style
from mlbench.analysis.sweeps import SweepResults
from mlbench.measures import find_measure
from mlbench.report.document import Block, Bullets, Heading
from mlbench.report.figures.ranks import diagram_figure
from mlbench.report.rank_wording import sentence
from mlbench.report.sweeps import sweep_blocks
from mlbench.report.tables.context import choices_table, datasets_table, times_tables
from mlbench.report.tables.measures import dataset_table, measure_table
from mlbench.report.tables.ranks import control_table, friedman_table


def result_blocks(
    parts: Sequence[Results],
    sweeps: Sequence[SweepResults],
    *,
    times: bool,
    datasets_number: str = "",
) -> list[Block]:
    """The data sets, then each comparison and each sweep under its title."""
    blocks: list[Block] = [datasets_table(parts, datasets_number)] if parts else []
    prefixes = _prefixes([part.title for part in parts] + [sweep.title for sweep in sweeps])
    for results in parts:
        blocks += [Heading(results.title)] if results.title else []
        blocks += _comparison_blocks(results, next(prefixes), times)
    for sweep in sweeps:
        blocks += [Heading(sweep.title)] if sweep.title else []
        blocks += sweep_blocks(sweep, f"{next(prefixes)}sweep-", _figure_numbers(sweep.style))
    return blocks


def _comparison_blocks(results: Results, prefix: str, times: bool) -> list[Block]:
    style = results.style
    blocks: list[Block] = []
    if style.layout == "datasets" or (style.layout is None and len(results.datasets) == 1):
        blocks += [dataset_table(results, dataset, f"{prefix}on-{dataset}") for dataset in results.datasets]
    else:
        blocks += [measure_table(results, measure, prefix + measure) for measure in style.measures]
    if style.diagrams != () and len(results.datasets) > 1 and len(results.algorithms) > 1:
        blocks += _rank_blocks(results, prefix)
    choices = (
        choices_table(results, each, f"{prefix}chosen-{_lowered(each, results.algorithms)}")
        for each in results.algorithms
    )
    blocks += filter(None, choices)
    if times or "times" in style.numbers:
        blocks += times_tables(results, f"{prefix}times")
    return blocks


def _rank_blocks(results: Results, prefix: str) -> list[Block]:
    style = results.style
    ranks = {measure: analysis.ranks(results, measure) for measure in style.measures}
    by_title = {find_measure(measure).title: each for measure, each in ranks.items()}
    blocks: list[Block] = [
        friedman_table(by_title, name=f"{prefix}friedman", number=style.numbers.get("friedman", ""))
    ]
    if style.control and (tested := {title: each for title, each in by_title.items() if each.testable}):
        blocks.append(control_table(tested, name=f"{prefix}wilcoxon-control"))
    numbers = _figure_numbers(style)
    for measure in (each for each in style.diagram_measures or style.measures if each in ranks):
        comparison, title = ranks[measure], find_measure(measure).title
        tests = [test for test in comparison.tests if style.diagrams is None or test in style.diagrams]
        blocks.append(Bullets([f"{title}: {sentence(comparison, test)}" for test in tests]))
        blocks += [
            diagram_figure(
                comparison, test, name=f"{prefix}{test}-{measure}", subject=title, number=next(numbers)
            )
            for test in tests
        ]
    return blocks


def _figure_numbers(style: Style) -> Iterator[str]:
    """3a, 3b, ... where the experiment says that its diagrams are Figure 3."""
    number = style.numbers.get("diagrams")
    letters = string.ascii_lowercase if number else ""
    return itertools.chain((f"{number}{letter}" for letter in letters), itertools.repeat(""))


def _prefixes(titles: Sequence[str]) -> Iterator[str]:
    """What keeps the file names of each part apart."""
    if len(titles) == 1:
        return iter([""])
    slugs = [_slug(title)[:40].strip("-") for title in titles]
    return (
        f"{slug}-" if slug and slugs.count(slug) == 1 else f"part{index}-"
        for index, slug in enumerate(slugs, 1)
    )


def _slug(title: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", title.lower().replace("'", "")).strip("-")


def _lowered(name: str, among: Sequence[str]) -> str:
    return _slug(name) if [_slug(other) for other in among].count(_slug(name)) == 1 else name
