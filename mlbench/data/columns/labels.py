"""Which columns are the labels, and what their cells mean. Labels are never guessed."""

import logging
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Integral
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from mlbench.arrays import Array
from mlbench.data import limits
from mlbench.data.columns import tags
from mlbench.data.columns.numerals import folded, is_number, meaning
from mlbench.data.files import File
from mlbench.data.formats import mulan
from mlbench.data.sheet import Column, Sheet, find_columns, look_up, select, some
from mlbench.errors import InputError

logger = logging.getLogger(__name__)

LabelSpec: TypeAlias = str | os.PathLike | int | Sequence[str] | None
UnknownSpec: TypeAlias = str | float | Sequence[str | float] | None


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


class Labels(NamedTuple):
    """Y is 0 where a label is `unknown`, which is None if none is."""

    Y: Array
    unknown: Array | None
    names: tuple[str, ...]


def code_labels(sheet: Sheet, unknown: UnknownSpec = None) -> Labels:
    """From a column for each label, or from one column of tags or vectors."""
    marks = _Marks.of(unknown)
    labels = _coded(sheet, marks)
    if labels.unknown is None:
        if unknown is not None:
            logger.warning("%s: no label is %s, which --unknown names.", sheet.source, marks.shown)
    else:
        _check_known(labels.Y, ~labels.unknown, labels.names, sheet.source)
    return labels


@dataclass(frozen=True)
class _Marks:
    """The values of --unknown. A number matches however it is written."""

    words: tuple[str, ...]

    @classmethod
    def of(cls, spec: UnknownSpec) -> "_Marks":
        given = [] if spec is None else spec if isinstance(spec, list | tuple) else str(spec).split(",")
        marks = cls(tuple(folded(str(each).strip()) for each in given))
        if 1 in map(meaning, marks.words):
            raise InputError(f"--unknown {marks.shown} would make every true label unknown.")
        return marks

    @property
    def shown(self) -> str:
        return ",".join(self.words)

    @cached_property
    def numbers(self) -> list[float]:
        return [float(word) for word in self.words if re.fullmatch(r"[+-]?\d+(\.\d*)?", word)]

    def match(self, cell: str) -> bool:
        return (
            cell == "?" or folded(cell) in self.words or (is_number(cell) and meaning(cell) in self.numbers)
        )


def _coded(sheet: Sheet, marks: _Marks) -> Labels:
    place = partial(sheet.place, column=0)
    try:
        return _by_value(sheet, marks)
    except InputError:
        if len(sheet.columns) > 1:
            raise
        cells = sheet.texts(0)
        is_marked = np.array(list(map(marks.match, cells)))
        if not (
            lists := tags.split(
                ["" if gap else cell for cell, gap in zip(cells, is_marked, strict=True)], place
            )
        ):
            raise
    rows = np.flatnonzero(~is_marked)
    known = [["?" if marks.match(item) else item for item in lists[row]] for row in rows]
    if (vectors := tags.as_vectors(known, lambda row: place(rows[row]))) is not None:
        logger.info("%s is read as vectors of %d labels.", sheet.heading(0), vectors.shape[1])
        columns = tuple(Column(f"{sheet.names[0]}_{k + 1}") for k in range(vectors.shape[1]))
        values = np.full((sheet.rows, len(columns)), np.nan)
        values[rows] = vectors
        return _by_value(Sheet(sheet.source, columns, values, sheet.locate), marks)
    Y, names = tags.indicators(
        [[tag for tag in each if not marks.match(tag)] for each in lists], sheet.source
    )
    logger.info("%s is read as %d tags (%s).", sheet.heading(0), len(names), some(map(repr, names), 3))
    is_marked[rows] = ["?" in each for each in known]  # a|? has the tag a, and perhaps others
    return Labels(Y, is_marked[:, None] & (Y == 0) if is_marked.any() else None, names)


def _by_value(sheet: Sheet, marks: _Marks) -> Labels:
    """Read each label by its value: 0/1, -1/+1, no/yes or false/true, whatever order a header declares."""
    shape = sheet.rows, len(sheet.columns)
    limits.require_labels(*shape, sheet.source)
    Y, unknown = np.empty(shape, np.uint8), np.zeros(shape, bool)
    first_with: dict[int, int] = {}  # for 0 and for -1, the first column that has it
    for j, column in enumerate(sheet.columns):
        cells = np.ascontiguousarray(sheet.cells(j))
        if column.levels is None:
            values, gaps = cells, np.isnan(cells) | np.isin(cells, marks.numbers)
        else:
            values = look_up(list(map(meaning, column.levels)), cells)
            gaps = look_up(list(map(marks.match, column.levels)), cells) != 0
        if gaps.any():
            values, unknown[:, j] = np.where(gaps, np.nan, values), gaps
        negative = -1 if (values == -1).sum() > (values == 0).sum() else 0
        if (wrong := (values != 1) & (values != negative) & ~gaps).any():
            row = int(wrong.argmax())
            found = f"{_shown(column, cells[row])}{f' beside {negative}' if values[row] in (0, -1) else ''}"
            odd = -1 if values[row] == 0 else _shown(column, cells[row])
            advice = f" If {odd} means unknown, give --unknown {odd}." if len(set(cells[wrong])) == 1 else ""
            raise InputError(
                f"{sheet.place(row, j)}: a label must be 0/1, -1/+1 or no/yes, not {found}.{advice}"
            )
        if (values == negative).any():
            first_with.setdefault(negative, j)
        Y[:, j] = values == 1
    if len(first_with) > 1:
        raise InputError(
            f"{sheet.heading(first_with[-1])} has -1 where {sheet.names[first_with[0]]!r} has 0, so -1 may "
            "mean unknown. If it does, give --unknown -1. If it means no, write 0."
        )
    return Labels(Y, unknown if unknown.any() else None, tuple(sheet.names))


def _check_known(Y: Array, known: Array, names: Sequence[str], source: str) -> None:
    """Many people leave a cell empty to say no. Read as unknown, such a file would give perfect figures."""
    if empty := [repr(name) for name, cells in zip(names, known.T, strict=True) if not cells.any()]:
        raise InputError(
            f"{source}: no row has a value for the label {some(empty, 3)}. Leave it out of --labels."
        )
    never_false = ~(known & (Y == 0)).any(axis=0)
    advice = "If an empty or unknown cell means no, write 0 there."
    if never_false.all():
        raise InputError(f"{source}: every label that is known is true, so nothing can be learned. {advice}")
    if doubtful := [repr(names[j]) for j in np.flatnonzero(never_false & ~known.all(axis=0)).tolist()]:
        logger.warning("%s: the label %s is true wherever it is known. %s", source, some(doubtful, 3), advice)
    n_unknown = np.count_nonzero(~known)
    logger.info(
        f"{source}: {n_unknown:,} of the {known.size:,} label cells are unknown. Measures use the known ones."
    )


def _shown(column: Column, cell: float) -> str:
    return f"{cell:g}" if column.levels is None else repr(column.levels[int(cell)][:40])
