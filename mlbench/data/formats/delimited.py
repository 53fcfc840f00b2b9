"""Tables: CSV, TSV and Excel, with or without a header row.

The first rows settle the layout (see `grid`), and pandas reads the cells. A workbook, and a file that is no
plain rectangle, are first written out as one.
"""

import csv
import io
import re
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np

from mlbench.arrays import Array
from mlbench.data.columns.cells import is_numeric, read_column
from mlbench.data.columns.numerals import Numerals
from mlbench.data.files import File
from mlbench.data.formats.grid import TOTAL, Grid, Row, parse, rows_of
from mlbench.data.sheet import Column, Locator, Sheet, at_lines

_HEAD_CELLS = 10_000
_CHUNK_CELLS = 500_000
_CHUNK_ROWS = 500  # at least, since each column of each chunk has its cost
_GAPS = ("", "?", "-", "NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null")  # rarer ones are read as text first


class _Irregular(Exception):
    """pandas would misread the file as it stands: it would fill up a short row, for one."""


def read(file: File) -> Sheet:
    return read_rows(file, *rows_of(file), Grid.of_data)


def read_rows(
    file: File, rows: Iterator[Row], separator: str, arrange: Callable[[str, list[Row], str], Grid]
) -> Sheet:
    """`arrange` tells the header and the data among the file's `rows`. Often it need see only the first."""
    head: list[Row] = []
    n_filled = 0
    for row in rows:
        head.append(row)
        n_filled += any(row[1])
        if n_filled >= max(20, _HEAD_CELLS / len(row[1])):
            break
    with suppress(_Irregular):
        return _as_it_stands(file, separator, arrange(file.name, head, separator), len(head[-1][1]))
    return from_grid(arrange(file.name, [*head, *rows], separator))


def from_grid(grid: Grid) -> Sheet:
    stream, width = io.StringIO(), len(grid.columns)
    csv.writer(stream, delimiter="\t").writerows(grid.body)
    content = stream.getvalue().replace("\0", "\ufffd").encode()  # pandas would end a cell there
    body = _Body(File(grid.source, content), 0, width, "\t", grid.numerals, skips_blank_lines=False)
    grid = replace(grid, columns=list(range(width)))
    values, texts = body.read(_wordy(grid)) if grid.body else (np.empty((0, width)), {})
    return _sheet(grid, body, values, texts, at_lines(grid.source, grid.lines[grid.start :]))


def _as_it_stands(file: File, separator: str, head: Grid, width: int) -> Sheet:
    marks = head.numerals.decimal_marks
    if (
        width <= max(head.columns)
        or separator not in ("\t", ";", ",", "|")
        or separator in marks
        or not head.body
        or b"\0" in file.content
    ):
        raise _Irregular
    first_line = head.lines[head.start]
    line_ends = islice(re.finditer(rb"\r\n?|\n", file.content), first_line - 1)
    start = max((end.end() for end in line_ends), default=0)
    body = _Body(file, start, width, separator, head.numerals, skips_blank_lines=width > 1)
    blank = set(range(width)).difference(head.columns)
    values, texts = body.read([*_wordy(head), *blank])
    numerals = Numerals.of(chain(*head.rows, *map(set, texts.values())), max(marks))
    if (
        not body.is_rectangle(values, texts)
        or any(any(texts[j]) for j in blank)
        or any(TOTAL.fullmatch(cells[-1]) for cells in texts.values())
        or not marks <= numerals.decimal_marks
    ):
        raise _Irregular

    def locate(row: int) -> str:
        lines = (line for line, _ in parse(file, separator) if line >= first_line)
        return f"{file.name}, line {next(islice(lines, row, None))}"

    return _sheet(replace(head, numerals=numerals), body, values, texts, locate)


def _wordy(grid: Grid) -> list[int]:
    columns = zip(grid.columns, zip(*grid.body[:1000], strict=True), strict=True)
    return [j for j, cells in columns if not is_numeric(cells)]


