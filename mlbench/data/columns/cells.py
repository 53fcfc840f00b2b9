"""What a column of text cells holds: numbers, categories or dates."""

import re
from collections.abc import Sequence

import numpy as np

from mlbench.arrays import Array
from mlbench.data.columns.numerals import Numerals, amounts, is_date, is_missing, is_number
from mlbench.data.sheet import Column, Locator, coded

_LIMIT = re.compile(r"[<>≤≥＜＞]")
_MEASUREMENT = re.compile(r"[<>≤≥~$€£¥]?=? ?[+-]?\d[\d.,]* ?[^\d\s]{0,5}")


def is_numeric(cells: Sequence[str]) -> bool:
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


def read_column(name: str, cells: list[str], numerals: Numerals, locate: Locator) -> tuple[Column, Array]:
    distinct = [cell for cell in dict.fromkeys(cells) if not is_missing(cell)]
    present = [cell for cell in distinct if cell.lower() != "none"]
    prices, notice, fault = amounts(present), "", ""
    # "None" is a level like any other, except among numbers that are more than grades.
    is_gappy = len(distinct) > len(present) > 2 and all(map(is_number, present))
    if prices or is_gappy or is_numeric(cells) or _are_readings(present):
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
            return Column(name, spelling=cells.copy, notice=notice), values
    levels, codes = coded(cells)
    unfit = "holds dates" if 2 * sum(map(is_date, sample := present[:200])) > len(sample) else ""
    return Column(name, levels, cells.copy, unfit, fault, _doubt(levels)), codes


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
