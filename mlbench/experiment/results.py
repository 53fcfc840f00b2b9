"""From stored rows to comparisons in which every cell of a data set ran on the same splits."""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from mlbench.analysis.results import Results
from mlbench.analysis.style import Style
from mlbench.analysis.sweeps import Surface, SweepResults
from mlbench.errors import InputError, fold_name, match_name
from mlbench.experiment.experiment import Cell, Comparison, DataSource, Sweep
from mlbench.notation import format_parameters, plain
from mlbench.protocol import Protocol
from mlbench.store.columns import current_rows, grouped, named_columns, pick_columns, recency, title_of
from mlbench.store.row import Row
from mlbench.store.selection import Entry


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


def sweep_results(sweep: Sweep, rows: Sequence[Row]) -> SweepResults:
    lookup, style = Lookup(rows), replace(sweep.style, control=None, bold="best")
    surfaces = []
    for data, method in itertools.product(sweep.datasets, sweep.methods):
        cells = sweep.cells_of(data, method)
        entries = {(data.name, format_parameters(cell.point)): lookup.entry(cell) for cell in cells}
        results = Results(sweep.title, sweep.protocol, style, entries)
        surfaces.append(
            Surface(title_of(method.label, method.algorithm.name), method.axes(sweep.axes), results)
        )
    return SweepResults(sweep.title, sweep.style, surfaces)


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
