"""`mlbench results`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mlbench.cli import options

if TYPE_CHECKING:
    from mlbench.report.tables.table import Table
    from mlbench.store.row import Row


def _subcommand(name: str) -> Callable[[Any], click.Command]:
    def decorate(function: Any) -> click.Command:
        for option in (
            options.results,
            click.option("--dataset", multiple=True, metavar="DATA...", help="Only these data sets."),
            click.option("--algo", multiple=True, metavar="ALGO...", help="Only these algorithms."),
        ):
            function = option(function)
        return command.command(name, cls=options.ListsCommand)(function)

    return decorate


@click.group("results")
def command() -> None:
    """See what the store holds, and remove from it."""


@_subcommand("list")
def list_(algo: tuple[str, ...], dataset: tuple[str, ...], results: Path) -> None:
    """A line for each algorithm, data set and protocol."""
    from mlbench.report.tables.inventory import inventory_table
    from mlbench.store.database import Store
    from mlbench.store.records import Records

    store = Store(results)
    records = Records(store.rows())
    rows = records.chosen(algo, dataset) if records.all else []
    _print(
        inventory_table(rows, records, store.predictions), rows, f"There are no such results in {results}."
    )


@_subcommand("failures")
def failures(algo: tuple[str, ...], dataset: tuple[str, ...], results: Path) -> None:
    """Each task that failed, with its data set, fold and cause."""
    from mlbench.report.tables.inventory import failures_table
    from mlbench.store.database import Store
    from mlbench.store.records import Records

    records = Records(Store(results).rows())
    keys = {row.key for row in records.chosen(algo, dataset) if row.result.error}
    rows = [row for record in records.current for row in record.rows if row.key in keys]
    _print(failures_table(rows), rows, f"There are no failures in {results}.")


@_subcommand("log")
@click.option(
    "--fold", type=click.IntRange(1), metavar="N", help="Only split N, counting through the repeats."
)
@click.option("--running", is_flag=True, help="Instead, what the unfinished tasks have printed so far.")
def log(
    algo: tuple[str, ...], dataset: tuple[str, ...], fold: int | None, running: bool, results: Path
) -> None:
    """What each task and its search printed, with their warnings and tracebacks."""
    from mlbench.runner import logs

    if running and (algo or dataset or fold):
        raise click.UsageError("--running shows all unfinished tasks, so it goes alone.")
    found = logs.running(results) if running else _stored_logs(algo, dataset, fold, results)
    texts = [f"{click.style(f'== {title} ==', bold=True)}\n{text}" for title, text in found.items()]
    click.echo("\n\n".join(texts) or f"There are no such logs in {results}.")


def _stored_logs(
    algo: Sequence[str], dataset: Sequence[str], fold: int | None, results: Path
) -> dict[str, str]:
    from mlbench.spec.notation import format_parameters
    from mlbench.store.database import Store
    from mlbench.store.records import Records

    store = Store(results)
    records, titles = Records(store.rows()), dict[str, str]()
    for row in records.chosen(algo, dataset) if records.all else ():
        if fold in (None, (row.task.repeat - 1) * row.protocol.folds + row.task.fold):
            point = f" at {format_parameters(row.task.sweep)}" if row.task.sweep else ""
            title = f"{row.request.label}{point} on {row.place}"
            titles |= {
                row.search.key: f"{title}: search {row.search.key}",
                row.key: f"{title}: task {row.key}",
            }
    texts = store.logs(titles)
    return {title: texts[key] for key, title in titles.items() if key in texts}


@_subcommand("remove")
@click.option("--stale", is_flag=True, help="Only rows whose code or data has changed since they ran.")
@click.option("--predictions", is_flag=True, help="Only the rows' predictions; their figures stay.")
@click.option("--damaged", is_flag=True, help="Only rows that cannot be read.")
@click.option("--yes", is_flag=True, help="Do not ask.")
def remove(
    algo: tuple[str, ...],
    dataset: tuple[str, ...],
    stale: bool,
    predictions: bool,
    damaged: bool,
    yes: bool,
    results: Path,
) -> None:
    """Delete rows with their predictions and searches, after showing them and asking."""
    from mlbench.report.tables.inventory import inventory_table, megabytes
    from mlbench.store.database import Store
    from mlbench.store.records import Records

    store = Store(results)
    if damaged:
        if algo or dataset or stale or predictions:
            raise click.UsageError(
                "--damaged goes alone: a row that cannot be read has no names to choose by."
            )
        keys = store.damaged()
        click.echo(f"Damaged: {', '.join(keys) or 'nothing'}.")
        if keys and _is_confirmed("these", yes):
            store.damaged(delete=True)
        return
    records = Records(store.rows())
    rows = records.chosen(algo, dataset)
    if stale:
        rows = [row for row in rows if row.key in records.stale]
    rows = [row for row in rows if row.result.predictions or not predictions]
    _print(inventory_table(rows, records, store.predictions), rows, "There is nothing to remove.")
    what = f"{len(rows):,} rows" if rows[1:] else "1 row"
    what = f"the predictions of {what} ({megabytes(store.predictions.size(rows))})" if predictions else what
    if rows and _is_confirmed(what, yes):
        (store.remove_predictions if predictions else store.remove)(rows)
        click.echo(f"Removed {what}.")


def _is_confirmed(what: str, yes: bool) -> bool:
    try:
        is_confirmed = yes or click.confirm(f"Remove {what}?", err=True)
    except click.Abort as error:
        if isinstance(error.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise click.UsageError(
            "There was no answer, so nothing is removed. A script must give --yes."
        ) from None
    if not is_confirmed:
        click.echo("Nothing is removed.")
    return is_confirmed


def _print(table: "Table", rows: Sequence["Row"], if_empty: str) -> None:
    from mlbench.report.render import for_stdout

    click.echo(for_stdout([table]).rstrip() if rows else if_empty)
