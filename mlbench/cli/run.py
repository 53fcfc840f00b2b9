"""`mlbench run`."""

from typing import Any

import click

from mlbench.cli import options


@click.command("run", cls=options.ListsCommand)
@click.argument("experiment", required=False)
@options.running
def command(experiment: str | None, **given: Any) -> None:
    """Cross-validate algorithms on data sets, computing only what is not yet stored.

    EXPERIMENT is a TOML file, or the name of a paper; --algo and --dataset add to it.

    \b
    mlbench run --algo lsffsl br "ml-knn[k=5]" --dataset yeast emotions --cv 10x5
    """
    from mlbench.cli.running import finish, run_missing
    from mlbench.experiment.assembly import assemble
    from mlbench.experiment.results import results_of
    from mlbench.report.tables.summary import summary_text

    assembled = assemble(experiment, options.experiment_options(given))
    rows = run_missing(assembled, given)
    click.echo(summary_text([results_of(comparison, rows) for comparison in assembled.comparisons]))
    finish(rows)
