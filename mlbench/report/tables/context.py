"""The tables around the results: the data sets, what the searches chose, and what it all cost."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from mlbench.grouping import grouped
from mlbench.report.analysis.results import Results
from mlbench.report.document import lowered
from mlbench.report.tables.table import DASH, Table
from mlbench.spec.notation import format_value, public_name
from mlbench.store.row import Row
from mlbench.words import listed

CHOSEN = "What the search chose for "
_ON_EDGE = "Warning: most choices lie on the edge of the grid for {}. A wider grid may do better for {}."


def datasets_table(parts: Sequence[Results], number: str = "") -> Table:
    rows = []
    for dataset in dict.fromkeys(dataset for results in parts for dataset in results.datasets):
        found = [row for results in parts for row in results.rows(dataset)]
        split = next(
            (f"{row.result.n_train:,} / {row.result.n_test:,}" for row in found if row.protocol.is_given),
            DASH,
        )
        rows.append([dataset, *_sizes(found), split])
    header = ["Data set", "Rows", "Features", "Labels", "Cardinality", "Density", "Train / test"]
    caption = "Cardinality is the mean number of labels a row, and density is that over the number of labels."
    absent = [row[0] for row in rows if row[1] == DASH]
    warnings = [f"No complete results for {listed(absent)}."] if absent else []
    table = Table("data-sets", "Data sets", caption, header, rows, number=number, warnings=warnings)
    return table if any(results.protocol.is_given for results in parts) else table.without("Train / test")


def choices_tables(results: Results, prefix: str) -> Iterator[Table]:
    """One for each algorithm that was searched."""
    for name in results.algorithms:
        if searches := {row.search.key: row for row in results.rows(algorithm=name) if row.search.chosen}:
            yield _choices_table(searches, name, f"{prefix}chosen-{lowered(name, results.algorithms)}")


def _choices_table(searches: Mapping[str, Row], algorithm: str, name: str) -> Table:
    parameters = list(
        dict.fromkeys(parameter for row in searches.values() for parameter in row.search.chosen)
    )
    by_dataset = grouped(searches.values(), lambda row: row.request.dataset)
    on_edge = []
    for parameter in parameters:
        datasets = [
            name
            for name, rows in by_dataset.items()
            if 2 * sum(parameter in row.search.on_edge for row in rows) > len(rows)
        ]
        if datasets:
            where = listed(datasets) if len(datasets) <= 3 else f"{len(datasets)} data sets"
            on_edge.append(f"{public_name(parameter)} on {where}")
    return Table(
        name,
        f"{CHOSEN}{algorithm}",
        "The value chosen most often; where there were several searches, in how many of them.",
        ["Data set", *map(public_name, parameters)],
        [[dataset, *(_commonest(rows, each) for each in parameters)] for dataset, rows in by_dataset.items()],
        warnings=[_ON_EDGE.format("; ".join(on_edge), algorithm)] if on_edge else [],
    )


def times_tables(results: Results, name: str) -> list[Table]:
    """One table for each machine and device, since times from different ones do not compare."""
    machines = sorted({row.origin.hardware for row in results.rows()} - {""})
    return [
        Table(
            name if len(machines) == 1 else f"{name}-{index}",
            "Training time in seconds",
            f"Mean wall-clock time of a fit on one thread; in brackets, of a search ({machine}).",
            ["Data set", *results.algorithms],
            [
                [dataset, *(_time(results.rows(dataset, each), machine) for each in results.algorithms)]
                for dataset in results.datasets
                if any(row.origin.hardware == machine for row in results.rows(dataset))
            ],
            number=results.style.numbers.get("times", "") if len(machines) == 1 else "",
        )
        for index, machine in enumerate(machines, 1)
    ]


def cpu_table(rows_by_algorithm: Mapping[str, Sequence[Row]]) -> Table:
    """Each task and each search counts once, however many tables or training orders use it."""
    counted: set[str] = set()
    sums = {}
    for algorithm, rows in rows_by_algorithm.items():
        tasks = {row.key: row.result.cpu_seconds for row in rows if row.key not in counted}
        searches = {row.search.key: row.search.cpu_seconds for row in rows if row.search.key not in counted}
        counted |= {*tasks, *searches}
        sums[algorithm] = (len(tasks), sum(searches.values()) / 60, sum(tasks.values()) / 60)

    def line(title: str, n_tasks: float, searching: float, fitting: float) -> list[str]:
        return [
            title,
            f"{n_tasks:,.0f}",
            *(f"{minutes:,.1f}" for minutes in (searching, fitting, searching + fitting)),
        ]

    return Table(
        "cpu-time",
        "CPU time in minutes",
        "Processor time of the searches, and of fitting, predicting and measuring.",
        ["Algorithm", "Tasks", "Searches", "Fits", "Total"],
        [line(algorithm, *figures) for algorithm, figures in sums.items()],
        [line("All", *(sum(figures[index] for figures in sums.values()) for index in range(3)))],
    )


def _sizes(rows: Sequence[Row]) -> list[str]:
    if not (summary := next((row.result.data_summary for row in rows if row.result.data_summary), None)):
        return [DASH] * 5
    counts = (f"{summary[name]:,}" for name in ("rows", "features", "labels"))
    return [*counts, f"{summary['cardinality']:.3f}", f"{summary['cardinality'] / summary['labels']:.3f}"]


def _commonest(rows: Sequence[Row], parameter: str) -> str:
    counts = Counter(
        format_value(row.search.chosen[parameter]) for row in rows if parameter in row.search.chosen
    )
    if not counts:
        return DASH
    [(value, count)] = counts.most_common(1)
    return value if len(rows) == 1 else f"{value} ({count}/{len(rows)})"


def _time(rows: Sequence[Row], machine: str) -> str:
    rows = [row for row in rows if row.origin.hardware == machine]
    if not rows:
        return DASH
    search = fmean(row.search.seconds for row in rows)
    return _seconds(fmean(row.result.fit_seconds for row in rows)) + (
        f" ({_seconds(search)})" if search else ""
    )


def _seconds(seconds: float) -> str:
    return f"{seconds:.3f}" if seconds < 1 else f"{seconds:.1f}"
