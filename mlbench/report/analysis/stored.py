"""The store's results as comparisons: one for each protocol, level of a condition and version of the data."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import TypeAlias

from mlbench.errors import InputError
from mlbench.grouping import grouped
from mlbench.report.analysis.results import Results
from mlbench.spec.protocol import Condition, Protocol
from mlbench.spec.style import Style
from mlbench.store.records import Record, Records

Cells: TypeAlias = dict[tuple[str, str], Record]  # by data set and title
Series: TypeAlias = Mapping[Protocol, Cells]  # the levels of one condition, or one run without any


def stored_results(
    records: Records, style: Style, algorithms: Sequence[str] = (), datasets: Sequence[str] = ()
) -> list[Results]:
    """The whole store, or the named part of it."""
    if not records.columns():
        raise InputError(
            "There are no results to report. Run something first, or name the store with --results."
        )
    columns, picked = records.columns(algorithms), records.datasets(datasets)
    by_age = _by_age(columns, picked)
    all_series = [(age, series) for age in sorted(by_age) for series in _series(by_age[age])]
    if not all_series:
        raise InputError("Those algorithms have no results on those data sets.")
    found = []
    for age, levels in all_series:
        changed = [cells for protocol, cells in levels.items() if protocol.condition.in_effect]
        names, titles = zip(*itertools.chain(*(changed or levels.values())), strict=True)
        shown = list(
            itertools.product(filter(names.__contains__, picked), filter(titles.__contains__, columns))
        )
        heading = _heading(next(iter(levels)), age) if all_series[1:] else ""
        found += [
            Results.of(heading, protocol, style, {cell: cells.get(cell) for cell in shown})
            for protocol, cells in levels.items()
        ]
    return found


def _by_age(
    columns: Mapping[str, Sequence[Record]], datasets: Sequence[str]
) -> dict[int, dict[Protocol, Cells]]:
    """A data set may have run with several scalings, groups or columns. Its newest such version has age 0."""
    titled = [
        (title, record)
        for title, column in columns.items()
        for record in column
        if record.request.dataset in datasets
    ]
    titled.sort(key=lambda pair: pair[1].recency, reverse=True)
    by_age: dict[int, dict[Protocol, Cells]] = defaultdict(lambda: defaultdict(dict))
    for (name, protocol), same in grouped(
        titled, lambda pair: (pair[1].request.dataset, pair[1].task.protocol)
    ).items():
        for age, version in enumerate(grouped(same, lambda pair: _version(pair[1])).values()):
            by_age[age][protocol] |= {(name, title): record for title, record in version}
    return by_age


def _series(parts: Series) -> list[Series]:
    """Levels of one condition go together, with the clean run as their first if it has all their cells."""

    def family(protocol: Protocol) -> tuple[str, str]:
        return protocol.under(Condition()).description, protocol.condition.kind

    found, shown_within = [], set()
    for protocols in grouped(sorted(parts, key=lambda each: (family(each), each.condition)), family).values():
        levels, plain = {each: parts[each] for each in protocols}, protocols[0].under(Condition())
        cells = [cell for level in levels.values() for cell in level.items()]
        clean, clean_level = parts.get(plain, {}), protocols[0].condition.clean
        if clean_level.kind and all(
            cell in clean and _version(clean[cell]) == _version(record) for cell, record in cells
        ):
            levels[plain.under(clean_level)] = clean
            if clean.keys() <= dict(cells).keys():
                shown_within.add(plain)
        found.append(dict(sorted(levels.items(), key=lambda item: item[0].condition)))
    return [levels for levels in found if not levels.keys() <= shown_within]


def _version(record: Record) -> Hashable:
    return record.task.data, record.task.scaling, record.task.groups, record.task.candidates


def _heading(protocol: Protocol, age: int) -> str:
    text = protocol.under(Condition()).description
    if protocol.condition.kind:
        text += f", with {protocol.condition.subject}"
    if age:
        text += f", other scaling, groups or earlier data ({age})"
    return text[0].upper() + text[1:]
