"""`mlbench reproduce`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mlbench.cli import options
from mlbench.errors import InputError

if TYPE_CHECKING:
    from mlbench.store.row import Row
    from mlbench.studies.reproduction import Reproduction, RowsFile

logger = logging.getLogger(__name__)


@click.command("reproduce", cls=options.ListsCommand)
@click.argument("paper")
@click.option("--only", multiple=True, metavar="DATA...", help="Run and report only these of its data sets.")
@click.option("--report-only", is_flag=True, help="Train nothing, and report what is finished so far.")
@click.option("--quick", is_flag=True, help="A cut-down trial on a sample of yeast and generated data.")
@options.running
@options.control
@options.typesetting
@click.option("--out", type=options.FOLDER, help="The report's folder.  [default: RESULTS/PAPER]")
@options.force
def command(
    paper: str,
    only: tuple[str, ...],
    report_only: bool,
    quick: bool,
    page: str | None,
    figures: tuple[str, ...],
    out: Path | None,
    force: bool,
    **given: Any,
) -> None:
    """Rerun a paper's experiment, and say how far its figures and claims are met.

    PAPER is lsffsl, ml-gal, omkmc or an experiment file. With --quick the report goes to PAPER-quick; with
    --only, --reuse or any option that changes the experiment, to PAPER-custom.

    \b
    mlbench reproduce lsffsl --only emotions yeast
    mlbench reproduce lsffsl --reuse --algo my_method.py:MyMethod
    """
    from mlbench.cli.running import finish
    from mlbench.report.render import PAPER_FILES, REPORT_FILES, write_document
    from mlbench.report.reproduction import reproduction_report
    from mlbench.studies.reproduction import Reproduction, RowsFile

    reproduction = Reproduction.of(
        paper, options.experiment_options(given), only=only, is_custom=given["reuse"]
    )
    reproduction = reproduction.quick() if quick else reproduction
    folder = out or given["results"] / reproduction.name
    if quick:
        given["results"] = folder  # a store of its own keeps the trial's rows out of the user's reports
    reproduction.check()
    writer = options.writer(force)
    writer.check_folder(folder, REPORT_FILES + PAPER_FILES)
    folds = RowsFile(folder / "folds.csv", reproduction.experiment.convention, writer)
    rows = _finished(reproduction, folds, given) if report_only else _run(reproduction, folds, given)

    outcome = reproduction.outcome(folds.write(rows))
    write_document(reproduction_report(outcome), folder, page or "a4", figures, writer)
    click.echo("\n".join([outcome.title, *outcome.cautions]))
    numbers = [each.number for each in outcome.verdicts]
    for each in outcome.verdicts:
        subject = f" for {each.subject}" if numbers.count(each.number) > 1 else ""
        click.echo(f"{each.number}. {each.status.upper()}{subject}: {each.claim}\n   {each.evidence}")
    click.echo(f"The report is {folder / 'README.md'}.")
    finish([] if report_only else rows)


def _run(reproduction: "Reproduction", folds: "RowsFile", given: dict[str, Any]) -> list["Row"]:
    from mlbench.cli.running import run_missing

    try:
        on_progress = None if given["shard"] else folds.note
        rows = run_missing(reproduction.experiment, given, skip_unavailable=True, on_progress=on_progress)
    except click.exceptions.Exit as stop:
        if stop.exit_code == 130 and not given["shard"]:
            folds.write()
            logger.info("For a report of what is finished, give the same command with --report-only.")
        raise
    done = {row.key for row in rows if not row.result.error}
    if kept := [
        row for row in reproduction.own_rows(folds.earlier) if row.key not in done and not row.result.error
    ]:
        where = ", ".join(dict.fromkeys(row.request.dataset for row in kept))
        logger.warning(
            f"{len(kept):,} rows ({where}) were not computed now, and are taken from {folds.path}."
        )
    return rows


def _finished(reproduction: "Reproduction", folds: "RowsFile", given: dict[str, Any]) -> list["Row"]:
    """The experiment's rows in the store, or among the shipped ones, that the folder's file lacks."""
    from mlbench.store.database import Store
    from mlbench.store.shipped import shipped_rows
    from mlbench.studies.reproduction import merged

    stored = [row for row in Store(given["results"]).rows() if given["reuse"] or not row.origin.reused]
    found = reproduction.own_rows(merged(shipped_rows() if given["reuse"] else (), stored))
    if not found and not folds.earlier:
        raise InputError(
            "Nothing of this experiment is finished. Run it, or take the shipped rows with --reuse."
        )
    known = {row.key for row in folds.earlier if not row.result.error}
    return [row for row in found if row.key not in known]
