"""The keys of an experiment file, each with the function that checks its value."""

import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import accumulate
from typing import TYPE_CHECKING, Any, TypeAlias

from mlbench.errors import InputError, match_name
from mlbench.experiment.own import Loader
from mlbench.measures import CONVENTIONS, column_of, file_name, measure_name
from mlbench.spec.definition import Grid
from mlbench.spec.notation import parse_value, parse_values
from mlbench.spec.protocol import SCALINGS, Condition
from mlbench.spec.style import PARTS, Style

if TYPE_CHECKING:
    from mlbench.data import Dataset
    from mlbench.experiment.method import Method

Check: TypeAlias = Callable[[Any], Any]

DIAGRAMS = ("nemenyi", "bonferroni-dunn", "wilcoxon-holm")
SEARCHES = ("none", "light", "fast", "grid")
MAX_TRIALS = 1000


@dataclass(frozen=True)
class Options:
    """What a call adds to an experiment file, or says in place of one.

    `algorithms` and `datasets` add to every comparison. `settings` has keys of an experiment file, and wins
    over the file; there the keys of a search apply to the added algorithms, or to all if none is added.
    `tuned_as` gives, for an added algorithm's label, the label of the one whose search it borrows.
    """

    algorithms: Sequence["str | Method"] = ()
    datasets: Sequence["str | os.PathLike[str] | Dataset"] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    grid: Grid = field(default_factory=dict)
    tuned_as: Mapping[str, str] = field(default_factory=dict)


def given_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Check the settings of a call, in which None means that one was not given."""
    given = {key: value for key, value in settings.items() if value is not None}
    return with_own_measures(checked(given, EXPERIMENT_KEYS), Loader())


def style_of(settings: Mapping[str, Any]) -> Style:
    return Style(**{key: settings[key] for key in STYLE_KEYS if key in settings})


def with_own_measures(table: dict[str, Any], loader: Loader) -> dict[str, Any]:
    """The checked table, with the user's measures as the loader finds them."""
    loaded = dict(table)
    if "select" in table:
        loaded["select"] = loader.measure(table["select"])
    for key in table.keys() & {"measures", "diagram_measures"}:
        measures = [loader.measure(name) for name in table[key]]
        distinct = list({column_of(name, "strict"): name for name in measures}.values())
        for name in (file_name(name) for name in distinct):
            if [file_name(other) for other in distinct].count(name) > 1:
                raise InputError(f"Two measures are called {name}; rename one.")
        loaded[key] = tuple(distinct)
    for key in table.keys() & {"comparisons", "sweeps"}:
        loaded[key] = [with_own_measures(part, loader) for part in table[key]]
    if isinstance(table.get("algorithms"), dict):
        loaded["algorithms"] = {
            label: with_own_measures(own, loader) for label, own in table["algorithms"].items()
        }
    return loaded


def checked(table: Any, keys: Mapping[str, Check]) -> dict[str, Any]:
    """Return the table with known keys and usable values, or say at which key it goes wrong."""
    values = {}
    for typed, value in _of_type(dict, "a table")(table).items():
        key = match_name(typed, keys, "key")
        if key in values:
            raise InputError(f"{key} is given twice.")
        values[key] = _at(key, keys[key], value)
    return values


