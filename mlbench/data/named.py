"""Loading a named set, and checking it against its catalogue entry."""

import warnings
from dataclasses import replace

import numpy as np

from mlbench.data.catalogue import Entry
from mlbench.data.columns.roles import Roles
from mlbench.data.dataset import Dataset, OverlapWarning
from mlbench.data.download import DataUnavailable, obtain
from mlbench.data.reading import read_dataset


def load_named(entry: Entry, groups: str | None = None, copies: str | None = None) -> Dataset:
    files = {role: obtain(entry, remote) for role, remote in entry.files.items()}
    dataset = read_dataset(entry.name, files, Roles(entry.label_columns, groups=groups))
    rows, labels = dataset.Y.shape
    features = (dataset.declared_features or 0) + bool(dataset.group_column)
    found, expected = (rows, features, labels), (entry.rows, entry.features, entry.labels)
    if entry.rows and found != expected:
        raise DataUnavailable(
            f"{next(iter(files.values())).name}: the numbers of rows, features and labels are {found}, "
            f"but those of {entry.name} are {expected}. Replace the file."
        )
    if entry.split and entry.train_from is not None:
        train = entry.train_from + np.arange(entry.split[0])
        dataset = replace(dataset, given_split=(train, np.setdiff1d(np.arange(rows), train)))
    with warnings.catch_warnings(action="ignore", category=OverlapWarning):  # a run on the split warns
        return replace(dataset, scaling=entry.scaling, copies=copies or entry.copies)
