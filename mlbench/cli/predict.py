"""`mlbench predict`."""

import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mlbench.cli import options
from mlbench.errors import InputError
from mlbench.writing import header_of

if TYPE_CHECKING:
    import pandas as pd

    from mlbench.data.new_rows import NewRows
    from mlbench.model.trained import TrainedModel

logger = logging.getLogger(__name__)

_LONG_ROWS = 5000
# A spreadsheet takes such text for a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.]*$)")


@click.command("predict")
@click.argument("path", metavar="[MODEL]", type=options.FILE, required=False)
@click.option(
    "--on", "new", type=options.FILE, required=True, help="The rows to label. They need no label columns."
)
@click.option(
    "--id", "identifier", metavar="COLUMN", help="The column that names them.  [default: an identifier]"
)
@click.option("--out", type=options.FILE, help="The .csv or .tsv file to write.  [default: standard output]")
@options.force
@options.device
@click.option(
    "--algo",
    metavar="ALGO",
    help="Without a MODEL, the algorithm to train now. With one, the file.py:Class of yours that it holds.",
)
@click.option("--dataset", metavar="DATA", help="Without a MODEL, the labelled rows to learn from.")
@options.training
def command(
    path: Path | None,
    new: Path,
    identifier: str | None,
    out: Path | None,
    force: bool,
    algo: str | None,
    **given: Any,
) -> None:
    """Label new rows with a MODEL that `mlbench train` saved, or with one that is trained now.

    Each new row gets its identifier, its labels, and a score for each label.

    \b
    mlbench predict parts.mlbench --on new.csv --out labelled.csv
    mlbench predict --algo auto --dataset tickets.csv --text message --labels parts --on new.csv
    """
    writer = options.writer(force)
    if out:
        if out.suffix.lower() not in ("", ".csv", ".tsv", ".txt"):
            raise InputError(f"{out}: --out must be a .csv or .tsv file.")
        writer.check(out, _is_our_table)
    if path:
        model = _opened(path, algo, given)
        rows = model.read(new, identifier)
    elif algo and given["dataset"]:
        model, rows = _trained(algo, given, new, identifier)
    else:
        raise InputError("Name a model file from mlbench train, or give --algo and --dataset.")
    pieces = _as_csv(model.labelled(rows), len(rows.identifiers), _separator(out))
    if out:
        writer.text(out, pieces, _is_our_table)
        logger.info("Wrote the labels of %s rows to %s.", f"{len(rows.identifiers):,}", out)
    else:
        for piece in pieces:
            click.echo(piece, nl=False)


def _opened(path: Path, algo: str | None, given: dict[str, Any]) -> "TrainedModel":
    from mlbench.model.file.names import OwnCode
    from mlbench.model.trained import TrainedModel

    embed = given.pop("embed")
    for parameter in click.get_current_context().command.params:
        if given.get(parameter.name or "") not in (None, ()):
            raise InputError(
                f"{parameter.opts[0]} is for training, and the model in {path} is trained already."
            )
    if algo and ":" not in algo and not algo.lower().endswith(".py"):
        raise InputError(f"Beside a model file, --algo can only name your own class, not {algo}.")
    return TrainedModel.open(path, OwnCode.named([algo.partition("[")[0]] if algo else []), embed)


def _trained(
    algo: str, given: dict[str, Any], new: Path, identifier: str | None
) -> tuple["TrainedModel", "NewRows"]:
    """The new rows are read first, so that a mistake in them costs no training."""
    from mlbench.data.new_rows import NewRows
    from mlbench.runner import training

    asked = options.experiment_options({**given, "algo": [algo], "dataset": [given["dataset"]]})
    [cell] = training.candidates(asked)
    coding, variables = training.coding_of(cell)
    rows = NewRows.read(new, coding, identifier, variables)
    return training.fit(cell), rows


def _as_csv(tables: Iterable["pd.DataFrame"], n_rows: int, separator: str) -> Iterator[str]:
    from mlbench.progress import progress_bar

    with progress_bar(n_rows, "rows", is_shown=n_rows > _LONG_ROWS) as bar:
        for number, table in enumerate(tables):
            for position in (0, 1):
                table.isetitem(position, table.iloc[:, position].map(_as_text))
            table = table.rename(columns=_as_text)
            yield table.to_csv(index=False, header=not number, sep=separator, lineterminator="\n")
            bar.update(len(table))


def _separator(out: Path | None) -> str:
    return "\t" if out and out.suffix.lower() == ".tsv" else ","


def _is_our_table(path: Path) -> bool:
    """Whether its header is like `id,labels,a,b,score_a,score_b`."""
    columns = header_of(path, _separator(path))[1:]
    names = [column.removeprefix("score_") for column in columns[len(columns) // 2 + 1 :]]
    return bool(names) and columns == ["labels", *map(_as_text, names), *(f"score_{name}" for name in names)]


def _as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell
