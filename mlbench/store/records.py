"""Which stored rows count. Summaries, reports, exports and Python all ask here.

A record is one request with its rows. The rule is that the latest request wins, and a stale one only where
there is no other:

- Of the requests for one content, it gives the name. So a new label renames a column, and a copy of a data
  set is the same data set.
- Of the requests under one name, it gives the content. Where two files share a name, as a/train.csv and
  b/train.csv do, each first gets its path behind it.
"""

import logging
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from mlbench.digests import digest
from mlbench.errors import match_name
from mlbench.grouping import grouped
from mlbench.spec.identity import Identity
from mlbench.spec.request import Request, latest
from mlbench.store.names import by_title, named_algorithm, named_dataset, titles
from mlbench.store.row import Row
from mlbench.store.staleness import Staleness
from mlbench.words import listed

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Record:
    """One request's rows in split order, and why they are stale if they are."""

    rows: tuple[Row, ...]
    stale: str = ""

    @property
    def request(self) -> Request:
        return self.rows[0].request

    @property
    def task(self) -> Identity:
        """The first. The others differ only in their split."""
        return self.rows[0].task

    @property
    def recency(self) -> tuple[Any, ...]:
        """The highest wins. Names settle ties, so that the order in which rows were stored never matters."""
        return not self.stale, self.request.updated, self.request.name

    @property
    def data(self) -> Hashable:
        """The content of the data. Folds follow from the values, but a given split is more."""
        protocol = self.task.protocol
        return protocol, self.task.data, self.task.candidates, self.task.split if protocol.is_given else ""

    @property
    def code(self) -> Hashable:
        return self.task.revision, repr(self.task.imports)

    @property
    def column(self) -> Hashable:
        return self.request.label, self.task.method, self.task.steps, self.request.variant

    def named(self, **names: Any) -> Self:
        request = replace(self.request, **names)
        if all(row.request == request for row in self.rows):
            return self
        return replace(self, rows=tuple(replace(row, request=request) for row in self.rows))


class Records:
    def __init__(self, rows: Iterable[Row]) -> None:
        self._staleness = Staleness()
        requested = grouped(rows, lambda row: row.request.name).values()
        self.all = sorted((self.checked(_record(each)) for each in requested), key=lambda each: each.recency)

    def checked(self, record: Record) -> Record:
        return replace(record, stale=self._staleness.of_cell(record.rows))

    @cached_property
    def current(self) -> list[Record]:
        """The records that count, under the names that they go by."""
        records = sorted((now for _, now in self._named), key=lambda each: each.recency)
        code = {record.column: record.code for record in records}
        return [
            replace(record, stale=record.stale or "its code has changed since it ran")
            if record.code != code[record.column]
            else record
            for record in {_place(record): record for record in records}.values()
        ]

    def current_rows(self, keep_stale: bool = False) -> list[Row]:
        """Without the stale ones, of which a notice tells."""
        for why, lot in grouped(
            (each for each in self.current if each.stale), lambda each: each.stale
        ).items():
            fate = "" if keep_stale else " They are left out; run them again, or give --keep-stale."
            logger.warning(
                f"The figures of {listed(each.request.label for each in lot)} are stale: {why}.{fate}"
            )
        return [row for record in self.current if keep_stale or not record.stale for row in record.rows]

    @cached_property
    def stale(self) -> dict[str, str]:
        """For the key of each row that does not count or is stale, the reason."""
        counting = {row.key: record.stale for record in self.current for row in record.rows}
        every = ((row.key, record.stale) for record in self.all for row in record.rows)
        reasons = {key: counting.get(key, why or "a later run has replaced it") for key, why in every}
        return {key: why for key, why in reasons.items() if why}

    def with_setup(self, wanted: Identity) -> list[Record]:
        """All that have this algorithm, parameters and protocol, on any data and with any code."""
        return self._by_setup.get(_setup(wanted), [])

    def with_label(self, label: str) -> list[Record]:
        return self._by_label.get(label, [])

    def copies(self) -> list[tuple[str, str]]:
        """Each name of a data set that has given way, with the name that it now goes by."""
        names = {record.request.dataset for record in self.current}
        pairs = ((then.request.dataset, now.request.dataset) for then, now in self._named)
        return [
            (then, now)
            for then, now in dict.fromkeys(pairs)
            if then not in names and not now.startswith(f"{then} (")
        ]

    def columns(self, wanted: Sequence[str] = ()) -> dict[str, list[Record]]:
        """The current records by the title that tables print, without sweeps: all, or those named."""
        picked = [
            title
            for text in wanted
            for title in self._titles(text) or [match_name(text, self._columns, "algorithm in the store")]
        ]
        return {title: self._columns[title] for title in picked or self._columns}

    def datasets(self, wanted: Sequence[str] = ()) -> list[str]:
        """The current data sets' names: all, or the ones that a name or a path means, in order."""
        names = sorted(
            {each.request.dataset for each in self.current}, key=lambda name: (name.casefold(), name)
        )
        picked = []
        for text in wanted:
            meant = {now.request.dataset for _, now in self._meant(named_dataset, text)}
            found = [text] if text in names else [name for name in names if name in meant]
            picked += found or [match_name(text, names, "data set in the store")]
        return list(dict.fromkeys(picked)) or names

    def chosen(self, algorithms: Sequence[str] = (), datasets: Sequence[str] = ()) -> list[Row]:
        """The stored rows that these names mean, replaced ones too."""
        kept = set(self.all)
        if algorithms:
            meant = {then for text in algorithms for then, _ in self._meant(named_algorithm, text)}
            unmatched = [
                text for text in algorithms if not self._meant(named_algorithm, text) or self._titles(text)
            ]
            columns = self.columns(unmatched).values() if unmatched else ()
            shown = {record.column for column in columns for record in column}
            kept &= meant | {then for then, now in self._named if now.column in shown}
        if datasets:
            names = self.datasets(datasets)
            kept &= {then for then, now in self._named if now.request.dataset in names}
        return [row for record in self.all if record in kept for row in record.rows]

    @cached_property
    def _named(self) -> list[tuple[Record, Record]]:
        """Each record as it is stored, and under the names that it now goes by."""
        data_names = {
            each.data: each.request for each in sorted(self.all, key=lambda each: each.request.catalogued)
        }
        pairs = []
        for record, column in _with_latest_labels(self.all):
            data = data_names[record.data]
            names = {
                name: getattr(data, name) for name in ("dataset", "catalogued", "data_files", "data_hashes")
            }
            files = column.code_files or record.request.code_files
            pairs.append((record, self.checked(record.named(label=column.label, code_files=files, **names))))
        records = [now for _, now in pairs]
        records = _told_apart(
            records, "dataset", lambda each: each.request.data_source, lambda each: each.task.data
        )
        records = _told_apart(records, "label", lambda each: each.request.code_source, lambda each: each.code)
        return [(then, now) for (then, _), now in zip(pairs, records, strict=True)]

    @cached_property
    def _by_setup(self) -> dict[Hashable, list[Record]]:
        return grouped(self.all, lambda record: _setup(record.task))

    @cached_property
    def _by_label(self) -> dict[str, list[Record]]:
        return grouped(self.all, lambda record: record.request.label)

    @cached_property
    def _columns(self) -> dict[str, list[Record]]:
        columns = grouped((each for each in self.current if not each.task.sweep), lambda each: each.column)
        rows = {column: [row for each in records for row in each.rows] for column, records in columns.items()}
        return {title: columns[column] for title, column in titles(rows).items()}

    def _titles(self, text: str) -> list[str]:
        meant = {now.column for _, now in self._meant(named_algorithm, text)}
        return by_title(self._columns, text) or [
            title for title, column in self._columns.items() if column[0].column in meant
        ]

    def _meant(
        self, named: Callable[[Sequence[Row], str], list[Row]], text: str
    ) -> list[tuple[Record, Record]]:
        names = {row.request.name for row in named([each.rows[0] for each in self.all], text)}
        return [(then, now) for then, now in self._named if then.request.name in names]


