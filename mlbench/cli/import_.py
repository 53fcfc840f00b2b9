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
    """Add rows from exported CSV files, or from other stores, such as a job array's.

    A store's rows bring their predictions and logs. Rows that the store already has stay as they are.
    """
    from mlbench.errors import InputError
    from mlbench.store.database import Store
    from mlbench.store.exchange import read_csv

    stores = {}
    for source in (source for source in sources if source.is_dir() or source.name == Store().path.name):
        stores[source] = Store(source if source.is_dir() else source.parent)
        if not stores[source].path.exists():
            raise InputError(
                f"{source} has no {Store().path.name}. Name a store's folder or an exported CSV file."
            )
    rows = [
        row for source in sources for row in (stores[source].rows() if source in stores else read_csv(source))
    ]
    store = Store(results)
    new = store.merge(rows, {key: text for other in stores.values() for key, text in other.logs().items()})
    # For all the rows, not only the new ones: an earlier import may have been cut short.
    for other in stores.values():
        store.predictions.copy_from(other.predictions, store.rows(row.key for row in rows))
    click.echo(f"Imported {len(new):,} rows; {len(rows) - len(new):,} were there already.")
