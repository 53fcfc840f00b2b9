"""A user's own table of results: a row a data set, a column an algorithm."""

import logging
import math
import os
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from mlbench.data import limits
from mlbench.data.files import File
from mlbench.data.grid import Grid
from mlbench.data.numerals import Numerals, is_missing, is_number
from mlbench.errors import InputError

logger = logging.getLogger(__name__)

MAX_ALGORITHMS = 200
MAX_DATASETS = 10_000

_MARKS = " *●○•◦†‡↑↓"
_SPREAD = re.compile(r"±|\+/?-|\(")
_SUMMARY = re.compile(
    r"(overall |total )?(average|avg|ave|mean|median|total|sum|ranks?|wins?|w/t/l|win/tie/loss)\.?"
    r"([ _-]?(rank|ranks|ranking))?:?|平均值?",
    re.IGNORECASE,
)
_SPREAD_COLUMN = re.compile(r"(.*[ _.(-])?(std|sd|stdev|±)\)?", re.IGNORECASE)


def read_results(path: str | os.PathLike) -> pd.DataFrame:
    """Read a CSV or TSV file with cells such as 0.812, 0,812, 81.2% or 0.812±0.01. A gap becomes NaN."""
    file = File.read(Path(path))
    if file.suffix in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{file.name}: save the sheet as CSV (UTF-8).")
    grid = Grid.read(file)
    header, *body = grid.rows
    if len(header) < 2 or not body:
        raise InputError(
            f"{file.name}: expected a header of algorithms, and a row for each data set below it."
        )
    limits.require_at_most(MAX_ALGORITHMS, len(header) - 1, "algorithms", file.name)
    limits.require_at_most(MAX_DATASETS, len(body), "data sets", file.name)
    names_at, others = _layout(grid)
    columns = _algorithm_columns(grid, others)
    rows: dict[str, list[float]] = {}
    for line, cells in zip(grid.lines[1:], body, strict=True):
        place, name = f"{file.name}, line {line}", cells[names_at]
        if _SUMMARY.fullmatch(name):
            logger.info("%s: %r is read as a summary and left out.", place, name)
        elif not name:
            raise InputError(f"{place}: the row names no data set.")
        elif name in rows:
            raise InputError(f"{place}: the data set {name!r} has a row already. Give one mean a data set.")
        else:
            rows[name] = _figures(place, {header[j]: cells[j] for j in columns}, grid.numerals)
    frame = pd.DataFrame(list(rows.values()), list(rows), [header[j] for j in columns], dtype=float)
    if not columns:
        raise InputError(f"{file.name}: no column holds figures such as 0.812, 81.2% or 0.812±0.01.")
    if frame.dropna().empty:
        empty = [name for name in frame if frame[name].isna().all()]
        cause = f" Column {empty[0]!r} has no figures." if empty else ""
        raise InputError(f"{file.name}: no data set has a figure for every algorithm.{cause}")
    return frame


def _mean_of(cell: str) -> str:
    """The text of a cell's first figure. In 81.2±0.5% the sign at the end applies to both."""
    mean, *spread = _SPREAD.split(cell.strip(_MARKS), maxsplit=1)
    mean = mean.strip(_MARKS)
    return f"{mean}%" if spread and spread[0].rstrip(")").endswith("%") and not mean.endswith("%") else mean


def _are_results(cells: Sequence[str]) -> bool:
    """Whether cells that should be names look like figures. Whole numbers can be names."""
    means = [_mean_of(cell) for cell in cells if not is_missing(cell)]
    return all(map(is_number, means)) and not all(map(str.isdecimal, means))


def _holds_words(grid: Grid, column: int) -> bool:
    present = [cells[column] for cells in grid.rows[1:] if not is_missing(cells[column])]
    return bool(present) and not any(is_number(_mean_of(cell)) for cell in present)


def _layout(grid: Grid) -> tuple[int, list[int]]:
    """The column of the data sets' names, and the others that belong to the table."""
    header, *body = grid.rows
    first = [cells[0] for cells in body]
    if all(map(str.isdecimal, first)) and _holds_words(grid, 1):
        return 1, list(range(2, len(header)))  # pandas and R write row numbers before the names
    names_at = 0
    if _are_results(first):
        names_at = next((j for j in range(len(header)) if _holds_words(grid, j)), -1)
    if names_at < 0:
        raise InputError(f"{grid.source}: no column names the data sets. Put their names first.")
    return names_at, [j for j in range(len(header)) if j != names_at]


def _algorithm_columns(grid: Grid, candidates: list[int]) -> list[int]:
    header, place = grid.rows[0], f"{grid.source}, line {grid.lines[0]}"
    if candidates and _are_results([header[j] for j in candidates]):
        raise InputError(f"{place}: the first row holds figures; it must name the algorithms.")
    columns: dict[str, int] = {}
    for j in candidates:
        name = header[j]
        if _SUMMARY.fullmatch(name) or _SPREAD_COLUMN.fullmatch(name) or _holds_words(grid, j):
            logger.info("%s: column %r holds no algorithm's results, and is left out.", place, name)
        elif not name:
            raise InputError(f"{place}: column {j + 1} names no algorithm. The header must be one row.")
        elif columns.setdefault(name, j) != j:
            raise InputError(f"{place}: more than one column is named {name!r}.")
    return list(columns.values())


def _figures(place: str, cells: dict[str, str], numerals: Numerals) -> list[float]:
    means = {algorithm: _mean_of(cell) or cell for algorithm, cell in cells.items()}
    has_percent = any(mean.endswith("%") for mean in means.values())
    figures = []
    for algorithm, mean in means.items():
        try:
            figure = numerals.read(mean)
            if math.isinf(figure):
                raise ValueError("the value is infinite")
            if has_percent and not mean.endswith("%") and abs(figure) > 1:
                raise ValueError(f"{mean!r} has no % sign, though others in its row do")
        except ValueError as error:
            raise InputError(f"{place}, column {algorithm!r}: {error}.") from error
        figures.append(figure)
    return figures
