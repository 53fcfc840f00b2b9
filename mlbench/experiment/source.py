"""A data set as an experiment names it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from mlbench.data import Dataset, catalogue, describe, download, is_named, load
from mlbench.data.columns.labels import UnknownSpec
from mlbench.data.conditions import check_condition, training_labels
from mlbench.data.loading import label_paths, name_of, paths_of
from mlbench.data.splits import Split, splits_of
from mlbench.digests import digest, rows_digest
from mlbench.errors import InputError
from mlbench.experiment.settings import COLUMN_KEYS
from mlbench.resources import relative_path
from mlbench.spec.identity import Identity
from mlbench.spec.protocol import Condition, Protocol
from mlbench.spec.request import Request
from mlbench.user_code.sources import file_digest


@dataclass(frozen=True, eq=False)
class DataSource:
    """It is loaded and hashed when first needed, and anew in each call. Its name needs no reading."""

    source: str | Dataset
    label: str | None = None
    labels: str | int | Sequence[str] | None = None
    groups: str | None = None
    features: str | Sequence[str] | None = None
    text: str | Sequence[str] | None = None
    copies: str | None = None
    drop: str | Sequence[str] | None = None
    categorical: str | Sequence[str] | None = None
    numeric: str | Sequence[str] | None = None
    unknown: UnknownSpec = None
    embed: str | Path | bool | None = None

    @cached_property
    def entry(self) -> catalogue.Entry | None:
        named = isinstance(self.source, str) and is_named(self.source)
        return catalogue.find(str(self.source)) if named else None

    @cached_property
    def paths(self) -> list[Path]:
        return paths_of(self.source) if isinstance(self.source, str) and not self.entry else []

    @cached_property
    def dataset(self) -> Dataset:
        if not isinstance(self.source, Dataset):
            return load(self.source, **{name: getattr(self, name) for name in COLUMN_KEYS})
        if self.groups not in (None, "none") and self.source.groups is None:
            raise InputError(
                f"{self.source.name} has no groups. Give them to load(..., groups=) or Dataset(groups=)."
            )
        groups = None if self.groups == "none" else self.source.groups
        # A new one is checked again, since the arrays may have been changed.
        return replace(self.source, groups=groups, copies=self.copies or self.source.copies)

    @property
    def name(self) -> str:
        return self.label or (name_of(self.paths) if self.paths else (self.entry or self.dataset).name)

    @property
    def scaling(self) -> str:
        return Dataset.scaling if self.paths else (self.entry or self.dataset).scaling

    def size(self) -> int:
        """Rows times labels."""
        entry = self.entry
        return entry.rows * entry.labels if entry and entry.rows and entry.labels else self.dataset.Y.size

    @property
    def is_present(self) -> bool:
        """Whether it can be read without a download."""
        if self.entry:
            return download.is_local(self.entry)
        return all(path.exists() for path in (*self.paths, *label_paths(self.labels)))

    @property
    def key(self) -> str:
        return digest(self._digests)

    def identity(self, protocol: Protocol) -> dict[str, Any]:
        """The fields of a task's identity that the data decides."""
        is_used = protocol.condition.kind == "candidates"
        return self._digests if is_used else self._digests | {"candidates": ""}

    @cached_property
    def files(self) -> dict[str, Any]:
        """The fields of a request that say where the data came from."""
        read = [*self.paths, *label_paths(self.labels)] if self.paths else []
        return {
            "catalogued": bool(self.entry),
            "data_files": list(map(relative_path, self.paths)),
            "data_hashes": {relative_path(path): file_digest(path) for path in read if path.is_file()},
        }

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What a report says of the data, so that it never has to read any."""
        dataset, figures = self.dataset, describe(self.dataset)
        summary = {name: figures[name] for name in ("rows", "features", "labels")}
        summary["cardinality"] = round(figures["cardinality"], 6)
        if dataset.words:
            summary["text"] = list(dataset.coding.vocabularies) if dataset.coding else ["text"]
        if dataset.coding and (model := dataset.coding.embedding):
            summary["embedding"] = {"model": model.title, "commit": model.commit, "revision": model.revision}
        if dataset.unknown is not None:
            summary["unknown"] = figures["unknown_labels"]
        if dataset.groups is not None:
            summary["groups"] = dataset.group_column or "group"
        if dataset.units is not dataset.groups:
            summary["copies"] = "together"
        return summary

    def splits(self, protocol: Protocol) -> list[Split]:
        check_condition(self.dataset, protocol)
        plain = protocol.under(Condition())
        if plain not in self._splits:
            self._splits[plain] = splits_of(self.dataset, plain)
        return self._splits[plain]

    def lacks_a_label(self, split: Split, protocol: Protocol) -> bool:
        """Whether some label is on none of the rows that a learner gets."""
        if (split, protocol) not in self._lacking:
            self._lacking[split, protocol] = (
                not (training_labels(self.dataset, split.train, protocol) == 1).any(axis=0).all()
            )
        return self._lacking[split, protocol]

    def holds(self, task: Identity, request: Request) -> bool:
        """Whether a stored task ran on this data. Where the data is absent, its name must do."""
        protocol, entry = task.protocol, self.entry
        if entry and entry.fingerprint and self._is_as_catalogued(entry) and not task.candidates:
            return (
                task.data == entry.fingerprint
                and not task.groups
                and (request.catalogued or not protocol.is_given)
            )
        if not self.is_present:
            return self.was_named_by(task, request)
        if any(getattr(task, name) != value for name, value in self.identity(protocol).items()):
            return False
        # Folds follow from the values, but the same values can be given as many splits.
        return not protocol.is_given or (
            self.dataset.given_split is not None
            and task.split in {split.digest for split in self.splits(protocol)}
        )

    def was_named_by(self, task: Identity, request: Request) -> bool:
        """Whether a request named the same source, whatever that held at the time."""
        if self.entry:
            return request.catalogued and (
                task.data == self.entry.fingerprint or request.dataset == self.name
            )
        if not request.data_source:
            return request.dataset == self.name
        return request.data_files == list(map(relative_path, self.paths)) and self.label in (
            None,
            request.dataset,
        )

    def _is_as_catalogued(self, entry: catalogue.Entry) -> bool:
        """Then the catalogue's hash is all there is to know, and a report need not read the data."""
        return self.groups in (None, "none") and (self.copies or entry.copies) == "apart"

    def is_same(self, other: "DataSource") -> bool:
        if self.entry and other.entry:
            return self.entry == other.entry
        return self.key == other.key

    @cached_property
    def _splits(self) -> dict[Protocol, list[Split]]:
        return {}

    @cached_property
    def _lacking(self) -> dict[tuple[Split, Protocol], bool]:
        return {}

    @cached_property
    def _digests(self) -> dict[str, str]:
        units, candidates = self.dataset.units, self.dataset.candidates
        return {
            "data": self.dataset.fingerprint,
            "groups": "" if units is None else rows_digest(units),
            "candidates": "" if candidates is None else rows_digest(np.flatnonzero(candidates)),
        }
