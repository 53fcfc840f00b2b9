"""The one table that ends a run."""

from collections.abc import Sequence

from mlbench.report import render
from mlbench.report.captions import method_sentences, with_arrow
from mlbench.report.measure_tables import cells, gaps
from mlbench.report.table import Table
from mlbench.results.selection import Results


def summary_text(parts: Sequence[Results]) -> str:
    return "\n".join(render.markdown(_table(results)) for results in parts).rstrip()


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
    header = ["Data set", "Algorithm", *map(with_arrow, measures)]
    return Table(
        "summary",
        results.title,
        method_sentences(results, measures),
        header,
        rows,
        notes=gaps(results, measures),
    )
