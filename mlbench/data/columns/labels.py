"""Which columns are the labels, and what their cells mean. Labels are never guessed."""

import logging
import os
import re
from collections.abc import Sequence
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import TypeAlias

import numpy as np

from mlbench.arrays import Array
from mlbench.data import limits
from mlbench.data.columns import tags
from mlbench.data.columns.numerals import meaning
from mlbench.data.files import File
from mlbench.data.formats import mulan
from mlbench.data.sheet import Column, Sheet, find_columns, look_up, select, some
from mlbench.errors import InputError

logger = logging.getLogger(__name__)

LabelSpec: TypeAlias = str | os.PathLike | int | Sequence[str] | None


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
    """Y and the labels' names, from a column for each label, or from one column of tags or vectors."""
    place = partial(sheet.place, column=0)
    try:
        return _by_value(sheet), tuple(sheet.names)
    except InputError:
        if len(sheet.columns) > 1 or not (lists := tags.split(sheet.texts(0), place)):
            raise
    if (vectors := tags.as_vectors(lists, place)) is not None:
        logger.info("%s is read as vectors of %d labels.", sheet.heading(0), vectors.shape[1])
        columns = tuple(Column(f"{sheet.names[0]}_{k + 1}") for k in range(vectors.shape[1]))
        return code_labels(Sheet(sheet.source, columns, vectors, sheet.locate))
    Y, names = tags.indicators(lists, sheet.source)
    logger.info("%s is read as %d tags (%s).", sheet.heading(0), len(names), some(map(repr, names), 3))
    return Y, names


def _by_value(sheet: Sheet) -> Array:
    """Read each label by its value: 0/1, -1/+1, no/yes or false/true, whatever order a header declares."""
    shape = sheet.rows, len(sheet.columns)
    limits.require_labels(*shape, sheet.source)
    Y = np.empty(shape, np.uint8)
    first_with: dict[int, int] = {}  # for 0 and for -1, the first column that has it
    for j, column in enumerate(sheet.columns):
        cells = np.ascontiguousarray(sheet.cells(j))
        values = cells if column.levels is None else look_up(list(map(meaning, column.levels)), cells)
        negative = -1 if (values == -1).sum() > (values == 0).sum() else 0
        if (wrong := (values != 1) & (values != negative)).any():
            row = int(wrong.argmax())
            found = f"{_shown(column, cells[row])}{f' beside {negative}' if values[row] in (0, -1) else ''}"
            raise InputError(f"{sheet.place(row, j)}: a label must be 0/1, -1/+1 or no/yes, not {found}.")
        if (values == negative).any():
            first_with.setdefault(negative, j)
        Y[:, j] = values == 1
    if len(first_with) > 1:
        raise InputError(
            f"{sheet.heading(first_with[-1])} has -1 where {sheet.names[first_with[0]]!r} has 0, so -1 may "
            "mean unknown. If it means no, write 0."
        )
    return Y


def _shown(column: Column, cell: float) -> str:
    if np.isnan(cell):
        return "a missing value"
    return f"{cell:g}" if column.levels is None else repr(column.levels[int(cell)][:40])
