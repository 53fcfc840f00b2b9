"""`mlbench reproduce`."""

import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mlbench.cli import options

if TYPE_CHECKING:
    from mlbench.store.row import Row

_SECONDS_BETWEEN_WRITES = 60
_CHANGED = (
    "This is the paper's experiment with changed settings ({}), so its verdicts are not about the paper."
)
_EXTENDED = "This is the paper's experiment with additions. The claims are decided without them."


@click.command("reproduce", cls=options.ListsCommand)
@click.argument("paper")
@click.option("--quick", is_flag=True, help="A cut-down trial on a sample of yeast and generated data.")
@options.running
@options.control
@click.option("--out", type=options.FOLDER, help="The report's folder.  [default: RESULTS/PAPER]")
def command(paper: str, quick: bool, out: Path | None, **given: Any) -> None:
    """Rerun a paper's experiment, and say which of its claims hold.

    PAPER is lsffsl, ml-gal or omkmc. With --quick the report goes to PAPER-quick; with --reuse or any option
    that changes the experiment, to PAPER-custom.

    \b
    mlbench reproduce lsffsl --reuse --algo my_method.py:MyMethod
    """
    from mlbench.cli.running import finish, run_missing
    from mlbench.experiment import quick as trial
    from mlbench.experiment.assembly import Options, assemble, experiment_path
    from mlbench.report.render import write_document
    from mlbench.report.reproduction import reproduction_report, verdicts

    asked = options.experiment_options(given)
    not_for_paper = ("control", "labels", *(("search", "select") if asked.algorithms else ()))
    changes = {
        key: value for key, value in asked.settings.items() if value is not None and key not in not_for_paper
    }
    experiment, claimed = assemble(paper, asked), assemble(paper, Options(settings=changes))
    warning = (
        _CHANGED.format(", ".join(changes))
        if changes
        else _EXTENDED
        if asked.algorithms or asked.datasets
        else ""
    )
    suffix = "-custom" if warning or given["reuse"] or given["control"] else ""
    if quick:
        experiment, claimed, warning, suffix = (
            trial.cut_down(experiment),
            trial.cut_down(claimed),
            trial.WARNING,
            "-quick",
        )
    folder = out or given["results"] / f"{experiment_path(paper).stem}{suffix}"
    if quick:
        given["results"] = folder  # a store of its own keeps the trial's rows out of the user's reports

    verdicts(claimed, [])  # a mistake in a claim shows before any training
    folds = _Folds(folder / "folds.csv", experiment.convention)
    rows = run_missing(
        experiment, given, skip_unavailable=True, on_progress=None if given["shard"] else folds.update
    )
    folds.write(rows)
    document = reproduction_report(experiment, rows, claimed, warning)
    write_document(document, folder)
    found = verdicts(claimed, rows)
    lines = [
        f"{n}. {each.status.upper()}: {each.claim}\n   {each.evidence}" for n, each in enumerate(found, 1)
    ]
    click.echo("\n".join(filter(None, [document.title, warning, *lines])))
    click.echo(f"The report is {folder / 'README.md'}.")
    finish(rows)


class _Folds:
    """folds.csv, kept up to date during a long run."""

    def __init__(self, path: Path, convention: str) -> None:
        self._path, self._convention = path, convention
        self._written = time.monotonic()

    def update(self, rows: list["Row"]) -> None:
        if time.monotonic() - self._written > _SECONDS_BETWEEN_WRITES:
            self.write(rows)

    def write(self, rows: list["Row"]) -> None:
        from mlbench.resources import write_text
        from mlbench.store.exchange import to_csv

        # Without the time of last use, the same results give the same file.
        write_text(self._path, to_csv((replace(row, updated="") for row in rows), self._convention))
        self._written = time.monotonic()
