"""What a run records of each cell that it asks for, so that a report need not work it out again."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True, slots=True)
class Request:
    """One method on one data set, as a run asked for it: the names, and the files behind them.

    Attributes
    ----------
    cell : a hash of what all its tasks compute. Shards of one run have the same.
    variant : a hash of the parameters and search, without those that are fixed on this data set alone.
    tuned_like : for an ablation, the label of the method whose search it borrows.
    catalogued, data_files : whether the data is a catalogue set, or else the paths that named it.
    data_hashes, code_files : a hash for each file of the data, and of the user's code.
    definitions : what loading the user's classes and measures showed, by the text that named them.
    updated : when a run last asked for it.
    """

    dataset: str = ""
    label: str = ""
    cell: str = ""
    variant: str = ""
    tuned_like: str = ""
    catalogued: bool = False
    data_files: list[str] = field(default_factory=list)
    data_hashes: dict[str, str] = field(default_factory=dict)
    code_files: dict[str, str] = field(default_factory=dict)
    definitions: dict[str, dict[str, Any]] = field(default_factory=dict)
    updated: str = ""

    @property
    def name(self) -> tuple[str, ...]:
        """Requests of one name are the same request, made again."""
        return self.dataset, self.label, self.variant, self.cell

    @property
    def data_source(self) -> str:
        """Where the data came from; empty for arrays from Python."""
        return "the catalogue" if self.catalogued else ",".join(self.data_files)

    @property
    def code_source(self) -> str:
        """The user's file that names the algorithm; empty if there is none."""
        return next(iter(self.code_files), "")


def latest(requests: Iterable[Request]) -> Request:
    return max(requests, key=lambda request: request.updated)
