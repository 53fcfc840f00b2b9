"""CSV and TSV, with or without a header row."""

import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from mlbench.arrays import Array
from mlbench.data.files import File
from mlbench.data.grid import Grid
from mlbench.data.numerals import Numerals, is_missing, is_number
from mlbench.data.sheet import Column, Locator, Sheet, at_lines
from mlbench.errors import InputError

logger = logging.getLogger(__name__)


def read(file: File) -> Sheet:
    grid = Grid.read(file)
    start = int(_has_header(grid))
    names = grid.rows[0] if start else [f"column{j + 1}" for j in range(len(grid.rows[0]))]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{file.name}, line {grid.lines[0]}: more than one column is named {twice[0]!r}.")
    locate = at_lines(file.name, grid.lines[start:])
    columns, values = [], np.empty((len(grid.rows) - start, len(names)), order="F")
    for j, name in enumerate(names):
        cells = [row[j] for row in grid.rows[start:]]
        if _is_numeric(cells):
            columns.append(Column(name))
            values[:, j] = _numbers(name, cells, grid.numerals, locate)
        else:
            levels, values[:, j] = _levels(cells)
            columns.append(Column(name, levels))
    return Sheet(file.name, tuple(columns), values, locate)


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


def _numbers(name: str, cells: Sequence[str], numerals: Numerals, locate: Locator) -> Sequence[float]:
    if "." in numerals.decimal_marks and "_" not in "".join(cells):  # float() would read 1_2 as 12
        with suppress(ValueError):
            return list(map(float, cells))
    values = []
    for row, cell in enumerate(cells):
        try:
            values.append(numerals.read(cell))
        except ValueError as error:
            raise InputError(f"{locate(row)}, column {name!r}: {error}.") from error
    return values


def _levels(cells: Sequence[str]) -> tuple[tuple[str, ...], Array]:
    words = [cell.casefold() for cell in cells]
    levels = tuple(sorted(word for word in set(words) if not is_missing(word)))
    codes = {level: code for code, level in enumerate(levels)}
    return levels, np.array([codes.get(word, np.nan) for word in words])
