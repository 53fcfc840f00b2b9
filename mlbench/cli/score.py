"""`mlbench score`."""

from pathlib import Path

import click

from mlbench.cli import options


@click.command("score")
@click.argument("folder", type=options.FOLDER)
@click.option("--name", required=True, help="What tables call the algorithm.")
@click.option(
    "--condition", multiple=True, metavar="KIND=V,V,...", help="Score these levels alone.  [default: all]"
)
@options.predictions
@options.results
def command(folder: Path, name: str, condition: tuple[str, ...], predictions: bool, results: Path) -> None:
    """Measure and store the scores that your own program wrote beside `mlbench splits`' files.

    Scoring again under the same name replaces the earlier rows.
    """
    from mlbench.experiment.settings import given_settings
    from mlbench.report.analysis.stored import stored_results
    from mlbench.report.tables.summary import summary_text
    from mlbench.runner.external import score_folder
    from mlbench.spec.style import Style
    from mlbench.store.database import Store
    from mlbench.store.records import Records

    if not name.strip():
        raise click.UsageError("--name is empty.")
    store, levels = Store(results), given_settings({"condition": condition or None}).get("condition", ())
    rows = score_folder(folder, name.strip(), store.predictions if predictions else None, levels)
    store.save(rows)
    click.echo(summary_text(stored_results(Records(rows), Style())))
