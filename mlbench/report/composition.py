"""Putting tables, tests and diagrams together as a report."""

import itertools
import string
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from mlbench.measures import file_name, find_measure
from mlbench.report import findings
from mlbench.report.analysis import comparison as analysis
from mlbench.report.analysis.bayesian import bayesian_tests
from mlbench.report.analysis.levels import series_of
from mlbench.report.analysis.results import Results
from mlbench.report.analysis.sweeps import SweepResults
from mlbench.report.bayesian import NO_TEST, bayesian_blocks, bayesian_sentence
from mlbench.report.convergence import convergence_blocks
from mlbench.report.document import Block, Bullets, Figure, Findings, Heading, Notice, Prose, slug
from mlbench.report.figures.ranks import diagram_figure
from mlbench.report.levels import levels_figures, levels_findings, levels_table
from mlbench.report.per_label import per_label_blocks
from mlbench.report.rank_wording import all_pairs_warnings, sentence
from mlbench.report.setup import setup
from mlbench.report.sweeps import sweep_blocks
from mlbench.report.tables.context import choices_tables, datasets_table, times_tables
from mlbench.report.tables.measures import (
    dataset_table,
    measure_table,
    ranking_advice,
    records_table,
    stacked_table,
)
from mlbench.report.tables.parameters import parameters_table
from mlbench.report.tables.ranks import control_table, friedman_table, overview_table
from mlbench.report.tables.table import Table
from mlbench.spec.protocol import Condition
from mlbench.spec.style import Style
from mlbench.stats.comparison import RankTests
from mlbench.store.predictions import Predictions


@dataclass(frozen=True)
class Extras:
    """The parts of a report that are made from kept predictions."""

    predictions: Predictions
    per_label: bool = False
    convergence: bool = False


def result_blocks(
    parts: Sequence[Results],
    sweeps: Sequence[SweepResults],
    *,
    times: bool,
    datasets_number: str = "",
    extras: Extras | None = None,
) -> list[Block]:
    """The setup and the data sets, each comparison and each sweep under its title, and the parameters."""
    datasets, parameters = datasets_table(parts, datasets_number), parameters_table(parts)
    blocks: list[Block] = [setup(parts, datasets, parameters), datasets] if parts else []
    series = series_of(parts)
    names = prefixes([*(levels[0] for levels in series), *sweeps])
    for levels, prefix in zip(series, names, strict=False):
        blocks += [Heading(levels[0].title)] if levels[0].title else []
        if len(levels) > 1:
            blocks += _series_blocks(levels, prefix, times, extras)
        else:
            blocks += [
                *_comparison_blocks(levels[0], prefix, times),
                *_extra_blocks(levels[0], prefix, extras),
            ]
    for sweep in sweeps:
        blocks += [Heading(sweep.title)] if sweep.title else []
        shown = list(sweep_blocks(sweep, f"{next(names)}sweep-", _figure_numbers(sweep.style)))
        blocks += [findings.of_sweep(sweep, shown), *shown]
    if parameters:
        blocks += [Heading("Parameters")] if any(isinstance(block, Heading) for block in blocks) else []
        blocks.append(parameters)
    return blocks


def _series_blocks(levels: Sequence[Results], prefix: str, times: bool, extras: Extras | None) -> list[Block]:
    """All levels of a condition side by side, then the tests of each level by itself."""
    style, depth = levels[0].style, 2 if levels[0].title else 1
    tables = [levels_table(levels, measure, prefix + file_name(measure)) for measure in style.measures]
    figures = list(levels_figures(levels, f"{prefix}levels-"))
    blocks: list[Block] = [levels_findings(levels, tables, figures), *tables, *figures]
    blocks += map(Notice, dict.fromkeys(text for results in levels for text in ranking_advice(results)))
    for results in levels:
        condition = results.protocol.condition
        own = f"{prefix}{slug(str(condition))}-"
        shown = [
            *_comparison_blocks(results, own, times, tables=False)[1:],
            *_extra_blocks(results, own, extras),
        ]
        blocks += [Heading(f"With {condition.description}", depth)] if shown else []
        blocks += [with_condition(block, condition) for block in shown]
    return blocks


