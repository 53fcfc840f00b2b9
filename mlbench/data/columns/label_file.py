"""Labels that come in a file of their own."""

import logging
from dataclasses import replace
from functools import partial

import numpy as np

from mlbench.data.columns.identifiers import named_identifiers
from mlbench.data.columns.subjects import holds_subjects
from mlbench.data.sheet import IDENTIFIER, Sheet, at_rows, from_matrices
from mlbench.errors import InputError, fold_name

logger = logging.getLogger(__name__)


def aligned(features: Sheet, labels: Sheet) -> tuple[Sheet, Sheet]:
    """The two sheets, with a row of labels for each row of features and no identifier among the labels."""
    if features.rows != labels.rows:
        features, labels = _turned_to_fit(features, labels)
    keys = named_identifiers(labels) if len(labels.columns) > 1 else []
    position = {fold_name(name): j for j, name in enumerate(features.names)}
    subjects = [
        j for j in range(len(labels.columns)) if len(labels.columns) > 1 and holds_subjects(labels, j)
    ]
    keys += [j for j in subjects if j not in keys]
    # A first column of names is a key too, whatever it is called, if both files have it.
    if (
        not keys
        and not labels.is_unnamed
        and len(labels.columns) > 1
        and fold_name(labels.names[0]) in position
    ):
        keys = [0] if len(set(labels.texts(0))) == labels.rows > 2 else []
    if shared := [j for j in keys if labels.names[j] and fold_name(labels.names[j]) in position]:
        key = position[fold_name(labels.names[shared[0]])]
        labels = _in_order_of(features, key, labels, shared[0])
        columns = list(features.columns)
        columns[key] = replace(columns[key], unfit=IDENTIFIER)
        features = replace(features, columns=tuple(columns))
    if moved := [j for j in subjects if j not in shared]:
        features = features.beside(labels.take(moved), unfit=IDENTIFIER)
    return features, labels.take([j for j in range(len(labels.columns)) if j not in keys])


def joined(features: Sheet, labels: Sheet) -> Sheet:
    """One sheet with the labels last. No copy of them stays among the features."""
    if labels.is_unnamed:
        renamed = (replace(column, name=f"y{j + 1}") for j, column in enumerate(labels.columns))
        labels = replace(labels, columns=tuple(renamed))
    names = {fold_name(name) for name in labels.names if not name.isdecimal()}
    copies = {j for j, name in enumerate(features.names) if fold_name(name) in names} | set(
        features.labels or ()
    )
    if copies:
        logger.info("%s: its own %d label columns are left out.", features.source, len(copies))
        features = features.take([j for j in range(len(features.columns)) if j not in copies])
    both = features.beside(labels)
    return replace(both, labels=range(len(features.columns), len(both.columns)), candidates=None)


def _turned_to_fit(features: Sheet, labels: Sheet) -> tuple[Sheet, Sheet]:
    def ways(sheet: Sheet) -> list[int]:
        can_turn = (
            sheet.is_unnamed and not sheet.labels and all(column.levels is None for column in sheet.columns)
        )
        return list(sheet.values.shape) if can_turn else [sheet.rows]

    n_rows = next((n for n in ways(features) if n in ways(labels)), None)
    # Two files that differ in their rows may have as many columns by chance.
    if n_rows is None or (
        n_rows not in (features.rows, labels.rows) and n_rows <= max(features.rows, labels.rows)
    ):
        raise InputError(
            f"{features.source} and {labels.source} must have as many rows, but have {features.rows} and "
            f"{labels.rows}."
        )
    return _turned(features, n_rows), _turned(labels, n_rows)


def _turned(sheet: Sheet, n_rows: int) -> Sheet:
    if sheet.rows == n_rows:
        return sheet
    logger.info("%s is %d x %d, so each column is read as a row.", sheet.source, *sheet.values.shape)
    return from_matrices(sheet.source, sheet.values.T, np.empty((n_rows, 0)), at_rows(sheet.source))


def _in_order_of(features: Sheet, ours: int, labels: Sheet, theirs: int) -> Sheet:
    """Match rows by an identifier that both files have."""
    wanted, present = list(features.texts(ours)), list(labels.texts(theirs))
    if wanted == present:
        return labels
    row_of = {key: row for row, key in enumerate(present)}
    if absent := [row for row, key in enumerate(wanted) if key not in row_of]:
        place, key = features.place(absent[0], ours), wanted[absent[0]]
        raise InputError(f"{place}: {labels.source} has no row for {key[:40]!r}.")
    if len(set(wanted)) < len(wanted):
        raise InputError(
            f"{labels.source}: its rows are in another order, and {labels.names[theirs]!r} repeats."
        )
    logger.info(
        "%s: its rows are in another order, and are matched by %r.", labels.source, labels.names[theirs]
    )
    order = [row_of[key] for key in wanted]

    def reordered(position: int) -> list[str]:
        cells = labels.texts(position)
        return [cells[row] for row in order]

    columns = tuple(
        replace(column, spelling=partial(reordered, j)) for j, column in enumerate(labels.columns)
    )
    return replace(
        labels, columns=columns, values=labels.values[order], locate=lambda row: labels.locate(order[row])
    )
