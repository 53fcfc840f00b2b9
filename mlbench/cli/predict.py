"""`mlbench predict`."""

import logging
import re
from pathlib import Path
from typing import Any

import click

from mlbench.cli import options
from mlbench.errors import InputError
from mlbench.writing import header_of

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
@options.together
@options.unknown_as_zero
@click.option("--on", "new", type=_FILE, required=True, help="The rows to label. They need no label columns.")
@click.option(
    "--id", "identifier", metavar="COLUMN", help="The column that names them.  [default: an identifier]"
)
@click.option("--out", type=_FILE, help="The .csv or .tsv file to write.  [default: standard output]")
@options.force
@options.device
@click.option(
    "--search", type=options.one_of("none", "light", "fast", "grid"), help="Tuning.  [default: fast]"
)
@click.option(
    "--select",
    metavar="MEASURE",
    help="What the search, or else the threshold, optimises.  [default: average_precision]",
)
@click.option("--grid", multiple=True, metavar="P=V,V,...", help="An axis of your own grid; repeat for more.")
@click.option("--seed", type=int, help="The base seed.  [default: 0]")
@click.option(
    "--scale", type=options.one_of("none", "minmax", "standard"), help="[default: the data set's own]"
)
def command(
    algo: str, dataset: str, new: Path, identifier: str | None, out: Path | None, force: bool, **given: Any
) -> None:
    """Tune and train on all rows of a data set, and label new rows.

    Each new row gets its identifier, its labels, and a score for each label. No model file is saved.

    \b
    mlbench predict --algo auto --dataset tickets.csv --text message --labels parts --on new.csv
    """
    from dataclasses import replace

    from mlbench.experiment.assembly import assemble
    from mlbench.runner.labelling import Failure, labelled

    asked = options.experiment_options({**given, "algo": [algo], "dataset": [dataset]})
    [cell] = assemble(None, asked).comparisons[0].cells()
    if given["search"] is None and not given["grid"]:
        cell = replace(cell, column=replace(cell.column, search="fast"))
    writer = options.writer(force)
    if out:
        if out.suffix.lower() not in ("", ".csv", ".tsv", ".txt"):
            raise InputError(f"{out}: --out must be a .csv or .tsv file.")
        writer.check(out, _is_our_table)
    try:
        frame = labelled(cell, new, identifier)
    except Failure as error:
        raise click.ClickException(str(error)) from error
    for position in (0, 1):
        frame.isetitem(position, frame.iloc[:, position].map(_as_text))
    text = frame.rename(columns=_as_text).to_csv(index=False, sep=_separator(out), lineterminator="\n")
    if out:
        writer.text(out, [text], _is_our_table)
        logger.info("Wrote the labels of %s rows to %s.", f"{len(frame):,}", out)
    else:
        click.echo(text, nl=False)


def _separator(out: Path | None) -> str:
    return "\t" if out and out.suffix.lower() == ".tsv" else ","


def _is_our_table(path: Path) -> bool:
    """Whether its header is like `id,labels,a,b,score_a,score_b`."""
    columns = header_of(path, _separator(path))[1:]
    names = [column.removeprefix("score_") for column in columns[len(columns) // 2 + 1 :]]
    return bool(names) and columns == ["labels", *map(_as_text, names), *(f"score_{name}" for name in names)]


def _as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell
