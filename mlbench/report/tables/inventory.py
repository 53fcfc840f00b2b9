"""What a store holds."""

from collections.abc import Sequence

from mlbench.grouping import grouped
from mlbench.report.tables.table import Table
from mlbench.store.names import title_of
from mlbench.store.predictions import Predictions
from mlbench.store.row import Row
from mlbench.store.selection import Selector


def inventory_table(rows: Sequence[Row], selector: Selector, predictions: Predictions) -> Table:
    """Each row stands under the name that a report would give it, if it is current."""
    titles = {
        (row.key, row.algorithm): title for title, column in selector.columns().items() for row in column
    }
    any_title = {key: title for (key, _), title in titles.items()}

    def algorithm(row: Row) -> str:
        if row.sweep:
            return f"{title_of(_without_point(row.algorithm), row.method)} (sweep of {', '.join(row.sweep)})"
        return (
            titles.get((row.key, row.algorithm))
            or any_title.get(row.key)
            or title_of(row.algorithm, row.method)
        )

    def line(row: Row) -> tuple[str, ...]:
        state = "stale" if row.key in selector.stale_keys else "reused" if row.reused else "current"
        return algorithm(row), row.dataset, _protocol(row), state, row.data_source

    lines = [
        [
            *names[:3],
            f"{len(same):,}"
            if same[0].sweep or len(same) == same[0].protocol.n_splits
            else f"{len(same):,} of {same[0].protocol.n_splits:,}",
            f"{sum(bool(row.error) for row in same):,}",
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
    ordered = sorted(rows, key=lambda row: (row.algorithm, row.dataset, _protocol(row), row.repeat, row.fold))
    lines = [
        [
            title_of(row.algorithm, row.method),
            row.dataset,
            _protocol(row),
            str(row.repeat),
            str(row.fold),
            row.error,
        ]
        for row in ordered
    ]
    return Table(
        "failures", "", "", ["Algorithm", "Data set", "Protocol", "Repeat", "Fold", "Cause"], lines, keys=5
    )


def megabytes(n_bytes: int) -> str:
    return (
        "none"
        if not n_bytes
        else f"{n_bytes / 1e6:,.1f} MB"
        if n_bytes >= 1e5
        else f"{max(n_bytes / 1e3, 1):.0f} kB"
    )


def _protocol(row: Row) -> str:
    groups = row.data_summary.get("groups")
    parts = [
        f"cv {row.cv}",
        "stratified" * row.stratify,
        f"seed {row.seed}" * bool(row.seed),
        groups and f"groups {groups}",
    ]
    return ", ".join(filter(None, [*parts, row.condition, row.scaling * (row.scaling != "none")]))


def _without_point(label: str) -> str:
    return label.rpartition("[")[0]
