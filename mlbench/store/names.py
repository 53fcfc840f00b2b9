"""What tables call a column, and which rows a typed name means."""

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from mlbench.algorithms.registry import ALGORITHMS
from mlbench.errors import InputError, fold_name
from mlbench.grouping import grouped
from mlbench.resources import relative_path
from mlbench.spec.notation import format_parameters, outside_brackets, parse_spec
from mlbench.steps.registry import STEPS
from mlbench.store.row import Row

Column = TypeVar("Column")


def title_of(label: str, method: str) -> str:
    """Built-in algorithms and steps that have no label of their own are printed as papers spell them.

    >>> title_of("ml-knn[k=5]", "ml-knn"), title_of("Mine", "ml-knn"), title_of("mdfs+br+scut", "br")
    ('ML-kNN[k=5]', 'Mine', 'MDFS+BR+SCut')
    """
    own = (
        {method: ALGORITHMS.index[method].title}
        if method in ALGORITHMS.index
        else {name: name for name in method.split(":")[1:]}
    )
    parts = [part.partition("[") for part in outside_brackets(label, "+")]
    titles = {name: step.title for name, step in STEPS.index.items()} | own
    if not all(name in titles for name, _, _ in parts) or not any(name in own for name, _, _ in parts):
        return label
    return "+".join(titles[name] + bracket + parameters for name, bracket, parameters in parts)


def titles(columns: Mapping[Column, Sequence[Row]]) -> dict[str, Column]:
    """Each column under the name that tables print, in alphabetical order."""
    ordered = sorted(columns, key=repr)
    twins = grouped(
        ordered, lambda each: title_of(columns[each][0].request.label, columns[each][0].task.method)
    )
    named = {
        title + suffix: column
        for title, same in twins.items()
        for suffix, column in zip(_suffixes([columns[each] for each in same]), same, strict=True)
    }
    return dict(sorted(named.items(), key=lambda item: (item[0].casefold(), item[0])))


def by_title(titles: Iterable[str], text: str) -> list[str]:
    return [text] if text in titles else [title for title in titles if fold_name(title) == fold_name(text)]


def named_algorithm(rows: Sequence[Row], text: str) -> list[Row]:
    """The rows that go by a label, by what `run` was given, or by their algorithm's own name."""
    if file := re.search(r"([^=\[\]]+\.py):", text.partition("[")[0], re.IGNORECASE):
        rows = _from_files(rows, [Path(file[1]).expanduser()], lambda row: row.request.code_source)
    columns = grouped(rows, lambda row: (row.request.label, row.task.method))
    for reading in map(fold_name, _readings(text)):
        labelled = [name for name in columns if reading in (fold_name(name[0]), fold_name(title_of(*name)))]
        if found := labelled or [name for name in columns if fold_name(name[1]) == reading]:
            return [row for name in found for row in columns[name]]
    return []


def named_dataset(rows: Sequence[Row], text: str) -> list[Row]:
    """The rows that go by a data set's name, or came from the path that `run` was given."""
    by_name = grouped(rows, lambda row: row.request.dataset)
    if names := by_title(by_name, text):
        named = [row for name in names for row in by_name[name]]
        return [row for row in named if row.request.catalogued] or named
    from mlbench.data.loading import name_of, paths_of

    paths = paths_of(text)
    rows = _from_files(rows, paths, lambda row: row.request.data_source)
    source, name = ",".join(map(relative_path, paths)), fold_name(name_of(paths))
    return [
        row for row in rows if row.request.data_source == source or fold_name(row.request.dataset) == name
    ]


def _from_files(rows: Sequence[Row], paths: Sequence[Path], source: Callable[[Row], str]) -> Sequence[Row]:
    """Leave out the rows of other files of the same name. A bare name that is no file here may mean any."""
    place = ",".join(map(relative_path, paths))
    if exact := [row for row in rows if source(row) == place]:
        return exact
    is_bare = len(paths[0].parts) == 1 and not paths[0].exists()
    return rows if is_bare else [row for row in rows if not source(row)]


def _readings(text: str) -> Iterator[str]:
    """The text as typed, then the label or name that `run` would have made of it."""
    yield text
    with contextlib.suppress(InputError):
        label, name, parameters = parse_spec(text)
        yield label or name.rpartition(":")[2] + format_parameters(parameters)
        yield Path(name).name
    yield re.sub(r"[^+=\[\]]+:(?=\w)", "", text)


def _suffixes(twins: Sequence[Sequence[Row]]) -> list[str]:
    """What tells apart columns that were run under one label: their search, parameters, or just a number."""
    if len(twins) == 1:
        return [""]
    samples = [
        max(column, key=lambda row: (bool(row.search.select), not row.result.error, row.key))
        for column in twins
    ]
    fixed = [
        {
            name: value
            for name, value in row.result.parameters.items()
            if name not in (*row.search.chosen, "random_state")
        }
        for row in samples
    ]
    differing = [
        name for name in fixed[0] if any(each.get(name, fixed[0][name]) != fixed[0][name] for each in fixed)
    ]
    for suffixes in (
        [f" ({row.search.kind} search)" if row.search.select else "" for row in samples],
        [
            f" ({row.search.kind} search on {row.search.select})" if row.search.select else ""
            for row in samples
        ],
        [format_parameters({name: each[name] for name in differing if name in each}) for each in fixed],
    ):
        if len(set(suffixes)) == len(twins):
            return suffixes
    return [f" (setup {number})" for number in range(1, len(twins) + 1)]