def _record(rows: Sequence[Row]) -> Record:
    request = latest(row.request for row in rows)
    in_order = sorted(rows, key=lambda row: (row.task.repeat, row.task.fold, row.request.updated, row.key))
    of_split = {(row.task.repeat, row.task.fold): row for row in in_order}
    return Record(
        tuple(row if row.request == request else replace(row, request=request) for row in of_split.values())
    )


def _with_latest_labels(records: Sequence[Record]) -> Iterator[tuple[Record, Request]]:
    """Each record with the request that labels it. Labels that were asked for together each stay."""

    def content(record: Record) -> Hashable:
        task = record.task
        method = (task.method, task.steps, record.request.variant, record.code, repr(task.sweep))
        return method, task.cv, task.stratify, task.seed

    for alike in grouped(records, content).values():
        last = alike[-1].request
        together = {
            each.request.label: each.request
            for each in alike
            if each.request.updated == last.updated
            or (each.request.cell, each.request.dataset) == (last.cell, last.dataset)
        }
        yield from ((each, together.get(each.request.label, last)) for each in alike)


def _told_apart(
    records: Sequence[Record],
    name: str,
    source: Callable[[Record], str],
    content: Callable[[Record], Hashable],
) -> list[Record]:
    """Where files of different content go by one name, it gets the file's path behind it."""
    shared = set()
    for text, named in grouped(filter(source, records), lambda each: getattr(each.request, name)).items():
        if len({frozenset(map(content, same)) for same in grouped(named, source).values()}) > 1:
            shared.add(text)
    return [
        each.named(**{name: f"{text} ({source(each)})"})
        if (text := getattr(each.request, name)) in shared and source(each) not in ("", "the catalogue")
        else each
        for each in records
    ]


def _setup(task: Identity) -> Hashable:
    return task.setting, task.method, task.steps, task.setup, digest(task.sweep)


def _place(record: Record) -> Hashable:
    """A cell of a table, of which one record can count."""
    groups = record.rows[0].result.data_summary.get("groups")
    return record.column, record.request.dataset, record.task.protocol, record.task.scaling, groups
