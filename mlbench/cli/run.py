"""`mlbench run`."""

import importlib
import os
import sys
from typing import TYPE_CHECKING, Any

import click

from mlbench.cli import options

if TYPE_CHECKING:
    from mlbench.runner.worker import Worker


@click.command("run", cls=options.ListsCommand)
@click.argument("experiment", required=False)
@options.running
@options.measure
@click.option("--debug", is_flag=True, help="Run in this process, stop at a failure, and store nothing.")
@click.option(
    "--fold", type=click.IntRange(1), metavar="N", help="Run only split N, counting through the repeats."
)
def command(experiment: str | None, **given: Any) -> None:
    """Cross-validate algorithms on data sets, computing only what is not yet stored.

    EXPERIMENT is a TOML file, or the name of a paper; --algo and --dataset add to it.

    \b
    mlbench run --algo lsffsl br "ml-knn[k=5]" --dataset yeast emotions --cv 10x5
    """
    given["started"] = _import_beside_first_worker(given)

    from mlbench.cli.running import finish, run_missing
    from mlbench.experiment.assembly import assemble

    assembled = assemble(experiment, options.experiment_options(given))
    rows = run_missing(assembled, given)

    from mlbench.report.analysis.asked import results_of
    from mlbench.report.tables.summary import split_text, summary_text
    from mlbench.store.database import Store
    from mlbench.store.records import Records

    records, predictions = Records(rows), Store(given["results"]).predictions
    parts = [results_of(comparison, records).measured(predictions) for comparison in assembled.comparisons]
    click.echo(split_text(parts) if given["fold"] else summary_text(parts))
    finish(rows)


def _import_beside_first_worker(given: dict[str, Any]) -> "Worker | None":
    """Imports take most of a small run's time, so the first worker does its own at the same time."""
    if (
        given["dry_run"]
        or given["debug"]
        or given["scheduler"]
        or "sklearn" in sys.modules
        or os.cpu_count() == 1
    ):
        return None
    from mlbench.runner.worker import Worker, uncollected

    worker = Worker()
    click.get_current_context().call_on_close(worker.close)
    worker.start()
    with uncollected():
        importlib.import_module("mlbench.cli.running")
    return worker
