"""An algorithm as it takes part in an experiment: a label, steps, fixed parameters and a search.

A method only describes. `mlbench.model` makes the estimators.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from mlbench.algorithms.registry import ALGORITHMS, Listing
from mlbench.digests import digest
from mlbench.errors import InputError, fold_name
from mlbench.experiment.own import Loader, OwnClass, of_object
from mlbench.experiment.parameters import Parameters, of_part
from mlbench.measures import OwnMeasure
from mlbench.spec.definition import Definition, Grid
from mlbench.spec.notation import format_parameters, plain
from mlbench.spec.protocol import OWN_SCALING, SCALING_AXIS, VIEWS
from mlbench.steps.registry import Kind, parse_chain

# Part of every searched row's key: raise it when a search could choose a point of another merit.
SEARCH_REVISION = 1
DEFAULT_TRIALS = 20


@dataclass(frozen=True)
class Method:
    """One column of a comparison.

    Attributes
    ----------
    trials, rescale : how many points a light search tries, and whether it tries other scalings too.
    all_trials_up_to : a size of data, in rows times labels. Twice this size gets half the trials, and so on.
    own_grid : searched in place of the algorithm's grid.
    on : for a data set's name, parameters that are fixed there alone.
    tuned_as : the method whose search chooses this one's parameters.
    unseen : a label that no training row has is ranked "last", or stays as a built-in algorithm "scored" it.
    unknown_as_zero : if it cannot learn from known labels alone, it gets 0 for the others and is not refused.
    loader : finds the class that `base=module:Class` names.
    """

    label: str
    algorithm: Definition
    steps: Sequence[Listing] = ()
    parameters: Mapping[str, Any] = field(default_factory=dict)
    search: str = "none"
    select: str = "average_precision"
    trials: int = DEFAULT_TRIALS
    rescale: bool = True
    all_trials_up_to: int | None = None
    own_grid: Grid | None = None
    on: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    tuned_as: "Method | None" = None
    unseen: str = "last"
    unknown_as_zero: bool = False
    loader: Loader = field(default_factory=Loader)

    @classmethod
    def parse(
        cls, text: str, loader: Loader | None = None, label: str | None = None, estimator: Any = None
    ) -> Self:
        """Read `[LABEL=][STEP+]NAME[PARAMETERS][+STEP]`. An estimator object stands in for NAME."""
        loader = loader or Loader()
        spec, steps = parse_chain(text, lambda path: (loader.folder / path).is_file())
        label, fixed = label or spec.label, spec.parameters
        own_loader = loader.for_method(label)
        if spec.name.lower().endswith(".py"):
            raise InputError(f"Name the class too: {spec.name}:MyMethod.")
        if estimator is not None:
            algorithm, fixed = of_object(estimator)
        else:
            algorithm = own_loader.own_class(spec.name) if ":" in spec.name else ALGORITHMS.listing(spec.name)
        method = cls("", algorithm, tuple(step for step, _ in steps), loader=own_loader)
        of_steps = {f"{step.name}.{name}": value for step, given in steps for name, value in given.items()}
        method = replace(method, parameters=method.names.named({**of_steps, **fixed}, of_algorithm=True))
        return replace(method, label=label or method.default_label(estimator))

    @cached_property
    def names(self) -> Parameters:
        return Parameters(self.algorithm, self.steps)

    @property
    def usual_grid(self) -> Grid:
        grid = self.algorithm.grid
        of_steps = {f"{step.name}.{name}": axis for step in self.steps for name, axis in step.grid.items()}
        return {**of_steps, **(self.names.axes(grid) if self.algorithm.is_users else grid)}

    @cached_property
    def parameter_grid(self) -> Grid:
        """The parameters that the search varies: none without a search, and never one that is fixed."""
        defaults_alone = self.search == "none" or (self.search == "light" and self.trials == 1)
        grid = {} if defaults_alone else self.own_grid or self.usual_grid
        return {name: tuple(values) for name, values in grid.items() if name not in self.parameters}

    @cached_property
    def grid(self) -> Grid:
        """All that the search varies. A light search has the scaling too, so it runs for every method."""
        if self.search != "light":
            return self.parameter_grid
        others = VIEWS if self.rescale and self.trials > 1 else ()
        return {**self.parameter_grid, SCALING_AXIS: (OWN_SCALING, *others)}

    def grid_point(self, stored: Mapping[str, Any]) -> dict[str, Any]:
        """The grid's own values for a choice that has been through JSON, where a tuple becomes a list."""
        own = {name: {repr(plain(value)): value for value in values} for name, values in self.grid.items()}
        return {name: own[name].get(repr(value), value) for name, value in stored.items()}

    def borrowed(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Of the values that tune `tuned_as`, those that this method has and does not fix itself."""
        return {
            name: value
            for name, value in values.items()
            if (name == SCALING_AXIS or self.names.has(name)) and name not in self.parameters
        }

    def on_dataset(self, name: str, size: Callable[[], int]) -> Self:
        """With the parameters that are fixed on that data set, and the trials that its size allows."""
        tuner, most = self.tuned_as, self.all_trials_up_to
        borrowed = self.borrowed(tuner._fixed_on(name)) if tuner else {}
        return replace(
            self,
            parameters={**borrowed, **self.parameters, **self._fixed_on(name)},
            on={},
            trials=min(self.trials, max(1, self.trials * most // size())) if most else self.trials,
            all_trials_up_to=None,
            tuned_as=tuner and tuner.on_dataset(name, size),
        )

    def base(self, value: Any) -> OwnClass | None:
        """The class that a built-in algorithm's parameter `base` names, if it is the user's."""
        is_reference = isinstance(value, str) and ":" in value and not self.algorithm.is_users
        return self.loader.own_class(value) if is_reference else None

    def own_classes(self, point: Mapping[str, Any]) -> list[OwnClass]:
        """The user's classes that a task may run, on any data set, at this point of a sweep."""
        if isinstance(self.algorithm, OwnClass):
            return [self.algorithm]
        bases = [point["base"]] if "base" in point else self._possible_bases()
        return list({own.name: own for own in map(self.base, bases) if own}.values())

    @property
    def own_select(self) -> OwnMeasure | None:
        return self.select if isinstance(self.select, OwnMeasure) and self.grid else None

    @cached_property
    def setup(self) -> str:
        """A hash of the fixed parameters and the search."""
        grid = self.grid
        if self.own_grid:
            grid = {name: self._spelt_axis(name, values) for name, values in grid.items()}
        effort = (self.trials, self.all_trials_up_to) if self.search == "light" else ()
        search = (self.search, self.select, grid, SEARCH_REVISION, *effort) if grid else None
        tuner = self.tuned_as
        borrowing = [(tuner.algorithm.name, tuner.chain_name, tuner.setup)] if tuner else []
        return digest(self.spelt(self.parameters), search, *borrowing)

    def revision(self, point: Mapping[str, Any]) -> str:
        """That of the algorithm, then of all other code that a task at this point of a sweep runs."""
        bases = [own for own in self.own_classes(point) if own is not self.algorithm]
        parts = [part.revision for part in (self.algorithm, *bases)]
        parts += [f"{step.name} {step.revision}" for step in self.steps]
        if self.own_select:
            parts.append(f"select {self.own_select.revision}")
        if self.tuned_as:
            parts.append(f"as {self.tuned_as.revision({})}")
        return " ".join(parts)

    @property
    def chain_name(self) -> str:
        """Such as "mdfs+*+scut"; empty without steps."""
        return self._joined("*", [step.name for step in self.steps]) if self.steps else ""

    @property
    def name_for_seeds(self) -> str:
        """Without the name of the user's file, so that renaming it moves no figure."""
        has_files = isinstance(own := self.algorithm, OwnClass) and own.code and own.code.footprint.files
        return own.title if has_files else own.name

    def spelt(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self.names.spelt(name, value) for name, value in values.items()}

    def _spelt_axis(self, name: str, values: Sequence[Any]) -> list[Any]:
        spelt = [self.names.spelt(name, value) for value in values]
        return spelt if self.algorithm.is_users else self.algorithm.spelt_axis(name, spelt)

    def default_label(self, estimator: Any = None) -> str:
        steps = [step.name + format_parameters(of_part(step.name, self.parameters)) for step in self.steps]
        if estimator is not None:
            return self._joined(type(estimator).__name__, steps)
        own = self.algorithm.title if self.algorithm.is_users else self.algorithm.name
        return self._joined(own + format_parameters(of_part("", self.parameters)), steps)

    def _joined(self, own: str, steps: Sequence[str]) -> str:
        n_before = sum(step.family != Kind.THRESHOLD for step in self.steps)
        return "+".join([*steps[:n_before], own, *steps[n_before:]])

    def _fixed_on(self, dataset: str) -> Mapping[str, Any]:
        return next((fixed for name, fixed in self.on.items() if fold_name(name) == fold_name(dataset)), {})

    def _possible_bases(self) -> list[Any]:
        fixed = [values["base"] for values in (self.parameters, *self.on.values()) if "base" in values]
        borrowed = self.tuned_as._possible_bases() if self.tuned_as and self.borrowed({"base": None}) else []
        return [*self.grid.get("base", ()), *fixed, *borrowed]
