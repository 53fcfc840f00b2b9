"""The one table that ends a run."""

from collections.abc import Sequence

from mlbench.analysis.results import Results
from mlbench.report import render
from mlbench.report.tables.captions import method_sentences, with_arrow
from mlbench.report.tables.measures import cells, gap_notes, gaps
from mlbench.report.tables.table import Table


def summary_text(parts: Sequence[Results]) -> str:
    return render.for_stdout([_table(results) for results in parts]).rstrip()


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
