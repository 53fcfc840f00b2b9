"""The cells of one comparison."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np

from mlbench.arrays import Array
from mlbench.measures import column_of
from mlbench.spec.protocol import Protocol
from mlbench.spec.style import Style
from mlbench.store.predictions import Predictions
from mlbench.store.records import Record
from mlbench.store.row import Row


@dataclass(frozen=True)
class Entry:
    """One algorithm's rows on one data set, in split order. Unless all are there, `problem` says why.

    `stale` gives the reason where figures are shown although they are stale.
    """

    rows: tuple[Row, ...] = ()
    problem: str = "not run"
    stale: str = ""

    @classmethod
    def of(cls, record: Record | None, keep_stale: bool = False) -> Self:
        if record is None:
            return cls()
        if record.stale and not keep_stale:
            return cls(problem=f"stale ({record.stale})")
        rows, n_splits = record.rows, record.task.protocol.n_splits
        if errors := [row.result.error for row in rows if row.result.error]:
            return cls(rows, f"failed on {len(errors)} of {n_splits} splits ({errors[0][:200]})")
        if len(rows) < n_splits:
            return cls(rows, f"unfinished ({len(rows)} of {n_splits} splits)")
        return cls(rows, "", record.stale)

    @property
    def has_failed(self) -> bool:
        return any(row.result.error for row in self.rows)

    def lacks(self, measure: str, convention: str) -> bool:
        """Whether the entry is complete, but neither holds this measure nor has predictions to give it."""
        column = column_of(measure, convention)
        return not self.problem and any(column not in row.result.measures for row in self.rows)

    def values(self, measure: str, convention: str) -> Array:
        """One value a split, NaN where the measure is undefined; empty unless every split has it."""
        if self.problem or self.lacks(measure, convention):
            return np.array([])
        column = column_of(measure, convention)
        return np.array([row.result.measures[column] for row in self.rows])


@dataclass(frozen=True, eq=False)
class Results:
    """A comparison's entries, by data set and algorithm. It equals only itself, so caches can hold it."""

    title: str
    protocol: Protocol
    style: Style
    entries: Mapping[tuple[str, str], Entry]

    @classmethod
    def of(
        cls, title: str, protocol: Protocol, style: Style, cells: Mapping[tuple[str, str], Record | None]
    ) -> Self:
        """Every report's results are made here. A data set's entries all have the splits of its newest."""
        entries = {cell: Entry.of(record, style.keep_stale) for cell, record in cells.items()}
        complete = [(cell, record) for cell, record in cells.items() if record and not entries[cell].problem]
        complete.sort(key=lambda pair: pair[1].recency)
        splits = {dataset: [row.task.split for row in record.rows] for (dataset, _), record in complete}
        for (dataset, algorithm), record in complete:
            if [row.task.split for row in record.rows] != splits[dataset]:
                entries[dataset, algorithm] = Entry(problem="ran on other splits")
        return cls(title, protocol, style, entries).with_control(style.control)

    def measured(self, predictions: Predictions) -> Self:
        """With every measure of the style that kept predictions can give."""
        measures, convention = self.style.measures, self.style.convention
        entries = {
            cell: replace(
                entry, rows=tuple(predictions.measured(row, measures, convention) for row in entry.rows)
            )
            for cell, entry in self.entries.items()
            if not entry.problem
        }
        return replace(self, entries={**self.entries, **entries})

    @cached_property
    def datasets(self) -> list[str]:
        return list(dict.fromkeys(dataset for dataset, _ in self.entries))

    @cached_property
    def algorithms(self) -> list[str]:
        return list(dict.fromkeys(algorithm for _, algorithm in self.entries))

    def rows(self, dataset: str | None = None, algorithm: str | None = None) -> list[Row]:
        """The rows of the complete entries, of one data set or algorithm if named."""
        cells = product(
            [dataset] if dataset else self.datasets, [algorithm] if algorithm else self.algorithms
        )
        entries = filter(None, map(self.entries.get, cells))
        return [row for entry in entries if not entry.problem for row in entry.rows]

    def values(self, dataset: str, algorithm: str, measure: str) -> Array:
        """The measure on each split that defines it. The true labels alone decide that, so values pair."""
        values = self.entries[dataset, algorithm].values(measure, self.style.convention)
        return values[~np.isnan(values)]

    def with_control(self, control: str | None) -> Self:
        """The same results with this control, or with none if it is not among them."""
        return replace(
            self, style=replace(self.style, control=control if control in self.algorithms else None)
        )

    def only(self, datasets: Sequence[str] = (), algorithms: Sequence[str] = ()) -> Self:
        """Keep the named data sets and algorithms, in the order given; all of them where none is named."""
        keys = (
            (dataset, algorithm)
            for dataset in datasets or self.datasets
            for algorithm in algorithms or self.algorithms
        )
        kept = replace(self, entries={key: self.entries[key] for key in keys if key in self.entries})
        return kept.with_control(self.style.control)
