"""What a store holds."""

from collections.abc import Sequence

from mlbench.grouping import grouped
from mlbench.report.tables.table import Table
from mlbench.store.names import title_of
from mlbench.store.predictions import Predictions
from mlbench.store.records import Records
from mlbench.store.row import Row


def inventory_table(rows: Sequence[Row], records: Records, predictions: Predictions) -> Table:
    """Each row stands under the name that a report would give it, if it is current."""
    columns = records.columns().items()
    titles = {
        (row.key, each.request.label): title
        for title, column in columns
        for each in column
        for row in each.rows
    }
    any_title = {key: title for (key, _), title in titles.items()}

    def algorithm(row: Row) -> str:
        if row.task.sweep:
            title = title_of(row.request.label.rpartition("[")[0], row.task.method)
            return f"{title} (sweep of {', '.join(row.task.sweep)})"
        return (
            titles.get((row.key, row.request.label))
            or any_title.get(row.key)
            or title_of(row.request.label, row.task.method)
        )

    def line(row: Row) -> tuple[str, ...]:
        state = "stale" if row.key in records.stale else "reused" if row.origin.reused else "current"
        return algorithm(row), row.request.dataset, _protocol(row), state, row.request.data_source

    lines = [
        [
            *names[:3],
            f"{len(same):,}"
            if same[0].task.sweep or len(same) == same[0].protocol.n_splits
            else f"{len(same):,} of {same[0].protocol.n_splits:,}",
            f"{sum(bool(row.result.error) for row in same):,}",
            names[3],
            megabytes(predictions.size(same)),
        ]
        for names, same in sorted(
            grouped(rows, line).items(), key=lambda item: [name.casefold() for name in item[0]]
        )
    ]
    header = ["Algorithm", "Data set", "Protocol", "Rows", "Failed", "State", "Predictions"]
    return Table("results", "", "", header, lines, keys=3)


def failures_table(rows: Sequence[Row]) -> Table:
    ordered = sorted(
        rows,
        key=lambda row: (
            row.request.label,
            row.request.dataset,
            _protocol(row),
            row.task.repeat,
            row.task.fold,
        ),
    )
    lines = [
        [
            title_of(row.request.label, row.task.method),
            row.request.dataset,
            _protocol(row),
            str(row.task.repeat),
            str(row.task.fold),
            row.result.error,
        ]
        for row in ordered
    ]
    return Table(
        "failures", "", "", ["Algorithm", "Data set", "Protocol", "Repeat", "Fold", "Cause"], lines, keys=5
    )


def megabytes(n_bytes: int) -> str:
    if n_bytes >= 1e5:
        return f"{n_bytes / 1e6:,.1f} MB"
    return f"{max(n_bytes / 1e3, 1):.0f} kB" if n_bytes else "none"


def _protocol(row: Row) -> str:
    groups = row.result.data_summary.get("groups")
    task, parts = row.task, [f"cv {row.task.cv}"]
    if task.stratify:
        parts.append("stratified")
    if task.seed:
        parts.append(f"seed {task.seed}")
    if groups:
        parts.append(f"groups {groups}")
    return ", ".join(part for part in (*parts, task.condition, task.scaling) if part not in ("", "none"))
