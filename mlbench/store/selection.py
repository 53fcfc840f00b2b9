"""The one selector: which stored rows are current. Summaries, reports, exports and Python all ask it.

The rule:

1. A *column* is a label with its algorithm, parameters and source file. Only its latest code counts: the
   highest revision of a built-in algorithm, and of the user's code the version that was run last.
2. A *data set* is a name with its source files. In each column, only the values that were run last count.
3. One content is shown once. Copies of a data set go by one name; columns that differ in nothing but their
   label go by the labels of the last call.
4. Two contents never share a name: where their sources differ, each name gets its source behind it.

An experiment says what content it wants, so it needs none of this: `entry` finds that content under any name.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from mlbench.arrays import Array
from mlbench.errors import match_name
from mlbench.grouping import grouped
from mlbench.measures import column_of
from mlbench.spec.protocol import Protocol
from mlbench.store.names import by_title, named_algorithm, named_dataset, titled
from mlbench.store.row import Row, imports_differ, recency
from mlbench.store.staleness import outdated, why_stale


@dataclass(frozen=True)
class Entry:
    """One algorithm's rows on one data set, in split order. Unless all are there, `problem` says why."""

    rows: tuple[Row, ...] = ()
    problem: str = "not run"

    @classmethod
    def of(cls, rows: Sequence[Row], protocol: Protocol) -> Self:
        ordered = tuple(sorted(_each_task_once(rows), key=_task))
        errors = [row.error for row in ordered if row.error]
        if errors:
            return cls(ordered, f"failed on {len(errors)} of {protocol.n_splits} splits ({errors[0][:200]})")
        if len(ordered) < protocol.n_splits:
            return (
                cls(ordered, f"unfinished ({len(ordered)} of {protocol.n_splits} splits)") if rows else cls()
            )
        return cls(ordered, "")

    @property
    def has_failed(self) -> bool:
        return any(row.error for row in self.rows)

    def lacks(self, measure: str, convention: str) -> bool:
        """Whether the entry is complete, but neither holds this measure nor has predictions to give it."""
        column = column_of(measure, convention)
        return not self.problem and any(column not in row.measures for row in self.rows)

    def values(self, measure: str, convention: str) -> Array:
        """One value a split, NaN where the measure is undefined; empty unless every split has it."""
        if self.problem or self.lacks(measure, convention):
            return np.array([])
        column = column_of(measure, convention)
        return np.array([row.measures[column] for row in self.rows])


