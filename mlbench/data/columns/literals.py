"""Lists in a cell, as Python, NumPy, JSON and R print them. They are parsed, never run."""

import ast
import io
import json
import tokenize
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

_WRAPPERS = {
    "c",
    "list",
    "tuple",
    "set",
    "frozenset",
    "array",
    "str_",
    "int32",
    "int64",
    "float32",
    "float64",
}
_NOTHING = {"character(0)", "integer(0)", "numeric(0)"}
_MARKS = {"0": False, "1": True, "False": False, "True": True}


def items(cell: str) -> list[str] | None:
    """The items of a list, at any depth. None if the cell is no literal, and a ValueError for records.

    >>> items("[['a'], ['b' 'c']]"), items("set()"), items('{"a": true, "b": false}'), items("[a, b]")
    (['a', 'b', 'c'], [], ['a'], None)
    """
    if cell in _NOTHING:
        return []
    if not cell.endswith(("]", "}", ")")):
        return None
    with suppress(json.JSONDecodeError, RecursionError):
        return list(_flat(json.loads(cell, parse_float=str, parse_int=str)))
    with (
        suppress(SyntaxError, tokenize.TokenError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),  # of a backslash that escapes nothing
    ):
        source = _with_commas(cell)
        return list(_flat(_value(ast.parse(source, mode="eval").body, source)))
    return None


def _with_commas(cell: str) -> str:
    """NumPy prints ['a' 'b'], which Python would read as ['ab']."""
    tokens = [token for token in tokenize.generate_tokens(io.StringIO(cell).readline) if token.string.strip()]
    pieces = [tokens[0].string]
    for before, token in pairwise(tokens):
        if before.type == token.type == tokenize.STRING or before.string + token.string == "][":
            pieces.append(",")
        pieces.append(token.string)
    return " ".join(pieces)


def _value(node: ast.expr | None, source: str) -> Any:
    match node:
        case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts):
            return [_value(part, source) for part in parts]
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), parts) if name in _WRAPPERS:
            return [_value(part, source) for part in parts]
        case ast.Dict(keys, values):
            return {str(_value(k, source)): _value(v, source) for k, v in zip(keys, values, strict=True)}
        case ast.Constant(str() | bool() | None as value):
            return value
        case ast.Constant(int() | float()):
            return ast.get_source_segment(source, node)  # the code 250.10 is not 250.1
        case ast.Name("nan" | "NA" as gap):
            return gap
    raise SyntaxError("not a literal")


def _flat(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _flat(item)
    elif isinstance(value, dict):
        if not all(str(mark) in _MARKS for mark in value.values()):
            raise ValueError("holds records, not tags. Keep one field of each")
        yield from (tag for tag, mark in value.items() if _MARKS[str(mark)])
    elif value is not None:
        yield str(value)
