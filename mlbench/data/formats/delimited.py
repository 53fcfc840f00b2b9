"""Tables: CSV, TSV and Excel, with or without a header row."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import numpy as np

from mlbench.arrays import Array
from mlbench.data.columns.numerals import Numerals, amounts, is_date, is_missing, is_number
from mlbench.data.files import File
from mlbench.data.formats import workbook
from mlbench.data.formats.bulk import Body
from mlbench.data.formats.grid import Grid, parse, separator_of
from mlbench.data.sheet import Column, Locator, Sheet, at_lines, coded
from mlbench.errors import InputError

logger = logging.getLogger(__name__)

BULK_BYTES = 2_000_000  # below this, importing pandas takes longer than reading without it
_HEAD_CELLS = 10_000
_TOTAL = re.compile(r"((grand )?totals?|sum|average|mean|summe|[合总]计):?", re.IGNORECASE)
_LIMIT = re.compile(r"[<>≤≥＜＞]")
_MEASUREMENT = re.compile(r"[<>≤≥~$€£¥]?=? ?[+-]?\d[\d.,]* ?[^\d\s]{0,5}")


def read(file: File) -> Sheet:
    if file.suffix in workbook.SUFFIXES:
        return _from_grid(Grid.read(file))
    separator = separator_of(file)
    rows = parse(file, separator)
    if len(file.content) < BULK_BYTES or separator not in "\t;,|":
        return _from_grid(Grid.of(file.name, list(rows), separator))
    head = list(islice(rows, 20))
    head += islice(rows, _HEAD_CELLS // max((len(cells) for _, cells in head), default=1))
    grid = Grid.of(file.name, head, separator)
    if sheet := _in_bulk(file, separator, grid, len(head[-1][1])):
        return sheet
    from_table = [(line, cells) for line, cells in chain(head, rows) if line >= grid.lines[0]]
    return _from_grid(Grid.of(file.name, from_table, separator))


def _is_total(cells: Sequence[str]) -> bool:
    """A word such as Total, and then nothing but numbers."""
    word, *figures = [cell for cell in cells if cell] or [""]
    return bool(_TOTAL.fullmatch(word) and figures) and all(map(is_number, figures))


def _from_grid(grid: Grid) -> Sheet:
    if _is_total(grid.rows[-1]) and sum(map(_is_total, grid.rows)) == 1 < len(grid.rows):
        logger.info("%s is read as a total, and left out.", grid.place(-1))
        grid = replace(grid, rows=grid.rows[:-1], lines=grid.lines[:-1])
    names, start = _names(grid)
    locate = at_lines(grid.source, grid.lines[start:])
    columns, values = [], np.empty((len(grid.rows) - start, len(names)), order="F")
    for j, name in enumerate(names):
        column, values[:, j] = _column(name, partial(_cells, grid, start, j), grid.numerals, locate)
        columns.append(replace(column, is_unnamed=not start))
    return Sheet(grid.source, tuple(columns), values, locate)


def _cells(grid: Grid, start: int, position: int) -> list[str]:
    return [row[position] for row in grid.rows[start:]]


def _in_bulk(file: File, separator: str, head: Grid, width: int) -> Sheet | None:
    """The sheet that `_from_grid` would give, or None where the file is too irregular."""
    marks, used = head.numerals.decimal_marks, head.columns
    if len(marks) > 1 or separator in marks or len(head.rows) < 2:
        return None
    names, start = _names(head)
    wordy = [j for k, j in enumerate(used) if not _is_numeric(_cells(head, start, k))]
    blank = sorted(set(range(width)) - set(used))
    body = Body(file, head.lines[start], width, separator, min(marks))
    if not (found := body.read([*wordy, *blank])) or any(any(found[1][j]) for j in blank):
        return None
    values, texts = found
    if any(_TOTAL.fullmatch(cells[-1]) for cells in texts.values()):
        return None
    numerals = Numerals.of(chain(*head.rows, *map(set, texts.values())), min(marks))
    if not marks <= numerals.decimal_marks:
        return None

    def locate(row: int) -> str:
        lines = (line for line, _ in parse(file, separator) if line >= body.first_line)
        return f"{file.name}, line {next(islice(lines, row, None))}"

    columns = []
    for name, j in zip(names, used, strict=True):
        column = Column(name, spelling=partial(body.texts, j))
        if j in texts:
            column, values[:, j] = _column(name, texts[j].copy, numerals, locate)
        columns.append(replace(column, is_unnamed=not start))
    return Sheet(file.name, tuple(columns), values.take(used, axis=1) if blank else values, locate)


def _names(grid: Grid) -> tuple[list[str], int]:
    """The columns' names, and the first row of data."""
    if not _has_header(grid):
        return [f"column{j + 1}" for j in range(len(grid.rows[0]))], 0
    if twice := [name for name, count in Counter(grid.rows[0]).items() if count > 1]:
        raise InputError(f"{grid.place(0)}: more than one column is named {twice[0]!r}.")
    return grid.rows[0], 1


