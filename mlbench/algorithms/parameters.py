"""Parameters as data: `k: int = count(10, "neighbours")` gives the default, the check and the help text."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Parameter:
    """What a parameter means, and which values it takes in words and as a test."""

    default: Any
    meaning: str
    allowed: str
    accepts: Callable[[Any], bool]

    @property
    def is_real(self) -> bool:
        """Whether 1 and 1.0 are one value to it. To a count or a share they are not."""
        return self.accepts(2) == self.accepts(2.5) and self.accepts(1) and self.accepts(1.0)

    def or_none(self) -> "Parameter":
        allowed = f"{self.allowed}, or none"
        return Parameter(self.default, self.meaning, allowed, lambda v: v is None or self.accepts(v))


def parameter(default: Any, meaning: str, allowed: str, accepts: Callable[[Any], bool]) -> Any:
    """The result is typed `Any`, since `stores_parameters` puts the default in its place."""
    declared = Parameter(default, meaning, allowed, accepts)
    return declared.or_none() if default is None else declared


def is_number(value: Any, kind: type = Real) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool) and math.isfinite(value)  # type: ignore[arg-type]


def count(default: int | None, meaning: str, least: int = 1) -> Any:
    allowed = f"a whole number from {least}"
    return parameter(default, meaning, allowed, lambda value: is_number(value, Integral) and value >= least)


def positive(default: float | None, meaning: str) -> Any:
    return parameter(default, meaning, "a number above 0", lambda value: is_number(value) and value > 0)


def non_negative(default: float | None, meaning: str) -> Any:
    return parameter(default, meaning, "a number from 0", lambda value: is_number(value) and value >= 0)


def fraction(default: float, meaning: str) -> Any:
    return parameter(default, meaning, "a number above 0, up to 1", lambda v: is_number(v) and 0 < v <= 1)


def below_one(default: float, meaning: str) -> Any:
    return parameter(default, meaning, "a number from 0, below 1", lambda v: is_number(v) and 0 <= v < 1)


def flag(default: bool, meaning: str) -> Any:
    return parameter(default, meaning, "true or false", lambda value: isinstance(value, bool | np.bool_))


def choice(default: str | None, meaning: str, options: Sequence[str]) -> Any:
    return parameter(default, meaning, " or ".join(options), lambda v: isinstance(v, str) and v in options)


def is_count_or_share(value: Any) -> bool:
    """1.0 could mean one or all, so it is neither."""
    return is_number(value) and (0 < value < 1 or (is_number(value, Integral) and value >= 1))


def count_or_share(default: float | str, meaning: str, words: Sequence[str]) -> Any:
    allowed = f"a whole number from 1, a share below 1, or {' or '.join(words)}"
    return parameter(
        default, meaning, allowed, lambda v: v in words if isinstance(v, str) else is_count_or_share(v)
    )


RANDOM_STATE = parameter(
    None,
    "seed; a run derives one for each task",
    "a whole number from 0",
    lambda value: isinstance(value, np.random.RandomState) or (is_number(value, Integral) and value >= 0),
)


def powers(base: int, first: int, last: int, step: int = 1) -> tuple[float, ...]:
    """Grid values from base^first to base^last.

    >>> powers(2, -2, 1)
    (0.25, 0.5, 1.0, 2.0)
    """
    return tuple(
        float(base**power) if power >= 0 else 1 / base**-power for power in range(first, last + 1, step)
    )
