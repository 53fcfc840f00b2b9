"""Putting tables, tests and diagrams together as a report."""

import itertools
import re
import string
from collections.abc import Iterator, Mapping, Sequence

from mlbench.analysis import comparison as analysis
from mlbench.analysis.results import Results
from mlbench.analysis.style import Style
from mlbench.analysis.sweeps import SweepResults
from mlbench.measures import find_measure
from mlbench.report import findings
from mlbench.report.document import Block, Bullets, Figure, Findings, Heading, Notice, Prose
from mlbench.report.figures.ranks import diagram_figure
from mlbench.report.rank_wording import all_pairs_warnings, sentence
from mlbench.report.setup import setup
from mlbench.report.sweeps import sweep_blocks
from mlbench.report.tables.context import choices_table, datasets_table, times_tables
from mlbench.report.tables.measures import dataset_table, measure_table, records_table, stacked_table
from mlbench.report.tables.parameters import parameters_table
from mlbench.report.tables.ranks import control_table, friedman_table, overview_table
from mlbench.report.tables.table import Table
from mlbench.stats.comparison import RankTests


def result_blocks(
    parts: Sequence[Results],
    sweeps: Sequence[SweepResults],
    *,
    times: bool,
    datasets_number: str = "",
) -> list[Block]:
    """The setup and the data sets, each comparison and each sweep under its title, and the parameters."""
    datasets, parameters = datasets_table(parts, datasets_number), parameters_table(parts)
    blocks: list[Block] = [setup(parts, datasets, parameters), datasets] if parts else []
    prefixes = _prefixes([part.title for part in parts] + [sweep.title for sweep in sweeps])
    for results in parts:
        blocks += [Heading(results.title)] if results.title else []
        blocks += _comparison_blocks(results, next(prefixes), times)
    for sweep in sweeps:
        blocks += [Heading(sweep.title)] if sweep.title else []
        blocks += sweep_blocks(sweep, f"{next(prefixes)}sweep-", _figure_numbers(sweep.style))
    if parameters:
        blocks += [Heading("Parameters")] if any(isinstance(block, Heading) for block in blocks) else []
        blocks.append(parameters)
    return blocks


def _comparison_blocks(results: Results, prefix: str, times: bool) -> list[Block]:
    style = results.style
    ranks = {measure: analysis.ranks(results, measure) for measure in style.measures}
    tables = _result_tables(results, prefix)
    blocks: list[Block] = [*tables]
    sentences = [*findings.best(results, ranks, tables)]
    if analysis.has_records(results):
        records = [records_table(results, f"{prefix}win-tie-loss")] if len(results.datasets) > 1 else []
        blocks += records
        sentences += findings.records(results, records)
    if analysis.has_rank_tests(results):
        rank_blocks, rank_sentences = _rank_tests(results, ranks, prefix)
        blocks += rank_blocks
        sentences += rank_sentences
    choices = (
        choices_table(results, each, f"{prefix}chosen-{_lowered(each, results.algorithms)}")
        for each in results.algorithms
    )
    blocks += filter(None, choices)
    if times or "times" in style.numbers:
        blocks += times_tables(results, f"{prefix}times")
    testable = findings.by_title({measure: each for measure, each in ranks.items() if each.testable})
    overview = overview_table(testable, name=f"{prefix}overview") if testable else None
    return [Findings(results.title, sentences, overview), *blocks]


def _result_tables(results: Results, prefix: str) -> list[Table]:
    layout = results.style.layout or ("datasets" if len(results.datasets) == 1 else "measures")
    if layout == "stacked":
        return [stacked_table(results, f"{prefix}stacked")]
    if layout == "datasets":
        return [dataset_table(results, dataset, f"{prefix}on-{dataset}") for dataset in results.datasets]
    return [measure_table(results, measure, prefix + measure) for measure in results.style.measures]


def _rank_tests(
    results: Results, ranks: Mapping[str, RankTests], prefix: str
) -> tuple[list[Block], list[Prose]]:
    style, by_title = results.style, findings.by_title(ranks)
    friedman = friedman_table(by_title, name=f"{prefix}friedman", number=style.numbers.get("friedman", ""))
    diagrams = list(_diagram_blocks(results, ranks, prefix))
    figures = [block for block in diagrams if isinstance(block, Figure)]
    sentences = [*findings.friedman(ranks, friedman, figures)]
    tested = {title: each for title, each in by_title.items() if each.testable}
    if not (style.control and tested):
        return [friedman, *diagrams], sentences
    against = control_table(tested, name=f"{prefix}wilcoxon-control")
    return [friedman, against, *diagrams], [*sentences, *findings.wilcoxon(ranks, against)]


def _diagram_blocks(results: Results, ranks: Mapping[str, RankTests], prefix: str) -> Iterator[Block]:
    style, warnings = results.style, []
    numbers = _figure_numbers(style)
    for measure in (each for each in style.diagram_measures or style.measures if each in ranks):
        comparison, title = ranks[measure], find_measure(measure).title
        tests = analysis.post_hoc_tests(results, comparison)
        yield Bullets([f"{title}: {sentence(comparison, test)}" for test in tests])
        for test in tests:
            name = f"{prefix}{test}-{measure}"
            yield diagram_figure(
                comparison, test, name=name, subject=title, number=next(numbers), latex=style.latex
            )
        warnings += all_pairs_warnings(comparison) if "wilcoxon-holm" in tests else []
    yield from map(Notice, dict.fromkeys(warnings))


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
