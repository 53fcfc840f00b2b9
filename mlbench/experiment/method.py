"""An algorithm as it takes part in an experiment: a label, fixed parameters and a search."""

import inspect
import math
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from numbers import Real
from pathlib import Path
from typing import Any, Self

import cloudpickle
from sklearn.base import clone

from mlbench.algorithms.base import MultiLabelClassifier
from mlbench.algorithms.entry import Algorithm, Basis, Grid
from mlbench.algorithms.registry import algorithms, find_algorithm
from mlbench.digests import digest
from mlbench.errors import InputError, fold_name, match_name
from mlbench.notation import format_parameters, parse_spec, plain, public_name
from mlbench.user_code import UserCode, own_traceback
from mlbench.user_code.sources import local_sources, revision_of

SEARCHES = ("none", "fast", "grid")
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
    base_code : the class that a `base=module:Class` parameter names.
    general_setup : after `on_dataset`, the setup that the method had before.
    """

    label: str
    algorithm: Algorithm
    parameters: Mapping[str, Any] = field(default_factory=dict)
    search: str = "none"
    select: str = "average_precision"
    own_grid: Grid | None = None
    on: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    base_code: UserCode | None = None
    general_setup: str | None = None

    @classmethod
    def parse(cls, text: str, folder: Path = Path()) -> Self:
        """Read `[LABEL=]NAME[PARAMETERS]`. Files that it names are relative to `folder`."""
        label, name, parameters = parse_spec(text)
        if name.lower().endswith(".py"):
            raise InputError(f"Name the class too: {name}:MyMethod.")
        algorithm = _user_algorithm(name, folder) if ":" in name else find_algorithm(name)
        base = next((value for key, value in parameters.items() if key.lower() == "base"), None)
        names_code = algorithm.basis != Basis.USER and isinstance(base, str) and ":" in base
        method = cls("", algorithm, base_code=UserCode.find(str(base), folder) if names_code else None)
        parameters = method.named(parameters)
        short_name = algorithm.title if algorithm.basis == Basis.USER else algorithm.name
        label = label or short_name + format_parameters(parameters)
        return replace(method, label=label, parameters=parameters)

    @classmethod
    def from_estimator(cls, estimator: Any) -> Self:
        """Wrap an estimator object, as the Python interface takes them."""
        template = clone(estimator, safe=False)
        kind = type(template)
        nested = template.get_params().values() if hasattr(template, "get_params") else ()
        code = sorted({_class_revision(type(part)) for part in (template, *nested) if hasattr(part, "fit")})
        revision = f"object {digest(cloudpickle.dumps(template).hex(), code)}"
        factory = partial(_copy_with, template)
        name = f"{kind.__module__}:{kind.__name__}"
        algorithm = Algorithm(name, kind.__name__, "", factory, "", Basis.USER, revision=revision)
        return cls(kind.__name__, algorithm)

    @property
    def revision(self) -> str:
        return self.algorithm.revision + (f" {self.base_code.revision}" if self.base_code else "")

    @cached_property
    def grid(self) -> Grid:
        """What the search varies: empty without a search, and never a parameter that is fixed."""
        grid = {} if self.search == "none" else self.own_grid or self.algorithm.grid
        return {name: tuple(values) for name, values in grid.items() if name not in self.parameters}

    @cached_property
    def setup(self) -> str:
        """A digest of the fixed parameters and the search."""
        search = (self.search, self.select, self.grid, SEARCH_REVISION) if self.grid else None
        return digest(dict(self.parameters), search)

    @property
    def variant(self) -> str:
        """What a column's cells have in common, even where some data sets have parameters of their own."""
        return self.general_setup or self.setup

    def on_dataset(self, name: str) -> Self:
        """This method with the parameters that are fixed on that data set."""
        fixed = next((fixed for key, fixed in self.on.items() if fold_name(key) == fold_name(name)), {})
        return replace(self, parameters={**self.parameters, **fixed}, on={}, general_setup=self.variant)

    def grid_point(self, stored: Mapping[str, Any]) -> dict[str, Any]:
        """The grid's own values for a choice that has been through JSON, where a tuple becomes a list."""
        own = {name: {repr(plain(value)): value for value in values} for name, values in self.grid.items()}
        return {name: own[name].get(repr(value), value) for name, value in stored.items()}

    def with_grid(self, grid: Grid) -> Self:
        return replace(self, own_grid=self.axes(grid))

    def axes(self, grid: Grid) -> dict[str, list[Any]]:
        """A user's grid under the constructor's names, each value once, numbers in rising order."""
        axes = {}
        for name, values in self.named(grid).items():
            distinct = list({repr(value): value for value in values}.values())
            if not distinct:
                raise InputError(f"{self.label}: there are no values for {public_name(name)}.")
            axes[name] = sorted(distinct) if all(isinstance(value, Real) for value in distinct) else distinct
        return axes

    def has_parameter(self, name: str) -> bool:
        return fold_name(name.partition("__")[0]) in map(fold_name, self._parameter_names() or [name])

    def named(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """Spell parameter names as the constructor does: `Lambda` becomes `lambda_`."""
        known = self._parameter_names()
        if known is None:
            return dict(parameters)
        public = {public_name(name): name for name in known}
        named = {}
        for typed, value in parameters.items():
            head, separator, nested = typed.partition("__")
            name = (
                public[match_name(head, public, f"parameter of {self.algorithm.title}")] + separator + nested
            )
            if name in named:
                raise InputError(f"{self.algorithm.title}: {public_name(name)} is given twice.")
            named[name] = value
        return named

    def create(self, parameters: Mapping[str, Any] | None = None, seed: int | None = None) -> Any:
        """A new estimator. The seed goes to each `random_state` that nobody has set."""
        values = {**self.algorithm.settings, **self.parameters, **(parameters or {})}
        if self.base_code:
            values["base"] = self.base_code()
        nested = {name: values.pop(name) for name in list(values) if "__" in name}
        estimator = self.algorithm.estimator(**values)
        if nested:
            estimator.set_params(**nested)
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

    def active(self) -> ExitStack:
        stack = ExitStack()
        for code in (self.base_code, self.algorithm.estimator):
            if isinstance(code, UserCode):
                stack.enter_context(code.active())
        return stack

    def defaults(self) -> dict[str, Any]:
        """The parameters of an estimator that no search has touched."""
        try:
            estimator = self.create()
        except TypeError:  # a searched parameter has no default
            return {}
        return estimator.get_params() if hasattr(estimator, "get_params") else vars(estimator)

    def check(self, axes: Grid | None = None) -> None:
        """Refuse bad parameters, grid values and further `axes` before any training starts."""
        if self.search == "grid" and (n_points := math.prod(map(len, self.grid.values()))) > MAX_GRID_POINTS:
            raise InputError(
                f"{self.label}: the grid has {n_points:,} points; the limit is {MAX_GRID_POINTS:,}."
            )
        varied = {**(self.own_grid or {}), **(axes or {})}
        first = {name: values[0] for name, values in varied.items() if name not in self.parameters}
        points = [{name: value} for name, values in varied.items() for value in values]
        for point in ({}, *self.on.values(), *points):
            try:
                estimator = self.create({**first, **point})
            except InputError:
                raise
            except Exception as error:
                raise InputError(f"{self.label} cannot be created:\n{own_traceback(error)}") from error
            if isinstance(estimator, MultiLabelClassifier):
                estimator.check_parameters()
            elif not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
                raise InputError(f"{self.label} needs the methods fit(X, Y) and predict(X).")

    def _parameter_names(self) -> list[str] | None:
        """None where the constructor takes any name."""
        factory: Callable[..., Any] = self.algorithm.estimator
        arguments = inspect.signature(factory.load() if isinstance(factory, UserCode) else factory).parameters
        takes_any = any(argument.kind == argument.VAR_KEYWORD for argument in arguments.values())
        return None if takes_any else list(arguments)


def _user_algorithm(reference: str, folder: Path) -> Algorithm:
    code = UserCode.find(reference, folder)
    title = getattr(code.load(), "__name__", code.name)
    # The folder is no part of the name, so that rows outlive a move of the project.
    name = f"{Path(reference.rpartition(':')[0]).name}:{title}"
    return Algorithm(name, title, "", code, "", Basis.USER, revision=code.revision)


def _class_revision(kind: type) -> str:
    if built_in := [each.revision for each in algorithms().values() if each.estimator is kind]:
        return " ".join(built_in)
    try:
        return revision_of(*local_sources(kind.__module__, Path()))
    except (InputError, ValueError):  # a class without a file, whose code is in the pickle itself
        return ""


def _copy_with(template: Any, **parameters: Any) -> Any:
    estimator = clone(template, safe=False)
    return estimator.set_params(**parameters) if parameters else estimator
