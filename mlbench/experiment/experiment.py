"""An experiment: which methods run on which data under which protocol, and how the results are shown."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from mlbench.algorithms.entry import Grid
from mlbench.analysis.paper import Paper
from mlbench.analysis.style import Style
from mlbench.data import Dataset, catalogue, is_named, load
from mlbench.errors import InputError
from mlbench.experiment.method import Method
from mlbench.notation import format_parameters
from mlbench.protocol import Protocol

MAX_SWEEP_POINTS = 10_000


@dataclass(frozen=True, eq=False)
class DataSource:
    """A data set that is loaded when first needed. A named set has a name even where it cannot be had."""

    source: str | Dataset
    labels: str | int | Sequence[str] | None = None
    label: str | None = None

    @cached_property
    def entry(self) -> catalogue.Entry | None:
        named = isinstance(self.source, str) and is_named(self.source)
        return catalogue.find(str(self.source)) if named else None

    @cached_property
    def dataset(self) -> Dataset:
        if isinstance(self.source, Dataset):
            return self.source
        return load(self.source, self.labels)

    @property
    def name(self) -> str:
        return self.label or (self.entry or self.dataset).name

    @property
    def scaling(self) -> str:
        return (self.entry or self.dataset).scaling


@dataclass(frozen=True)
class Cell:
    """One method on one data set: as many tasks as the protocol has splits. `point` is a sweep's setting."""

    data: DataSource
    method: Method
    protocol: Protocol
    scaling: str
    point: Mapping[str, Any] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return self.method.label + format_parameters(self.point)


@dataclass(frozen=True)
class Comparison:
    """Methods that are ranked and tested together. `scaling` None leaves each data set its own."""

    title: str
    datasets: tuple[DataSource, ...]
    methods: tuple[Method, ...]
    protocol: Protocol = field(default_factory=Protocol)
    scaling: str | None = None
    style: Style = field(default_factory=Style)

    def cell(self, data: DataSource, method: Method) -> Cell:
        return Cell(data, method.on_dataset(data.name), self.protocol, self.scaling or data.scaling)

    def cells(self) -> Iterator[Cell]:
        return itertools.starmap(self.cell, itertools.product(self.datasets, self.methods))

    def check(self) -> None:
        _refuse_twins([data.name for data in self.datasets], "data sets", "rename a file")
        _refuse_twins([method.label for method in self.methods], "algorithms", "write Label=name")
        for method in self.methods:
            method.check()


@dataclass(frozen=True)
class Sweep(Comparison):
    """Methods run at every combination of one or two parameters' values.

    A search tunes the other parameters once, with the varied ones at their defaults, for all points.
    """

    axes: Grid = field(default_factory=dict)

    def points(self, method: Method) -> list[dict[str, Any]]:
        axes = method.axes(self.axes)
        return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]

    def cells_of(self, data: DataSource, method: Method) -> list[Cell]:
        points = self.points(method)
        searched = {name: value for name, value in points[0].items() if name in method.grid}
        held = {name: method.defaults().get(name, value) for name, value in searched.items()}
        cell = self.cell(data, replace(method, parameters={**method.parameters, **held}))
        return [replace(cell, point=point) for point in points]

    def cells(self) -> Iterator[Cell]:
        for data, method in itertools.product(self.datasets, self.methods):
            yield from self.cells_of(data, method)

    def check(self) -> None:
        if not 1 <= len(self.axes) <= 2:
            raise InputError(f"A sweep varies one or two parameters, not {len(self.axes)}.")
        if (n_points := math.prod(map(len, self.axes.values()))) > MAX_SWEEP_POINTS:
            raise InputError(f"The sweep has {n_points:,} points; the limit is {MAX_SWEEP_POINTS:,}.")
        for method in self.methods:
            method.check(method.axes(self.axes))


@dataclass(frozen=True)
class Experiment:
    title: str
    comparisons: tuple[Comparison, ...] = ()
    sweeps: tuple[Sweep, ...] = ()
    paper: Paper | None = None

    @property
    def convention(self) -> str:
        return (*self.comparisons, *self.sweeps)[0].style.convention

    def cells(self) -> Iterator[Cell]:
        for part in (*self.comparisons, *self.sweeps):
            yield from part.cells()

    def check(self) -> Self:
        for part in (*self.comparisons, *self.sweeps):
            part.check()
        return self


def _refuse_twins(names: list[str], kind: str, remedy: str) -> None:
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"Two {kind} are called {name}; drop one, or {remedy} to tell them apart.")
