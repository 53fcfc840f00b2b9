"""A user's own table of results, as a frame with a row for each data set and a column for each algorithm."""

import logging
import math
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlbench.data import catalogue, limits
from mlbench.data import results_words as words
from mlbench.data.columns.numerals import SPREADSHEET_ERRORS, Numerals, is_number
from mlbench.data.files import File
from mlbench.data.formats.grid import Grid, rows_of
from mlbench.errors import InputError, fold_name, match_name

logger = logging.getLogger(__name__)

MAX_ALGORITHMS = 200
MAX_DATASETS = 10_000

_MARKS = " *●○•◦†‡↑↓"
_SPREAD = re.compile(r"±|\+/?-|\(")


class _Result(NamedTuple):
    place: str
    dataset: str
    algorithm: str
    fold: tuple[str, ...]
    figure: float


def read_results(
    path: str | os.PathLike, *, transpose: bool | None = None, measure: str | None = None
) -> pd.DataFrame:
    """Read a CSV, TSV or Excel file with cells such as 0.812, 0,812, 81.2% or 0.812±0.01. A gap becomes NaN.

    `transpose` says whether the rows are algorithms; without it, a table that looks so is refused. A table in
    long form has a row for each result, and `measure` chooses among its measures. Folds are averaged.
    """
    file = File.read(Path(path))
    if file.suffix in (".xls", ".ods"):
        raise InputError(f"{file.name}: save the sheet as .xlsx, or as CSV (UTF-8).")
    rows, separator = rows_of(file)
    grid = Grid.of(file.name, list(rows), separator)
    grid.announce()
    if len(grid.rows[0]) < 2 or len(grid.rows) < 2:
        raise InputError(
            f"{file.name}: expected a header of algorithms, and a row for each data set below it."
        )
    if headers := _two_headers(grid):
        grid, measure = _under_one_header(grid, *headers, measure), None
    if keys := _long_form_keys(grid):
        results = _long(
            grid, *(keys[::-1] if transpose and not _names_its_keys(grid, keys) else keys), measure
        )
    else:
        results = _wide(grid.turned() if transpose else grid, measure, check_way_round=transpose is None)
    frame = _averaged(file.name, results)
    if frame.dropna().empty:
        empty = [name for name in frame if frame[name].isna().all()]
        cause = f" Column {empty[0]!r} has no figures." if empty else ""
        raise InputError(f"{file.name}: no data set has a figure for every algorithm.{cause}")
    return frame


def _column(grid: Grid, position: int) -> list[str]:
    return [cells[position] for cells in grid.rows[1:]]


def _headed(grid: Grid, heading: re.Pattern[str]) -> list[int]:
    return [j for j, name in enumerate(grid.rows[0]) if heading.fullmatch(name)]


def _mean_of(cell: str) -> str:
    """The text of a cell's first figure. In 81.2±0.5% the sign at the end applies to both."""
    mean, *spread = _SPREAD.split(cell.strip(_MARKS), maxsplit=1)
    mean = mean.strip(_MARKS)
    return f"{mean}%" if spread and spread[0].rstrip(")").endswith("%") and not mean.endswith("%") else mean


def _is_gap(cell: str) -> bool:
    return words.is_gap(_mean_of(cell) or cell)


def _are_results(cells: Sequence[str]) -> bool:
    """Whether cells that should be names look like figures. Whole numbers can be names."""
    means = [_mean_of(cell) for cell in cells if not _is_gap(cell)]
    return all(map(is_number, means)) and not all(map(str.isdecimal, means))


def _holds_words(grid: Grid, column: int) -> bool:
    present = [cell for cell in _column(grid, column) if not _is_gap(cell)]
    return bool(present) and not any(is_number(_mean_of(cell)) for cell in present)


def _two_headers(grid: Grid) -> tuple[list[str], list[str], int] | None:
    """The upper and lower names of a header of two rows, and the first row below it."""
    first, second = grid.rows[:2]
    if len(grid.rows) > 2 and not any(is_number(_mean_of(cell)) for cell in second[1:]):
        upper, lower, start = first, second, 2
    else:
        upper, lower, start = grid.title, first, 1  # merged cells leave the upper row as empty as a title
    names = [name for name in lower[1:] if not _is_gap(name)]
    if len(set(names)) == len(names) or len(set(filter(None, upper[1:]))) < 2:
        return None
    filled = [""]
    for name in upper[1:]:
        filled.append(name or filled[-1])
    return filled, lower, start


