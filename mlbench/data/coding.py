"""From a sheet's cells to the matrices X and Y."""

import logging
import re
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy import sparse

from mlbench.arrays import Array, Matrix, dense
from mlbench.data import limits
from mlbench.data.dataset import Dataset
from mlbench.data.sheet import Column, Sheet, find_columns, look_up, substitute
from mlbench.errors import InputError

logger = logging.getLogger(__name__)

TRUTH = {"yes": 1, "true": 1, "y": 1, "t": 1, "no": 0, "false": 0, "n": 0, "f": 0}
SPARSE_DENSITY = 0.2
_IDENTIFIER_NAME = re.compile(r"index|row|unnamed: 0|(.*[ _.-])?id", re.IGNORECASE)
_FEWEST_IDENTIFIERS = 10


def to_dataset(name: str, sheet: Sheet, labels: Sequence[int], groups: str | None = None) -> Dataset:
    """Code the columns at the positions `labels` as Y, and all others but the one named `groups` as X."""
    grouping = find_columns(sheet, [groups], "which --groups names") if groups else []
    if set(grouping) & set(labels):
        raise InputError(f"{sheet.source}: column {groups!r} cannot be both a label and the groups.")
    features = sheet.take(np.setdiff1d(np.arange(len(sheet.columns)), [*labels, *grouping]).tolist())
    targets = sheet.take(sorted(labels))
    X, feature_names = code_features(features)
    split = None
    if sheet.train_rows is not None:
        split = np.arange(sheet.train_rows), np.arange(sheet.train_rows, sheet.rows)
    return Dataset(
        name,
        X,
        code_labels(targets),
        feature_names,
        tuple(targets.names),
        split,
        declared_features=len(features.columns),
        declared_missing=int(_count(np.isnan, features.values).sum()),
        groups=_groups(sheet.take(grouping)) if grouping else None,
        candidates=sheet.candidates,
    )


def _groups(sheet: Sheet) -> Array:
    cells = dense(sheet.values).ravel()
    if np.isnan(cells).any():
        raise InputError(f"{sheet.place(int(np.isnan(cells).argmax()), 0)}: the row has no group.")
    return cells


def code_labels(sheet: Sheet) -> Array:
    """Read each label by its value: 0/1, -1/+1, no/yes or false/true, whatever order a header declares."""
    limits.require_at_most(limits.MAX_LABELS, len(sheet.columns), "labels", sheet.source)
    limits.require_at_most(
        limits.MAX_LABEL_CELLS, sheet.rows * len(sheet.columns), "label cells", sheet.source
    )
    Y = np.empty((sheet.rows, len(sheet.columns)), np.uint8)
    cells_of = _column_reader(sheet.values)
    for j, column in enumerate(sheet.columns):
        cells = cells_of(j)
        values = (
            cells if column.levels is None else look_up([_meaning(level) for level in column.levels], cells)
        )
        negative = -1 if (values == -1).sum() > (values == 0).sum() else 0
        wrong = ((values != 1) & (values != negative)) | column.free_text
        if wrong.any():
            row = int(wrong.argmax())
            found = f"{_shown(column, cells[row])}{f' beside {negative}' if values[row] in (0, -1) else ''}"
            raise InputError(f"{sheet.place(row, j)}: a label must be 0/1, -1/+1 or no/yes, not {found}.")
        Y[:, j] = values == 1
    return Y


def code_features(sheet: Sheet) -> tuple[Matrix, tuple[str, ...]]:
    """Return X and its columns' names. X is sparse if few of its entries are not zero."""
    _require_finite(sheet)
    cells_of = _column_reader(sheet.values)
    empty = _count(np.isnan, sheet.values) == sheet.rows
    names: list[str] = []
    blocks: dict[int, Matrix] = {}
    for j, column in enumerate(sheet.columns):
        if reason := "has no values" if empty[j] else _why_useless(column, partial(cells_of, j)):
            logger.info("%s: column %r %s, and is left out.", sheet.source, column.name, reason)
            blocks[j] = np.empty((sheet.rows, 0))
        elif column.levels is None or column.levels == ("0", "1"):
            names.append(column.name)
        elif len(column.levels) <= 2:
            names.append(column.name)
            blocks[j] = look_up(_two_level_values(column.levels), cells_of(j))[:, None]
        else:
            names.extend(f"{column.name}={level}" for level in column.levels)
            limits.require_at_most(limits.MAX_COLUMNS, len(names), "columns", sheet.source)
            blocks[j] = _one_hot(cells_of(j), len(column.levels), sheet.source)
    if not names:
        raise InputError(f"{sheet.source}: no feature is left beside the labels.")
    return _stored(substitute(sheet.values, blocks)), tuple(names)


