"""`mlbench predict`."""

import logging
import re
from pathlib import Path
from typing import Any

import click

from mlbench.cli import options
from mlbench.errors import InputError

logger = logging.getLogger(__name__)

_FILE = click.Path(dir_okay=False, path_type=Path)
# A spreadsheet takes such text for a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.]*$)")


@click.command("predict")
@click.option(
    "--algo", required=True, metavar="ALGO", help="NAME[PARAMETERS] or file.py:Class, with any steps."
)
@click.option("--dataset", required=True, metavar="DATA", help="The labelled rows to learn from.")
@options.columns
@click.option("--groups", metavar="COLUMN", help="Rows that share a value here stay together while tuning.")
@click.option("--on", "new", type=_FILE, required=True, help="The rows to label. They need no label columns.")
@click.option(
    "--id", "identifier", metavar="COLUMN", help="The column that names them.  [default: an identifier]"
)
@click.option("--out", type=_FILE, help="The .csv or .tsv file to write.  [default: standard output]")
@click.option(
    "--search", type=options.one_of("none", "light", "fast", "grid"), help="Tuning.  [default: fast]"
)
@click.option("--select", metavar="MEASURE", help="What a search optimises.  [default: average_precision]")
@click.option("--grid", multiple=True, metavar="P=V,V,...", help="An axis of your own grid; repeat for more.")
@click.option("--seed", type=int, help="The base seed.  [default: 0]")
@click.option(
    "--scale", type=options.one_of("none", "minmax", "standard"), help="[default: the data set's own]"
)
def command(
    algo: str, dataset: str, new: Path, identifier: str | None, out: Path | None, **given: Any
) -> None:
    """Tune and train on all rows of a data set, and label new rows.

    Each new row gets its identifier, its labels, and a score for each label. No model file is saved.

    \b
    mlbench predict --algo auto --dataset tickets.csv --text message --labels parts --on new.csv
    """
    from dataclasses import replace

    from mlbench.data.loading import label_paths, paths_of
    from mlbench.experiment.assembly import assemble
    from mlbench.resources import write_text
    from mlbench.runner.labelling import Failure, labelled

    asked = options.experiment_options({**given, "algo": [algo], "dataset": [dataset]})
    [cell] = assemble(None, asked).comparisons[0].cells()
    if given["search"] is None and not given["grid"]:
        cell = replace(cell, method=replace(cell.method, search="fast"))
    if out:
        _check_target(out, [new, *paths_of(dataset), *label_paths(given["labels"])])
    try:
        frame = labelled(cell, new, identifier)
    except Failure as error:
        raise click.ClickException(str(error)) from error
    for position in (0, 1):
        frame.isetitem(position, frame.iloc[:, position].map(_as_text))
    separator = "\t" if out and out.suffix.lower() == ".tsv" else ","
    text = frame.rename(columns=_as_text).to_csv(index=False, sep=separator, lineterminator="\n")
    if out:
        write_text(out, text)
        logger.info("Wrote the labels of %s rows to %s.", f"{len(frame):,}", out)
    else:
        click.echo(text, nl=False)


def _check_target(out: Path, inputs: list[Path]) -> None:
    if out.suffix.lower() not in ("", ".csv", ".tsv", ".txt"):
        raise InputError(f"{out}: --out must be a .csv or .tsv file.")
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"{out} is one of the inputs. Give --out another file.")


def _as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell
