"""`mlbench run`."""

from typing import Any

import click

from mlbench.cli import options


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
    from mlbench.cli.running import finish, run_missing
    from mlbench.experiment.assembly import assemble

    assembled = assemble(experiment, options.experiment_options(given))
    rows = run_missing(assembled, given)

    from mlbench.analysis.stored import measured
    from mlbench.experiment.results import results_of
    from mlbench.report.tables.summary import split_text, summary_text
    from mlbench.store.database import Store
    from mlbench.store.selection import Selector

    selector, predictions = Selector(rows), Store(given["results"]).predictions
    parts = [measured(results_of(comparison, selector), predictions) for comparison in assembled.comparisons]
    click.echo(split_text(parts) if given["fold"] else summary_text(parts))
    finish(rows)
