"""What each column of a sheet is for, and the data set that follows."""

import logging
import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

import numpy as np

from mlbench.arrays import Array
from mlbench.data.columns.coding import Coding, count
from mlbench.data.columns.embedding import Embedding
from mlbench.data.columns.giveaways import Giveaways
from mlbench.data.columns.identifiers import is_identifier, may_be_identifier
from mlbench.data.columns.labels import LabelSpec, UnknownSpec, code_labels
from mlbench.data.columns.overruled import overruled
from mlbench.data.columns.subjects import find_groups
from mlbench.data.dataset import Dataset
from mlbench.data.sheet import FREE_TEXT, IDENTIFIER, Sheet, listed_names, select
from mlbench.errors import InputError, fold_name

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Roles:
    """The values of the options of the same names."""

    labels: LabelSpec = None
    features: str | Sequence[str] | None = None
    text: str | Sequence[str] | None = None
    groups: str | None = None
    drop: str | Sequence[str] | None = None
    categorical: str | Sequence[str] | None = None
    numeric: str | Sequence[str] | None = None
    unknown: UnknownSpec = None
    embed: str | os.PathLike[str] | bool | None = None


def to_dataset(name: str, sheet: Sheet, targets: Sheet, roles: Roles) -> Dataset:
    """`targets` has the columns at `sheet.labels`. A column without a role is a feature by default."""
    labels, everything = set(sheet.labels or ()), range(len(sheet.columns))
    texts, dropped, categorical, numeric = _selected(sheet, roles)
    sheet = overruled(sheet, categorical, numeric)
    insisted = _named_outright(sheet, roles.features).union(
        _named_outright(sheet, roles.categorical), _named_outright(sheet, roles.numeric)
    )
    taken = labels.union(texts)
    grouping, groups = find_groups(sheet, roles.groups, (j for j in everything if j not in taken))
    for positions, role in (
        ([grouping], "the groups"),
        (texts, "text"),
        (insisted, "a feature"),
        (dropped, "dropped"),
    ):
        if both := labels.intersection(positions):
            raise InputError(
                f"{sheet.source}: column {sheet.names[min(both)]!r} cannot be both a label and {role}."
            )
    if grouping is not None and (roles.groups or grouping not in insisted):
        taken.add(grouping)
    taken.update(dropped)
    chosen = select(sheet, roles.features, "--features") if roles.features else everything
    features = [j for j in chosen if j not in taken]
    if not features and not texts:
        raise InputError(f"{sheet.source}: no feature is left beside the labels.")
    if roles.embed and not texts:
        raise InputError(f"{sheet.source}: --embed needs columns of text. Name them with --text.")
    Y, unknown, label_names = code_labels(targets, roles.unknown)
    n_missing = count(np.isnan, sheet.values)
    reasons = _unfit(sheet, features, insisted, n_missing == sheet.rows)
    suspects = [j for j in features if j not in reasons and j not in insisted]
    for j, reason in (
        Giveaways(sheet, suspects, [*texts, *insisted], Y, label_names, groups).reasons(unknown).items()
    ):
        reasons[j] = f"{reason}, so it may give the answer away (to keep it, name it in --features)"
    _announce(sheet, features, reasons, insisted)
    identifiers = [j for j in everything if j == grouping or reasons.get(j) == IDENTIFIER]
    embedding = Embedding.of(roles.embed) if roles.embed else None
    coding, X = Coding.learn(sheet, [j for j in features if j not in reasons], texts, identifiers, embedding)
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
        declared_missing=int(n_missing[features].sum()),
        groups=groups,
        candidates=sheet.candidates,
        words=tuple(map(len, coding.vocabularies.values())),
        coding=coding,
        unknown=unknown,
        embedded=embedding.width * len(texts) if embedding else 0,
        group_column="" if grouping is None else sheet.columns[grouping].name,
    )


def _selected(sheet: Sheet, roles: Roles) -> list[list[int]]:
    """The columns that --text, --drop, --categorical and --numeric name."""
    specs = {f"--{name}": getattr(roles, name) for name in ("text", "drop", "categorical", "numeric")}
    found = {option: select(sheet, spec, option) if spec else [] for option, spec in specs.items()}
    for first, second in combinations(found, 2):
        if both := set(found[first]).intersection(found[second]):
            raise InputError(f"{sheet.heading(min(both))} is named by both {first} and {second}.")
    for option in ("--categorical", "--numeric"):
        found[option] = sorted(set(found[option]).difference(sheet.labels or ()))
    return list(found.values())


def _named_outright(sheet: Sheet, spec: str | Sequence[str] | None) -> set[int]:
    if not spec:
        return set()
    names = set(map(fold_name, listed_names(spec, sheet.names)))
    return {j for j, name in enumerate(sheet.names) if fold_name(name) in names}


def _unfit(
    sheet: Sheet, features: Sequence[int], insisted: Collection[int], is_empty: Array
) -> dict[int, str]:
    """For each column that is not worth learning from, the reason."""
    reasons = {}
    for j in features:
        column = sheet.columns[j]
        if is_empty[j]:
            reasons[j] = "has no values"
        elif j in insisted:
            continue
        elif column.unfit:
            reasons[j] = column.unfit
        elif is_identifier(sheet, j):
            is_wordy = column.levels and fmean(level.count(" ") for level in column.levels) >= 2
            reasons[j] = FREE_TEXT if is_wordy else IDENTIFIER
    return reasons


def _announce(
    sheet: Sheet, features: Sequence[int], reasons: dict[int, str], insisted: Collection[int]
) -> None:
    """Say what is left out and what is doubtful, and refuse a feature that could not be read."""
    for j in features:
        column, place = sheet.columns[j], sheet.heading(j)
        if j in reasons:
            logger.info("%s %s, and is left out.", place, reasons[j])
        elif column.fault:
            raise InputError(column.fault)
        elif column.notice:
            logger.info("%s %s.", place, column.notice)
        elif column.spelling and j not in insisted and (doubt := may_be_identifier(sheet, j)):
            logger.info("%s %s, and is kept as a feature; --drop leaves it out.", place, doubt)