def _named_as_identifier(column: Column) -> bool:
    return bool(_IDENTIFIER_NAME.fullmatch(column.name))


def _why_useless(column: Column, cells: Callable[[], Array]) -> str | None:
    if column.free_text:
        return "is free text"
    if not column.name:
        return "has no name, as row numbers have"
    if _named_as_identifier(column) or len(column.levels or ()) >= _FEWEST_IDENTIFIERS:
        values = cells()
        distinct = len(np.unique(values))
        # A test file may number its rows from the start again, so half of the numbers can repeat.
        if _named_as_identifier(column) and distinct > 2 and 2 * distinct >= len(values):
            return "is an identifier"
        if column.levels and distinct >= max(_FEWEST_IDENTIFIERS, 0.9 * len(values)):
            return "is an identifier"
    return None


def _column_reader(values: Matrix) -> Callable[[int], Array]:
    if isinstance(values, np.ndarray):
        return lambda j: values[:, j]
    by_column = values.tocsc()

    def read(j: int) -> Array:
        span = slice(*by_column.indptr[j : j + 2])
        cells = np.zeros(values.shape[0])
        cells[by_column.indices[span]] = by_column.data[span]
        return cells

    return read


def _count(test: np.ufunc, values: Matrix) -> Array:
    """How many cells of each column pass a test that zero fails."""
    if isinstance(values, np.ndarray):
        return test(values).sum(axis=0)
    return np.bincount(values.indices[test(values.data)], minlength=values.shape[1])


def _require_finite(sheet: Sheet) -> None:
    if (infinite := _count(np.isinf, sheet.values)).any():
        j = int(infinite.nonzero()[0][0])
        row = int(np.isinf(_column_reader(sheet.values)(j)).argmax())
        raise InputError(f"{sheet.place(row, j)}: the value is infinite.")


def _meaning(level: str) -> float:
    try:
        return float(level)
    except ValueError:
        return TRUTH.get(level.lower(), np.nan)


def _shown(column: Column, cell: float) -> str:
    if column.free_text:
        return "free text"
    if np.isnan(cell):
        return "a missing value"
    return f"{cell:g}" if column.levels is None else repr(column.levels[int(cell)])


def _two_level_values(levels: tuple[str, ...]) -> list[int]:
    """Yes, true or 1 is 1; where neither level says so, the second is."""
    positive = [int(_meaning(level) == 1) for level in levels]
    return positive if sum(positive) == 1 else list(range(len(levels)))


def _one_hot(codes: Array, levels: int, source: str) -> sparse.csr_array:
    known, missing = np.flatnonzero(~np.isnan(codes)), np.flatnonzero(np.isnan(codes))
    limits.require_shape((len(missing), levels), source)
    rows = np.concatenate([known, np.repeat(missing, levels)])
    columns = np.concatenate([codes[known].astype(np.intp), np.tile(np.arange(levels), len(missing))])
    entries = np.where(np.arange(len(rows)) < len(known), 1, np.nan)
    return sparse.csr_array((entries, (rows, columns)), shape=(len(codes), levels))


def _stored(X: Matrix) -> Matrix:
    nonzero = np.count_nonzero(X if isinstance(X, np.ndarray) else X.data)
    if nonzero > SPARSE_DENSITY * X.shape[0] * X.shape[1]:
        return np.ascontiguousarray(dense(X))
    X = sparse.csr_array(X)
    X.eliminate_zeros()
    X.sort_indices()
    # scikit-learn's solvers take 32-bit indices only.
    return sparse.csr_array((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), shape=X.shape)
