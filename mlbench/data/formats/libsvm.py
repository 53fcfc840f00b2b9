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
from mlbench.data.sheet import Sheet, at_lines, from_matrices
from mlbench.errors import InputError

# The Extreme Classification Repository starts a file with its numbers of rows, features and labels.
_SIZES = re.compile(r"(\d{1,18})\s+(\d{1,18})\s+(\d{1,18})")
# FastXML keeps features and labels in a file each, which starts with its numbers of rows and columns.
MATRIX_START = re.compile(rb"(?:\xef\xbb\xbf)?(\d{1,18})[ \t]+(\d{1,18})[ \t]*[\r\n]\s*\d+:")


class _Rows:
    """A sparse matrix that grows a row at a time."""

    def __init__(self, limit: int, unit: str) -> None:
        self.limit, self.unit = limit, unit
        self.values, self.indices, self.starts = array("d"), array("i"), array("i", [0])
        self.declared_width: int | None = None
        self.has_zero, self.last_declared_at = False, ""

    def add(self, place: str, indices: Sequence[int], values: Sequence[float]) -> None:
        highest = max(indices, default=-1)
        limits.require_at_most(self.limit, highest, self.unit, place)
        if len(set(indices)) < len(indices):
            raise InputError(f"{place}: the row gives one of its {self.unit} twice.")
        self.has_zero |= 0 in indices
        if highest == self.declared_width:  # which is right if numbering starts at 1
            self.last_declared_at = self.last_declared_at or place
        if self.declared_width is not None and highest > self.declared_width:
            raise self._past_header(place, highest)
        if self.has_zero and self.last_declared_at:
            raise self._past_header(self.last_declared_at, self.declared_width)
        self.indices.extend(indices)
        self.values.extend(values)
        self.starts.append(len(self.indices))

    def _past_header(self, place: str, index: int | None) -> InputError:
        return InputError(
            f"{place}: index {index} is past the {self.declared_width} {self.unit} of the header."
        )

    def declare(self, place: str, width: int) -> None:
        limits.require_at_most(self.limit, width, self.unit, place)
        self.declared_width = max(width, self.declared_width or 0)

    @property
    def first_index(self) -> int:
        """Numbering starts at 1, unless a 0 occurs, or a declared width leaves room for one."""
        return int(not self.has_zero and (self.declared_width is None or bool(self.last_declared_at)))

    def matrix(self, first_index: int | None = None) -> sparse.csr_array:
        indices = np.array(self.indices) - (self.first_index if first_index is None else first_index)
        width = max(self.declared_width or 0, indices.max(initial=-1) + 1)
        return sparse.csr_array((self.values, indices, self.starts), shape=(len(self.starts) - 1, width))


def read(*files: File) -> Sheet:
    """Read one file, or a train and a test file: together, as only both show the width and the numbering."""
    features, labels, places, ends = _read(files)
    source = ",".join(file.name for file in files)
    Y = labels.matrix() if labels.indices else np.empty((len(places), 0))
    return replace(
        from_matrices(source, features.matrix(), Y, places.__getitem__),
        train_rows=ends[0] if len(files) == 2 else None,
        label_doubt="no row has a label",
        first_index=features.first_index,
    )


def read_features(file: File, first_index: int, width: int) -> Sheet:
    """New rows, numbered as the training file was. They need not reach its last feature."""
    features, _, places, _ = _read([file])
    if features.has_zero and first_index:
        raise InputError(f"{file.name}: features are numbered from 0 here, but from 1 in the training file.")
    X = features.matrix(first_index)
    X.resize((len(places), max(width, X.shape[1])))
    return from_matrices(file.name, X, X[:, :0], places.__getitem__)


def read_matrix(file: File) -> Sheet:
    """A file of FastXML, in which a blank line is a row of zeros."""
    header, *lines = file.text().split("\n")
    n_rows, width = map(int, header.split())
    n_present = len(lines) - next(k for k, line in enumerate(reversed(lines)) if line.strip())
    if not n_present <= n_rows <= len(lines):
        raise InputError(f"{file.name}: declares {n_rows} rows, but has {n_present}.")
    rows = _Rows(limits.MAX_COLUMNS, "columns")
    rows.declare(f"{file.name}, line 1", width)
    locate = at_lines(file.name, range(2, n_rows + 2))
    for row, line in enumerate(lines[:n_rows]):
        labels, indices, values = _row(locate(row), line)
        if labels:
            raise InputError(f"{locate(row)}: expected index:number, found '{labels[0]}'.")
        rows.add(locate(row), indices, values)
    X = rows.matrix()
    return from_matrices(file.name, X, X[:, :0], locate)


def _read(files: Sequence[File]) -> tuple[_Rows, _Rows, list[str], list[int]]:
    """Features, labels, the place of each row, and the number of rows at the end of each file."""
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
    return features, labels, places, ends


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
