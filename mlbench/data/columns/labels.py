"""Which columns are the labels, and what their cells mean. Labels are never guessed."""

import logging
import os
import re
from collections.abc import Sequence
from numbers import Integral
from pathlib import Path
from typing import TypeAlias

import numpy as np

from mlbench.arrays import Array
from mlbench.data import limits
from mlbench.data.columns import tags
from mlbench.data.files import File
from mlbench.data.formats import mulan
from mlbench.data.sheet import Column, Sheet, column_reader, find_columns, look_up, select
from mlbench.errors import InputError

logger = logging.getLogger(__name__)

LabelSpec: TypeAlias = str | os.PathLike | int | Sequence[str] | None

_TRUTH = {"yes": 1, "true": 1, "y": 1, "t": 1, "no": 0, "false": 0, "n": 0, "f": 0}


def choose(sheet: Sheet, spec: LabelSpec, xml: File | None = None) -> list[int]:
    """The positions of the label columns. `xml` is a Mulan label file that came with the data."""
    if spec is not None:
        return sorted(set(_from_spec(sheet, spec)))
    if xml is not None:
        return sorted(set(_from_xml(sheet, xml)))
    if sheet.labels is not None:
        return list(sheet.labels)
    raise InputError(
        f"{sheet.source}: {sheet.label_doubt or 'the file does not say which columns are labels'}. Give "
        "--labels a count (6 for the first six, -6 for the last six), names, a pattern such as 'tag_*', "
        "or a file."
    )


def _from_spec(sheet: Sheet, spec: str | os.PathLike | int | Sequence[str]) -> Sequence[int]:
    if isinstance(spec, Integral | int):
        return _from_count(sheet, int(spec))
    if isinstance(spec, str | os.PathLike):
        spec = os.fspath(spec).strip()
        if re.fullmatch(r"[+-]?\d{1,18}", spec):
            return _from_count(sheet, int(spec))
        if spec.lower().endswith((".xml", ".xml.gz")):
            return _from_xml(sheet, File.read(Path(spec).expanduser()))
    return select(sheet, spec, "--labels")


def _from_count(sheet: Sheet, count: int) -> range:
    width = len(sheet.columns)
    if not 0 < abs(count) < width:
        raise InputError(
            f"{sheet.source}: --labels {count} must leave both labels and features among the {width} columns."
        )
    # A count leaves aside the unnamed column of row names that pandas and R write first.
    first = int(sheet.columns[0].name == "")
    return range(first, first + count) if count > 0 else range(width + count, width)


def _from_xml(sheet: Sheet, xml: File) -> list[int]:
    return find_columns(sheet, mulan.label_names(xml), f"which {xml.name} names as a label")


def code_labels(sheet: Sheet) -> tuple[Array, tuple[str, ...]]:
    """Y and the labels' names, from a column for each label or from one column of tags."""
    try:
        return _by_value(sheet), tuple(sheet.names)
    except InputError:
        if len(sheet.columns) > 1 or not (lists := tags.split(sheet.texts(0))):
            raise
    Y, names = tags.indicators(lists, sheet.source)
    shown = ", ".join(map(repr, names[:3])) + " and more" * (len(names) > 3)
    logger.info("%s: column %r is read as %d tags: %s.", sheet.source, sheet.names[0], len(names), shown)
    return Y, names


def _by_value(sheet: Sheet) -> Array:
    """Read each label by its value: 0/1, -1/+1, no/yes or false/true, whatever order a header declares."""
    limits.require_labels(sheet.rows, len(sheet.columns), sheet.source)
    Y = np.empty((sheet.rows, len(sheet.columns)), np.uint8)
    cells_of = column_reader(sheet.values)
    for j, column in enumerate(sheet.columns):
        cells = cells_of(j)
        values = cells if column.levels is None else look_up(list(map(meaning, column.levels)), cells)
        negative = -1 if (values == -1).sum() > (values == 0).sum() else 0
        if (wrong := (values != 1) & (values != negative)).any():
            row = int(wrong.argmax())
            found = f"{_shown(column, cells[row])}{f' beside {negative}' if values[row] in (0, -1) else ''}"
            raise InputError(f"{sheet.place(row, j)}: a label must be 0/1, -1/+1 or no/yes, not {found}.")
        Y[:, j] = values == 1
    return Y


def meaning(level: str) -> float:
    """The number that a level stands for, or NaN."""
    try:
        return float(level)
    except ValueError:
        return _TRUTH.get(level.lower(), np.nan)


def _shown(column: Column, cell: float) -> str:
    if np.isnan(cell):
        return "a missing value"
    return f"{cell:g}" if column.levels is None else repr(column.levels[int(cell)][:40])
