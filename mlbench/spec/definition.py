"""What must be known of an algorithm or step to name its tasks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

Grid: TypeAlias = Mapping[str, Sequence[Any]]


@dataclass(frozen=True, kw_only=True)
class Definition:
    """Plain values, so a report gets them from the registry's index or the store, and imports no estimator.

    Attributes
    ----------
    name : such as "ml-knn" or "mine.py:Ridge".
    revision : a number for built-in code, and a hash or a library's version for the user's.
    defaults : the constructor's parameters, each with its default.
    takes_any : whether the constructor takes other names too.
    real : the parameters to which 1 and 1.0 are one value.
    grid : the values that a search tries.
    """

    name: str
    title: str
    revision: str
    defaults: Mapping[str, Any] = field(default_factory=dict)
    takes_any: bool = False
    real: Sequence[str] = ()
    grid: Grid = field(default_factory=dict)

    @property
    def is_users(self) -> bool:
        return ":" in self.name

    def spelt(self, parameter: str, value: Any) -> Any:
        """The value as keys hold it: `s=1.0` is `s=1`."""
        is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
        return int(value) if is_whole and parameter in self.real else value

    def spelt_axis(self, parameter: str, values: Iterable[Any]) -> list[Any]:
        """As a built-in grid has them, so that writing such a grid out asks for the same search."""
        return [float(each) if type(each) is int and parameter in self.real else each for each in values]
