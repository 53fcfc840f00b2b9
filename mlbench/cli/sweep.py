"""`mlbench sweep`."""

from pathlib import Path
from typing import Any

import click

from mlbench.cli import options


@click.command("sweep", cls=options.ListsCommand)
@click.option(
    "--vary", multiple=True, required=True, metavar="P=V,V,...", help="A parameter's values; once or twice."
)
@options.running
@options.measure
@options.convention
@options.typesetting
@click.option("--out", type=options.FOLDER, help="The folder for the figures.  [default: RESULTS/sweep]")
@options.force
def command(
    vary: tuple[str, ...],
    out: Path | None,
    force: bool,
    page: str | None,
    figures: tuple[str, ...],
    **given: Any,
) -> None:
    """Vary one or two parameters, and draw a curve or heat map for each measure and data set.

    Several algorithms share a curve's plot. The rows stay out of comparison tables.

    \b
    mlbench sweep --algo ml-knn --dataset yeast --vary k=1,5,10,20
    """
    from mlbench.cli.running import finish, run_missing
    from mlbench.experiment.assembly import assemble
    from mlbench.experiment.experiment import Experiment, Sweep
    from mlbench.report.analysis.asked import sweep_results
    from mlbench.report.composition import result_blocks
    from mlbench.report.document import Document
    from mlbench.report.render import REPORT_FILES, for_stdout, write_document
    from mlbench.spec.notation import parse_axes
    from mlbench.store.records import Records

    levels = assemble(None, options.experiment_options(given)).comparisons
    sweeps = tuple(Sweep(**vars(level), axes=parse_axes(vary)) for level in levels)
    out = out or given["results"] / "sweep"
    writer = options.writer(force)
    writer.check_folder(out, REPORT_FILES)
    rows = run_missing(Experiment("Sweep", sweeps=sweeps).check(), given)
    records = Records(rows)
    document = Document(
        "Sweep", result_blocks([], [sweep_results(sweep, records) for sweep in sweeps], times=False)
    )
    write_document(document, out, page, figures, writer)
    click.echo(for_stdout(document), nl=False)
    click.echo(f"The figures are in {out / 'figures'}.", err=True)
    finish(rows)
