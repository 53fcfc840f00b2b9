"""The names of a method's parameters.

The algorithm's own go by their names in its constructor, and a step's by names such as `mdfs.keep`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

from mlbench.errors import InputError, fold_name, match_name
from mlbench.spec.definition import Definition, Grid
from mlbench.spec.notation import public_name


@dataclass(frozen=True)
class Parameters:
    algorithm: Definition
    steps: Sequence[Definition]

    @cached_property
    def defaults(self) -> dict[str, Any]:
        return {
            prefix + name: value
            for prefix, part in self._parts.items()
            for name, value in part.defaults.items()
        }

    def has(self, typed: str) -> bool:
        return bool(self._owners(typed))

    def named(self, values: Mapping[str, Any], of_algorithm: bool = False) -> dict[str, Any]:
        """Spell names as the constructors do: `Lambda` becomes `lambda_`, and `keep` becomes `mdfs.keep`."""
        named = {}
        for typed, value in values.items():
            name = self._name(typed, of_algorithm)
            if name in named:
                raise InputError(f"{self.algorithm.title}: {public_name(name)} is given twice.")
            named[name] = value
        return named

    def axes(self, grid: Grid) -> dict[str, list[Any]]:
        """A user's grid under the constructors' names, each value once, numbers in rising order."""
        axes = {}
        for name, values in self.named(grid).items():
            distinct = list({repr(self.spelt(name, value)): value for value in values}.values())
            if not distinct:
                raise InputError(f"{self.algorithm.title}: there are no values for {public_name(name)}.")
            axes[name] = sorted(distinct) if all(isinstance(value, Real) for value in distinct) else distinct
        return axes

    def spelt(self, name: str, value: Any) -> Any:
        """The value as keys hold it."""
        step, dot, own_name = name.rpartition(".")
        return self._parts.get(step + dot, self.algorithm).spelt(own_name, value)

    def _name(self, typed: str, of_algorithm: bool) -> str:
        owners = self._owners(typed)
        name = typed.rpartition(".")[2]
        if len(owners) > 1 and not (of_algorithm and "" in owners):
            choices = " or ".join(f"{owner or f'{self._own_prefix}.'}{name}" for owner in owners)
            raise InputError(f"Several parts have a parameter {name}; write {choices}.")
        if not owners:
            title = "+".join([*(step.title for step in self.steps), self.algorithm.title])
            return match_name(
                typed.partition("__")[0], map(public_name, self.defaults), f"parameter of {title}"
            )
        owner = "" if "" in owners else owners[0]
        head, separator, nested = name.partition("__")
        known = {fold_name(each): each for each in self._parts[owner].defaults}
        head = head if head in self._parts[owner].defaults else known.get(fold_name(head), head)
        return owner + head + separator + nested

    def _owners(self, typed: str) -> list[str]:
        """The prefixes of the parts that a name may belong to. One that takes any name comes last."""
        prefix, _, name = typed.rpartition(".")
        named = {
            owner: part
            for owner, part in self._parts.items()
            if fold_name(prefix) in ("", fold_name(owner[:-1] or self._own_prefix))
        }
        head = fold_name(name.partition("__")[0])
        having = [owner for owner, part in named.items() if head in map(fold_name, part.defaults)]
        return having or [owner for owner, part in named.items() if part.takes_any]

    @property
    def _own_prefix(self) -> str:
        return self.algorithm.name.rpartition(":")[2]

    @cached_property
    def _parts(self) -> dict[str, Definition]:
        """By the prefix of their parameters."""
        return {"": self.algorithm, **{f"{step.name}.": step for step in self.steps}}


def of_part(step: str, values: Mapping[str, Any]) -> dict[str, Any]:
    """The values of one step, or with "" those of the algorithm, under their own names."""
    return {
        name.rpartition(".")[2]: value for name, value in values.items() if name.rpartition(".")[0] == step
    }