def _under_one_header(
    grid: Grid, upper: list[str], lower: list[str], start: int, measure: str | None
) -> Grid:
    """The columns of one measure. Measures stand above the algorithms, unless their names say otherwise."""
    is_asked_below = measure is not None and fold_name(measure) in map(fold_name, lower[1:])
    if is_asked_below or words.are_measures(lower[1:]) or any(map(words.SPREAD.fullmatch, lower[1:])):
        upper, lower = lower, upper
    keys = [j for j in range(len(upper)) if j == 0 or not (upper[j] and lower[j])]
    wanted = _one_measure(
        grid, list(dict.fromkeys(upper[j] for j in range(len(upper)) if j not in keys)), measure
    )
    kept = [j for j in range(len(upper)) if j in keys or upper[j] == wanted]
    header = ["data set", *(lower[j] or upper[j] for j in kept[1:])]
    # Below such a header, pandas writes a line with the index's name alone.
    body = [row for row in range(start, len(grid.rows)) if any(grid.rows[row][1:])]
    rows = [header, *([grid.rows[row][j] for j in kept] for row in body)]
    return replace(grid, rows=rows, lines=[grid.lines[row] for row in (start - 1, *body)])


def _long_form_keys(grid: Grid) -> tuple[int, int] | None:
    """The columns of data sets and of algorithms, where the table has a row for each result."""
    wordy = [j for j in range(len(grid.rows[0])) if _holds_words(grid, j)]
    datasets, algorithms = (
        _headed(grid, words.DATASET),
        [j for j in _headed(grid, words.ALGORITHM) if j in wordy],
    )
    apart = {*datasets, *algorithms, *_headed(grid, words.MEASURE), *_headed(grid, words.FOLD)}
    others = [j for j in wordy if j not in apart]
    keys = [found[0] if found else others.pop(0) if others else None for found in (datasets, algorithms)]
    if keys[0] is None or keys[1] is None:
        return None
    names = [_column(grid, j) for j in (keys[0], keys[1])]
    if datasets and algorithms and len(set(names[0])) < len(names[0]) and len(set(names[1])) > 1:
        return keys[0], keys[1]
    pairs = set(zip(*names, strict=True))
    return (keys[0], keys[1]) if all(len(set(column)) < len(pairs) for column in names) else None


def _names_its_keys(grid: Grid, keys: tuple[int, int]) -> bool:
    return keys[0] in _headed(grid, words.DATASET) or keys[1] in _headed(grid, words.ALGORITHM)


def _rows_of_measure(grid: Grid, measure: str | None) -> tuple[list[int], str | None]:
    """The rows to read where a column names each row's measure, and `measure` unless that has spent it."""
    rows = list(range(1, len(grid.rows)))
    at = next((j for j in _headed(grid, words.MEASURE) if _holds_words(grid, j)), None)
    if at is None:
        return rows, measure
    wanted = _one_measure(grid, list(dict.fromkeys(filter(None, _column(grid, at)))), measure)
    return [row for row in rows if grid.rows[row][at] == wanted], None


def _one_measure(grid: Grid, present: Sequence[str], measure: str | None) -> str:
    if measure is not None:
        return match_name(measure, present, "measure")
    if len(present) != 1:
        raise InputError(
            f"{grid.source}: give --measure one of {', '.join(present) or '(none has figures)'}."
        )
    return present[0]


def _long(grid: Grid, datasets: int, algorithms: int, measure: str | None) -> list[_Result]:
    header, folds = grid.rows[0], _headed(grid, words.FOLD)
    rows, measure = _rows_of_measure(grid, measure)
    figures = {
        name: j
        for j, name in enumerate(header)
        if name and j not in (datasets, algorithms, *folds)
        if not (_holds_words(grid, j) or words.SPREAD.fullmatch(name) or not any(_column(grid, j)))
    }
    at = figures[_one_measure(grid, list(figures), measure)]
    names = (header[j] for j in (at, algorithms, datasets))
    logger.info("%s: reading %r for each algorithm in %r and each data set in %r.", grid.source, *names)
    results, summaries = [], set()
    for row in rows:
        cells, place = grid.rows[row], grid.place(row)
        if not (cells[datasets] and cells[algorithms]):
            raise InputError(f"{place}: the row must name a data set and an algorithm.")
        if summary := next((cells[j] for j in (datasets, *folds) if words.is_summary(cells[j])), None):
            if summary not in summaries:
                logger.info("%s: %r is read as a summary and left out.", place, summary)
            summaries.add(summary)
            continue
        [figure] = _figures(place, {header[at]: cells[at]}, grid.numerals)
        results.append(
            _Result(place, cells[datasets], cells[algorithms], tuple(cells[j] for j in folds), figure)
        )
    return results


