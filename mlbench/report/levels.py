"""All levels of a condition at once: as rows within each data set, and as curves."""

from collections.abc import Iterator, Sequence
from functools import partial

from mlbench.grouping import unique
from mlbench.measures import file_name, find_measure
from mlbench.report import findings
from mlbench.report.analysis import comparison as analysis
from mlbench.report.analysis.results import Results
from mlbench.report.document import Figure, Findings, Prose, See
from mlbench.report.figures.curves import in_figures, panels, place_values
from mlbench.report.figures.style import Drawing, legend, series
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
    first = levels[0]
    for measure in first.style.measures:
        drawn = [
            name for name in first.datasets if any(_has_figure(results, name, measure) for results in levels)
        ]
        groups = in_figures(drawn)
        for number, datasets in enumerate(groups, 1):
            yield Figure(
                prefix + file_name(measure) + (f"-{number}" if len(groups) > 1 else ""),
                f"{find_measure(measure).title} against the {first.protocol.condition.axis_title.lower()}. "
                f"{'Higher' if find_measure(measure).higher_is_better else 'Lower'} is better.",
                partial(_curves, levels, datasets, measure),
            )


def levels_findings(
    levels: Sequence[Results], tables: Sequence[Table], figures: Sequence[Figure]
) -> Findings:
    first = levels[0]
    drawn: Prose = [" and draw its effect", See(figures)] if figures else []
    subject = first.protocol.condition.axis_title.lower()
    sentences: list[Prose] = [[f"We vary the {subject}", See(tables), *drawn, "."]]
    for results in (first, levels[-1]) if len(first.algorithms) > 1 else ():
        ranks = {measure: analysis.ranks(results, measure) for measure in results.style.measures}
        if any(each.datasets for each in ranks.values()):
            [leaders] = findings.best(results, ranks, [])
            sentences.append([f"With {results.protocol.condition.description}, ", leaders[0], "."])
    return Findings(first.title, sentences)


def _has_figure(results: Results, dataset: str, measure: str) -> bool:
    return any(len(results.values(dataset, algorithm, measure)) for algorithm in results.algorithms)


def _curves(levels: Sequence[Results], datasets: Sequence[str], measure: str) -> Drawing:
    figure, plots = panels(datasets, levels[0].protocol.condition.axis_title, find_measure(measure).title)
    for dataset, plot in zip(datasets, plots, strict=True):
        places = place_values(plot.xaxis, [results.protocol.condition.level for results in levels], room=26)
        for number, algorithm in enumerate(levels[0].algorithms):
            means = [analysis.mean(results, dataset, algorithm, measure) for results in levels]
            plot.plot(places, means, label=algorithm, **series(number))
    legend(figure)
    return figure
