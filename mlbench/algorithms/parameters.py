"""Allowed parameter values as data: one table on a class serves both the checks and the help text."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from mlbench.errors import InputError
from mlbench.spec.notation import public_name


@dataclass(frozen=True)
class Parameter:
    """What a parameter means, and which values it takes in words and as a test."""

    meaning: str
    allowed: str
    accepts: Callable[[Any], bool]

    @property
    def is_real(self) -> bool:
        """Whether 1 and 1.0 are one value to it. To a count or a share they are not."""
        return self.accepts(2) == self.accepts(2.5) and self.accepts(1) and self.accepts(1.0)

    def or_none(self) -> "Parameter":
        return Parameter(
            self.meaning, f"{self.allowed}, or none", lambda value: value is None or self.accepts(value)
        )


def check_values(estimator: Any, table: Mapping[str, Parameter]) -> None:
    """Raise an error that names the first parameter with a value out of range."""
    for name, parameter in table.items():
        value = getattr(estimator, name)
        if not parameter.accepts(value):
            raise InputError(
                f"{type(estimator).__name__}: {public_name(name)} must be {parameter.allowed}, not {value!r}."
            )


def _is_number(value: Any, kind: type = Real) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool) and math.isfinite(value)  # type: ignore[arg-type]


def count(meaning: str, least: int = 1) -> Parameter:
    return Parameter(
        meaning, f"a whole number from {least}", lambda value: _is_number(value, Integral) and value >= least
    )


def positive(meaning: str) -> Parameter:
    return Parameter(meaning, "a number above 0", lambda value: _is_number(value) and value > 0)


def non_negative(meaning: str) -> Parameter:
    return Parameter(meaning, "a number from 0", lambda value: _is_number(value) and value >= 0)


def fraction(meaning: str) -> Parameter:
    return Parameter(meaning, "a number above 0, up to 1", lambda value: _is_number(value) and 0 < value <= 1)


def flag(meaning: str) -> Parameter:
    return Parameter(meaning, "true or false", lambda value: isinstance(value, bool | np.bool_))


def choice(meaning: str, *options: str) -> Parameter:
    return Parameter(meaning, " or ".join(options), lambda value: isinstance(value, str) and value in options)


RANDOM_STATE = Parameter(
    "seed; a run derives one for each task",
    "a whole number from 0, or none",
    lambda value: (
        value is None
        or isinstance(value, np.random.RandomState)
        or (_is_number(value, Integral) and value >= 0)
    ),
)


def powers(base: int, first: int, last: int, step: int = 1) -> tuple[float, ...]:
    """Grid values from base^first to base^last.

    >>> powers(2, -2, 1)
    (0.25, 0.5, 1.0, 2.0)
    """
    return tuple(
        float(base**power) if power >= 0 else 1 / base**-power for power in range(first, last + 1, step)
    )