def _wide(grid: Grid, measure: str | None, check_way_round: bool) -> list[_Result]:
    header = grid.rows[0]
    limits.require_at_most(MAX_ALGORITHMS, len(header) - 1, "algorithms", grid.source)
    rows, measure = _rows_of_measure(grid, measure)
    if measure is not None:
        raise InputError(f"{grid.source}: --measure needs a table in long form, or a column of measures.")
    names_at, others = _layout(grid)
    names = {
        row: f"{grid.unit} {grid.lines[row]}" if names_at is None else grid.rows[row][names_at]
        for row in rows
    }
    folds = [j for j in _headed(grid, words.FOLD) if j in others]
    are_measures = _rows_are_measures(grid.source, list(names.values()), [header[j] for j in others])
    if check_way_round and names_at is not None:
        _require_way_round(grid.source, header[names_at], list(names.values()), [header[j] for j in others])
    for row in [row for row in rows if words.is_summary(names[row])]:
        if not (are_measures and words.direction(names[row])):  # such as Average precision
            logger.info("%s: %r is read as a summary and left out.", grid.place(row), names.pop(row))
    columns = _algorithm_columns(grid, [j for j in others if j not in folds], list(names))
    if not columns:
        raise InputError(f"{grid.source}: no column holds figures such as 0.812, 81.2% or 0.812±0.01.")
    figures = {}
    for row, name in names.items():
        if not name:
            raise InputError(f"{grid.place(row)}: the row names no data set.")
        figures[row] = _figures(
            grid.place(row), {header[j]: grid.rows[row][j] for j in columns}, grid.numerals
        )
    while not folds and (what := _what_last_row_sums_up(np.array(list(figures.values())))):
        row, _ = figures.popitem()
        logger.info(
            "%s: %r holds the %s of the rows above, and is left out.", grid.place(row), names[row], what
        )
    return [
        _Result(grid.place(row), names[row], header[j], tuple(grid.rows[row][k] for k in folds), figure)
        for row, own in figures.items()
        for j, figure in zip(columns, own, strict=True)
    ]


def _layout(grid: Grid) -> tuple[int | None, list[int]]:
    """The column of the data sets' names if there is one, and the others that belong to the table."""
    header, first = grid.rows[0], _column(grid, 0)
    is_numbered = all(map(str.isdecimal, first))
    if is_numbered and _holds_words(grid, 1):
        return 1, list(range(2, len(header)))  # pandas and R write row numbers before the names
    names_at: int | None = 0
    if _are_results(first):
        names_at = next((j for j in range(len(header)) if _holds_words(grid, j)), None)
    if names_at is None:
        logger.info("%s: no column names the data sets, so each %s is one.", grid.source, grid.unit)
    elif is_numbered and header[0] and not words.DATASET.fullmatch(header[0]):
        logger.info(
            "%s: the whole numbers under %r are read as the data sets' names.", grid.source, header[0]
        )
    return names_at, [j for j in range(len(header)) if j != names_at]


def _rows_are_measures(source: str, rows: Sequence[str], columns: Sequence[str]) -> bool:
    """Algorithms can be ranked over measures, but only over those that point the same way."""
    for names in filter(words.are_measures, (rows, columns)):
        example = {words.direction(name): name for name in reversed(names)}
        if {1, -1} <= example.keys():
            raise InputError(
                f"{source}: {example[1]!r} and {example[-1]!r} are measures, of which one is better when "
                "higher and one when lower. Give a table of one measure, with a row for each data set."
            )
    if words.are_measures(columns):
        raise InputError(
            f"{source}: the columns ({', '.join(columns[:2])}, ...) are measures, not algorithms. Give a "
            "table of one measure, or --transpose to rank the rows over these measures."
        )
    return words.are_measures(rows)


def _require_way_round(source: str, corner: str, rows: Sequence[str], columns: Sequence[str]) -> None:
    """Familiar names outweigh the corner, which may head either the names below it or those beside it."""
    known = set(map(fold_name, catalogue.entries()))

    def lean(names: Sequence[str]) -> float:
        """From -1 if all are data sets to 1 if all are algorithms."""
        folded = map(fold_name, names)
        return sum(bool(words.FAMILIAR_ALGORITHM.fullmatch(name)) - (name in known) for name in folded) / len(
            names
        )

    evidence = lean(rows) - lean(columns)
    plain = [name for name in columns if not words.is_summary_column(name)]
    are_counted = plain in ([str(first + k) for k in range(len(plain))] for first in (0, 1))
    if len(plain) > 1 and (
        all(map(words.NUMBERED_FOLD.fullmatch, plain))
        or (are_counted and evidence > -0.25 and not words.DATASET.fullmatch(corner))
    ):
        raise InputError(
            f"{source}: the columns ({', '.join(plain[:2])}, ...) seem to be folds. If the rows are "
            "algorithms, give --transpose; if the columns are, --no-transpose."
        )
    if evidence >= 0.5 or (
        evidence > -0.25 and words.ALGORITHM.fullmatch(re.split(r"[/\\]", corner)[0].strip())
    ):
        raise InputError(
            f"{source}: the rows ({', '.join(rows[:2])}, ...) seem to be algorithms. If they are, give "
            "--transpose; if they are data sets, --no-transpose."
        )


