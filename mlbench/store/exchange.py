"""Rows as CSV, one line a task: what `export` writes and `import` restores."""

import csv
import io
import itertools
import json
import math
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, get_origin

from mlbench.errors import InputError, match_name
from mlbench.measures import COLUMNS, CONVENTIONS, MEASURES, MULANS_OWN, column_of
from mlbench.store.migration import upgraded
from mlbench.store.plausible import check_row
from mlbench.store.row import COLUMN_TYPES, FORMAT_VERSION, Row
from mlbench.writing import header_of

# Programs may count columns, so these keep their places and any new one comes after "format".
_FIRST = ["dataset", "algorithm", "repeat", "fold"]
_OF_FORMAT_1 = [
    "search_seconds", "fit_seconds", "predict_seconds", "parameters", "error", "cv", "stratify", "seed",
    "scaling", "method", "revision", "setup", "sweep", "data", "split", "search", "select", "search_key",
    "chosen", "on_edge", "search_fits", "search_cpu_seconds", "cpu_seconds", "variant", "n_train", "n_test",
    "data_summary", "machine", "versions", "reused", "updated",
]  # fmt: skip
_OF_FORMAT_2 = [
    "groups", "condition", "candidates", "steps", "tuned_as", "catalogued", "data_files", "code_files",
    "tuned_like", "grid", "cut_short", "imports", "libraries", "other_measures",
]  # fmt: skip
_OF_FORMAT_3 = ["stale", "cell", "unseen", "data_hashes", "opened", "definitions", "flaw"]
_OPTIONAL = ["device", "trials", "thresholds"]  # a file without them has their defaults
_TYPES: dict[str, Any] = {name: get_origin(kind) or kind for name, kind in COLUMN_TYPES.items()}
# A spreadsheet takes text that starts with one of these for a formula, unless an apostrophe comes first.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def _measure_columns(convention: str) -> dict[str, str]:
    """Header -> key in `Result.measures`. The chosen convention has the plain names."""
    others = {
        f"{name}_{other}": column
        for column, (name, other) in COLUMNS.items()
        if MEASURES[name].has_conventions and other != convention
    }
    if convention == "mulan":
        others |= {f"{name}_strict": name for name in MULANS_OWN}
    return {name: column_of(name, convention) for name in MEASURES} | others


def records(
    rows: Iterable[Row], convention: str = "strict", stale: Mapping[str, str] | None = None
) -> tuple[list[str], Iterator[dict[str, Any]]]:
    """The column names of an export, and each row's values under them. `stale` has reasons by key."""
    convention = match_name(convention, CONVENTIONS, "convention")
    measures = _measure_columns(convention)
    in_others = list(measures)[len(MEASURES) :]
    header = [
        *_FIRST,
        *MEASURES,
        *_OF_FORMAT_1,
        "convention",
        *in_others,
        "format",
        *_OF_FORMAT_2,
        *_OF_FORMAT_3,
        *_OPTIONAL,
    ]
    return header, (
        row.flat()
        | {title: row.result.measures.get(column, math.nan) for title, column in measures.items()}
        | {
            "other_measures": {
                name: value for name, value in row.result.measures.items() if name not in COLUMNS
            }
        }
        | {"convention": convention, "format": FORMAT_VERSION, "stale": (stale or {}).get(row.key, "")}
        for row in sorted(rows, key=_order)
    )


def csv_lines(
    rows: Iterable[Row], convention: str = "strict", stale: Mapping[str, str] | None = None
) -> Iterator[str]:
    header, values = records(rows, convention, stale)
    yield _line(header)
    for record in values:
        yield _line([_cell(record[name]) for name in header])


def to_csv(rows: Iterable[Row], convention: str = "strict") -> str:
    return "".join(csv_lines(rows, convention))


def is_export(path: Path) -> bool:
    """Whether the file has the header of an export. With a column of the user's notes, it is theirs."""
    needed = {*_FIRST, *_OF_FORMAT_1, *MEASURES, "convention", "format"}
    known = {name for convention in CONVENTIONS for name in records([], convention)[0]}
    return needed <= set(header_of(path)) <= known


