"""What each column of a sheet is for, and the data set that follows."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlbench.arrays import Array, dense
from mlbench.data.columns.coding import Coding, count
from mlbench.data.columns.labels import LabelSpec, code_labels
from mlbench.data.dataset import Dataset
from mlbench.data.sheet import Sheet, find_columns, listed_names, select
from mlbench.errors import InputError, fold_name

logger = logging.getLogger(__name__)

NO_GROUPS = "none"


@dataclass(frozen=True)
class Roles:
    """The values of --labels, --features, --text and --groups."""

    labels: LabelSpec = None
    features: str | Sequence[str] | None = None
    text: str | Sequence[str] | None = None
    groups: str | None = None


def to_dataset(name: str, sheet: Sheet, targets: Sheet, roles: Roles) -> Dataset:
    """`targets` has the columns at `sheet.labels`. A column without a role is a feature by default."""
    labels = set(sheet.labels or ())
    grouping = _named_groups(sheet, roles.groups)
    texts = select(sheet, roles.text, "--text") if roles.text else []
    insisted = _named_outright(sheet, roles.features) if roles.features else set()
    for positions, role in ((grouping, "the groups"), (texts, "text"), (insisted, "a feature")):
        if both := labels.intersection(positions):
            raise InputError(
                f"{sheet.source}: column {sheet.names[min(both)]!r} cannot be both a label and {role}."
            )
    chosen = select(sheet, roles.features, "--features") if roles.features else range(len(sheet.columns))
    taken = labels.union(grouping, texts)
    features = [j for j in chosen if j not in taken]
    coding, X = Coding.learn(sheet, features, texts, insisted)
    Y, label_names = code_labels(targets)
    split = None
    if sheet.train_rows is not None:
        split = np.arange(sheet.train_rows), np.arange(sheet.train_rows, sheet.rows)
    return Dataset(
        name,
        X,
        Y,
        coding.names,
        label_names,
        split,
        declared_features=len(features) + len(texts),
        declared_missing=int(count(np.isnan, sheet.values)[features].sum()),
        groups=_groups(sheet.take(grouping)) if grouping else None,
        candidates=sheet.candidates,
        words=tuple(map(len, coding.vocabularies.values())),
        coding=coding,
        group_column=sheet.names[grouping[0]] if grouping else "",
    )


def _named_groups(sheet: Sheet, name: str | None) -> list[int]:
    if name == NO_GROUPS and name in sheet.names:
        logger.info("%s: a column is named 'none', so --groups none groups the rows by it.", sheet.source)
    elif not name or name == NO_GROUPS:
        return []
    return find_columns(sheet, [name], "which --groups names")


def _named_outright(sheet: Sheet, spec: str | Sequence[str]) -> set[int]:
    names = set(map(fold_name, listed_names(spec, sheet.names)))
    return {j for j, name in enumerate(sheet.names) if fold_name(name) in names}


def _groups(sheet: Sheet) -> Array:
    cells = dense(sheet.values).ravel()
    if np.isnan(cells).any():
        raise InputError(f"{sheet.place(int(np.isnan(cells).argmax()), 0)}: the row has no group.")
    return cells
