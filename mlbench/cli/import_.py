"""`mlbench import`."""

from pathlib import Path

import click

from mlbench.cli import options


@click.command("import")
@click.argument(
    "sources", metavar="FILE...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path)
)
@options.results
def command(sources: tuple[Path, ...], results: Path) -> None:
    """Add rows from exported CSV files, or from other stores such as a job array's.

    Rows that the store already has stay as they are.
    """
    from mlbench.errors import InputError
    from mlbench.store.database import Store
    from mlbench.store.exchange import read_csv
    from mlbench.store.row import Row

    def read(source: Path) -> list[Row]:
        if not source.is_dir() and source.name != Store().path.name:
            return read_csv(source)
        other = Store(source if source.is_dir() else source.parent)
        if not other.path.exists():
            raise InputError(
                f"{source} has no {other.path.name}. Name a store's folder or an exported CSV file."
            )
        return other.rows()

    rows = [row for source in sources for row in read(source)]
    n_new = Store(results).merge(rows)
    click.echo(f"Imported {n_new:,} rows; {len(rows) - n_new:,} were there already.")
