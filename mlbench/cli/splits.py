"""`mlbench splits`."""

from pathlib import Path
from typing import Any

import click

from mlbench.cli import options


@click.command("splits", cls=options.ListsCommand)
@options.data
@click.option("--format", "form", type=options.one_of("mat", "csv"), default="mat", show_default=True)
@options.test_labels
@click.option("--out", type=options.FOLDER, required=True, help="The folder to write.")
@options.force
def command(
    dataset: tuple[str, ...], form: str, with_test_labels: bool, out: Path, force: bool, **given: Any
) -> None:
    """Write each split's scaled data, for an algorithm in another language.

    A split's folder gets X_train, Y_train and X_test. Put your scores and predictions beside them, in
    result.mat or in scores.csv and predictions.csv, and call `mlbench score`.
    """
    from mlbench.experiment.settings import COLUMN_KEYS, given_settings
    from mlbench.experiment.source import DataSource
    from mlbench.runner.external import SplitFiles, write_splits
    from mlbench.spec.protocol import Protocol

    if not dataset:
        raise click.UsageError("Name at least one data set (--dataset).")
    protocol = Protocol.parse(given["cv"] or 10, bool(given["stratify"]), given["seed"] or 0)
    levels = given_settings({"condition": given["condition"]})["condition"]
    roles = {key: given[key] for key in COLUMN_KEYS}
    sources = [DataSource(source, **roles) for source in dataset]
    protocols, files = (
        [protocol.under(level) for level in levels],
        SplitFiles(form, with_test_labels, bool(given["unknown_as_zero"])),
    )
    n_splits = write_splits(sources, protocols, given["scale"], out, files, options.writer(force))
    click.echo(
        f"Wrote {n_splits} splits to {out}. Once each has its answers: mlbench score {out} --name NAME"
    )
