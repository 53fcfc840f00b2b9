"""A CSV, TSV or Excel file as spreadsheets save it, reduced to a rectangle of text cells."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import NamedTuple, Self

from mlbench.data import limits
from mlbench.data.columns.numerals import Numerals, is_number
from mlbench.data.files import File
from mlbench.data.formats import workbook
from mlbench.errors import InputError

logger = logging.getLogger(__name__)

_SAMPLE_LINES = 100
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?$', re.IGNORECASE)

_Row = tuple[int, list[str]]  # a line number and its cells


@dataclass(frozen=True)
class Grid:
    """Stripped cells, less titles, blank rows and blank columns.

    Attributes
    ----------
    lines, columns : the numbers that the rows have in the file, from 1, and the columns, from 0.
    title : the cells of the last title row, above those of `rows`.
    unit : what `lines` counts.
    """

    source: str
    rows: list[list[str]]
    lines: list[int]
    columns: list[int]
    numerals: Numerals
    title: list[str]
    unit: str = "line"

    @classmethod
    def read(cls, file: File) -> Self:
        if file.suffix in workbook.SUFFIXES:
            return cls.of(file.name, workbook.rows(file))
        separator = separator_of(file)
        return cls.of(file.name, list(parse(file, separator)), separator)

    @classmethod
    def of(cls, source: str, rows: list[_Row], separator: str = "") -> Self:
        if not rows:
            raise InputError(f"{source}: the file is empty.")
        n_titles = _count_titles(source, rows)
        above, rows = dict(enumerate(rows[n_titles - 1][1] if n_titles else ())), rows[n_titles:]
        used = _used_columns(source, rows)
        limits.require_at_most(limits.MAX_COLUMNS, len(used), "columns", source)
        cells = [row if len(row) == len(used) else [row[j] for j in used] for _, row in rows]
        numerals = Numerals.of(chain.from_iterable(cells), usual_mark="," if separator == ";" else ".")
        return cls(
            source, cells, [line for line, _ in rows], used, numerals, [above.get(j, "") for j in used]
        )

    def place(self, row: int) -> str:
        return f"{self.source}, {self.unit} {self.lines[row]}"

    def turned(self) -> Self:
        rows = [list(column) for column in zip(*self.rows, strict=True)]
        lines, columns = [j + 1 for j in self.columns], [line - 1 for line in self.lines]
        return replace(self, rows=rows, lines=lines, columns=columns, unit="column")


def parse(file: File, separator: str) -> Iterator[_Row]:
    """The rows that are not blank, as far as they are asked for."""
    if len(file.content) > limits.MAX_TEXT_CELLS:
        n_cells = file.count(separator) + file.count("\n")
        limits.require_at_most(limits.MAX_TEXT_CELLS, n_cells, "cells", file.name)
    lines = file.lines()
    first = next(lines, "")
    return _parse(file.name, chain(["" if _DECLARED_SEPARATOR.match(first) else first], lines), separator)


def _parse(source: str, lines: Iterable[str], separator: str) -> Iterator[_Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            limits.require_at_most(limits.MAX_COLUMNS, len(row), "columns", source)
            if any(cells := list(map(str.strip, row))) and not cells[0].startswith("```"):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{source}, line {line}: a cell does not end; check its quotes ({error})."
        ) from error


class _Trial(NamedTuple):
    """How a separator splits the first rows: how many it splits, and how many into the commonest width."""

    mark: str
    rows: list[list[str]]
    split: int
    even: int
    width: int

    @classmethod
    def of(cls, sample: list[str], mark: str) -> Self:
        try:
            rows = [cells for _, cells in _parse("", sample, mark)]
        except InputError:  # a wide row is one overlong cell under the wrong separator
            rows = []
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        width, even = widths.most_common(1)[0] if widths else (1, 0)
        return cls(mark, rows, widths.total(), even, width)

    def beats(self, other: Self) -> bool:
        """Decimal commas can split rows evenly too, but into one more cell at most."""
        if self.even == other.even:
            return self.width > other.width + 1
        return self.even > other.even and (self.width >= min(other.width, 3) or other.even < other.split)


def separator_of(file: File) -> str:
    """The first of tab, semicolon and comma that splits most lines, unless a later one does it better."""
    sample = list(islice(file.lines(), _SAMPLE_LINES))
    if sample and (declared := _DECLARED_SEPARATOR.match(sample[0])):
        return declared[1]
    trials = [_Trial.of(sample, mark) for mark in "\t;,"]
    most = max(trial.split for trial in trials)
    best, *rivals = [trial for trial in trials if 2 * trial.split > most] or [_Trial.of(sample, " ")]
    for rival in rivals:
        best = rival if rival.beats(best) else best
    return "\t" if _is_one_column(best) else best.mark


def _is_one_column(trial: _Trial) -> bool:
    """Sentences or tags below a heading of one word, which a separator could only cut to pieces."""
    if not trial.rows or len(trial.rows[0]) > 1:
        return False
    has_numbers = any(is_number(cell) for cell in trial.rows[-1])
    return 2 * trial.even <= len(trial.rows) - 1 or (trial.mark == " " and not has_numbers)


def _extent(cells: list[str]) -> int:
    return next(len(cells) - j for j, cell in enumerate(reversed(cells)) if cell)


def _count_titles(source: str, rows: list[_Row]) -> int:
    """Titles are leading lines of words that fill less than half of the table's width."""
    extents = Counter(_extent(cells) for _, cells in rows[:_SAMPLE_LINES])
    width = max(extents, key=lambda extent: extent * extents[extent])
    start = 0
    for line, cells in rows[:-1]:
        filled = [cell for cell in cells if cell]
        if is_number(filled[0]) or not (2 * len(filled) < width or _extent(cells) == 1 < width):
            break
        logger.info("%s: line %d (%r) is read as a title and left out.", source, line, filled[0][:40])
        start += 1
    return start


def _used_columns(source: str, rows: list[_Row]) -> list[int]:
    """The columns that are not blank. Rows that do not form a rectangle are refused."""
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
    return [j for j in range(width) if any(cells[j] for _, cells in rows)]


def _has_row_names(rows: list[_Row]) -> bool:
    names = [cells[0] for _, cells in rows]
    counted = names == [str(number + 1) for number in range(len(names))]
    return counted or (len(set(names)) == len(names) and not any(map(is_number, names)))
