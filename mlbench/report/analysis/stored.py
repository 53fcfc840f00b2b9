"""From selected rows to comparisons, in which every cell of a data set ran on the same splits."""

import itertools
import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from mlbench.errors import InputError
from mlbench.grouping import grouped
from mlbench.report.analysis.results import Results
from mlbench.spec.protocol import Condition, Protocol
from mlbench.spec.style import Style
from mlbench.store.predictions import Predictions
from mlbench.store.row import Row, recency
from mlbench.store.selection import Entry, Selector

logger = logging.getLogger(__name__)

Level = Mapping[str, Mapping[str, list[Row]]]  # rows by data set and title
Series = Mapping[Protocol, Level]  # the levels of one condition, or one run without any
Parts = Mapping[tuple[int, Protocol], Level]  # by the age of the data's version, 0 for the newest


def stored_results(
    selector: Selector, style: Style, algorithms: Sequence[str] = (), datasets: Sequence[str] = ()
) -> list[Results]:
    """A store, or the named part of it: a comparison for each protocol, level and version of the data."""
    if not selector.columns():
        raise InputError(
            "There are no results to report. Run something first, or name the store with --results."
        )
    columns = selector.columns(algorithms)
    picked = selector.datasets(datasets)
    if not (parts := _parts(columns, picked)):
        raise InputError("Those algorithms have no results on those data sets.")
    found, all_series = [], _series(parts)
    for age, levels in all_series:
        changed = [level for protocol, level in levels.items() if protocol.condition.in_effect]
        shown = changed or list(levels.values())
        names = [name for name in picked if any(name in level for level in shown)]
        titles = [
            title for title in columns if any(title in cell for level in shown for cell in level.values())
        ]
        heading = _heading(next(iter(levels)), age) if len(all_series) > 1 else ""
        for protocol, level in levels.items():
            entries = {
                (name, title): Entry.of(level.get(name, {}).get(title, ()), protocol)
                for name, title in itertools.product(names, titles)
            }
            found.append(paired(Results(heading, protocol, style, entries)))
    return found


def only_run(selector: Selector, algorithm: str, dataset: str, settings: Mapping[str, Any]) -> list[Row]:
    """The rows of the one run that two names and some settings of the protocol mean, in split order."""
    columns, names = selector.columns([algorithm]), selector.datasets([dataset])
    for text, meant in ((algorithm, list(columns)), (dataset, names)):
        if len(meant) > 1:
            raise InputError(f"{text!r} could be {' or '.join(meant)}.")
    wanted = {"scaling" if key == "scale" else key: value for key, value in settings.items()} | {
        "dataset": names[0]
    }
    wanted |= {"cv": Protocol.parse(settings["cv"]).cv} if "cv" in settings else {}
    wanted |= {"condition": settings["condition"][0].in_effect} if "condition" in settings else {}
    if len(settings.get("condition", ())) > 1:
        raise InputError("Name one level of the condition.")
    rows = [
        row
        for column in columns.values()
        for row in column
        if all(getattr(row, key) == value for key, value in wanted.items())
    ]
    runs = grouped(
        [row for row in rows if not row.condition] or rows,
        lambda row: (row.protocol, row.scaling, row.groups),
    )
    if len(runs) != 1:
        found = "; ".join(
            f"{protocol.description}, scale {scaling}{', by groups' * bool(groups)}"
            for protocol, scaling, groups in runs
        )
        problem = (
            f"several runs: {found}. Choose with cv, stratify, seed, scale or condition"
            if runs
            else "no such run"
        )
        raise InputError(f"{algorithm} on {dataset} has {problem}.")
    [((protocol, *_), rows)] = runs.items()
    entry = Entry.of(rows, protocol)
    if entry.problem:
        logger.warning(f"{algorithm} on {dataset}: {entry.problem}.")
    return [row for row in entry.rows if not row.error]


def paired(results: Results) -> Results:
    """Set aside any entry whose splits are not those of its data set's newest entry."""
    entries = dict(results.entries)
    for dataset in results.datasets:
        splits = {(row.repeat, row.fold): row.split for row in sorted(results.rows(dataset), key=recency)}
        for algorithm in results.algorithms:
            if any(row.split != splits[row.repeat, row.fold] for row in results.rows(dataset, algorithm)):
                entries[dataset, algorithm] = Entry(problem="ran on other splits")
    return replace(results, entries=entries)


