"""LIBSVM's multi-label format: `2,5 1:0.3 7:1` is a row with labels 2 and 5.

scikit-learn's reader names no line in its errors, and has no limit on an index.
"""

import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from mlbench.data import limits
from mlbench.data.files import File
from mlbench.data.sheet import Sheet, from_matrices
from mlbench.errors import InputError

# The Extreme Classification Repository starts a file with its numbers of rows, features and labels.
_SIZES = re.compile(r"(\d{1,18})\s+(\d{1,18})\s+(\d{1,18})")


class _Rows:
    """A sparse matrix that grows a row at a time."""

    def __init__(self, limit: int, unit: str) -> None:
        self.limit, self.unit = limit, unit
        self.values, self.indices, self.starts = array("d"), array("i"), array("i", [0])
        self.declared_width: int | None = None

    def add(self, place: str, indices: Sequence[int], values: Sequence[float]) -> None:
        limits.require_at_most(self.limit, max(indices, default=0), self.unit, place)
        if len(set(indices)) < len(indices):
            raise InputError(f"{place}: the row gives one of its {self.unit} twice.")
        self.indices.extend(indices)
        self.values.extend(values)
        self.starts.append(len(self.indices))

    def declare(self, place: str, width: int) -> None:
        limits.require_at_most(self.limit, width, self.unit, place)
        self.declared_width = width

    def matrix(self) -> sparse.csr_array:
        """Numbering starts at 1, unless a 0 occurs or the width was declared."""
        indices = np.array(self.indices)
        if self.declared_width is None and indices.all():
            indices -= 1
        width = max(self.declared_width or 0, indices.max(initial=-1) + 1)
        return sparse.csr_array((self.values, indices, self.starts), shape=(len(self.starts) - 1, width))


def read(*files: File) -> Sheet:
    """Read one file, or a train and a test file: together, as only both show the width and the numbering."""
    features, labels = _Rows(limits.MAX_COLUMNS, "features"), _Rows(limits.MAX_LABELS, "labels")
    places: list[str] = []
    ends = []
    for file in files:
        start, declared_rows = len(places), None
        for place, line in _content_lines(file):
            if len(places) == start and (sizes := _SIZES.fullmatch(line)):
                declared_rows = int(sizes[1])
                features.declare(place, int(sizes[2]))
                labels.declare(place, int(sizes[3]))
                continue
            present, indices, values = _row(place, line)
            labels.add(place, present, [1] * len(present))
            features.add(place, indices, values)
            places.append(place)
        ends.append(len(places))
        if len(places) == start:
            raise InputError(f"{file.name}: there are no rows of data.")
        if declared_rows not in (None, len(places) - start):
            raise InputError(f"{file.name}: declares {declared_rows} rows, but has {len(places) - start}.")
    source = ",".join(file.name for file in files)
    if not labels.indices:
        raise InputError(f"{source}: no row has a label.")
    sheet = from_matrices(source, features.matrix(), labels.matrix(), places.__getitem__)
    return replace(sheet, train_rows=ends[0] if len(files) == 2 else None)


def _content_lines(file: File) -> Iterator[tuple[str, str]]:
    lines = file.text().split("\n")
    for number, line in enumerate(lines, start=1):
        # scikit-learn writes a row with no label and no feature as one space.
        if (content := line.partition("#")[0].strip()) or line == " ":
            yield f"{file.name}, line {number}", content


def _row(place: str, line: str) -> tuple[list[int], list[int], list[float]]:
    words = line.split()
    first_pair = next((k for k, word in enumerate(words) if ":" in word), len(words))
    head = " ".join(words[:first_pair])
    if not re.fullmatch(r"(\d{1,18}(\s*,\s*\d{1,18})*)?", head):
        raise InputError(f"{place}: expected label numbers joined by commas, found {head[:40]!r}.")
    indices, values = [], []
    for word in words[first_pair:]:
        index, _, value = word.partition(":")
        try:
            indices.append(int(index if index.isdecimal() else ""))
            values.append(float(value))
        except ValueError:
            raise InputError(f"{place}: expected index:number, found {word[:40]!r}.") from None
    return [int(label) for label in head.split(",") if label], indices, values
