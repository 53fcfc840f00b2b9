"""`mlbench train`."""

import json
import logging
from pathlib import Path
from typing import Any

import click

from mlbench.cli import options
from mlbench.errors import InputError

logger = logging.getLogger(__name__)


@click.command("train", cls=options.ListsCommand)
@click.option(
    "--dataset", required=True, multiple=True, metavar="DATA", help="The labelled rows to learn from."
)
@click.option(
    "--algo", multiple=True, metavar="ALGO...", help="The algorithms to choose among.  [default: auto]"
)
@click.option("--out", type=options.FILE, help="The model file to write, such as parts.mlbench.")
@click.option(
    "--report", type=options.FOLDER, help="Write the estimate, with each label's curves, to this folder."
)
@click.option("--json", "as_json", is_flag=True, help="Print the estimate as JSON.")
@options.force
@options.training
@click.option(
    "--cv",
    metavar="CV",
    help="Folds, a test share or given, as in a run.  [default: 5, and 0.2 above 20,000 rows]",
)
@options.jobs
@options.device
def command(out: Path | None, report: Path | None, as_json: bool, force: bool, **given: Any) -> None:
    """Train a model on a table, say how good it is, and save it.

    It cross-validates the algorithms and prior, and trains the best algorithm on all rows.

    \b
    mlbench train --dataset tickets.csv --text message --labels parts --out parts.mlbench
    """
    from mlbench.model.file.archive import is_model
    from mlbench.report import training as reporting
    from mlbench.report.render import for_stdout
    from mlbench.runner import training
    from mlbench.runner.execution import Resources

    if len(given["dataset"]) > 1:
        raise InputError("A model learns from one data set. Write the two files of a split as TRAIN,TEST.")
    writer = options.writer(force)
    if out:
        writer.check(out, is_model)
    if report:
        reporting.check_folder(report, writer)
    cells = training.candidates(options.experiment_options(given))
    model, held_out, predicted = training.train(cells, Resources(given["jobs"]))
    summary = model.summary
    try:
        if out:
            model.write(out, writer)
    finally:  # the estimate stands even if the model cannot be saved
        if as_json:
            click.echo(json.dumps(summary, indent=2, ensure_ascii=False, allow_nan=False))
            for warning in reporting.warnings(summary):
                logger.warning("%s", warning)
        else:
            click.echo(for_stdout(reporting.document(summary)), nl=False)
    if out:
        logger.info("%s", f"Wrote the model to {out}. {reporting.what_the_file_holds(summary)}".strip())
    else:
        logger.info("Give --out FILE to save the model.")
    if report:
        reporting.write_report(summary, held_out, predicted, report, writer)
        logger.info("Wrote the report to %s.", report)
    if summary["failed"]:
        raise click.exceptions.Exit(1)
