"""From stored rows to comparisons in which every cell of a data set ran on the same splits."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from mlbench.arrays import Array
from mlbench.errors import InputError, fold_name, match_name
from mlbench.evaluation.experiment import Cell, Comparison, DataSource, Style
from mlbench.evaluation.notation import plain
from mlbench.evaluation.splits import Protocol
from mlbench.measures import column_of
from mlbench.results.columns import current_rows, grouped, named_columns, pick_columns, recency, title_of
from mlbench.results.row import Row


@dataclass(frozen=True)
class Entry:
    """One algorithm's rows on one data set, in split order. Unless all are there, `problem` says why."""

    rows: tuple[Row, ...] = ()
    problem: str = "not run"

    @classmethod
    def of(cls, rows: Sequence[Row], protocol: Protocol) -> Self:
        newest = (
            max(task, key=recency) for task in grouped(rows, lambda row: (row.repeat, row.fold)).values()
        )
        ordered = tuple(sorted(newest, key=lambda row: (row.repeat, row.fold)))
        errors = [row.error for row in ordered if row.error]
        if errors:
            return cls(ordered, f"failed on {len(errors)} of {protocol.n_splits} splits ({errors[0][:200]})")
        if len(ordered) < protocol.n_splits:
            return (
                cls(ordered, f"unfinished ({len(ordered)} of {protocol.n_splits} splits)") if rows else cls()
            )
        return cls(ordered, "")

    def values(self, measure: str, convention: str) -> Array:
        """One value a split, NaN where the measure is undefined; empty for an incomplete entry."""
        return np.array(
            [] if self.problem else [row.measures[column_of(measure, convention)] for row in self.rows]
        )


@dataclass(frozen=True)
class Results:
    """A comparison's entries, by data set and algorithm."""

    title: str
    protocol: Protocol
    style: Style
    entries: Mapping[tuple[str, str], Entry]

    @property
    def datasets(self) -> list[str]:
        return list(dict.fromkeys(dataset for dataset, _ in self.entries))

    @property
    def algorithms(self) -> list[str]:
        return list(dict.fromkeys(algorithm for _, algorithm in self.entries))

    def rows(self, dataset: str | None = None, algorithm: str | None = None) -> list[Row]:
        """The rows of the complete entries, of one data set or algorithm if named."""
        return [
            row
            for (its_dataset, its_algorithm), entry in self.entries.items()
            if dataset in (None, its_dataset) and algorithm in (None, its_algorithm) and not entry.problem
            for row in entry.rows
        ]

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


class Lookup:
    """Finds an experiment's cells among rows by what was computed, whatever label it had then."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = grouped(
            rows, lambda row: (row.dataset, row.protocol, row.scaling, row.method, row.setup)
        )
        self._versions = {
            name: {row.data for row in group} for name, group in grouped(rows, _dataset_of).items()
        }

    def entry(self, cell: Cell) -> Entry:
        method = cell.method
        key = (cell.data.name, cell.protocol, cell.scaling, method.algorithm.name, method.setup)
        rows = [row for row in self._rows.get(key, ()) if row.sweep == plain(dict(cell.point))]
        fresh = [row for row in rows if row.revision == method.revision and self.is_of(row, cell.data)]
        if rows and not fresh:
            return Entry(problem="stale (its code or data has changed since it ran)")
        return Entry.of(fresh, cell.protocol)

    def is_of(self, row: Row, data: DataSource) -> bool:
        # A catalogue set never changes, so it is read only where a file has been run under the same name.
        return (
            bool(data.entry and len(self._versions[data.name]) == 1) or row.data == data.dataset.fingerprint
        )


def results_of(
    comparison: Comparison, rows: Sequence[Row], more: Mapping[str, list[Row]] | None = None
) -> Results:
    """The results of one comparison of an experiment, with `more` stored columns after its own."""
    lookup = Lookup(rows)
    entries = {}
    for data in comparison.datasets:
        for method in comparison.methods:
            entries[data.name, title_of(method.label, method.algorithm.name)] = lookup.entry(
                comparison.cell(data, method)
            )
        wanted = (data.name, comparison.protocol, comparison.scaling or data.scaling)
        for title, column in (more or {}).items():
            same = [row for row in column if (row.dataset, row.protocol, row.scaling) == wanted]
            entries[data.name, title] = Entry.of(
                [row for row in same if lookup.is_of(row, data)], comparison.protocol
            )
    control = (
        title_of(m.label, m.algorithm.name) for m in comparison.methods if m.label == comparison.style.control
    )
    results = Results(comparison.title, comparison.protocol, comparison.style, entries)
    return _paired(results.with_control(next(control, None)))


def stored_results(
    rows: Sequence[Row], style: Style, algorithms: Sequence[str] = (), datasets: Sequence[str] = ()
) -> list[Results]:
    """A store, or the named part of it: a comparison for each protocol and version of the data."""
    columns = named_columns(current_rows(rows))
    if not columns:
        raise InputError(
            "There are no results to report. Run something first, or name the store with --results."
        )
    columns = pick_columns(columns, algorithms) or columns
    names = sorted(
        {row.dataset for column in columns.values() for row in column},
        key=lambda name: (name.casefold(), name),
    )
    names = pick_datasets(names, datasets) or names

    parts: dict[tuple[Protocol, int], dict[str, list[Row]]] = defaultdict(dict)
    title_by_row = {id(row): title for title, column in columns.items() for row in column}
    by_dataset = grouped((row for column in columns.values() for row in column), _dataset_of)
    for name in names:
        for protocol, group in grouped(by_dataset[name], lambda row: row.protocol).items():
            versions = grouped(group, lambda row: (row.data, row.scaling)).values()
            for age, version in enumerate(
                sorted(versions, key=lambda each: max(map(recency, each)), reverse=True)
            ):
                parts[protocol, age][name] = version

    found = []
    for protocol, age in sorted(parts, key=lambda part: (part[1], part[0].description)):
        cells = {
            name: grouped(group, lambda row: title_by_row[id(row)])
            for name, group in parts[protocol, age].items()
        }
        titles = [title for title in columns if any(title in cell for cell in cells.values())]
        entries = {
            (name, title): Entry.of(cell.get(title, ()), protocol)
            for name, cell in cells.items()
            for title in titles
        }
        heading = protocol.description[0].upper() + protocol.description[1:]
        heading += f", other scaling or earlier data ({age})" if age else ""
        found.append(_paired(Results(heading if len(parts) > 1 else "", protocol, style, entries)))
    return found


def pick_datasets(names: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """Match what was typed, which may be the path that `run` was given, with the data sets' names."""
    folded = set(map(fold_name, names))
    typed = (
        DataSource(text).name if fold_name(text) not in folded and "," in text else text for text in wanted
    )
    stems = (text if fold_name(text) in folded else Path(text.removesuffix(".gz")).stem for text in typed)
    return list(dict.fromkeys(match_name(stem, names, "data set in the store") for stem in stems))


def _dataset_of(row: Row) -> str:
    return row.dataset


def _paired(results: Results) -> Results:
    """Set aside any entry whose splits are not those of its data set's newest entry."""
    entries = dict(results.entries)
    for dataset in results.datasets:
        splits = {(row.repeat, row.fold): row.split for row in sorted(results.rows(dataset), key=recency)}
        for algorithm in results.algorithms:
            if any(row.split != splits[row.repeat, row.fold] for row in results.rows(dataset, algorithm)):
                entries[dataset, algorithm] = Entry(problem="ran on other splits")
    return replace(results, entries=entries)