def read_csv(path: Path, is_trusted: bool = False) -> list[Row]:
    """The rows of an export. Those of a trusted file are not checked for whether they are plausible."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader, read = csv.DictReader(file), _LineReader()
            needed = [*_FIRST, *_OF_FORMAT_1, *MEASURES, "convention", "format"]
            if missing := [name for name in needed if name not in (reader.fieldnames or ())]:
                raise InputError(
                    f"{path} has no column {missing[0]}. Import takes the comma-separated file that"
                    " `mlbench export` wrote, unchanged."
                )
            try:
                rows = (read(record) for record in reader if any(record.values()))
                return list(rows if is_trusted else map(check_row, rows))
            except InputError as error:
                raise InputError(f"{path}, line {reader.line_num}: {error}") from None
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(
            f"{path} is not a UTF-8 CSV file as `mlbench export --out` writes: {error}."
        ) from None


def _order(row: Row) -> tuple[Any, ...]:
    request, task = row.request, row.task
    names = (request.dataset, request.label, task.cv, task.seed, task.condition, request.variant)
    return bool(task.sweep), *names, task.repeat, task.fold, row.key


def _line(cells: list[str]) -> str:
    text = io.StringIO()
    # Python 3.11's csv module quotes a carriage return only if lines end with one.
    quoting: Any = csv.QUOTE_ALL if "\r" in "".join(cells) else csv.QUOTE_MINIMAL
    csv.writer(text, lineterminator="\n", quoting=quoting).writerow(cells)
    return text.getvalue()


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(_FORMULA_STARTS) else value
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(float(value))
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False) if value else ""
    return json.dumps(value)


class _LineReader:
    def __init__(self) -> None:
        self._seen: dict[tuple[str, str | None], Any] = {}

    def __call__(self, record: dict[str, Any]) -> Row:
        if None in record or None in record.values():
            raise InputError("the line has another number of cells than the header.")
        if not 0 < (version := self._shared(record, "format", int)) <= FORMAT_VERSION:
            raise InputError(f"format {version} is from a newer mlbench. Upgrade mlbench.")
        names = itertools.chain(
            _FIRST, *[_OF_FORMAT_1, _OF_FORMAT_2, _OF_FORMAT_3][:version], record.keys() & _OPTIONAL
        )
        values = {name: self._shared(record, name, _TYPES[name]) for name in names if name in _TYPES}
        if not values["error"]:
            for name in MULANS_OWN:  # an earlier export has the strict value under the plain name
                record.setdefault(f"{name}_strict", record[name])
            columns = _columns_of(record["convention"])
            measures = {column: _value(record, title, float) for title, column in columns.items()}
            others = _value(record, "other_measures", dict) if version > 1 else {}
            values["measures"] = {column: measures[column] for column in COLUMNS} | {
                sys.intern(name): value for name, value in others.items()
            }
        return Row.of_flat(upgraded(values, version))

    def _shared(self, record: dict[str, Any], name: str, kind: type) -> Any:
        """Most cells repeat. Reading each text once is quicker, and lets a large export fit in memory."""
        if kind is float:
            return _value(record, name, kind)
        if (cell := (name, record.get(name))) not in self._seen:
            self._seen[cell] = _value(record, name, kind)
        return self._seen[cell]


@cache
def _columns_of(convention: str) -> dict[str, str]:
    return _measure_columns(match_name(convention, CONVENTIONS, "convention"))


def _value(record: dict[str, Any], name: str, kind: type) -> Any:
    if name not in record:
        raise InputError(f"there is no column {name}.")
    try:
        return _parsed(record[name], kind)
    except (ValueError, RecursionError):
        raise InputError(f"cannot read {name} from {record[name]!r}.") from None


def _parsed(text: str, kind: type) -> Any:
    if kind is str:
        return text.removeprefix("'")
    if not text and kind in (float, dict, list):
        return math.nan if kind is float else kind()
    value = float(text) if kind is float else json.loads(text.lower() if kind is bool else text)
    if type(value) is not kind or value in (math.inf, -math.inf):
        raise ValueError(text)
    return value
