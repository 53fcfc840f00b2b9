"""An algorithm as it takes part in an experiment: a label, steps, fixed parameters and a search."""

import math
import operator
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from pathlib import Path
from typing import Any, Self

from mlbench.algorithms.base import MultiLabelClassifier
from mlbench.algorithms.entry import Algorithm, Basis, Grid
from mlbench.algorithms.registry import find_algorithm, index
from mlbench.digests import digest
from mlbench.errors import InputError, fold_name
from mlbench.experiment.own import Template, named_algorithm, object_algorithm
from mlbench.experiment.parameters import Parameters
from mlbench.measures import OwnMeasure
from mlbench.spec.notation import format_parameters, plain
from mlbench.steps.chain import Chain
from mlbench.steps.registry import Kind, Step, parse_chain
from mlbench.user_code import Footprint, UserCode, own_traceback

MAX_GRID_POINTS = 1_000_000
# Part of every searched row's key: raise it when a search could choose differently.
SEARCH_REVISION = 1


@dataclass(frozen=True)
class Method:
    """One column of a comparison.

    Attributes
    ----------
    own_grid : searched in place of the algorithm's grid.
    on : for a data set's name, parameters that are fixed there alone.
    tuned_as : the method whose search chooses this one's parameters.
    general : after `on_dataset`, the method as it was before.
    folder : where the files that parameters name are looked for.
    bases : the code of each `base=module:Class` that has been met, shared by all copies of the method.
    spelling : how whole numbers enter the setup.
    """

    label: str
    algorithm: Algorithm
    parameters: Mapping[str, Any] = field(default_factory=dict)
    search: str = "none"
    select: str = "average_precision"
    own_grid: Grid | None = None
    on: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    steps: Sequence[Step] = ()
    tuned_as: "Method | None" = None
    general: "Method | None" = None
    folder: Path = Path()
    bases: dict[str, UserCode] = field(default_factory=dict)
    spelling: str = "whole"

    @classmethod
    def parse(cls, text: str, folder: Path = Path(), estimator: Any = None) -> Self:
        """Read `[LABEL=][STEP+]NAME[PARAMETERS][+STEP]`. An estimator object stands in for NAME."""
        (label, name, typed), steps = parse_chain(text, lambda path: (folder / path).is_file())
        if name.lower().endswith(".py"):
            raise InputError(f"Name the class too: {name}:MyMethod.")
        if estimator is not None:
            algorithm = object_algorithm(estimator)
        else:
            algorithm = named_algorithm(name, folder) if ":" in name else find_algorithm(name)
        method = cls("", algorithm, steps=tuple(step for step, _ in steps), folder=folder)
        of_steps = {f"{step.name}.{name}": value for step, given in steps for name, value in given.items()}
        method = replace(method, parameters=method.names.named({**of_steps, **typed}, of_algorithm=True))
        return replace(method, label=label or method._default_label())

    @cached_property
    def names(self) -> Parameters:
        return Parameters(self.algorithm, self.steps)

    @cached_property
    def grid(self) -> Grid:
        """What the search varies: empty without a search, and never a parameter that is fixed."""
        grid = {} if self.search == "none" else self.own_grid or self.usual_grid
        return {name: tuple(values) for name, values in grid.items() if name not in self.parameters}

    @property
    def usual_grid(self) -> Grid:
        grid = self.algorithm.grid
        of_steps = {f"{step.name}.{name}": axis for step in self.steps for name, axis in step.grid.items()}
        return {**of_steps, **(self.names.axes(grid) if self.algorithm.basis == Basis.USER else grid)}

    def with_grid(self, grid: Grid) -> Self:
        return replace(self, own_grid=self.names.axes(grid))

    def grid_point(self, stored: Mapping[str, Any]) -> dict[str, Any]:
        """The grid's own values for a choice that has been through JSON, where a tuple becomes a list."""
        own = {name: {repr(plain(value)): value for value in values} for name, values in self.grid.items()}
        return {name: own[name].get(repr(value), value) for name, value in stored.items()}

    def borrowed(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Of the values that tune `tuned_as`, those that this method has and does not fix itself."""
        parts = {"", *(step.name for step in self.steps)}
        usable = {name: value for name, value in values.items() if name.rpartition(".")[0] in parts}
        return {
            name: value
            for name, value in usable.items()
            if self.names.has(name) and name not in self.parameters
        }

    def on_dataset(self, name: str) -> Self:
        """This method with the parameters that are fixed on that data set."""
        fixed, tuner = self._fixed_on(name), self.tuned_as
        parameters = {**(self.borrowed(tuner._fixed_on(name)) if tuner else {}), **self.parameters, **fixed}
        return replace(
            self, parameters=parameters, on={}, general=self, tuned_as=tuner and tuner.on_dataset(name)
        )

    # What goes into a task's identity.

    @cached_property
    def setup(self) -> str:
        """A digest of the fixed parameters and the search."""
        grid = self.grid
        if self.own_grid:
            grid = {
                name: [self.names.spelt(name, value, self.spelling) for value in grid[name]] for name in grid
            }
        search = (self.search, self.select, grid, SEARCH_REVISION) if grid else None
        tuner = self.tuned_as
        borrowing = [(tuner.algorithm.name, tuner.chain_name, tuner.setup)] if tuner else []
        return digest(self.spelt(self.parameters), search, *borrowing)

    @property
    def variant(self) -> str:
        """What a column's cells have in common, even where some data sets have parameters of their own."""
        return (self.general or self).setup

    @property
    def chain_name(self) -> str:
        return (
            "+".join(self._in_order("*", {step.name: step.name for step in self.steps})) if self.steps else ""
        )

    def spelt(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self.names.spelt(name, value, self.spelling) for name, value in values.items()}

    def revision(self, point: Mapping[str, Any]) -> str:
        """That of the algorithm, then of all other code that a task at this point of a sweep runs."""
        values, revision = self._possible_values(point), self.algorithm.revision
        if self.algorithm.partial_revisions:
            revision = index()[self.algorithm.name].revision_for(values)
        parts = [revision, *(code.revision for code in self._bases_among(values))]
        parts += [f"{step.name} {step.revision}" for step in self.steps]
        parts += [f"select {measure.revision}" for measure in self._own_select()]
        parts += [f"as {self.tuned_as.revision({})}"] if self.tuned_as else []
        return " ".join(parts)

    def footprint(self, point: Mapping[str, Any]) -> Footprint:
        codes = (self.algorithm.estimator, *self._bases_among(self._possible_values(point)))
        measures = (measure.function for measure in self._own_select())
        parts = [code.footprint for code in (*codes, *measures) if isinstance(code, UserCode | Template)]
        return reduce(operator.or_, [*parts, self.tuned_as.footprint({}) if self.tuned_as else Footprint()])

    # Making estimators.

    def active(self) -> ExitStack:
        """Within this, the user's modules can be imported, as a `fit` may do."""
        stack = ExitStack()
        for code in (*self.bases.values(), self.algorithm.estimator):
            if isinstance(code, UserCode):
                stack.enter_context(code.active())
        return stack

    def create(self, parameters: Mapping[str, Any] | None = None, seed: int | None = None) -> Any:
        """A new estimator, without the steps. The seed goes to each `random_state` that nobody has set."""
        values = {**self.algorithm.settings, **_of_part("", {**self.parameters, **(parameters or {})})}
        for code in self._bases_among({"base": [values.get("base")]}):
            values["base"] = code()
        nested = {name: values.pop(name) for name in list(values) if "__" in name}
        estimator = self.algorithm.estimator(**values)
        if nested:
            estimator.set_params(**nested)
        return _seeded(estimator, seed)

    def create_steps(self, parameters: Mapping[str, Any], seed: int | None = None) -> dict[str, Any]:
        values = {**self.parameters, **parameters}
        return {
            step.name: _seeded(step.estimator(**_of_part(step.name, values)), seed) for step in self.steps
        }

    def chain(self, parameters: Mapping[str, Any], seed: int) -> Chain:
        steps = list(self.create_steps(parameters, seed).values())
        threshold = steps.pop() if self.steps and self.steps[-1].kind == Kind.THRESHOLD else None
        return Chain(lambda more: self.create({**parameters, **more}, seed), steps, threshold, seed)

    def defaults(self) -> dict[str, Any]:
        """The parameters of an estimator and steps that no search has touched."""
        try:
            estimator = self.create()
        except TypeError:  # a searched parameter has no default
            estimator = object()
        own = (
            estimator.get_params() if hasattr(estimator, "get_params") else getattr(estimator, "__dict__", {})
        )
        return {**own, **step_parameters(self.create_steps({}))}

    def check(self, axes: Grid | None = None) -> None:
        """Refuse bad parameters, grid values and further `axes` before any training starts."""
        if self.search == "grid" and (n_points := math.prod(map(len, self.grid.values()))) > MAX_GRID_POINTS:
            raise InputError(
                f"{self.label}: the grid has {n_points:,} points; the limit is {MAX_GRID_POINTS:,}."
            )
        declared = self.grid if self.algorithm.basis == Basis.USER else {}
        varied = {**declared, **(self.own_grid or {}), **(axes or {})}
        first = {name: values[0] for name, values in varied.items() if name not in self.parameters}
        points = [{name: value} for name, values in varied.items() for value in values]
        if self.tuned_as:
            first |= self.borrowed({name: values[0] for name, values in self.tuned_as.grid.items()})
        for point in ({}, *self.on.values(), *points):
            self._check_point({**first, **point})

    def _check_point(self, point: Mapping[str, Any]) -> None:
        try:
            estimator = self.create(point)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"{self.label} cannot be created:\n{own_traceback(error)}") from error
        if isinstance(estimator, MultiLabelClassifier):
            estimator.check_parameters()
        elif not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
            raise InputError(f"{self.label} needs the methods fit(X, Y) and predict(X).")
        for step in self.create_steps(point).values():
            step.check_parameters()

    def _default_label(self) -> str:
        own = self.algorithm.title if self.algorithm.basis == Basis.USER else self.algorithm.name
        steps = {
            step.name: step.name + format_parameters(_of_part(step.name, self.parameters))
            for step in self.steps
        }
        return "+".join(self._in_order(own + format_parameters(_of_part("", self.parameters)), steps))

    def _in_order(self, own: str, steps: Mapping[str, str]) -> list[str]:
        parts = list(steps.values())
        parts.insert(sum(step.kind != Kind.THRESHOLD for step in self.steps), own)
        return parts

    def _fixed_on(self, dataset: str) -> Mapping[str, Any]:
        return next((fixed for name, fixed in self.on.items() if fold_name(name) == fold_name(dataset)), {})

    def _possible_values(self, point: Mapping[str, Any]) -> dict[str, list[Any]]:
        """What each parameter may be on any data set, so that a whole column has one revision."""
        method = self.general or self
        usual = self.algorithm.create().get_params() if self.algorithm.partial_revisions else {}
        values = {name: [value] for name, value in {**usual, **method.parameters}.items()}
        values |= {name: list(axis) for name, axis in method.grid.items()}
        for more in (*method.on.values(), *(self._borrowable())):
            values |= {name: [*values.get(name, ()), value] for name, value in more.items()}
        return values | {name: [value] for name, value in point.items()}

    def _borrowable(self) -> list[dict[str, Any]]:
        values = self.tuned_as._possible_values({}) if self.tuned_as else {}
        return [self.borrowed({"base": value}) for value in values.get("base", ())]

    def _bases_among(self, values: Mapping[str, Sequence[Any]]) -> list[UserCode]:
        named = [text for text in values.get("base", ()) if isinstance(text, str) and ":" in text]
        if self.algorithm.basis == Basis.USER:
            return []
        for text in named:
            if text not in self.bases:
                self.bases[text] = UserCode.find(text, self.folder)
        return [self.bases[text] for text in dict.fromkeys(named)]

    def _own_select(self) -> list[OwnMeasure]:
        return [self.select] if isinstance(self.select, OwnMeasure) and (self.general or self).grid else []


def step_parameters(steps: Mapping[str, Any]) -> dict[str, Any]:
    return {
        f"{step}.{name}": value for step, made in steps.items() for name, value in made.get_params().items()
    }


def _of_part(step: str, values: Mapping[str, Any]) -> dict[str, Any]:
    """The values of one step, or with "" those of the algorithm, under their own names."""
    return {
        name.rpartition(".")[2]: value for name, value in values.items() if name.rpartition(".")[0] == step
    }


def _seeded(estimator: Any, seed: int | None) -> Any:
    if hasattr(estimator, "get_params"):
        unset = [
            name
            for name, value in estimator.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]
        estimator.set_params(**dict.fromkeys(unset if seed is not None else (), seed))
    elif getattr(estimator, "random_state", 0) is None:
        estimator.random_state = seed
    return estimator
