"""`mlbench export`."""

import sys
from pathlib import Path

import click

from mlbench.cli import options


@click.command("export")
@options.convention
@click.option(
    "--all", "everything", is_flag=True, help="Include rows that newer code or data has superseded."
)
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="Write this file in place of printing."
)
@options.force
@options.results
def command(convention: str | None, everything: bool, out: Path | None, force: bool, results: Path) -> None:
    """Print the store as CSV, one row a task."""
    from mlbench.errors import InputError
    from mlbench.measures import MULANS_OWN
    from mlbench.store.database import Store
    from mlbench.store.exchange import csv_lines, is_export
    from mlbench.store.selection import Selector
    from mlbench.store.staleness import warn_if_stale

    writer = options.writer(force)
    if out:
        writer.check(out, is_export)
    rows = Store(results).rows()
    if not rows:
        raise InputError(
            f"There are no results in {results}. Run something first, or name the store with --results."
        )
    if not everything:
        rows = Selector(rows).current
        warn_if_stale(rows)
    if convention == "mulan":
        predictions = Store(results).predictions
        rows = [predictions.measured(row, MULANS_OWN, convention) for row in rows]
    lines = csv_lines(rows, convention or "strict")
    if out:
        writer.text(out, lines, is_export)
    else:
        sys.stdout.writelines(lines)
