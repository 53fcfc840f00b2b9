"""From a sheet's cells to the matrices X and Y."""

import logging
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from mlbench.arrays import Array, Matrix, dense
from mlbench.data import limits
from mlbench.data.dataset import Dataset
from mlbench.data.sheet import Column, Sheet, look_up, substitute
from mlbench.errors import InputError, fold_name

logger = logging.getLogger(__name__)

TRUTH = {"yes": 1, "true": 1, "y": 1, "t": 1, "no": 0, "false": 0, "n": 0, "f": 0}
SPARSE_DENSITY = 0.2
_IDENTIFIER_NAMES = {"", "id", "index", "row", "rowid", "unnamed:0"}


def to_dataset(name: str, sheet: Sheet, labels: Sequence[int]) -> Dataset:
    """Code the columns at the positions `labels` as Y, and the rest as X."""
    features = sheet.take(np.setdiff1d(np.arange(len(sheet.columns)), labels).tolist())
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
    )


def code_labels(sheet: Sheet) -> Array:
    """Read each label by its value: 0/1, -1/+1, no/yes or false/true, whatever order a header declares."""
    limits.require_at_most(
        limits.MAX_LABEL_CELLS, sheet.rows * len(sheet.columns), "label cells", sheet.source
    )
    Y = np.empty((sheet.rows, len(sheet.columns)), np.uint8)
    values = _by_column(sheet.values)
    for j, column in enumerate(sheet.columns):
        cells = dense(values[:, [j]]).ravel()
        meaning = (
            cells if column.levels is None else look_up([_meaning(level) for level in column.levels], cells)
        )
        wrong = ~np.isin(meaning, (-1, 0, 1)) | column.free_text
        if wrong.any():
            row = int(wrong.argmax())
            raise InputError(
                f"{sheet.place(row, j)}: a label must be 0/1, -1/+1 or no/yes, not {_shown(column, cells[row])}."
            )
        if (meaning == 0).any() and (meaning == -1).any():
            raise InputError(
                f"{sheet.place(int(meaning.argmin()), j)}: a label must be 0/1 or -1/+1, but this one has both 0 and -1."
            )
        Y[:, j] = meaning == 1
    return Y


def code_features(sheet: Sheet) -> tuple[Matrix, tuple[str, ...]]:
    """Return X and its columns' names. X is sparse if few of its entries are not zero."""
    values = _by_column(sheet.values)
    names: list[str] = []
    blocks: dict[int, Matrix] = {}
    for j, column in enumerate(sheet.columns):
        may_identify = column.free_text or fold_name(column.name) in _IDENTIFIER_NAMES
        if column.levels in (None, ("0", "1")) and not may_identify:
            names.append(column.name)
            continue
        cells = dense(values[:, [j]])
        if _is_identifier(column, cells):
            logger.info(
                "%s: column %r is an identifier or free text, and is left out.", sheet.source, column.name
            )
            blocks[j] = cells[:, :0]
        elif column.levels is None:
            names.append(column.name)
        elif len(column.levels) <= 2:
            names.append(column.name)
            blocks[j] = look_up(_two_level_values(column.levels), cells)
        else:
            names.extend(f"{column.name}={level}" for level in column.levels)
            blocks[j] = _one_hot(cells.ravel(), len(column.levels))
    if not names:
        raise InputError(f"{sheet.source}: no feature is left beside the labels.")
    return _stored(substitute(sheet.values, blocks)), tuple(names)


def _by_column(values: Matrix) -> Array | sparse.csc_array:
    return values if isinstance(values, np.ndarray) else values.tocsc()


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


def _is_identifier(column: Column, cells: Array) -> bool:
    distinct = len(np.unique(cells))
    if column.free_text or (fold_name(column.name) in _IDENTIFIER_NAMES and distinct == len(cells)):
        return True
    return column.levels is not None and distinct >= max(10, 0.9 * len(cells))


def _two_level_values(levels: tuple[str, ...]) -> list[int]:
    """Yes, true or 1 is 1; where neither level says so, the second is."""
    positive = [int(_meaning(level) == 1) for level in levels]
    return positive if sum(positive) == 1 else list(range(len(levels)))


def _one_hot(codes: Array, levels: int) -> sparse.csr_array:
    known, missing = np.flatnonzero(~np.isnan(codes)), np.flatnonzero(np.isnan(codes))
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
