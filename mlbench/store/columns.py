"""Which stored rows are current, and what to call each algorithm's column."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from mlbench.algorithms.registry import index
from mlbench.errors import InputError, fold_name, match_name
from mlbench.notation import format_parameters, parse_spec
from mlbench.store.row import Row

Key = TypeVar("Key", bound=Hashable)


def grouped(rows: Iterable[Row], key: Callable[[Row], Key]) -> dict[Key, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)


def recency(row: Row) -> tuple[str, str]:
    """Later is newer. The key settles ties, so that the order in which rows were stored never matters."""
    return row.updated, row.key


def column_of_row(row: Row) -> tuple[str, str, str]:
    return row.algorithm, row.method, row.variant


def current_rows(rows: Iterable[Row]) -> list[Row]:
    """Drop the rows that a newer revision of their algorithm, or a run on changed input, has superseded."""
    current = []
    for column in grouped(rows, column_of_row).values():
        revision = max(column, key=lambda row: (_revision_number(row), recency(row))).revision
        revised = [row for row in column if row.revision == revision]
        for cell in grouped(revised, lambda row: (row.dataset, row.protocol, row.scaling)).values():
            newest = max(cell, key=recency)
            same_input = [row for row in cell if (row.data, row.setup) == (newest.data, newest.setup)]
            current += [max(task, key=recency) for task in grouped(same_input, _task_of).values()]
    return current


def named_columns(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """Each column's rows under the name that tables print, in alphabetical order. Sweeps are left out."""
    columns = grouped((row for row in rows if not row.sweep), column_of_row)
    by_title = defaultdict(list)
    for _, column in sorted(columns.items()):
        by_title[title_of(column[0].algorithm, column[0].method)].append(column)
    named = {
        title + suffix: column
        for title, twins in by_title.items()
        for suffix, column in zip(_suffixes(twins), twins, strict=True)
    }
    return dict(sorted(named.items(), key=lambda item: (item[0].casefold(), item[0])))


def title_of(label: str, method: str) -> str:
    """A built-in algorithm that has no label of its own is printed as papers spell it.

    >>> title_of("ml-knn[k=5]", "ml-knn"), title_of("Mine", "ml-knn")
    ('ML-kNN[k=5]', 'Mine')
    """
    name, bracket, parameters = label.partition("[")
    unlabelled = name == method and method in index()
    return index()[method].title + bracket + parameters if unlabelled else label


def pick_columns(columns: dict[str, list[Row]], wanted: Sequence[str]) -> dict[str, list[Row]]:
    """The columns that the names mean, in the names' order. An algorithm's own name means all its columns."""
    picked: dict[str, list[Row]] = {}
    for text in wanted:
        meanings: dict[str, list[str]] = {}
        for spelling in (
            lambda title, row: row.method,
            lambda title, row: row.algorithm,
            lambda title, row: title,
        ):
            spelled = defaultdict(list)
            for title, rows in columns.items():
                spelled[fold_name(spelling(title, rows[0]))].append(title)
            meanings |= spelled
        known = (fold_name(guess) for guess in _readings(text) if fold_name(guess) in meanings)
        titles = meanings[next(known, None) or fold_name(match_name(text, columns, "algorithm in the store"))]
        picked |= {title: columns[title] for title in titles}
    return picked


def _readings(text: str) -> Iterator[str]:
    """The text as typed, then the label or name that `run` would have made of it."""
    yield text
    with contextlib.suppress(InputError):
        label, name, parameters = parse_spec(text)
        yield label or name.rpartition(":")[2] + format_parameters(parameters)
        yield Path(name).name


def _task_of(row: Row) -> tuple[int, int]:
    return row.repeat, row.fold


def _revision_number(row: Row) -> int:
    """Built-in algorithms count their revisions; a user's code has a hash, and only time orders those."""
    number = row.revision.partition(" ")[0]
    return int(number) if number.isdecimal() else 0


def _suffixes(twins: list[list[Row]]) -> list[str]:
    """What tells apart columns that were run under one label: their search, parameters, or just a number."""
    if len(twins) == 1:
        return [""]
    samples = [max(column, key=lambda row: (bool(row.select), not row.error, row.key)) for column in twins]
    fixed = [
        {name: value for name, value in row.parameters.items() if name not in (*row.chosen, "random_state")}
        for row in samples
    ]
    differing = [
        name for name in fixed[0] if any(each.get(name, fixed[0][name]) != fixed[0][name] for each in fixed)
    ]
    for suffixes in (
        [f" ({row.search} search)" if row.select else "" for row in samples],
        [f" ({row.search} search on {row.select})" if row.select else "" for row in samples],
        [format_parameters({name: each[name] for name in differing if name in each}) for each in fixed],
    ):
        if len(set(suffixes)) == len(twins):
            return suffixes
    return [f" (setup {number})" for number in range(1, len(twins) + 1)]
