"""All levels of a condition at once: as rows within each data set, and as curves."""

from collections.abc import Iterator, Sequence
from functools import partial

from mlbench.grouping import unique
from mlbench.measures import file_name, find_measure
from mlbench.report import findings
from mlbench.report.analysis import comparison as analysis
from mlbench.report.analysis.results import Results
from mlbench.report.document import Figure, Findings, Prose, See
from mlbench.report.figures.curves import Curves, draw_curves, in_figures
from mlbench.report.tables.captions import caption, with_arrow
from mlbench.report.tables.measures import gap_notes, gaps, measure_section, unranked_notes
from mlbench.report.tables.table import Row, Table


def levels_table(levels: Sequence[Results], measure: str, name: str) -> Table:
    """Each level is ranked and tested by itself."""
    first = levels[0]
    sections = {
        f"{results.protocol.condition.level:g}": measure_section(results, measure) for results in levels
    }
    rows: list[Row] = [
        [dataset, level, *section.rows[number][1:]]
        for number, dataset in enumerate(first.datasets)
        for level, section in sections.items()
    ]
    footer: list[Row] = [
        [line[0], level, *line[1:]] for level, section in sections.items() for line in section.footer
    ]
    notes = (
        note
        for results in levels
        for note in (*gap_notes(results, [measure]), *unranked_notes(results, [measure]))
    )
    return Table(
        name,
        f"{with_arrow(measure)} with {first.protocol.condition.subject}",
        caption(first),
        ["Data set", first.protocol.condition.column_title, *first.algorithms],
        rows,
        sorted(footer, key=lambda line: line[0] == "Average rank"),
        unique(notes),
        first.style.numbers.get(measure, ""),
        [
            f"With {results.protocol.condition}, {gap}"
            for results in levels
            for gap in gaps(results, [measure])
        ],
        keys=2,
    )


def levels_figures(levels: Sequence[Results], prefix: str) -> Iterator[Figure]:
    first, values = levels[0], [results.protocol.condition.level for results in levels]
    for measure in first.style.measures:
        lines = level_lines(levels, measure).items()
        plotted = (Curves(dataset, find_measure(measure).title, each) for dataset, each in lines)
        groups = in_figures([each for each in plotted if not each.is_empty])
        for number, plots in enumerate(groups, 1):
            yield Figure(
                prefix + file_name(measure) + (f"-{number}" if len(groups) > 1 else ""),
                f"{find_measure(measure).title} against the {first.protocol.condition.axis_title.lower()}. "
                f"{'Higher' if find_measure(measure).higher_is_better else 'Lower'} is better.",
                partial(draw_curves, plots, first.protocol.condition.axis_title, values),
            )


def levels_findings(
    levels: Sequence[Results], tables: Sequence[Table], figures: Sequence[Figure]
) -> Findings:
    first = levels[0]
    drawn: Prose = [" and draw its effect", See(figures)] if figures else []
    subject = first.protocol.condition.axis_title.lower()
    sentences: list[Prose] = [[f"We vary the {subject}", See(tables), *drawn, "."]]
    for results in (first, levels[-1]) if len(first.algorithms) > 1 else ():
        ranks = analysis.all_ranks(results)
        if any(each.datasets for each in ranks.values()):
            [leaders] = findings.best(results, ranks, [])
            sentences.append([f"With {results.protocol.condition.description}, ", leaders[0], "."])
    return Findings(first.title, sentences)


def level_lines(levels: Sequence[Results], measure: str) -> dict[str, dict[str, list[float]]]:
    """By data set and algorithm, the mean at each level."""
    return {
        dataset: {
            name: [analysis.mean(results, dataset, name, measure) for results in levels]
            for name in levels[0].algorithms
        }
        for dataset in levels[0].datasets
    }
