"""Rows as CSV, one line a task: what `export` writes and `import` restores."""

import csv
import io
import json
import math
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any, get_origin

from mlbench.errors import InputError, match_name
from mlbench.measures import COLUMNS, CONVENTIONS, MEASURES, column_of
from mlbench.protocol import Protocol
from mlbench.store.row import FORMAT_VERSION, Row

_TYPES: dict[str, Any] = {each.name: get_origin(each.type) or each.type for each in fields(Row)}
del _TYPES["measures"]
# A spreadsheet takes text that starts with one of these for a formula, unless an apostrophe comes first.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def _measure_columns(convention: str) -> dict[str, str]:
    """Header -> key in `Row.measures`. The chosen convention has the plain names."""
    others = {
        f"{name}_{other}": column
        for column, (name, other) in COLUMNS.items()
        if MEASURES[name].has_conventions and other != convention
    }
    return {name: column_of(name, convention) for name in MEASURES} | others


def records(rows: Iterable[Row], convention: str = "strict") -> tuple[list[str], list[dict[str, Any]]]:
    """The column names of an export, and each row's values under them."""
    convention = match_name(convention, CONVENTIONS, "convention")
    measures = _measure_columns(convention)
    names, other_measures = list(_TYPES), list(measures)[len(MEASURES) :]
    header = [*names[:4], *MEASURES, *names[4:], "convention", *other_measures, "format"]
    return header, [
        {name: getattr(row, name) for name in names}
        | {title: row.measures.get(column, math.nan) for title, column in measures.items()}
        | {"convention": convention, "format": FORMAT_VERSION}
        for row in sorted(rows, key=_order)
    ]


def to_csv(rows: Iterable[Row], convention: str = "strict") -> str:
    header, values = records(rows, convention)
    text = io.StringIO()
    for cells in (header, *([_cell(record[name]) for name in header] for record in values)):
        # Python 3.11's csv module quotes a carriage return only if lines end with one.
        has_return = "\r" in "".join(cells)
        csv.writer(
            text, lineterminator="\n", quoting=csv.QUOTE_ALL if has_return else csv.QUOTE_MINIMAL
        ).writerow(cells)
    return text.getvalue()


def read_csv(path: Path) -> list[Row]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.DictReader(file)
            needed = [*_TYPES, *MEASURES, "convention", "format"]
            if missing := [name for name in needed if name not in (reader.fieldnames or ())]:
                raise InputError(
                    f"{path} has no column {missing[0]}. Import takes the comma-separated file that"
                    " `mlbench export` wrote, unchanged."
                )
            return [
                _row(record, f"{path}, line {reader.line_num}") for record in reader if any(record.values())
            ]
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(
            f"{path} is not a UTF-8 CSV file as `mlbench export --out` writes: {error}."
        ) from None


def _order(row: Row) -> tuple[Any, ...]:
    return (
        bool(row.sweep),
        row.dataset,
        row.algorithm,
        row.cv,
        row.seed,
        row.variant,
        row.repeat,
        row.fold,
        row.key,
    )


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(_FORMULA_STARTS) else value
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False) if value else ""
    return "" if isinstance(value, float) and math.isnan(value) else json.dumps(value)


def _row(record: dict[str, Any], place: str) -> Row:
    if None in record or None in record.values():
        raise InputError(f"{place}: the line has another number of cells than the header.")

    def value(name: str, kind: type) -> Any:
        try:
            return _parsed(record[name], kind)
        except (KeyError, ValueError, RecursionError):
            raise InputError(f"{place}: cannot read {name} from {record.get(name, '')!r}.") from None

    if (version := value("format", int)) > FORMAT_VERSION:
        raise InputError(f"{place}: format {version} is from a newer mlbench. Upgrade mlbench.")
    values = {name: value(name, kind) for name, kind in _TYPES.items()}
    try:
        columns = _measure_columns(match_name(record["convention"], CONVENTIONS, "convention"))
        Protocol.parse(values["cv"], values["stratify"])
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    measures = {column: value(title, float) for title, column in columns.items()}
    return Row(**values, measures={} if values["error"] else {column: measures[column] for column in COLUMNS})


def _parsed(text: str, kind: type) -> Any:
    if kind is str:
        return text.removeprefix("'")
    if not text and kind in (float, dict, list):
        return math.nan if kind is float else kind()
    value = float(text) if kind is float else json.loads(text.lower() if kind is bool else text)
    if type(value) is not kind or value in (math.inf, -math.inf):
        raise ValueError(text)
    return value
