"""`mlbench report`."""

from pathlib import Path
from typing import Any

import click

from mlbench.cli import options


@click.command("report", cls=options.ListsCommand)
@click.argument("experiment", required=False)
@click.option("--algo", multiple=True, metavar="ALGO...", help="Algorithms to show, in this order.")
@click.option("--dataset", multiple=True, metavar="DATA...", help="Data sets to show, in this order.")
@options.measure
@options.control
@click.option("--alpha", type=float, help="The level of every test.  [default: 0.05]")
@click.option(
    "--test",
    type=options.one_of("corrected-t", "t"),
    help="The test on each data set.  [default: corrected-t]",
)
@options.rope
@options.convention
@click.option(
    "--layout",
    type=options.one_of("measures", "datasets", "stacked"),
    help="A table for each measure, for each data set, or one of all measures.",
)
@click.option("--ranks/--no-ranks", default=None, help="Put each cell's rank beside it.")
@click.option("--std/--no-std", default=None, help="With standard deviations, or means alone.")
@click.option(
    "--bold", type=options.one_of("best", "tied"), help="tied: also all not separated from the best."
)
@click.option("--digits", type=int, help="Decimal places.  [default: 3]")
@click.option("--times", is_flag=True, help="Print the training times too; --out always has them.")
@click.option("--per-label", is_flag=True, help="Add each label's support, precision, recall, F1 and AUC.")
@click.option("--convergence", is_flag=True, help="Plot the objective of each iterative algorithm.")
@click.option(
    "--missing",
    type=options.one_of("drop", "last"),
    help="Where an algorithm failed, the ranks drop the data set, or put it last.  [default: drop]",
)
@click.option(
    "--condition", multiple=True, metavar="KIND=V,V,...", help="Show these levels alone; none for clean runs."
)
@options.keep_stale
@options.form
@options.typesetting
@click.option(
    "--out", type=options.FOLDER, help="Write the tables, figures and a paper's experiments section here."
)
@options.force
@options.results
def command(
    experiment: str | None,
    form: str | None,
    page: str | None,
    figures: tuple[str, ...],
    out: Path | None,
    force: bool,
    times: bool,
    per_label: bool,
    convergence: bool,
    results: Path,
    **given: Any,
) -> None:
    """Tables, significance tests and diagrams from stored results. Nothing is trained.

    With EXPERIMENT, the report follows that file; --algo and --dataset then pick from it, or add
    stored results that it does not name.
    """
    from mlbench.report.render import for_stdout, warn, write_document
    from mlbench.report.request import requested_report
    from mlbench.store.database import Store

    report = requested_report(
        Store(results),
        experiment,
        options.experiment_options(given),
        times=times or bool(out),
        per_label=per_label,
        convergence=convergence,
    )
    if not out:
        click.echo(for_stdout(report.document, form, page), nl=False)
    elif report.would_replace_a_complete_one(out) and not force:
        warn(report.document)
        click.echo(
            f"The report in {out} stays as it is. --force replaces it with the incomplete one.", err=True
        )
    else:
        write_document(report.document, out, page, figures, options.writer(force))
        warn(report.document)
        click.echo(f"Wrote the report to {out}: open report.html, or input experiments.tex in your paper.")
    if report.gap:
        raise click.exceptions.Exit(1)