def with_condition(block: Block, condition: Condition) -> Block:
    if isinstance(block, Table):
        return replace(block, title=f"{block.title}, with {condition.description}")
    if isinstance(block, Figure):
        return replace(block, caption=f"{block.caption} With {condition.description}.")
    return block


def _extra_blocks(results: Results, prefix: str, extras: Extras | None) -> list[Block]:
    blocks: list[Block] = []
    if extras and extras.per_label:
        blocks += per_label_blocks(results, extras.predictions, prefix)
    if extras and extras.convergence:
        blocks += convergence_blocks(results, extras.predictions, prefix)
    return blocks


def _comparison_blocks(results: Results, prefix: str, times: bool, tables: bool = True) -> list[Block]:
    style = results.style
    ranks = analysis.all_ranks(results)
    shown = _result_tables(results, prefix) if tables else []
    blocks: list[Block] = [*shown, *map(Notice, ranking_advice(results) if tables else ())]
    sentences = [*findings.best(results, ranks, shown)]
    if analysis.has_records(results):
        records = [records_table(results, f"{prefix}win-tie-loss")] if len(results.datasets) > 1 else []
        blocks += records
        sentences += findings.records(results, records)
    if analysis.has_rank_tests(results):
        rank_blocks, rank_sentences = _rank_tests(results, ranks, prefix)
        blocks += rank_blocks
        sentences += rank_sentences
    if bayesian := bayesian_tests(results):
        blocks += bayesian_blocks(bayesian, prefix, style.diagram_measures)
        sentences += [[bayesian_sentence(tests, measure)] for measure, tests in bayesian.items()]
    elif style.rope is not None:
        blocks.append(Notice(NO_TEST))
    blocks += choices_tables(results, prefix)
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
    return [
        measure_table(results, measure, prefix + file_name(measure)) for measure in results.style.measures
    ]


def _rank_tests(
    results: Results, ranks: Mapping[str, RankTests], prefix: str
) -> tuple[list[Block], list[Prose]]:
    style, by_title = results.style, findings.by_title(ranks)
    friedman = friedman_table(by_title, name=f"{prefix}friedman", number=style.numbers.get("friedman", ""))
    diagrams = list(_diagram_blocks(results, ranks, prefix))
    figures = [block for block in diagrams if isinstance(block, Figure)]
    sentences = [*findings.friedman(ranks, [friedman], figures)]
    tested = {title: each for title, each in by_title.items() if each.testable}
    if not (style.control and tested):
        return [friedman, *diagrams], sentences
    against = control_table(tested, name=f"{prefix}wilcoxon-control")
    return [friedman, against, *diagrams], [*sentences, *findings.wilcoxon(ranks, [against])]


def _diagram_blocks(results: Results, ranks: Mapping[str, RankTests], prefix: str) -> Iterator[Block]:
    style, warnings = results.style, []
    numbers = _figure_numbers(style)
    for measure in (each for each in style.diagram_measures or style.measures if each in ranks):
        comparison, title = ranks[measure], find_measure(measure).title
        tests = analysis.post_hoc_tests(results, comparison)
        yield Bullets([f"{title}: {sentence(comparison, test)}" for test in tests])
        for test in tests:
            name = f"{prefix}{test}-{file_name(measure)}"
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


def prefixes(parts: Sequence[Results | SweepResults]) -> Iterator[str]:
    """What keeps the file names of each part apart."""
    slugs = [slug(part.title)[:40].strip("-") for part in parts]
    by_title = [f"{each}-" if each else f"part{index}-" for index, each in enumerate(slugs, 1)]
    wanted = [
        (titled if len(parts) > 1 else "") if part.style.prefix is None else part.style.prefix
        for part, titled in zip(parts, by_title, strict=True)
    ]
    return (
        prefix if wanted.count(prefix) == 1 else f"part{index}-" for index, prefix in enumerate(wanted, 1)
    )
