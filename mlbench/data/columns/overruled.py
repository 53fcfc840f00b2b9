"""Columns whose type the user gives, with --categorical or --numeric, in place of the reader's guess."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mlbench.arrays import Array
from mlbench.data.columns.numerals import Numerals, is_missing, is_number
from mlbench.data.sheet import Column, Sheet, coded, some, substitute
from mlbench.errors import InputError


def overruled(sheet: Sheet, categorical: Sequence[int], numeric: Sequence[int]) -> Sheet:
    """The sheet with the columns at these positions read anew."""
    read = {j: _as_categories(sheet, j) for j in categorical} | {j: as_numbers(sheet, j) for j in numeric}
    for j in numeric:
        if read[j][0].notice and np.isnan(read[j][1]).all():
            raise InputError(f"{sheet.heading(j)}, which --numeric names, holds no number.")
    return replace(
        sheet,
        columns=tuple(read[j][0] if j in read else column for j, column in enumerate(sheet.columns)),
        values=substitute(sheet.values, {j: cells[:, None] for j, (_, cells) in read.items()}),
    )


def _as_categories(sheet: Sheet, position: int) -> tuple[Column, Array]:
    column, cells = sheet.columns[position], sheet.cells(position)
    levels = column.levels
    if levels is None:  # by value, so that 1 and 1.0 are one category
        levels, cells = coded([f"{cell:.16g}" for cell in cells.tolist()])
    return replace(column, levels=levels, unfit="", fault="", notice=""), cells


def as_numbers(sheet: Sheet, position: int) -> tuple[Column, Array]:
    """A word, such as "refused" among ages, becomes a missing value."""
    column = replace(sheet.columns[position], skips_words=True)
    if column.levels is None:
        return column, sheet.cells(position)
    cells = sheet.texts(position)
    distinct = [cell for cell in dict.fromkeys(cells) if not is_missing(cell)]
    numerals, numbers = Numerals.of(distinct), {}
    for cell in filter(is_number, distinct):
        try:
            numbers[cell] = numerals.read(cell)
        except ValueError as error:
            raise InputError(f"{sheet.place(cells.index(cell), position)}: {error}.") from None
    words = [repr(cell[:40]) for cell in distinct if cell not in numbers]
    notice = f"has cells that are no numbers ({some(words, 5)}), which count as missing" if words else ""
    values = np.array([numbers.get(cell, math.nan) for cell in cells])
    return replace(column, levels=None, unfit="", fault="", notice=notice), values
