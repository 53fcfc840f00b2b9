"""How users write algorithms and values: `Label=name[a=1,b=2^-6]` and `alpha=0.1,1,10`."""

import ast
import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mlbench.errors import InputError

_WORDS = {"true": True, "false": False, "none": None}
_POWER = re.compile(r"(\d{1,9}(?:\.\d+)?)\s*(?:\^|\*\*)\s*[({]?([-+]?\d{1,4}(?:\.\d+)?)[)}]?")
_POWER_RANGE = re.compile(r"(\d{1,9})\^([-+]?\d{1,3})\s*\.\.\s*\1\^([-+]?\d{1,3})")
_RATIO = re.compile(r"(\d{1,9})/([1-9]\d{0,8})")


class Spec(NamedTuple):
    label: str | None
    name: str
    parameters: dict[str, Any]


def parse_spec(text: str) -> Spec:
    """Split `[LABEL=]NAME[PARAMETERS]`.

    >>> parse_spec("No correlation=lsffsl[alpha=0, lambda=2^-6]")
    Spec(label='No correlation', name='lsffsl', parameters={'alpha': 0, 'lambda': 0.015625})
    """
    match = re.fullmatch(r"(?:((?:[^\[\]]|\[[^\[\]]*\])+)=)?([^=\[\]]+)(?:\[(.*)\])?", text.strip())
    if not match or not match[2].strip():
        raise InputError(f"Cannot read the algorithm {text!r}. Write it as Label=name[a=1,b=2].")
    parameters: dict[str, Any] = {}
    for item in _items(match[3] or ""):
        name, equals, value = (part.strip() for part in item.partition("="))
        if not (name and equals and value):
            raise InputError(f"In {text!r}, {item!r} is not name=value. Decimals take a point: a=0.5.")
        if name in parameters:
            raise InputError(f"In {text!r}, {name} is given twice.")
        parameters[name] = parse_value(value)
    return Spec(match[1] and match[1].strip(), match[2].strip(), parameters)


def outside_brackets(text: str, separator: str, opening: str = "[", closing: str = "]") -> list[str]:
    """Split at each separator that is not within brackets.

    >>> outside_brackets("mdfs[gamma=1e+3]+br", "+")
    ['mdfs[gamma=1e+3]', 'br']
    """
    parts, depth = [""], 0
    for character in text:
        depth += (character in opening) - (character in closing)
        if character == separator and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return parts


def parse_value(text: str) -> Any:
    """Read a number, power, ratio, truth value, none or tuple; anything else stays text.

    >>> [parse_value(text) for text in ("2^-2", "2^3", "1/8", "1e-3", "True", "(64,32)", "unit+bias")]
    [0.25, 8, 0.125, 0.001, True, (64, 32), 'unit+bias']
    """
    text = text.strip()
    signed = text.replace("−", "-")
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if power := _POWER.fullmatch(signed):
        return _power(parse_value(power[1]), parse_value(power[2]))
    if ratio := _RATIO.fullmatch(text):
        return int(ratio[1]) / int(ratio[2])
    if re.fullmatch(r"[-+]?\d{1,18}", signed):
        return int(signed)
    if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", signed):
        return float(signed)
    if text[:1] in ("(", "[", "'", '"'):
        try:
            return ast.literal_eval(text)
        except (ValueError, SyntaxError, RecursionError):
            raise InputError(f"Cannot read the value {text!r}.") from None
    return text


def parse_values(text: str) -> list[Any]:
    """Read values between commas, where `2^-1..2^1` stands for each whole power.

    >>> parse_values("0, 2^-1..2^1")
    [0, 0.5, 1, 2]
    """
    values = []
    for item in _items(text):
        if powers := _POWER_RANGE.fullmatch(item):
            first, last = sorted((int(powers[2]), int(powers[3])))
            values += [_power(int(powers[1]), exponent) for exponent in range(first, last + 1)]
        else:
            values.append(parse_value(item))
    return values


def parse_axes(texts: tuple[str, ...]) -> dict[str, list[Any]]:
    """Read options of the form `NAME=VALUE,VALUE,...`."""
    axes: dict[str, list[Any]] = {}
    for text in texts:
        name, _, values = (part.strip() for part in text.partition("="))
        if not name or not values:
            raise InputError(f"Cannot read {text!r}. Write it as name=value,value,...")
        axes.setdefault(name, []).extend(parse_values(values))
    return axes


def format_value(value: Any) -> str:
    """The inverse of `parse_value`, in the form that papers print.

    >>> [format_value(value) for value in (2**-6, 0.25, 4.0, 1e-8, None)]
    ['2^-6', '0.25', '4', '1e-08', 'none']
    """
    if isinstance(value, float):
        mantissa, exponent = math.frexp(value)
        return f"2^{exponent - 1}" if mantissa == 0.5 and value < 0.125 else f"{value:.12g}"
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def public_name(parameter: str) -> str:
    """The name that users type: `lambda_` is `lambda` outside Python."""
    return "lambda" if parameter == "lambda_" else parameter


def format_parameters(parameters: Mapping[str, Any]) -> str:
    """`[a=1,b=2]`, or nothing where there are none."""
    text = ",".join(f"{public_name(name)}={format_value(value)}" for name, value in parameters.items())
    return f"[{text}]" if text else ""


def plain(value: Any) -> Any:
    """The value as JSON can hold it."""
    if isinstance(value, dict):
        return {str(name): plain(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    if isinstance(value, np.generic):
        return value.item()
    return value if value is None or isinstance(value, str | int | float) else " ".join(repr(value).split())


def _items(text: str) -> list[str]:
    return [item.strip() for item in outside_brackets(text, ",", "[(", "])") if item.strip()]


def _power(base: float, exponent: float) -> float:
    try:
        float(value := base**exponent if exponent >= 0 else 1 / base**-exponent)
    except (OverflowError, ZeroDivisionError):
        raise InputError(f"{base}^{exponent} is out of range.") from None
    return value