@contextmanager
def place_of(place: str) -> Iterator[None]:
    """Say where a mistake was written."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}" if place else str(error)) from None


def _at(place: str, check: Check, value: Any) -> Any:
    with place_of(place):
        return check(value)


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


def _of_type(kind: type | tuple[type, ...], words: str) -> Check:
    def check(value: Any) -> Any:
        if not isinstance(value, kind) or (isinstance(value, bool) and bool not in _as_tuple(kind)):
            raise InputError(f"expected {words}, not {value!r}.")
        return value

    return check


_text = _of_type(str, "text in quotes")


def _text_or_number(value: Any) -> str:
    return str(_of_type((str, int), "text or a whole number")(value))


def _one_of(options: Iterable[str], kind: str) -> Check:
    return lambda value: match_name(_text(value), options, kind)


def _list_of(check: Check) -> Check:
    return lambda value: tuple(map(check, value if isinstance(value, list | tuple) else [value]))


def _table_of(check: Check) -> Check:
    return lambda table: {
        name: _at(name, check, value) for name, value in _of_type(dict, "a table")(table).items()
    }


def _tables(keys: Mapping[str, Check]) -> Check:
    def check(tables: Any) -> list[dict[str, Any]]:
        numbered = enumerate(_of_type(list, "tables headed [[...]]")(tables), 1)
        return [
            _at(f"number {number}", lambda table: checked(table, keys), table) for number, table in numbered
        ]

    return check


def _value(value: Any) -> Any:
    return parse_value(value) if isinstance(value, str) else value


def _axis(values: Any) -> list[Any]:
    return parse_values(values) if isinstance(values, str) else list(_list_of(_value)(values))


def _parameters(check: Check) -> Check:
    """A table of parameters. TOML reads the name `mdfs.keep` as a table within it."""

    def flat(table: Any, prefix: str = "") -> dict[str, Any]:
        values: dict[str, Any] = {}
        for name, value in _of_type(dict, "a table")(table).items():
            values |= flat(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
        return values

    return lambda table: _table_of(check)(flat(table))


def _measure(value: Any) -> Any:
    """The user's own wait for `with_own_measures`, which knows where their files are."""
    return value if callable(value) or ":" in _text(value) else measure_name(value)


def _cv(value: Any) -> str:
    return str(_of_type((str, int, float), "text or a number")(value))


def _condition(value: Any) -> tuple[Condition, ...]:
    """Texts such as "hide=0.2,0.4", or a table such as { hide = [0.2, 0.4] }; "none" for none."""
    if isinstance(value, dict):
        value = [
            kind if levels is True else f"{kind}={','.join(map(str, _list_of(_cv)(levels)))}"
            for kind, levels in value.items()
        ]
    texts = [text for text in _list_of(_text)(value) if text.strip().lower() != "none"]
    levels = sorted({level for text in texts for level in Condition.levels(text)})
    if len(kinds := sorted({level.kind for level in levels})) > 1:
        raise InputError(
            f"a comparison has one kind of condition, not {' and '.join(kinds)}. Run each by itself."
        )
    return tuple(levels) or (Condition(),)


def _alpha(value: Any) -> float:
    if not 0 < _of_type((int, float), "a number")(value) < 1:
        raise InputError(f"expected a number between 0 and 1, not {value}.")
    return float(value)


def _rope(value: Any) -> float | dict[str, float]:
    """One for all measures, or a table by measure."""

    def check(number: Any) -> float:
        if not 0 <= _of_type((int, float), "a number")(number) < math.inf:
            raise InputError(f"expected a difference in the measure, 0 or more, such as 0.01; not {number}.")
        return float(number)

    if not isinstance(value, dict):
        return check(value)
    return {file_name(_measure(name)): rope for name, rope in _table_of(check)(value).items()}


def _place(value: Any) -> dict[str, str]:
    """Where a paper has some parts, or all of them."""
    places = dict.fromkeys(["all", *PARTS], _one_of(("section", "appendix"), "place"))
    return checked(value if isinstance(value, dict) else {"all": value}, places)


def _count(most: int) -> Check:
    def check(value: Any) -> int:
        if not 1 <= _of_type(int, "a whole number")(value) <= most:
            raise InputError(f"expected a whole number from 1 to {most:,}, not {value}.")
        return value

    return check


def _names(value: Any) -> str | tuple[str, ...]:
    return value if isinstance(value, str) else _list_of(_text)(value)


def _dataset(value: Any) -> dict[str, Any]:
    keys = {"path": _text, "name": _text, **COLUMN_KEYS}
    table = checked(value, keys) if isinstance(value, dict) else {"path": _text(value)}
    if "path" not in table:
        raise InputError("a data set's table needs a path.")
    return table


def _algorithm(value: Any) -> dict[str, Any]:
    return {"use": value} if isinstance(value, str) else checked(value, ALGORITHM_KEYS)


def _latex(value: Any) -> str:
    """A stray brace or % would break a paper far from its cause."""
    bare = re.sub(r"\\.", "", _text(value))
    depths = list(accumulate((each == "{") - (each == "}") for each in bare)) or [0]
    if not value.isprintable():
        raise InputError(f"{value!r} has a control character. Write LaTeX in 'single quotes'.")
    if min(depths) < 0 or depths[-1] or bare.count("$") % 2 or re.search(r"[%&#\\]", bare):
        raise InputError(f"{value} has an unmatched brace or $, or a bare %, & or #.")
    return value


