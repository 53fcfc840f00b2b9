"""`mlbench score`."""

from pathlib import Path

import click

from mlbench.cli import options


@click.command("score")
@click.argument("folder", type=options.FOLDER)
@click.option("--name", required=True, help="What tables call the algorithm.")
@options.results
def command(folder: Path, name: str, results: Path) -> None:
    """Measure and store the scores that your own program wrote beside `mlbench splits`' files.

    Scoring again under the same name replaces the earlier rows.
    """
    from mlbench.analysis.style import Style
    from mlbench.experiment.results import stored_results
    from mlbench.report.tables.summary import summary_text
    from mlbench.runner.external import score_folder
    from mlbench.store.database import Store

    if not name.strip():
        raise click.UsageError("--name is empty.")
    rows = score_folder(folder, name.strip())
    Store(results).save(rows)
    click.echo(summary_text(stored_results(rows, Style())))
