"""One task's result, with everything that decided it."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Self

from mlbench.data import Dataset, describe
from mlbench.digests import digest, rows_digest
from mlbench.experiment.experiment import Cell
from mlbench.experiment.splits import Split
from mlbench.notation import plain
from mlbench.protocol import Protocol

FORMAT_VERSION = 1
SEARCH_FIELDS = ("chosen", "search", "on_edge", "search_fits", "search_seconds", "search_cpu_seconds")


@dataclass(frozen=True)
class Row:
    """The fields are the columns of an export; docs/results.md describes each."""

    dataset: str
    algorithm: str
    repeat: int
    fold: int
    measures: dict[str, float] = field(default_factory=dict)
    search_seconds: float = 0.0
    fit_seconds: float = 0.0
    predict_seconds: float = 0.0
    parameters: dict[str, Any] = field(default_factory=dict)
    error: str = ""

    cv: str = "10"
    stratify: bool = False
    seed: int = 0
    scaling: str = "none"
    method: str = ""
    revision: str = ""
    setup: str = ""
    sweep: dict[str, Any] = field(default_factory=dict)
    data: str = ""
    split: str = ""

    search: str = "none"
    select: str = ""
    search_key: str = ""
    chosen: dict[str, Any] = field(default_factory=dict)
    on_edge: list[str] = field(default_factory=list)
    search_fits: int = 0
    search_cpu_seconds: float = 0.0
    cpu_seconds: float = 0.0

    variant: str = ""
    n_train: int = 0
    n_test: int = 0
    data_summary: dict[str, Any] = field(default_factory=dict)
    machine: str = ""
    versions: str = ""
    reused: bool = False
    updated: str = ""

    @cached_property
    def key(self) -> str:
        """A digest of all that decides the result. Names and labels are no part of it."""
        task = (
            self.data,
            self.split,
            self.repeat,
            self.fold,
            self.cv,
            self.stratify,
            self.seed,
            self.scaling,
        )
        return digest(task, self.method, self.revision, self.setup, self.sweep)

    @property
    def protocol(self) -> Protocol:
        return Protocol(self.cv, self.stratify, self.seed)

    def named_as(self, other: "Row") -> Self:
        """This result under the names that a newer call gave the same task."""
        return replace(
            self, dataset=other.dataset, algorithm=other.algorithm, variant=other.variant
        ).stamped()

    def stamped(self) -> Self:
        return replace(self, updated=datetime.now(UTC).isoformat(timespec="microseconds"))


def data_summary(dataset: Dataset) -> dict[str, Any]:
    """What a report's table of data sets needs, so that a report never reads data."""
    figures = describe(dataset)
    summary = {name: figures[name] for name in ("rows", "features", "labels")}
    return {**summary, "cardinality": round(figures["cardinality"], 6)}


def split_row(name: str, dataset: Dataset, protocol: Protocol, split: Split, scaling: str) -> Row:
    """The part of a row that every algorithm on this split shares."""
    return Row(
        name,
        "",
        split.repeat,
        split.fold,
        cv=protocol.cv,
        stratify=protocol.stratify,
        seed=protocol.seed,
        scaling=scaling,
        data=dataset.fingerprint,
        split=split.digest,
        n_train=len(split.train),
        n_test=len(split.test),
    )


def planned_row(cell: Cell, split: Split, summary: dict[str, Any]) -> Row:
    """A task's row before its results are known."""
    method = cell.method
    row = replace(
        split_row(cell.data.name, cell.data.dataset, cell.protocol, split, cell.scaling),
        algorithm=cell.label,
        method=method.algorithm.name,
        revision=method.revision,
        setup=method.setup,
        variant=method.variant,
        sweep=plain(dict(cell.point)),
        data_summary=summary,
    )
    if not method.grid:
        return row
    training_rows = rows_digest(split.sorted_train)
    search_key = digest(row.data, training_rows, row.seed, row.scaling, row.method, row.revision, row.setup)
    return replace(row, search=method.search, select=method.select, search_key=search_key)
