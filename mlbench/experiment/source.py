"""A data set as an experiment names it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from mlbench.data import Dataset, catalogue, describe, is_named, load
from mlbench.data.conditions import check_condition, kept_rows
from mlbench.data.loading import paths_of
from mlbench.data.splits import Split, splits_of
from mlbench.digests import digest, rows_digest
from mlbench.errors import InputError
from mlbench.resources import relative_path
from mlbench.spec.protocol import Condition, Protocol
from mlbench.store.row import Row


@dataclass(frozen=True, eq=False)
class DataSource:
    """A data set that is loaded and hashed when first needed, and anew in each call.

    A named set has a name and a fingerprint even where it cannot be had.
    """

    source: str | Dataset
    labels: str | int | Sequence[str] | None = None
    label: str | None = None
    groups: str | None = None
    features: str | Sequence[str] | None = None
    text: str | Sequence[str] | None = None

    @cached_property
    def entry(self) -> catalogue.Entry | None:
        named = isinstance(self.source, str) and is_named(self.source)
        return catalogue.find(str(self.source)) if named else None

    @cached_property
    def dataset(self) -> Dataset:
        if not isinstance(self.source, Dataset):
            return load(self.source, self.labels, groups=self.groups, features=self.features, text=self.text)
        if self.groups and self.source.groups is None:
            raise InputError(
                f"{self.source.name} has no groups. Give them to load(..., groups=) or Dataset(groups=)."
            )
        return replace(self.source)  # checked again, since its arrays may have been changed

    @property
    def name(self) -> str:
        return self.label or (self.entry or self.dataset).name

    @property
    def scaling(self) -> str:
        return (self.entry or self.dataset).scaling

    @cached_property
    def digests(self) -> dict[str, str]:
        """Hashes of the values, and of the groups and candidate labels where there are any."""
        groups, candidates = self.dataset.groups, self.dataset.candidates
        return {
            "data": self.dataset.fingerprint,
            "groups": "" if groups is None else rows_digest(groups),
            "candidates": "" if candidates is None else rows_digest(np.flatnonzero(candidates)),
        }

    @property
    def key(self) -> str:
        return digest(self.digests)

    @property
    def is_known_unread(self) -> bool:
        """Whether the catalogue must speak for the data, which nothing has needed so far."""
        return bool(self.entry) and not self.groups and "dataset" not in vars(self)

    def is_same(self, other: "DataSource") -> bool:
        if self.entry and other.entry:
            return self.entry == other.entry
        return self.digests == other.digests

    def row(self, protocol: Protocol, scaling: str) -> Row:
        """What all rows on this data share under a protocol. A catalogue set is not read for it."""
        files = paths_of(self.source) if isinstance(self.source, str) and not self.entry else []
        row = Row(
            self.name,
            "",
            catalogued=bool(self.entry),
            data_files=list(map(relative_path, files)),
            cv=protocol.cv,
            stratify=protocol.stratify,
            seed=protocol.seed,
            condition=protocol.condition.in_effect,
            scaling=scaling,
        )
        if self.entry and self.is_known_unread:
            n_test = self.entry.split[1] if protocol.is_given and self.entry.split else 0
            return replace(row, data=self.entry.fingerprint, n_test=n_test)
        candidates = self.digests["candidates"] if row.condition == "candidates" else ""
        return replace(
            row,
            data=self.digests["data"],
            groups=self.digests["groups"],
            candidates=candidates,
            data_summary=self._summary,
        )

    def splits(self, protocol: Protocol) -> list[Split]:
        check_condition(self.dataset, protocol)
        plain = protocol.under(Condition())
        if plain not in self._splits:
            self._splits[plain] = splits_of(self.dataset, plain)
        return self._splits[plain]

    @cached_property
    def _splits(self) -> dict[Protocol, list[Split]]:
        return {}

    @cached_property
    def _summary(self) -> dict[str, Any]:
        """What a report says of the data, so that it never has to read any."""
        figures = describe(self.dataset)
        summary = {name: figures[name] for name in ("rows", "features", "labels")}
        summary["cardinality"] = round(figures["cardinality"], 6)
        if self.dataset.words:
            summary["text"] = list(self.dataset.coding.vocabularies) if self.dataset.coding else ["text"]
        return summary if self.dataset.groups is None else summary | {"groups": self.groups or "group"}


def on_split(row: Row, split: Split) -> Row:
    n_train = len(kept_rows(split.train, row.protocol))
    return replace(
        row, repeat=split.repeat, fold=split.fold, split=split.digest, n_train=n_train, n_test=len(split.test)
    )