def _algorithm_columns(grid: Grid, candidates: list[int], rows: list[int]) -> list[int]:
    header, place = grid.rows[0], grid.place(0)
    if candidates and _are_results([header[j] for j in candidates]):
        raise InputError(f"{place}: the first row holds figures; it must name the algorithms.")
    means = {
        j: [_mean_of(cell) for row in rows if not _is_gap(cell := grid.rows[row][j])] for j in candidates
    }
    counts = {j for j in candidates if means[j] and all(map(words.COUNT.fullmatch, means[j]))}
    n_shares = sum(all(map(words.SHARE.fullmatch, means[j])) for j in candidates if j not in counts)
    columns: dict[str, int] = {}
    for j in candidates:
        name = header[j]
        is_size = words.SIZE.fullmatch(name) or (
            j in counts
            and (words.SIZE_SYMBOL.fullmatch(name) or (n_shares > 1 and max(map(len, means[j])) > 1))
        )
        if is_size or words.is_summary_column(name) or _holds_words(grid, j):
            logger.info("%s: column %r holds no algorithm's results, and is left out.", place, name)
        elif not name:
            raise InputError(f"{place}: column {j + 1} names no algorithm. The header must be one row.")
        elif columns.setdefault(name, j) != j:
            raise InputError(f"{place}: more than one column is named {name!r}.")
    return list(columns.values())


def _what_last_row_sums_up(figures: np.ndarray) -> str:
    """A summary under any name shows in its figures, where chance is very unlikely to explain them."""
    if figures.ndim < 2 or len(figures) < 5 or np.isnan(figures).any():
        return ""
    above, last, k = figures[:-1], figures[-1], figures.shape[1]
    if above.max() <= 1 <= last.min() and abs(last.mean() - (k + 1) / 2) < 0.05:
        return "average ranks"
    rounding = next(
        (10.0**-digits for digits in range(9) if np.allclose(last, last.round(digits), 0, 1e-12)), 1e-8
    )
    chance = np.prod(np.minimum(1, rounding / np.maximum(above.std(axis=0), rounding)))
    return "means" if chance < 1e-5 and (abs(above.mean(axis=0) - last) <= rounding).all() else ""


def _figures(place: str, cells: dict[str, str], numerals: Numerals) -> list[float]:
    means = {algorithm: "" if _is_gap(cell) else _mean_of(cell) or cell for algorithm, cell in cells.items()}
    has_percent = any(mean.endswith("%") for mean in means.values())
    figures = []
    for algorithm, mean in means.items():
        try:
            if mean.lower() in SPREADSHEET_ERRORS:
                raise ValueError(f"{mean!r} is not a number")
            figure = numerals.read(mean)
            if math.isinf(figure):
                raise ValueError("the value is infinite")
            if has_percent and not mean.endswith("%") and abs(figure) > 1:
                raise ValueError(f"{mean!r} has no % sign, though others in its row do")
        except ValueError as error:
            raise InputError(f"{place}, column {algorithm!r}: {error}.") from error
        figures.append(figure)
    return figures


def _averaged(source: str, results: Sequence[_Result]) -> pd.DataFrame:
    """The mean over folds. An algorithm that lacks a fold which others have has a gap there."""
    folds: dict[str, dict[str, dict[tuple[str, ...], float]]] = defaultdict(lambda: defaultdict(dict))
    for place, dataset, algorithm, fold, figure in results:
        if fold in folds[dataset][algorithm]:
            raise InputError(
                f"{place}: the data set {dataset!r} has a row already for {algorithm!r}. "
                "Give one mean a data set, or tell the rows apart in a column named fold."
            )
        folds[dataset][algorithm][fold] = figure
    algorithms = list(dict.fromkeys(result.algorithm for result in results))
    limits.require_at_most(MAX_ALGORITHMS, len(algorithms), "algorithms", source)
    limits.require_at_most(MAX_DATASETS, len(folds), "data sets", source)
    rows = []
    for figures in folds.values():
        n_folds = max(map(len, figures.values()))
        own = (figures[name].values() for name in algorithms)
        rows.append([math.fsum(each) / n_folds if len(each) == n_folds else math.nan for each in own])
    return pd.DataFrame(rows, list(folds), algorithms, dtype=float)
