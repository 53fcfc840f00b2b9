"""From a sheet's cells to the matrix X, in a way that can be repeated on new rows."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Self

import numpy as np
from scipy import sparse

from mlbench.arrays import Array, Matrix, dense, require_memory, side_by_side
from mlbench.data import limits
from mlbench.data.columns.embedding import Embedding
from mlbench.data.columns.numerals import folded, is_missing, meaning
from mlbench.data.columns.overruled import as_numbers
from mlbench.data.columns.words import count_words
from mlbench.data.sheet import (
    Column,
    Sheet,
    find_columns,
    look_up,
    some,
    substitute,
)
from mlbench.errors import InputError

logger = logging.getLogger(__name__)

SPARSE_DENSITY = 0.2
_BYTES_TO_STACK = 40  # for each number of an embedding, while it is held both dense and sparse
_BATCH_CELLS = 20_000_000  # an algorithm may make a batch dense
_BATCH_ROWS = (100, 2000)
_UNSEEN = -1  # the position of a level that the training data lacks, which `look_up` takes as missing


@dataclass(frozen=True)
class Coding:
    """Which columns of a file became features, and how.

    Attributes
    ----------
    columns : the numeric and nominal ones, which come before the words in X.
    vocabularies : for each column of text, its words.
    declared : the names of all columns that are no labels, whether used or not.
    with_labels : the names of all columns.
    is_unnamed : whether `declared` only gives positions.
    identifiers : the names of the columns that tell rows or subjects apart.
    first_index : the number of a LIBSVM file's first feature.
    embedding : the model whose vectors of each column of text come first in X, if there is one.
    """

    columns: tuple[Column, ...]
    vocabularies: Mapping[str, tuple[str, ...]]
    declared: tuple[str, ...]
    with_labels: tuple[str, ...]
    is_unnamed: bool
    identifiers: tuple[str, ...]
    first_index: int | None
    embedding: Embedding | None = None

    @classmethod
    def learn(
        cls,
        sheet: Sheet,
        kept: Sequence[int],
        texts: Sequence[int],
        identifiers: Sequence[int],
        embedding: Embedding | None = None,
    ) -> tuple[Self, Matrix]:
        """The coding of the columns at `kept` and `texts`, and X."""
        counted = {sheet.columns[j].name: count_words(sheet.texts(j), sheet.heading(j)) for j in texts}
        if not kept and not counted:
            raise InputError(f"{sheet.source}: no feature is left beside the labels.")
        labels = set(sheet.labels or ())
        # A variable of groups has a name, unlike the matrix beside it, and is no column of new rows.
        is_unnamed = all(sheet.columns[j].is_unnamed for j in (*kept, *texts))
        own = [
            j for j, column in enumerate(sheet.columns) if j in labels or column.is_unnamed or not is_unnamed
        ]
        coding = cls(
            tuple(
                Column(each.name, each.levels, skips_words=each.skips_words)
                for each in (sheet.columns[j] for j in kept)
            ),
            {name: words for name, (_, words) in counted.items()},
            tuple(sheet.columns[j].name for j in own if j not in labels),
            tuple(sheet.columns[j].name for j in own),
            is_unnamed,
            tuple(sheet.columns[j].name for j in identifiers),
            sheet.first_index,
            embedding,
        )
        limits.require_at_most(limits.MAX_COLUMNS, len(coding.names), "columns", sheet.source)
        _require_finite(sheet, kept)
        X = coding._matrix(sheet.take(kept), {}, [counts for counts, _ in counted.values()])
        return coding, _after(next(coding._embeddings(sheet, texts, sheet.rows)), X)

    @property
    def names(self) -> tuple[str, ...]:
        """Those of the columns of X."""
        width = self.embedding.width if self.embedding else 0
        names = [f"{name}:#{k + 1}" for name in self.vocabularies for k in range(width)]
        for column in self.columns:
            levels = column.levels or ()
            names += [f"{column.name}={level}" for level in levels] if len(levels) > 2 else [column.name]
        return (*names, *(f"{name}:{word}" for name, words in self.vocabularies.items() for word in words))

    @property
    def used(self) -> tuple[str, ...]:
        """The names of the columns that are learnt from, in the file's order."""
        used = {column.name for column in self.columns}.union(self.vocabularies)
        return tuple(name for name in self.with_labels if name in used)

    def by_position(self, width: int) -> tuple[str, ...] | None:
        """The names of so many unnamed columns: those beside the labels, or all, or those in use."""
        return next(
            (names for names in (self.declared, self.with_labels, self.used) if len(names) == width), None
        )

    def apply(self, sheet: Sheet) -> Iterator[Matrix]:
        """X for new rows, whose columns are found by name. They are checked at once, and coded in batches."""
        asked_by = "which the training data has"
        positions = find_columns(sheet, [column.name for column in self.columns], asked_by)
        cells = {
            j: _as_in_training(sheet, position, column)
            for j, (position, column) in enumerate(zip(positions, self.columns, strict=True))
            if column.levels is not None or sheet.columns[position].levels is not None
        }
        _require_finite(sheet, positions)
        of_text = find_columns(sheet, list(self.vocabularies), asked_by)
        texts, size = (
            list(map(sheet.texts, of_text)),
            int(np.clip(_BATCH_CELLS // len(self.names), *_BATCH_ROWS)),
        )
        embeddings = self._embeddings(sheet, of_text, size)

        def batch(rows: slice) -> Matrix:
            counts = [
                count_words(column[rows], sheet.source, words)[0]
                for column, words in zip(texts, self.vocabularies.values(), strict=True)
            ]
            own = replace(sheet, values=sheet.values[rows]).take(positions)
            X = self._matrix(own, {j: codes[rows] for j, codes in cells.items()}, counts)
            return _after(next(embeddings), X)

        return (batch(slice(start, start + size)) for start in range(0, sheet.rows, size))

    def _embeddings(self, sheet: Sheet, texts: Sequence[int], size: int) -> Iterator[tuple[Array, ...]]:
        """For each batch of `size` rows, the vectors of each column of text."""
        if self.embedding is None:
            return repeat(())
        n_rows = min(size, sheet.rows)
        require_memory(
            _BYTES_TO_STACK * n_rows * len(texts) * self.embedding.width, f"Embedding {n_rows:,} rows"
        )
        return zip(
            *(self.embedding.batches(sheet.texts(j), sheet.heading(j), size) for j in texts), strict=True
        )

    def _matrix(self, sheet: Sheet, cells: Mapping[int, Array], counts: Sequence[Matrix]) -> Matrix:
        """`sheet` has just our columns, and `cells` stands in for some of them."""
        blocks: dict[int, Matrix] = {j: values[:, None] for j, values in cells.items()}
        for j, column in enumerate(self.columns):
            if column.levels is None or (column.levels == ("0", "1") and j not in cells):
                continue
            codes = cells[j] if j in cells else sheet.cells(j)
            if len(column.levels) <= 2:
                blocks[j] = look_up(_two_level_values(column.levels), codes)[:, None]
            else:
                blocks[j] = _one_hot(codes, len(column.levels), sheet.source)
        X = substitute(sheet.values, blocks)
        # With text X is always sparse, so that no word of a test row decides how it is stored.
        return _sparse(side_by_side([X, *counts])) if counts else _stored(X)


def _after(vectors: Sequence[Array], X: Matrix) -> Matrix:
    return _sparse(side_by_side([*vectors, X])) if vectors else X


def _as_in_training(sheet: Sheet, position: int, trained: Column) -> Array:
    """A column's numbers, or the positions of its cells among the training data's levels."""
    if trained.skips_words:
        column, numbers = as_numbers(sheet, position)
        if column.notice:
            logger.info("%s %s.", sheet.heading(position), column.notice)
        return numbers
    cells = sheet.texts(position)
    distinct = [
        cell for cell in dict.fromkeys(cells) if not is_missing(cell) or cell in (trained.levels or ())
    ]
    if trained.levels is None:
        codes = {cell: meaning(cell) for cell in distinct if cell.lower() != "none"}
        if wrong := [cell for cell, value in codes.items() if not np.isfinite(value)]:
            place = sheet.place(cells.index(wrong[0]), position)
            fault = f"{place}: {wrong[0][:40]!r} is not a number, as the training data's cells are."
            raise InputError(sheet.columns[position].fault or fault)
    else:
        known = {key: code for code, level in enumerate(trained.levels) for key in _keys(level)}
        known |= {level: code for code, level in enumerate(trained.levels)}
        codes = {
            cell: next((known[key] for key in _keys(cell) if key in known), _UNSEEN) for cell in distinct
        }
        if unseen := [repr(cell[:40]) for cell, code in codes.items() if code == _UNSEEN]:
            logger.info(
                "%s has levels that the training data lacks (%s). They count as %s.",
                sheet.heading(position),
                some(unseen, 5),
                "none of its levels" if len(trained.levels) > 2 else "missing",
            )
    return np.array([codes.get(cell, np.nan) for cell in cells], np.float64)


def _keys(level: str) -> list[str | float]:
    """What a level is known by, the most exact first: 1.0 is 1, and so is yes."""
    return [level, folded(level), *([] if np.isnan(value := meaning(level)) else [value])]


def count(test: np.ufunc, values: Matrix) -> Array:
    """How many cells of each column pass a test that zero fails."""
    if isinstance(values, np.ndarray):
        passing = test(values)
        return passing.sum(axis=0) if passing.any() else np.zeros(values.shape[1], int)
    return np.bincount(values.indices[test(values.data)], minlength=values.shape[1])


def _require_finite(sheet: Sheet, positions: Sequence[int]) -> None:
    if (infinite := count(np.isinf, sheet.values)[list(positions)]).any():
        j = positions[infinite.nonzero()[0][0]]
        row = int(np.isinf(sheet.cells(j)).argmax())
        raise InputError(f"{sheet.place(row, j)}: the value is infinite.")


def _two_level_values(levels: tuple[str, ...]) -> list[int]:
    """Yes, true or 1 is 1; where neither level says so, the second is."""
    positive = [int(meaning(level) == 1) for level in levels]
    return positive if sum(positive) == 1 else list(range(len(levels)))


def _one_hot(codes: Array, levels: int, source: str) -> sparse.csr_array:
    known, missing = np.flatnonzero(codes >= 0), np.flatnonzero(np.isnan(codes))
    limits.require_shape((len(missing), levels), source)
    rows = np.concatenate([known, np.repeat(missing, levels)])
    columns = np.concatenate([codes[known].astype(np.intp), np.tile(np.arange(levels), len(missing))])
    entries = np.where(np.arange(len(rows)) < len(known), 1, np.nan)
    return sparse.csr_array((entries, (rows, columns)), shape=(len(codes), levels))


def _stored(X: Matrix) -> Matrix:
    nonzero = np.count_nonzero((X if isinstance(X, np.ndarray) else X.data) != 0)
    if nonzero > SPARSE_DENSITY * X.shape[0] * X.shape[1]:
        return np.ascontiguousarray(dense(X))
    return _sparse(X)


def _sparse(X: Matrix) -> sparse.csr_array:
    X = sparse.csr_array(X)
    X.eliminate_zeros()
    X.sort_indices()
    # scikit-learn's solvers take 32-bit indices only.
    return sparse.csr_array((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), shape=X.shape)
