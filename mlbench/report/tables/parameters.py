"""The table of each algorithm's fixed parameters and grid, as its rows record them."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from mlbench.grouping import grouped
from mlbench.report.analysis.comparison import rows_by_algorithm
from mlbench.report.analysis.results import Results
from mlbench.report.tables.table import DASH, Table, raised
from mlbench.spec.notation import format_value, public_name
from mlbench.store.row import Row
from mlbench.words import listed

_SHORTEST_RUN = 5
_SILENT = (None, "none")


def parameters_table(parts: Sequence[Results]) -> Table | None:
    """None where no algorithm has a parameter."""
    lines, unknown = [], []
    for algorithm, rows in rows_by_algorithm(parts).items():
        fixed, searched = _fixed(rows), _searched(rows)
        if fixed or searched:
            lines.append([algorithm, "; ".join(fixed) or DASH, "; ".join(searched) or DASH])
        if any(row.search.chosen and not (row.search.grid or row.request.tuned_like) for row in rows):
            unknown.append(algorithm)
    warning = f"The rows of {listed(unknown)} do not record their grid, so the table has the values chosen."
    caption = "The values that were fixed, and the grids that were searched."
    header = ["Algorithm", "Fixed", "Searched"]
    table = Table("parameters", "Parameters", caption, header, lines, warnings=[warning] if unknown else [])
    if all(line[2] == DASH for line in lines):
        table = replace(table.without("Searched"), caption="")
    return table if lines else None


def axis_text(values: Sequence[Any]) -> str:
    """A set of values as papers print it.

    >>> axis_text([2.0**n for n in range(-5, 6)]), axis_text(range(1, 21)), axis_text([0, 1e-5, "rbf"])
    ('{2⁻⁵, 2⁻⁴, …, 2⁵}', '{1, 2, …, 20}', '{0, 10⁻⁵, rbf}')
    """
    texts = list(map(value_text, values))
    if len(values) >= _SHORTEST_RUN and all(type(value) in (int, float) for value in values):
        for base in (2, 10) if min(values) > 0 else ():
            exponents = [round(math.log(value, base), 9) for value in values]
            if all(each.is_integer() for each in exponents) and _is_even(exponents):
                return _run([_power(base, int(each)) for each in exponents])
        if _is_even(values):
            return _run(texts)
    return f"{{{', '.join(texts)}}}"


def value_text(value: Any) -> str:
    text = format_value(value)
    match = re.fullmatch(r"(2\^|1e)([-+]\d+)", text) if isinstance(value, float) else None
    return _power(10 if match[1] == "1e" else 2, int(match[2])) if match else text


def _fixed(rows: Sequence[Row]) -> list[str]:
    """A value that differs between a data set's splits, such as a seed, is no setting."""
    texts = []
    for name in dict.fromkeys(name for row in rows for name in row.result.parameters):
        having = [row for row in rows if name in row.result.parameters and name not in row.search.chosen]
        values = {
            dataset: {value_text(row.result.parameters[name]) for row in its_rows}
            for dataset, its_rows in grouped(having, lambda row: row.request.dataset).items()
        }
        is_unset = all(row.result.parameters[name] in _SILENT for row in having)
        if is_unset or name.endswith("random_state") or any(len(each) > 1 for each in values.values()):
            continue
        by_value = grouped(values, lambda dataset: min(values[dataset]))  # noqa: B023
        if len(having) == len(rows):
            usual = max(by_value, key=lambda value: len(by_value[value]))
            others = _where((value, sets) for value, sets in by_value.items() if value != usual)
            texts.append(f"{public_name(name)} = {usual}" + (f", but {others}" if others else ""))
        else:
            texts.append(f"{public_name(name)} = {_where(by_value.items())}")
    return texts


def _searched(rows: Sequence[Row]) -> list[str]:
    if lenders := [row.request.tuned_like for row in rows if row.request.tuned_like]:
        return [f"as chosen for {listed(lenders)}"]
    texts = []
    for name in dict.fromkeys(name for row in rows for name in row.search.chosen):
        searched = [row for row in rows if name in row.search.chosen]
        if all(name in row.search.grid for row in searched):
            axes = {repr(row.search.grid[name]): row.search.grid[name] for row in searched}
            texts.append(f"{public_name(name)} ∈ {' or '.join(map(axis_text, axes.values()))}")
        else:
            chosen = {value_text(row.search.chosen[name]): row.search.chosen[name] for row in searched}
            is_numeric = all(type(value) in (int, float) for value in chosen.values())
            ordered = sorted(chosen, key=chosen.__getitem__ if is_numeric else None)
            texts.append(f"{public_name(name)} (chosen: {', '.join(ordered)})")
    return texts


def _where(datasets_by_value: Iterable[tuple[str, Sequence[str]]]) -> str:
    return ", ".join(f"{value} on {listed(datasets)}" for value, datasets in datasets_by_value)


def _is_even(values: Sequence[float]) -> bool:
    return all(math.isclose(b - a, values[1] - values[0]) for a, b in pairwise(values))


def _power(base: int, exponent: int) -> str:
    return f"{base}{raised(exponent)}"


def _run(texts: Sequence[str]) -> str:
    return f"{{{texts[0]}, {texts[1]}, …, {texts[-1]}}}"