def _sheet(grid: Grid, body: "_Body", values: Array, texts: dict[int, list[str]], locate: Locator) -> Sheet:
    columns = []
    for name, j in zip(grid.names, grid.columns, strict=True):
        column = Column(name, spelling=partial(body.texts, j))
        if j in texts:
            column, values[:, j] = read_column(name, texts[j], grid.numerals, locate)
        columns.append(replace(column, is_unnamed=not grid.start))
    grid.announce()
    if len(columns) < body.width:
        values = values.take(grid.columns, axis=1)
    return Sheet(grid.source, tuple(columns), values, locate)


@dataclass(frozen=True)
class _Body:
    """The rows of a file from the byte `start` on, each of `width` cells."""

    file: File
    start: int
    width: int
    separator: str
    numerals: Numerals
    skips_blank_lines: bool
    _spelt: dict[int, list[str]] = field(default_factory=dict)

    def read(self, wordy: Collection[int]) -> tuple[Array, dict[int, list[str]]]:
        """All numbers, and the cells of `wordy` and of any other column that holds more than numbers."""
        values, n_rows = np.empty((self.file.count("\n") + 1, self.width)), 0
        texts: dict[int, list[str]] = {j: [] for j in wordy}
        numeric = [j for j in range(self.width) if j not in texts]
        options = {"dtype": dict.fromkeys(wordy, object) or None, "na_values": dict.fromkeys(numeric, _GAPS)}
        try:
            for chunk in self._chunks(**options):
                kinds = [dtype.kind for dtype in chunk.dtypes]
                if late := [j for j in numeric if kinds[j] not in "iuf"]:
                    del values, texts
                    return self.read([*wordy, *late])
                for j in texts:
                    texts[j] += map(str.strip, chunk[j].tolist())
                    chunk[j] = np.nan
                values[n_rows : n_rows + len(chunk)] = chunk.to_numpy(np.float64)
                n_rows += len(chunk)
        except (ValueError, TypeError, IndexError, Warning) as error:
            raise _Irregular from error
        return values[:n_rows], texts

    def texts(self, column: int) -> Sequence[str]:
        """A numeric column as it is spelt. Its neighbours are kept too, as they are often asked for next."""
        if column not in self._spelt:
            n_columns = _CHUNK_CELLS // (self.file.count("\n") + 1) + 1
            wanted = range(column, min(column + n_columns, self.width))
            chunks = list(self._chunks(usecols=wanted, dtype=object, na_filter=False))
            self._spelt.clear()
            self._spelt.update({j: [cell.strip() for chunk in chunks for cell in chunk[j]] for j in wanted})
        return self._spelt[column]

    def is_rectangle(self, values: Array, texts: dict[int, list[str]]) -> bool:
        """Whether no row was short or blank. pandas itself refuses a long one."""
        gappy = np.flatnonzero(np.isnan(values[:, next((j for j in range(self.width) if j not in texts), 0)]))
        if any(
            not any(cells[row] for cells in texts.values()) and np.isnan(values[row]).all() for row in gappy
        ):
            return False
        quoted = sum("".join(cells).count(self.separator) for cells in texts.values())
        above = self.file.content.count(self.separator.encode(), 0, self.start)
        return self.file.count(self.separator) - above == len(values) * (self.width - 1) + quoted

    def _chunks(self, **options: Any) -> Iterator[Any]:
        import pandas as pd  # slow to import

        if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):
            options["float_precision"] = "round_trip"  # its default was not exact in the last digit
        stream = io.BytesIO(self.file.content)
        stream.seek(self.start)
        with (
            warnings.catch_warnings(action="error", category=pd.errors.ParserWarning),
            pd.read_csv(
                stream,
                sep=self.separator,
                decimal=max(self.numerals.decimal_marks),
                names=range(self.width),
                index_col=False,
                skipinitialspace=self.file.content.find(b" ", self.start) >= 0,  # it costs a quarter more
                skip_blank_lines=self.skips_blank_lines,
                keep_default_na=False,
                low_memory=False,
                chunksize=max(_CHUNK_CELLS // self.width, _CHUNK_ROWS),
                **options,
            ) as chunks,
        ):
            yield from chunks
