"""`mlbench export`."""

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
@options.results
def command(convention: str | None, everything: bool, out: Path | None, results: Path) -> None:
    """Print the store as CSV, one row a task."""
    from mlbench.errors import InputError
    from mlbench.resources import write_text
    from mlbench.store.columns import current_rows
    from mlbench.store.database import Store
    from mlbench.store.exchange import to_csv

    rows = Store(results).rows()
    if not rows:
        raise InputError(
            f"There are no results in {results}. Run something first, or name the store with --results."
        )
    text = to_csv(rows if everything else current_rows(rows), convention or "strict")
    if out:
        write_text(out, text)
    else:
        click.echo(text, nl=False)
