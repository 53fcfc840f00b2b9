"""One task's row: what was asked, what was measured, and where it ran."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from mlbench.spec.identity import Identity
from mlbench.spec.protocol import Protocol
from mlbench.spec.request import Request

FORMAT_VERSION = 3


@dataclass(frozen=True, kw_only=True, slots=True)
class Search:
    """The search that chose a task's parameters. Tasks with the same training rows share one.

    Attributes
    ----------
    trials, thresholds : a light search's number of points, and its threshold for each measure of decisions.
    cut_short : whether the light search of mlbench 0.1 met its time limit.
    """

    kind: str = "none"
    select: str = ""
    key: str = ""
    grid: dict[str, list[Any]] = field(default_factory=dict)
    chosen: dict[str, Any] = field(default_factory=dict)
    on_edge: list[str] = field(default_factory=list)
    fits: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    trials: int = 0
    thresholds: dict[str, float] = field(default_factory=dict)
    cut_short: bool = False


@dataclass(frozen=True, kw_only=True, slots=True)
class Result:
    """What a task measured, or why it failed.

    Attributes
    ----------
    predictions : the hash of the file that holds them; empty if none was kept.
    predictions_key : the key that names that file, if a migration has given the task another.
    flaw : why a migration found the figures to be wrong. The next run computes them again.
    """

    measures: dict[str, float] = field(default_factory=dict)
    error: str = ""
    parameters: dict[str, Any] = field(default_factory=dict)
    predictions: str = ""
    predictions_key: str = ""
    fit_seconds: float = 0.0
    predict_seconds: float = 0.0
    cpu_seconds: float = 0.0
    n_train: int = 0
    n_test: int = 0
    data_summary: dict[str, Any] = field(default_factory=dict)
    flaw: str = ""


@dataclass(frozen=True, kw_only=True, slots=True)
class Origin:
    """Where a task ran. `opened` has a hash for each file that the user's code read."""

    machine: str = ""
    device: str = "cpu"
    versions: str = ""
    libraries: dict[str, str] = field(default_factory=dict)
    opened: dict[str, str] = field(default_factory=dict)
    reused: bool = False

    @property
    def hardware(self) -> str:
        """Times are compared only between rows that have the same."""
        return self.machine if self.device == "cpu" else f"{self.machine}; {self.device}"


@dataclass(frozen=True, slots=True)
class Row:
    """Rows share their lists and dictionaries: never change one."""

    request: Request
    task: Identity
    result: Result = field(default_factory=Result)
    search: Search = field(default_factory=Search)
    origin: Origin = field(default_factory=Origin)

    @property
    def key(self) -> str:
        return self.task.key

    @property
    def protocol(self) -> Protocol:
        return self.task.protocol

    @property
    def place(self) -> str:
        """The task's data set and split, in words."""
        words = [self.request.dataset, self.task.condition]
        if self.protocol.repeats > 1:
            words.append(f"repeat {self.task.repeat}")
        if self.protocol.folds > 1:
            words.append(f"fold {self.task.fold}")
        return ", ".join(filter(None, words))

    def with_result(self, **changes: Any) -> Self:
        return replace(self, result=replace(self.result, **changes))

    @classmethod
    def of_flat(cls, values: Mapping[str, Any]) -> Self:
        """The inverse of `flat`."""
        parts = {
            part: kind(
                **{name: values[column] for column, name in _FIELD_OF[part].items() if column in values}
            )
            for part, kind in _PARTS.items()
        }
        return cls(**parts)

    def flat(self, *parts: str) -> dict[str, Any]:
        """The values of these parts, or of all, under the names that stores and exports give them."""
        return {
            column: getattr(getattr(self, part), name)
            for part in parts or _PARTS
            for column, name in _FIELD_OF[part].items()
        }


_PARTS: dict[str, Any] = {each.name: each.type for each in fields(Row)}
_RENAMED = {
    "request": {"label": "algorithm"},
    "search": {"kind": "search"}
    | {name: f"search_{name}" for name in ("key", "fits", "seconds", "cpu_seconds")},
}
_FIELD_OF = {
    part: {_RENAMED.get(part, {}).get(each.name, each.name): each.name for each in fields(kind) if each.init}
    for part, kind in _PARTS.items()
}
COLUMN_TYPES = {
    column: _PARTS[part].__annotations__[name] for part in _PARTS for column, name in _FIELD_OF[part].items()
}


class RowReader:
    """Makes rows that share their equal values, so that a large store fits in memory."""

    def __init__(self) -> None:
        self._seen: dict[str, Any] = {}

    def __call__(self, values: Mapping[str, Any]) -> Row:
        shared = {column: self._shared(value) for column, value in values.items() if column != "measures"}
        shared["measures"] = {sys.intern(name): value for name, value in values.get("measures", {}).items()}
        return Row.of_flat(shared)

    def _shared(self, value: Any) -> Any:
        if isinstance(value, dict | list):
            return self._seen.setdefault(repr(value), value)
        return sys.intern(value) if isinstance(value, str) else value


def with_paths(values: Mapping[str, Any], moved: Callable[[str], str]) -> dict[str, Any]:
    """Flat values with each path moved, as from the current folder to the store's."""
    changed = dict(values)
    if "data_files" in values:
        changed["data_files"] = list(map(moved, values["data_files"]))
    for column in values.keys() & {"data_hashes", "code_files", "opened"}:
        changed[column] = {moved(path): value for path, value in values[column].items()}
    return changed