class Selector:
    def __init__(self, rows: Iterable[Row]) -> None:
        self.rows = list(rows)

    @cached_property
    def current(self) -> list[Row]:
        """The rows that count, under the names that they go by."""
        source = _sources(
            self.rows, lambda row: row.dataset, lambda row: row.data_source, lambda row: row.data
        )
        columns = [(latest, list(_latest_data(rows, source))) for latest, rows in _latest_code(self.rows)]
        return _told_apart(_under_one_name(_under_last_labels(columns)))

    @cached_property
    def stale_keys(self) -> set[str]:
        """Those of the rows that are superseded, or whose code has changed on disk."""
        changed = {row.key for _, lot in outdated(self.current, gone_too=False) for row in lot}
        return {row.key for row in self.rows} - ({row.key for row in self.current} - changed)

    def columns(self, wanted: Sequence[str] = ()) -> dict[str, list[Row]]:
        """The current rows by the title that tables print, without sweeps: all, or those named."""
        columns = self._columns
        picked: dict[str, list[Row]] = {}
        for text in wanted:
            titles = by_title(columns, text) or _holding(columns, named_algorithm(self.rows, text))
            picked |= {
                title: columns[title]
                for title in titles or [match_name(text, columns, "algorithm in the store")]
            }
        return picked or columns

    def datasets(self, wanted: Sequence[str] = ()) -> list[str]:
        """The current data sets' names: all, or the ones that a name or a path means, in order."""
        sets = grouped(self.current, lambda row: row.dataset)
        picked = []
        for text in wanted:
            names = [text] if text in sets else _holding(sets, named_dataset(self.rows, text))
            picked += names or [match_name(text, sets, "data set in the store")]
        return list(dict.fromkeys(picked)) or sorted(sets, key=lambda name: (name.casefold(), name))

    def chosen(self, algorithms: Sequence[str] = (), datasets: Sequence[str] = ()) -> list[Row]:
        """All rows, superseded ones too, that these names mean."""
        rows = self.rows
        if algorithms:
            rows = _among(rows, [row for text in algorithms for row in self._all_of_algorithm(text)])
        if datasets:
            rows = _among(rows, [row for text in datasets for row in self._all_of_dataset(text)])
        return rows

    def entry(self, spellings: Sequence[Row], splits: Collection[str] = ()) -> Entry:
        """The rows of an experiment's cell, which is described by a row without a split, in any spelling.

        `splits` are the digests of the splits that it may have; none for any.
        """
        wanted = spellings[0]
        alike = [
            row
            for each in spellings
            for row in self._by_setup.get(_setup(each), ())
            if row.sweep == each.sweep
        ]
        fresh = [
            row
            for row in alike
            if is_of_data(row, wanted, splits) and row.revision == wanted.revision
            if not imports_differ(row.imports, wanted.imports)
        ]
        if not fresh and (reason := why_stale(sorted(alike, key=recency, reverse=True), wanted)):
            return Entry(problem=f"stale ({reason})")
        names = {name: getattr(wanted, name) for name in ("dataset", "algorithm", "tuned_like")}
        return Entry.of(
            [_renamed(row, grid=row.grid or wanted.grid, **names) for row in fresh], wanted.protocol
        )

    @cached_property
    def _columns(self) -> dict[str, list[Row]]:
        return titled(row for row in self.current if not row.sweep)

    @cached_property
    def _by_setup(self) -> dict[Hashable, list[Row]]:
        return grouped(self.rows, _setup)

    def _all_of_algorithm(self, text: str) -> list[Row]:
        """By its title too, and under the labels that have given way to its own."""
        named = named_algorithm(self.rows, text)
        titles = by_title(self._columns, text) or _holding(self._columns, named)
        if not named and not titles:
            match_name(text, self._columns, "algorithm in the store")
        keys = {row.key for title in titles for row in self._columns[title]}
        others = {
            (row.key, row.algorithm)
            for title in self._columns.keys() - titles
            for row in self._columns[title]
        }
        return named + [
            row for row in self.rows if row.key in keys and (row.key, row.algorithm) not in others
        ]

    def _all_of_dataset(self, text: str) -> list[Row]:
        if named := named_dataset(self.rows, text):
            return named
        names = self.datasets([text])
        keys = {row.key for row in self.current if row.dataset in names}
        return [row for row in self.rows if row.key in keys]


def is_of_data(row: Row, wanted: Row, splits: Collection[str] = ()) -> bool:
    """A catalogue set is wanted by what the catalogue says of it, so that a report need not read it."""
    return (
        (row.data == wanted.data if wanted.data else row.dataset == wanted.dataset and not row.data_files)
        and row.groups == wanted.groups
        and (row.candidates == wanted.candidates or (wanted.catalogued and row.catalogued))
        and wanted.n_test in (0, row.n_test)
        and (not splits or row.split in splits)
    )


def _latest_code(rows: Sequence[Row]) -> Iterator[tuple[Row, list[Row]]]:
    """Rule 1. Yields each column's latest row, and all its rows of that code."""

    def name(row: Row) -> Hashable:
        return row.algorithm, row.method, row.steps, row.variant

    source = _sources(rows, name, lambda row: row.code_source, lambda row: row.revision)
    for column in grouped(rows, lambda row: (name(row), source(row))).values():
        latest = max(column, key=lambda row: (_revision_number(row), recency(row)))
        same = (row for row in column if row.revision == latest.revision)
        yield (
            latest,
            [row for row in same if not (latest.imports and imports_differ(row.imports, latest.imports))],
        )


def _latest_data(column: Sequence[Row], source: Callable[[Row], str]) -> Iterator[Row]:
    """Rule 2."""

    def cell(row: Row) -> Hashable:
        return row.dataset, source(row), _protocol(row), row.scaling, row.data_summary.get("groups")

    def content(row: Row) -> Hashable:
        return row.data, row.groups, row.candidates, row.setup

    for rows in grouped(column, cell).values():
        latest = content(max(rows, key=recency))
        yield from _each_task_once(row for row in rows if content(row) == latest)


