"""The one table that ends a run."""

import math
from collections.abc import Sequence

from mlbench.measures import column_of
from mlbench.report import render
from mlbench.report.analysis.results import Results
from mlbench.report.tables.captions import method_sentences, with_arrow
from mlbench.report.tables.measures import cells, gap_notes, gaps
from mlbench.report.tables.table import DASH, Table
from mlbench.store.row import Row


def summary_text(parts: Sequence[Results]) -> str:
    return render.for_stdout([_table(results) for results in parts]).rstrip()


def split_text(parts: Sequence[Results]) -> str:
    """The figures of single tasks, for a run of one split."""

    def line(row: Row, results: Results) -> list[str]:
        style = results.style
        values = (
            row.result.measures.get(column_of(each, style.convention), math.nan) for each in style.measures
        )
        return [DASH if math.isnan(value) else f"{value:.{style.digits}f}" for value in values]

    tables = [
        Table(
            "summary",
            results.title,
            "",
            ["Task", "Algorithm", *map(with_arrow, results.style.measures)],
            [
                [row.place, name, *line(row, results)]
                for (_, name), entry in results.entries.items()
                for row in entry.rows
            ],
            keys=2,
        )
        for results in parts
    ]
    return render.for_stdout(tables).rstrip()


def _table(results: Results) -> Table:
    results = results.with_control(None)
    measures = results.style.measures
    rows = [
        [dataset, *line]
        for dataset in results.datasets
        for line in zip(
            results.algorithms, *(cells(results, dataset, each) for each in measures), strict=True
        )
    ]
    return Table(
        "summary",
        results.title,
        method_sentences(results, measures),
        ["Data set", "Algorithm", *map(with_arrow, measures)],
        rows,
        notes=gap_notes(results, measures),
        warnings=gaps(results, measures),
        keys=2,
    )
