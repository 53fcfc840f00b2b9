"""A CSV or TSV file as spreadsheets save it, reduced to a rectangle of text cells."""

import csv
import io
import logging
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Self

from mlbench.data import limits
from mlbench.data.files import File
from mlbench.data.numerals import Numerals, is_number
from mlbench.errors import InputError

logger = logging.getLogger(__name__)

_SAMPLE_LINES = 100

_Row = tuple[int, list[str]]  # a line number and its cells


@dataclass(frozen=True)
class Grid:
    """Stripped cells, less titles, blank rows and blank columns. `lines` has the rows' line numbers."""

    source: str
    rows: list[list[str]]
    lines: list[int]
    numerals: Numerals

    @classmethod
    def read(cls, file: File) -> Self:
        text = file.text()
        if declared := re.match(r'"?sep=(.)"?$', text, re.IGNORECASE | re.MULTILINE):
            separator, text = declared[1], text[declared.end() :]
        else:
            separator = _separator(file.name, text)
        limits.require_at_most(
            limits.MAX_TEXT_CELLS, text.count(separator) + text.count("\n"), "cells", file.name
        )
        rows = list(_parse(file.name, text, separator))
        if not rows:
            raise InputError(f"{file.name}: the file is empty.")
        rows = _without_titles(file.name, rows)
        cells = _rectangle(file.name, rows)
        limits.require_at_most(limits.MAX_COLUMNS, len(cells[0]), "columns", file.name)
        numerals = Numerals.of(chain.from_iterable(cells), usual_mark="," if separator == ";" else ".")
        return cls(file.name, cells, [line for line, _ in rows], numerals)


def _parse(source: str, text: str, separator: str) -> Iterator[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if any(cells := list(map(str.strip, row))) and not cells[0].startswith("```"):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{source}, line {line}: a cell does not end; check its quotes ({error})."
        ) from error


def _separator(source: str, text: str) -> str:
    """The first of tab, semicolon and comma that splits most lines. Numbers may hold commas."""
    sample = "".join(islice(io.StringIO(text), _SAMPLE_LINES))
    split_lines = {}
    for mark in "\t;,":
        try:
            split_lines[mark] = sum(len(cells) > 1 for _, cells in _parse(source, sample, mark))
        except InputError:  # a wide row is one overlong cell under the wrong separator
            split_lines[mark] = 0
    return next((mark for mark, count in split_lines.items() if 2 * count > max(split_lines.values())), " ")


def _extent(cells: list[str]) -> int:
    return next(len(cells) - j for j, cell in enumerate(reversed(cells)) if cell)


def _without_titles(source: str, rows: list[_Row]) -> list[_Row]:
    """Drop the leading lines of words that fill less than half of the table's width."""
    extents = Counter(_extent(cells) for _, cells in rows[:_SAMPLE_LINES])
    width = max(extents, key=lambda extent: extent * extents[extent])
    start = 0
    for line, cells in rows[:-1]:
        filled = [cell for cell in cells if cell]
        if is_number(filled[0]) or not (2 * len(filled) < width or _extent(cells) == 1 < width):
            break
        logger.info("%s: line %d (%r) is read as a title and left out.", source, line, filled[0][:40])
        start += 1
    return rows[start:]


def _rectangle(source: str, rows: list[_Row]) -> list[list[str]]:
    (first_line, first), *rest = rows
    widest = max(_extent(cells) for _, cells in rows)
    if len(first) == widest - 1 and all(len(cells) == widest for _, cells in rest) and _has_row_names(rest):
        first.insert(0, "")  # R's write.table gives the row names no heading
    width = min(len(first), widest)
    for line, cells in rest:
        if len(cells) < width or _extent(cells) > width:
            raise InputError(
                f"{source}, line {line}: the row has {len(cells)} cells, but line {first_line} has {width}."
            )
    used = [j for j in range(width) if any(cells[j] for _, cells in rows)]
    return [cells if len(cells) == len(used) else [cells[j] for j in used] for _, cells in rows]


def _has_row_names(rows: list[_Row]) -> bool:
    names = [cells[0] for _, cells in rows]
    counted = names == [str(number + 1) for number in range(len(names))]
    return counted or (len(set(names)) == len(names) and not any(map(is_number, names)))
