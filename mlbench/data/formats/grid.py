"""A CSV, TSV or Excel file as spreadsheets save it, reduced to a rectangle of text cells."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, takewhile
from typing import Any, NamedTuple, Self

from mlbench.data import limits
from mlbench.data.columns.cells import is_numeric
from mlbench.data.columns.numerals import Numerals, is_missing, is_number
from mlbench.data.files import File
from mlbench.data.formats import workbook
from mlbench.errors import InputError

logger = logging.getLogger(__name__)

TOTAL = re.compile(r"((grand )?totals?|sum|average|mean|summe|[合总]计):?", re.IGNORECASE)
_SAMPLE_LINES = 100
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?$', re.IGNORECASE)

Row = tuple[int, list[str]]  # a line number and its cells


@dataclass(frozen=True)
class Grid:
    """Stripped cells, less titles, blank rows and blank columns.

    Attributes
    ----------
    lines, columns : the numbers that the rows have in the file, from 1, and the columns, from 0.
    title : the cells of the last title row, above those of `rows`.
    notices : what to say of the rows that were left out.
    start : the first row of data: 1 below a header, and otherwise 0.
    unit : what `lines` counts.
    """

    source: str
    rows: list[list[str]]
    lines: list[int]
    columns: list[int]
    numerals: Numerals
    title: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    start: int = 1
    unit: str = "line"

    @classmethod
    def of(cls, source: str, rows: list[Row], separator: str) -> Self:
        if not rows:
            raise InputError(f"{source}: the file is empty.")
        titles = _titles(rows)
        rows = rows[len(titles) :]
        used = _used_columns(source, rows)
        above = dict(enumerate(titles[-1][1] if titles else ()))
        notices = [
            f"{source}: line {line} ({max(title, key=bool)[:40]!r}) is read as a title and left out."
            for line, title in titles
        ]
        title = [above.get(j, "") for j in used]
        return cls.of_columns(source, rows, used, separator, title=title, notices=notices)

    @classmethod
    def of_columns(
        cls, source: str, rows: list[Row], used: Sequence[int], separator: str, **rest: Any
    ) -> Self:
        """These columns of all the rows."""
        cells = [
            row if len(row) == len(used) else [row[j] if j < len(row) else "" for j in used]
            for _, row in rows
        ]
        numerals = Numerals.of(chain.from_iterable(cells), usual_mark="," if separator == ";" else ".")
        return cls(source, cells, [line for line, _ in rows], list(used), numerals, **rest)

    @classmethod
    def of_data(cls, source: str, rows: list[Row], separator: str) -> Self:
        """The grid of a data set, which may lack a header and may end in a row of totals."""
        grid = cls.of(source, rows, separator)
        if _is_total(grid.rows[-1]) and sum(map(_is_total, grid.rows)) == 1 < len(grid.rows):
            grid.notices.append(f"{grid.place(-1)} is read as a total, and left out.")
            grid = replace(grid, rows=grid.rows[:-1], lines=grid.lines[:-1])
        if numbers_the_columns(grid.rows):
            grid.notices.append(
                f"{source}: line {grid.lines[0]} numbers the columns, and is read as a header."
            )
            return grid
        return replace(grid, start=int(has_header(grid.rows)))

    @property
    def body(self) -> list[list[str]]:
        return self.rows[self.start :]

    @property
    def names(self) -> list[str]:
        if not self.start:
            return [f"column{j + 1}" for j in range(len(self.columns))]
        if twice := [name for name, count in Counter(self.rows[0]).items() if count > 1]:
            raise InputError(f"{self.place(0)}: more than one column is named {twice[0]!r}.")
        return self.rows[0]

    def announce(self) -> None:
        for notice in self.notices:
            logger.info("%s", notice)

    def place(self, row: int) -> str:
        return f"{self.source}, {self.unit} {self.lines[row]}"

    def turned(self) -> Self:
        rows = [list(column) for column in zip(*self.rows, strict=True)]
        lines, columns = [j + 1 for j in self.columns], [line - 1 for line in self.lines]
        return replace(self, rows=rows, lines=lines, columns=columns, unit="column")


def rows_of(file: File) -> tuple[Iterator[Row], str]:
    """The rows that are not blank, and their separator. A workbook has none."""
    if file.suffix in workbook.SUFFIXES:
        return iter(workbook.rows(file)), ""
    separator = separator_of(file)
    return parse(file, separator), separator


def parse(file: File, separator: str, *, blank: bool = False) -> Iterator[Row]:
    """The rows, as far as they are asked for. Those with no content are left out, unless `blank`."""
    if len(file.content) > limits.MAX_TEXT_CELLS:
        n_cells = file.count(separator) + file.count("\n")
        limits.require_at_most(limits.MAX_TEXT_CELLS, n_cells, "cells", file.name)
    lines = file.lines()
    first = next(lines, "")
    return _parse(
        file.name, chain(["" if _DECLARED_SEPARATOR.match(first) else first], lines), separator, blank
    )


def _parse(source: str, lines: Iterable[str], separator: str, blank: bool = False) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            limits.require_at_most(limits.MAX_COLUMNS, len(row), "columns", source)
            if (any(cells := list(map(str.strip, row))) and not cells[0].startswith("```")) or blank:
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


def _titles(rows: list[Row]) -> list[Row]:
    """The leading lines of words that fill less than half of the table's width."""
    extents = Counter(_extent(cells) for _, cells in rows[:_SAMPLE_LINES])
    width = max(extents, key=lambda extent: extent * extents[extent])

    def is_title(row: Row) -> bool:
        filled = [cell for cell in row[1] if cell]
        return not is_number(filled[0]) and (2 * len(filled) < width or _extent(row[1]) == 1 < width)

    return list(takewhile(is_title, rows[:-1]))


