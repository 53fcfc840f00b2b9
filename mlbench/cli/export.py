"""`mlbench export`."""

import sys
from pathlib import Path

import click

from mlbench.cli import options


@click.command("export")
@options.convention
@click.option(
    "--all", "everything", is_flag=True, help="Include stale rows, and those that later runs have replaced."
)
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="Write this file in place of printing."
)
@options.keep_stale
@options.force
@options.results
def command(
    convention: str | None, everything: bool, keep_stale: bool, out: Path | None, force: bool, results: Path
) -> None:
    """Print the store as CSV, one row a task."""
    from mlbench.errors import InputError
    from mlbench.measures import MULANS_OWN
    from mlbench.store.database import Store
    from mlbench.store.exchange import csv_lines, is_export
    from mlbench.store.records import Records

    writer = options.writer(force)
    if out:
        writer.check(out, is_export)
    rows = Store(results).rows()
    if not rows:
        raise InputError(
            f"There are no results in {results}. Run something first, or name the store with --results."
        )
    records = Records(rows)
    rows = rows if everything else records.current_rows(keep_stale)
    if convention == "mulan":
        predictions = Store(results).predictions
        rows = [predictions.measured(row, MULANS_OWN, convention) for row in rows]
    lines = csv_lines(rows, convention or "strict", records.stale)
    if out:
        writer.text(out, lines, is_export)
    else:
        sys.stdout.writelines(lines)