def _under_one_name(rows: Sequence[Row]) -> list[Row]:
    """Rule 3 for data sets. Copies go by the catalogue's name for them, or else by the one used last."""

    def content(named: list[Row]) -> Hashable:
        first = min(named, key=_task)
        return _protocol(first), first.data, first.candidates, first.split * first.protocol.is_given

    by_name = grouped(
        rows, lambda row: (_protocol(row), row.data, row.candidates, row.dataset, row.data_source)
    )
    merged = []
    for copies in grouped(by_name.values(), content).values():
        same = [row for named in copies for row in named]
        kept = max(same, key=lambda row: (row.catalogued, recency(row), row.dataset))
        names = {field: getattr(kept, field) for field in ("dataset", "catalogued", "data_files")}
        tasks = grouped(same, lambda row: (row.key, row.algorithm, row.variant)).values()
        merged += [_renamed(max(task, key=recency), **names) for task in tasks]
    return merged


def _under_last_labels(columns: Sequence[tuple[Row, list[Row]]]) -> list[Row]:
    """Rule 3 for columns."""
    alike: dict[Hashable, list[Row]] = {}
    for latest, rows in columns:
        code = (
            latest.method,
            latest.steps,
            latest.variant,
            latest.revision,
            repr((latest.sweep, latest.imports)),
        )
        for row in rows:
            alike.setdefault((code, row.cv, row.stratify, row.seed), []).append(row)
    merged = []
    for rows in alike.values():
        last = max(rows, key=recency)
        labels = {row.algorithm: row for row in rows if (row.key, row.dataset) == (last.key, last.dataset)}
        for task in grouped(rows, lambda row: (row.dataset, row.key)).values():
            for label, named in labels.items():
                row = max(task, key=lambda row: (row.algorithm == label, recency(row)))
                merged.append(_renamed(row, algorithm=label, code_files=named.code_files or row.code_files))
    return merged


def _told_apart(rows: list[Row]) -> list[Row]:
    """Rule 4."""
    for field, source, content in (
        ("dataset", lambda row: row.data_source, lambda row: (row.data, row.candidates)),
        ("algorithm", lambda row: row.code_source, lambda row: (row.revision, repr(row.imports))),
    ):
        rows = list(_with_source_where_shared(rows, field, source, content))
    return rows


def _with_source_where_shared(
    rows: Sequence[Row], field: str, source: Callable[[Row], str], content: Callable[[Row], Hashable]
) -> Iterator[Row]:
    for name, named in grouped(rows, lambda row: getattr(row, field)).items():
        contents = {
            place: frozenset(map(content, same)) for place, same in grouped(named, source).items() if place
        }
        shared = len(set(contents.values())) > 1
        for row in named:
            keeps_name = not shared or not source(row) or (field == "dataset" and row.catalogued)
            yield row if keeps_name else _renamed(row, **{field: f"{name} ({source(row)})"})


def _sources(
    rows: Iterable[Row],
    name: Callable[[Row], Hashable],
    source: Callable[[Row], str],
    content: Callable[[Row], str],
) -> Callable[[Row], str]:
    """A row without a recorded source has that of a namesake: one of equal content, or else the newest."""
    known: dict[Hashable, str] = {}
    for row in sorted(filter(source, rows), key=recency):
        known[name(row), content(row)] = known[name(row), None] = source(row)
    return lambda row: source(row) or known.get((name(row), content(row))) or known.get((name(row), None), "")


def _holding(groups: dict[str, list[Row]], rows: Iterable[Row]) -> list[str]:
    keys = {row.key for row in rows}
    return [name for name, group in groups.items() if any(row.key in keys for row in group)]


def _among(rows: Iterable[Row], some: Iterable[Row]) -> list[Row]:
    wanted = set(map(id, some))
    return [row for row in rows if id(row) in wanted]


def _renamed(row: Row, **names: Any) -> Row:
    return row if all(getattr(row, field) == name for field, name in names.items()) else replace(row, **names)


def _each_task_once(rows: Iterable[Row]) -> Iterator[Row]:
    return (max(task, key=recency) for task in grouped(rows, _task).values())


def _task(row: Row) -> tuple[int, int]:
    return row.repeat, row.fold


def _protocol(row: Row) -> Hashable:
    return row.cv, row.stratify, row.seed, row.condition


def _setup(row: Row) -> Hashable:
    return _protocol(row), row.scaling, row.method, row.steps, row.setup


def _revision_number(row: Row) -> int:
    """Built-in algorithms count their revisions; a user's code has a hash, and only time orders those."""
    number = row.revision.partition(" ")[0]
    return int(number) if number.isdecimal() else 0
