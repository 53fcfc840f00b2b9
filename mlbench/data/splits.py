"""The training and test rows that a protocol gives."""

import logging
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlbench.arrays import Array
from mlbench.data.dataset import Dataset
from mlbench.data.folds import cut_folds, n_units
from mlbench.digests import rows_digest, shuffled
from mlbench.errors import InputError
from mlbench.spec.protocol import Protocol

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Split:
    """Row numbers for training, in training order, and for testing. Repeats and folds count from 1."""

    repeat: int
    fold: int
    train: Array
    test: Array

    @cached_property
    def digest(self) -> str:
        return rows_digest(self.train, self.test)

    @cached_property
    def sorted_train(self) -> Array:
        return np.sort(self.train)


def splits_of(dataset: Dataset, protocol: Protocol) -> list[Split]:
    """The protocol's splits in order. Its condition has no part in them."""
    if protocol.is_given:
        return _given_splits(dataset, protocol)
    n_rows, n_parts = len(dataset.Y), max(protocol.folds, 2)
    if (n_present := n_units(n_rows, dataset.units)) < n_parts:
        units = "group" if dataset.groups is not None else "row" if dataset.units is None else "distinct row"
        counted = f"{n_present} {units}" if n_present == 1 else f"{n_present} {units}s"
        purpose = "a hold-out" if protocol.test_share else f"{n_parts} folds"
        undoing = {"group": " --groups none parts them.", "distinct row": " --copies apart parts the copies."}
        raise InputError(f"{dataset.name} has {counted}, too few for {purpose}.{undoing.get(units, '')}")
    splits = []
    for repeat in range(1, protocol.repeats + 1):
        fold_of = _folds(dataset, protocol, shuffled(n_rows, "folds", protocol.seed, repeat))
        splits += [
            Split(repeat, fold + 1, np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold))
            for fold in range(protocol.folds)
        ]
    return splits


def _folds(dataset: Dataset, protocol: Protocol, order: Array) -> Array:
    """Each row's fold. A hold-out tests on the first of two."""
    n_rows, Y = len(order), dataset.Y if protocol.stratify else None
    if protocol.test_share:
        n_test = round(protocol.test_share * n_rows)
        if not 0 < n_test < n_rows:
            raise InputError(
                f"{dataset.name} has {n_rows} rows, too few to test on a share of {protocol.test_share}."
            )
        return cut_folds(order, [n_test, n_rows - n_test], dataset.units, Y)
    return cut_folds(order, protocol.folds, dataset.units, Y)


def _given_splits(dataset: Dataset, protocol: Protocol) -> list[Split]:
    if dataset.given_split is None:
        raise InputError(f"{dataset.name} has no given train/test split; use folds, such as --cv 10.")
    train, test = dataset.given_split
    if n_twice := len(np.intersect1d(train, test)):
        logger.warning(
            f"The given split of {dataset.name} also trains on {n_twice} of its {len(test)} test rows."
        )
    for part, rows in (("training", train), ("test", test)):
        if dataset.unknown is not None and dataset.unknown[rows].all():
            raise InputError(
                f"The {part} rows of {dataset.name} have no known label. `mlbench predict` labels rows."
            )
    groups = dataset.groups
    if groups is not None and (n_shared := len(np.intersect1d(groups[train], groups[test]))):
        raise InputError(
            f"The given split of {dataset.name} has {n_shared} of its groups on both sides; "
            "use folds, such as --cv 5, which keep each group together, or give --groups none."
        )
    if protocol.cv == "given":
        return [Split(1, 1, train, test)]
    return [
        Split(repeat, 1, train[shuffled(len(train), "order", protocol.seed, repeat)], test)
        for repeat in range(1, protocol.repeats + 1)
    ]
