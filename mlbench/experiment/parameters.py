"""The names and spellings of a method's parameters.

The algorithm's own go by their names in its constructor, and a step's by names such as `mdfs.keep`.
"""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

from mlbench.algorithms.entry import Algorithm, Basis, Grid
from mlbench.algorithms.parameters import Parameter
from mlbench.errors import InputError, fold_name, match_name
from mlbench.spec.notation import public_name
from mlbench.steps.registry import Step
from mlbench.user_code import UserCode

# 1 and 1.0 are one value. New rows are keyed by the first spelling, and older ones may have any.
SPELLINGS = ("whole", "as typed", "decimal")


@dataclass(frozen=True)
class Parameters:
    algorithm: Algorithm
    steps: Sequence[Step]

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
            distinct = list({repr(self.spelt(name, value, "whole")): value for value in values}.values())
            if not distinct:
                raise InputError(f"{self.algorithm.title}: there are no values for {public_name(name)}.")
            axes[name] = sorted(distinct) if all(isinstance(value, Real) for value in distinct) else distinct
        return axes

    def spelt(self, name: str, value: Any, spelling: str) -> Any:
        """A whole value of a real-valued parameter, as int or float. The user's code may tell them apart."""
        parameter = self._table.get(name)
        is_whole = type(value) in (int, float) and abs(value) < 2**53 and value % 1 == 0
        if spelling == "as typed" or not is_whole or parameter is None:
            return value
        is_real = parameter.accepts(int(value)) and parameter.accepts(float(value))
        if not is_real or parameter.accepts(2) != parameter.accepts(2.5):  # or else it is a count or a share
            return value
        return int(value) if spelling == "whole" else float(value)

    def _name(self, typed: str, of_algorithm: bool) -> str:
        owners = self._owners(typed)
        prefix, _, name = typed.rpartition(".")
        if len(owners) > 1 and not (of_algorithm and "" in owners):
            choices = " or ".join(f"{owner or f'{self._own_prefix}.'}{name}" for owner in owners)
            raise InputError(f"Several parts have a parameter {name}; write {choices}.")
        if not owners:
            known = [
                owner + public_name(each) for owner, names in self._names.items() for each in names or ()
            ]
            title = "+".join([*(step.title for step in self.steps), self.algorithm.title])
            return match_name(typed.partition("__")[0], known, f"parameter of {title}")
        owner = "" if "" in owners else owners[0]
        if (names := self._names[owner]) is None:
            return name if fold_name(prefix) == fold_name(self._own_prefix) else typed
        head, separator, nested = name.partition("__")
        public = {public_name(each): each for each in names}
        return owner + public[match_name(head, public, "parameter")] + separator + nested

    def _owners(self, typed: str) -> list[str]:
        """The prefixes of the parts that a name may belong to. One that takes any name comes last."""
        prefix, _, name = typed.rpartition(".")
        named = [
            owner
            for owner in self._names
            if fold_name(prefix) in ("", fold_name(owner[:-1] or self._own_prefix))
        ]
        head = fold_name(name.partition("__")[0])
        having = [owner for owner in named if head in map(fold_name, self._names[owner] or ())]
        return having or [owner for owner in named if self._names[owner] is None]

    @property
    def _own_prefix(self) -> str:
        return self.algorithm.name.rpartition(":")[2]

    @cached_property
    def _names(self) -> dict[str, list[str] | None]:
        """By each part's prefix; None where the constructor takes any name."""
        factory = self.algorithm.estimator
        arguments = inspect.signature(factory.load() if isinstance(factory, UserCode) else factory).parameters
        takes_any = any(argument.kind == argument.VAR_KEYWORD for argument in arguments.values())
        of_steps = {f"{step.name}.": list(step.estimator.parameter_table()) for step in self.steps}
        return {"": None if takes_any else list(arguments), **of_steps}

    @property
    def _table(self) -> dict[str, Parameter]:
        own: Any = self.algorithm.estimator
        table = {} if self.algorithm.basis == Basis.USER else own.parameter_table()
        for step in self.steps:
            table |= {f"{step.name}.{name}": each for name, each in step.estimator.parameter_table().items()}
        return table
