"""What a condition does to the training rows.

Every draw hashes the seed and the row's number in the whole data set. So all algorithms and splits see a row
changed alike, and levels nest: what is hidden at 0.2 is hidden at 0.4.
"""

from dataclasses import replace

import numpy as np

from mlbench.arrays import Array
from mlbench.data.dataset import Dataset
from mlbench.digests import draws
from mlbench.errors import InputError
from mlbench.spec.protocol import Protocol
from mlbench.unknown import known_cells, with_nan


def check_condition(dataset: Dataset, protocol: Protocol) -> None:
    if protocol.condition.kind == "candidates" and dataset.candidates is None:
        raise InputError(
            f"{dataset.name} has no candidate labels, which the condition candidates needs. "
            "To make some, use add=N."
        )


def kept_rows(train: Array, protocol: Protocol) -> Array:
    """The training rows that the condition leaves, in their order."""
    condition = protocol.condition
    if condition.kind != "train":
        return train
    n_kept = round(condition.level * len(train))
    if n_kept < 1:
        raise InputError(f"{condition} keeps none of the {len(train)} training rows.")
    return train[np.sort(np.argsort(draws(train, 0, "train", protocol.seed), kind="stable")[:n_kept])]


def training_part(dataset: Dataset, train: Array, protocol: Protocol) -> Dataset:
    """All that a learner may know: a copy of the training rows, under the protocol's condition."""
    part = dataset.take(kept_rows(train, protocol))
    return replace(part, Y=training_labels(dataset, train, protocol), unknown=None, candidates=None)


def training_labels(dataset: Dataset, train: Array, protocol: Protocol) -> Array:
    """With NaN where one is unknown."""
    rows, kind, level = kept_rows(train, protocol), protocol.condition.kind, protocol.condition.level
    Y = (dataset.truth if kind != "candidates" or dataset.candidates is None else dataset.candidates)[rows]
    if kind not in ("hide", "unknown", "add"):
        return Y
    chance = draws(rows[:, np.newaxis], np.arange(Y.shape[1]), kind, protocol.seed)
    if kind == "unknown":
        return with_nan(Y, chance < level)
    return Y * (chance >= level) if kind == "hide" else _with_false_labels(Y, chance, int(level))


def _with_false_labels(Y: Array, chance: Array, n_false: int) -> Array:
    """True and unknown labels sort last, so a row that has no room for them all gets fewer."""
    noisy = Y.copy()
    np.put_along_axis(noisy, np.argsort(chance + Y, axis=1, kind="stable")[:, :n_false], 1, axis=1)
    return with_nan(noisy, ~known_cells(Y))
