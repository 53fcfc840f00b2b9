"""The body of a large CSV or TSV file through pandas, which is far faster than reading cell by cell.

The head of the file has settled its separator, header and decimal mark. Whatever pandas might read otherwise
than the csv module, such as a short row, makes `read` give up.
"""

import io
import re
import warnings
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from mlbench.arrays import Array
from mlbench.data.columns.numerals import MISSING
from mlbench.data.files import File

_CHUNK_CELLS = 500_000
_CHUNK_ROWS = 500  # at least, since each column of each chunk has its cost
_GAPS = sorted({"NaN", *MISSING, *map(str.upper, MISSING)})


@dataclass(frozen=True)
class Body:
    """The rows from `first_line` on, each of `width` cells."""

    file: File
    first_line: int
    width: int
    separator: str
    decimal_mark: str

    def read(self, wordy: Collection[int]) -> tuple[Array, dict[int, list[str]]] | None:
        """All numbers, and the cells of `wordy` and of any other column that holds more than numbers."""
        if b"\0" in self.file.content:
            return None
        most_rows = self.file.count("\n") + 1
        values, n_rows = np.empty((most_rows, self.width)), 0
        texts: dict[int, list[str]] = {j: [] for j in wordy}
        numeric = [j for j in range(self.width) if j not in texts]
        try:
            for chunk in self._chunks(
                dtype=dict.fromkeys(wordy, object) or None, na_values=dict.fromkeys(numeric, _GAPS)
            ):
                kinds = [dtype.kind for dtype in chunk.dtypes]
                if late := [j for j in numeric if kinds[j] not in "iuf"]:
                    del values, texts
                    return self.read([*wordy, *late])
                block = values[n_rows : n_rows + len(chunk)]
                for j in texts:
                    texts[j] += map(str.strip, chunk[j].tolist())
                    chunk[j] = np.nan
                block[:] = chunk.to_numpy(np.float64)
                blank = n_rows + np.flatnonzero(np.isnan(block).all(axis=1))
                if any(not any(cells[row] for cells in texts.values()) for row in blank):
                    return None
                n_rows += len(chunk)
        except (ValueError, TypeError, IndexError, Warning):
            return None
        return (values[:n_rows], texts) if self._is_rectangle(n_rows, texts.values()) else None

    def texts(self, column: int) -> Sequence[str]:
        chunks = self._chunks(usecols=[column], dtype=object, na_filter=False)
        return [cell.strip() for chunk in chunks for cell in chunk[column].tolist()]

    def _is_rectangle(self, n_rows: int, texts: Collection[list[str]]) -> bool:
        """pandas refuses a long row, but fills up a short one."""
        quoted = sum("".join(cells).count(self.separator) for cells in texts)
        above = self.file.content.count(self.separator.encode(), 0, self._start)
        return self.file.count(self.separator) - above == n_rows * (self.width - 1) + quoted

    @property
    def _start(self) -> int:
        ends = [
            end.end() for end in islice(re.finditer(rb"\r\n?|\n", self.file.content), self.first_line - 1)
        ]
        return ends[-1] if ends else 0

    def _chunks(self, **options: Any) -> Iterator[Any]:
        import pandas as pd  # slow to import

        if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):
            options["float_precision"] = "round_trip"  # its default was not exact in the last digit
        stream = io.BytesIO(self.file.content)
        stream.seek(self._start)
        with (
            warnings.catch_warnings(action="error", category=pd.errors.ParserWarning),
            pd.read_csv(
                stream,
                sep=self.separator,
                decimal=self.decimal_mark,
                names=range(self.width),
                index_col=False,
                skipinitialspace=self.file.content.find(b" ", self._start) >= 0,  # it costs a quarter more
                keep_default_na=False,
                low_memory=False,
                chunksize=max(_CHUNK_CELLS // self.width, _CHUNK_ROWS),
                **options,
            ) as chunks,
        ):
            yield from chunks