def measured(results: Results, predictions: Predictions) -> Results:
    """The results with every measure of their style that kept predictions can give."""
    measures, convention = results.style.measures, results.style.convention
    entries = {
        cell: replace(
            entry, rows=tuple(predictions.measured(row, measures, convention) for row in entry.rows)
        )
        for cell, entry in results.entries.items()
        if not entry.problem
    }
    return replace(results, entries={**results.entries, **entries})


def copies(results: Results) -> Iterator[tuple[str, str]]:
    """Each data set that has the values and splits of an earlier one, with the name of that one."""
    first: dict[tuple[str, ...], str] = {}
    for dataset in results.datasets:
        for row in results.rows(dataset)[:1]:
            original = first.setdefault((row.data, row.split, row.candidates), dataset)
            yield from [(dataset, original)] * (original != dataset)


def _parts(columns: Mapping[str, list[Row]], datasets: Sequence[str]) -> Parts:
    title_of = {id(row): title for title, column in columns.items() for row in column}
    by_dataset = grouped((row for column in columns.values() for row in column), lambda row: row.dataset)
    parts: dict[tuple[int, Protocol], dict[str, dict[str, list[Row]]]] = defaultdict(dict)
    for name in datasets:
        for protocol, rows in grouped(by_dataset.get(name, ()), lambda row: row.protocol).items():
            for age, version in enumerate(_versions(rows)):
                parts[age, protocol][name] = grouped(version, lambda row: title_of[id(row)])
    return parts


def _series(parts: Parts) -> list[tuple[int, Series]]:
    """The parts that differ only in the level of a condition, each series with the age of its data."""

    def family(part: tuple[int, Protocol]) -> tuple[int, str, str]:
        age, protocol = part
        return age, protocol.under(Condition()).description, protocol.condition.kind

    families = grouped(sorted(parts, key=lambda part: (family(part), part[1].condition)), family)
    found = [
        (
            age,
            kind,
            _with_clean_level({protocol: parts[age, protocol] for _, protocol in members}, parts, age),
        )
        for (age, _, kind), members in families.items()
    ]
    # Clean runs that a series shows whole need no tables of their own.
    within = {
        id(level)
        for _, kind, levels in found
        if kind
        for level in levels.values()
        if _is_whole(level, levels)
    }
    return [
        (age, levels) for age, kind, levels in found if kind or within.isdisjoint(map(id, levels.values()))
    ]


def _with_clean_level(levels: Series, parts: Parts, age: int) -> Series:
    """Runs without a condition are the level that changes nothing, if they cover all the others' cells."""
    protocol = next(iter(levels))
    clean = parts.get((age, protocol.under(Condition())), {})

    def covers(name: str, title: str, rows: list[Row]) -> bool:
        return any(_input(row) == _input(rows[0]) for row in clean.get(name, {}).get(title, ())[:1])

    cells = [
        (name, *cell)
        for level in levels.values()
        for name, titled in level.items()
        for cell in titled.items()
    ]
    if not protocol.condition.clean.kind or not all(covers(*cell) for cell in cells):
        return levels
    both = {**levels, protocol.under(protocol.condition.clean): clean}
    return dict(sorted(both.items(), key=lambda item: item[0].condition))


def _is_whole(level: Level, series: Series) -> bool:
    others = [other for other in series.values() if other is not level]
    return all(
        any(title in other.get(name, ()) for other in others) for name in level for title in level[name]
    )


def _versions(rows: Sequence[Row]) -> list[list[Row]]:
    return sorted(
        grouped(rows, _input).values(), key=lambda version: max(map(recency, version)), reverse=True
    )


def _input(row: Row) -> tuple[str, ...]:
    return row.data, row.scaling, row.groups, row.candidates


def _heading(protocol: Protocol, age: int) -> str:
    text = protocol.under(Condition()).description
    text += f", with {protocol.condition.subject}" if protocol.condition.kind else ""
    return text[0].upper() + text[1:] + (f", other scaling, groups or earlier data ({age})" if age else "")
