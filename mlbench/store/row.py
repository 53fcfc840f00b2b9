"""One task's row: its identity, its result, and the names that a user gave it."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import UTC, datetime
from typing import Any, Self

from mlbench.spec.identity import Identity

FORMAT_VERSION = 2
NAME_FIELDS = (
    "dataset", "algorithm", "variant", "catalogued", "data_files", "code_files", "tuned_like", "updated",
)  # fmt: skip
SEARCH_FIELDS = (
    "chosen", "search", "on_edge", "search_fits", "search_seconds", "search_cpu_seconds", "cut_short", "grid",
    "imports",
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Row(Identity):
    """docs/results.md describes each field. Rows share their lists and dictionaries: never change one."""

    dataset: str
    algorithm: str
    variant: str = ""
    catalogued: bool = False
    data_files: list[str] = field(default_factory=list)
    code_files: dict[str, str] = field(default_factory=dict)
    tuned_like: str = ""
    updated: str = ""

    measures: dict[str, float] = field(default_factory=dict)
    error: str = ""
    parameters: dict[str, Any] = field(default_factory=dict)
    predictions: str = ""
    fit_seconds: float = 0.0
    predict_seconds: float = 0.0
    cpu_seconds: float = 0.0

    search: str = "none"
    select: str = ""
    search_key: str = ""
    chosen: dict[str, Any] = field(default_factory=dict)
    grid: dict[str, list[Any]] = field(default_factory=dict)
    on_edge: list[str] = field(default_factory=list)
    search_fits: int = 0
    search_seconds: float = 0.0
    search_cpu_seconds: float = 0.0
    cut_short: bool = False

    n_train: int = 0
    n_test: int = 0
    data_summary: dict[str, Any] = field(default_factory=dict)
    machine: str = ""
    versions: str = ""
    imports: dict[str, str] = field(default_factory=dict)
    libraries: dict[str, str] = field(default_factory=dict)
    reused: bool = False

    @property
    def data_source(self) -> str:
        """Where the data came from; empty if that was not recorded."""
        return "the catalogue" if self.catalogued else ",".join(self.data_files)

    @property
    def code_source(self) -> str:
        """The user's file that names the algorithm; empty if there is none, or it was not recorded."""
        return next(iter(self.code_files), "")

    @property
    def place(self) -> str:
        """The task's data set and split, in words."""
        protocol = self.protocol
        repeat = [f"repeat {self.repeat}"] * (protocol.repeats > 1)
        fold = [f"fold {self.fold}"] * (protocol.folds > 1)
        return ", ".join(filter(None, [self.dataset, self.condition, *repeat, *fold]))

    def named_as(self, other: "Row") -> Self:
        """This result under the names that a newer call gave the same task."""
        return replace(self, **{name: getattr(other, name) for name in NAME_FIELDS})

    def stamped(self) -> Self:
        return replace(self, updated=datetime.now(UTC).isoformat(timespec="microseconds"))

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in FIELDS}


FIELDS = {each.name: each.type for each in fields(Row) if each.init}


class RowReader:
    """Makes rows that share their equal parts, so that a large store fits in memory."""

    def __init__(self) -> None:
        self._seen: dict[str, Any] = {}

    def __call__(self, values: Mapping[str, Any]) -> Row:
        shared = {
            name: self._shared(value)
            for name, value in values.items()
            if name in FIELDS and name != "measures"
        }
        measures = values.get("measures", {})
        return Row(**shared, measures=dict(zip(map(sys.intern, measures), measures.values(), strict=True)))

    def _shared(self, value: Any) -> Any:
        if isinstance(value, dict | list):
            return self._seen.setdefault(repr(value), value)
        return sys.intern(value) if isinstance(value, str) else value


def recency(row: Row) -> tuple[str, str]:
    """Later is newer. The key settles ties, so that the order in which rows were stored never matters."""
    return row.updated, row.key


def imports_differ(recorded: Mapping[str, str], present: Mapping[str, str]) -> bool:
    """A result is stale when its code's outside modules have changed. An absent record proves nothing."""
    return bool(recorded) and recorded != present