def _has_header(grid: Grid) -> bool:
    """A header has words above numbers, or words that its columns do not repeat."""
    first, *rest = grid.rows[:1000]
    numbers = [cell for cell in first if is_number(cell)]
    # pandas heads unnamed columns 0, 1, 2, ...
    counts_columns = len(numbers) > 2 and numbers == [str(j) for j in range(len(numbers))]
    if counts_columns and len(first) > 3:
        logger.info("%s: line %d numbers the columns, and is read as a header.", grid.source, grid.lines[0])
        return True
    words = {j: cell for j, cell in enumerate(first) if _could_be_name(cell)}
    below = {j: [row[j].casefold() for row in rest] for j in words}
    above_numbers = sum(map(_is_numeric, below.values()))
    # One word in a row of numbers is a mistake in the data, to be reported.
    if above_numbers > 1 or (above_numbers and len(words) > len(numbers)):
        return True
    return not numbers and 2 * sum(word.casefold() in below[j] for j, word in words.items()) < len(words)


def _could_be_name(cell: str) -> bool:
    return not (is_number(cell) or is_missing(cell) or cell.lower() in ("true", "false", "yes", "no"))


def _is_numeric(cells: Sequence[str]) -> bool:
    """Most cells are numbers, so that a word among them is a mistake and not a level."""
    present = [cell for cell in cells[:: len(cells) // 200 + 1] if not is_missing(cell)]
    present = present or [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(map(is_number, present)) >= len(present)


def _are_readings(distinct: Sequence[str]) -> bool:
    """Numbers beside a limit such as <1.2, or many beside a word such as ND, however often that stands."""
    sample = distinct[:200]
    n_numbers, n_limits = sum(map(is_number, sample)), sum(bool(_LIMIT.match(cell)) for cell in sample)
    if n_limits and n_numbers + n_limits == len(sample):
        return n_numbers > 1
    return n_numbers >= max(8, 0.75 * len(sample))


def _column(
    name: str, spelling: Callable[[], Sequence[str]], numerals: Numerals, locate: Locator
) -> tuple[Column, Array]:
    cells = spelling()
    if "." in numerals.decimal_marks and "_" not in "".join(cells):  # float() would read 1_2 as 12
        with suppress(ValueError):
            return Column(name, spelling=spelling), np.array(list(map(float, cells)))
    distinct = [cell for cell in dict.fromkeys(cells) if not is_missing(cell)]
    present = [cell for cell in distinct if cell.lower() != "none"]
    prices, notice, fault = amounts(present), "", ""
    # "None" is a level like any other, except among numbers that are more than grades.
    is_gappy = len(distinct) > len(present) > 2 and all(map(is_number, present))
    if prices or is_gappy or _is_numeric(cells) or _are_readings(present):
        numbers = {}
        for cell in present:
            try:
                numbers[cell] = numerals.read(prices.get(cell, cell), is_money=bool(prices))
            except ValueError as error:
                fault = f"{locate(cells.index(cell))}, column {name!r}: {error}."
                break
        else:
            if prices:
                example = max(prices, key=len)
                notice = f"is read as amounts, {example!r} as {numbers[example]:.15g}"
            elif len(present) < len(distinct):
                notice = "has 'None' among its numbers, which is read as a missing value"
            values = np.array([numbers.get(cell, np.nan) for cell in cells], np.float64)
            return Column(name, spelling=spelling, notice=notice), values
    levels, codes = coded(cells)
    unfit = "holds dates" if 2 * sum(map(is_date, sample := present[:200])) > len(sample) else ""
    return Column(name, levels, spelling, unfit, fault, _doubt(levels)), codes


def _doubt(levels: Sequence[str]) -> str:
    """Why categories may not be what was meant."""
    sample, read_as = levels[:: len(levels) // 200 + 1], f"is read as {len(levels)} categories, though"
    if len(levels) <= 2:
        return ""
    if 2 * sum(bool(_MEASUREMENT.fullmatch(level)) for level in sample) > len(sample):
        word = next((level for level in levels if not is_number(level)), levels[0])
        return f"{read_as} most look like numbers; {word[:40]!r} is not a plain number"
    if sum(level.count(" ") for level in sample) >= 3 * len(sample):
        return f"{read_as} it holds sentences; --text counts their words"
    return ""