def _claim(table: Any) -> dict[str, Any]:
    for key in ("text", "check"):
        _at(key, _text, _of_type(dict, "a table")(table).get(key))
    return dict(table)


_labels = _of_type((str, int, list), "a count, a pattern, an XML file or a list of names")

SEARCH_KEYS: dict[str, Check] = {
    "search": _one_of(SEARCHES, "search"),
    "select": _measure,
    "trials": _count(MAX_TRIALS),
    "rescale": _of_type(bool, "true or false"),
}
PROTOCOL_KEYS: dict[str, Check] = {
    "cv": _cv,
    "condition": _condition,
    "stratify": _of_type(bool, "true or false"),
    "seed": _of_type(int, "a whole number"),
    "scale": _one_of(SCALINGS, "scaling"),
}
STYLE_KEYS: dict[str, Check] = {
    "measures": _list_of(_measure),
    "convention": _one_of(CONVENTIONS, "convention"),
    "control": _text,
    "alpha": _alpha,
    "rope": _rope,
    "test": _one_of(("t", "corrected-t"), "test"),
    "layout": _one_of(("measures", "datasets", "stacked"), "layout"),
    "ranks": _of_type(bool, "true or false"),
    "std": _of_type(bool, "true or false"),
    "bold": _one_of(("best", "tied"), "value of bold"),
    "missing": _one_of(("drop", "last"), "value of missing"),
    "digits": _count(10),
    "diagrams": _list_of(_one_of(DIAGRAMS, "diagram")),
    "diagram_measures": _list_of(_measure),
    "numbers": _table_of(_text_or_number),
    "prefix": _text,
    "place": _place,
    "keep_stale": _of_type(bool, "true or false"),
}
ALGORITHM_KEYS: dict[str, Check] = {
    "use": _text,
    "latex": _latex,
    **SEARCH_KEYS,
    "grid": _parameters(_axis),
    "on": _table_of(_parameters(_value)),
    "tuned_as": _text,
}
COLUMN_KEYS: dict[str, Check] = {
    "labels": _labels,
    "features": _names,
    "text": _names,
    "drop": _names,
    "categorical": _names,
    "numeric": _names,
    "unknown": _of_type((str, int, float, list, tuple), "a number, text in quotes or a list"),
    "embed": _of_type((str, bool, os.PathLike), "true, or a model's name or folder"),
    "groups": _text,
    "copies": _one_of(("together", "apart"), "value of copies"),
}
_SHARED_KEYS: dict[str, Check] = {
    "title": _text,
    "datasets": _list_of(_dataset),
    **PROTOCOL_KEYS,
    **STYLE_KEYS,
}
_COMPARISON_KEYS: dict[str, Check] = {**_SHARED_KEYS, "algorithms": _list_of(_text)}
_PAPER_KEYS: dict[str, Check] = {
    "citation": _text,
    "preface": _text,
    "rests_on": lambda value: (_table_of(_text) if isinstance(value, dict) else _text)(value),
    "choices": _list_of(_text),
    "revisions": _list_of(_text),
    "claims": _list_of(_claim),
    "datasets_table": _text_or_number,
    "published": _text,
    "published_as": _table_of(_text),
    "differences": _table_of(_text),
}
EXPERIMENT_KEYS: dict[str, Check] = {
    **_SHARED_KEYS,
    **SEARCH_KEYS,
    **COLUMN_KEYS,
    "unknown_as_zero": _of_type(bool, "true or false"),
    "all_trials_up_to": _table_of(_count(10**12)),
    "reuse": _of_type(bool, "true or false"),
    "unseen": _one_of(("last", "scored"), "value of unseen"),
    "algorithms": lambda value: (
        _table_of(_algorithm)(value) if isinstance(value, dict) else _list_of(_text)(value)
    ),
    "comparisons": _tables(_COMPARISON_KEYS),
    "sweeps": _tables({**_COMPARISON_KEYS, "vary": _parameters(_axis)}),
    "paper": lambda table: checked(table, _PAPER_KEYS),
}