def _used_columns(source: str, rows: list[Row]) -> list[int]:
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


def _has_row_names(rows: list[Row]) -> bool:
    names = [cells[0] for _, cells in rows]
    counted = names == [str(number + 1) for number in range(len(names))]
    return counted or (len(set(names)) == len(names) and not any(map(is_number, names)))


def _is_total(cells: Sequence[str]) -> bool:
    """A word such as Total, and then nothing but numbers."""
    word, *figures = [cell for cell in cells if cell] or [""]
    return bool(TOTAL.fullmatch(word) and figures) and all(map(is_number, figures))


def numbers_the_columns(rows: list[list[str]]) -> bool:
    """pandas heads unnamed columns 0, 1, 2, ..."""
    numbers = [cell for cell in rows[0] if is_number(cell)]
    # A narrow table could well begin with the row 0,1,2, unless its other rows have decimals there.
    is_telling = len(rows[0]) > 3 or not all(cell.isdecimal() for row in rows[1:100] for cell in row)
    return len(numbers) > 2 and is_telling and numbers == [str(j) for j in range(len(numbers))]


def has_header(rows: list[list[str]]) -> bool:
    """A header has words above numbers, or words that its columns do not repeat."""
    first, *rest = rows[:1000]
    numbers = [cell for cell in first if is_number(cell)]
    words = {j: cell for j, cell in enumerate(first) if _could_be_name(cell)}
    below = {j: [row[j].casefold() for row in rest] for j in words}
    above_numbers = sum(map(is_numeric, below.values()))
    # One word in a row of numbers is a mistake in the data, to be reported.
    if above_numbers > 1 or (above_numbers and len(words) > len(numbers)):
        return True
    return not numbers and 2 * sum(word.casefold() in below[j] for j, word in words.items()) < len(words)


def _could_be_name(cell: str) -> bool:
    return not (is_number(cell) or is_missing(cell) or cell.lower() in ("true", "false", "yes", "no"))
