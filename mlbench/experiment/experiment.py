"""An experiment: which methods run on which data under which protocol, and how the results are shown."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

from mlbench.errors import InputError
from mlbench.experiment.cell import Cell
from mlbench.experiment.method import Method
from mlbench.experiment.source import DataSource
from mlbench.experiment.tuning import refuse_twins
from mlbench.spec.definition import Grid
from mlbench.spec.paper import Paper
from mlbench.spec.protocol import Protocol
from mlbench.spec.style import Style

MAX_SWEEP_POINTS = 10_000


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
        return Cell(data, method, self.protocol, self.scaling or data.scaling, self.style)

    def axes_of(self, method: Method) -> dict[str, list[Any]]:
        """What is varied: nothing but in a sweep."""
        return {}

    def cells(self) -> Iterator[Cell]:
        return itertools.starmap(self.cell, itertools.product(self.datasets, self.methods))

    def check(self) -> None:
        refuse_twins([data.name for data in self.datasets], "data sets", "rename a file")
        refuse_twins([method.label for method in self.methods], "algorithms", "write Label=name")


@dataclass(frozen=True)
class Sweep(Comparison):
    """Methods run at every combination of one or two parameters' values.

    A search tunes the other parameters once, with the varied ones at their defaults, for all points.
    """

    axes: Grid = field(default_factory=dict)

    def axes_of(self, method: Method) -> dict[str, list[Any]]:
        """None for a method that lacks the varied parameters while another has them: it runs as it is."""
        having = [each for each in self.methods if any(map(each.names.has, self.axes))]
        return method.names.axes(self.axes) if not having or any(each is method for each in having) else {}

    def cells_of(self, data: DataSource, method: Method) -> list[Cell]:
        axes = self.axes_of(method)
        held = {name: method.names.defaults.get(name, axes[name][0]) for name in axes if name in method.grid}
        cell = self.cell(data, replace(method, parameters={**method.parameters, **held}))
        return [
            replace(cell, point=dict(zip(axes, values, strict=True)))
            for values in itertools.product(*axes.values())
        ]

    def cells(self) -> Iterator[Cell]:
        for data, method in itertools.product(self.datasets, self.methods):
            yield from self.cells_of(data, method)

    def check(self) -> None:
        if not 1 <= len(self.axes) <= 2:
            raise InputError(f"A sweep varies one or two parameters, not {len(self.axes)}.")
        if (n_points := math.prod(map(len, self.axes.values()))) > MAX_SWEEP_POINTS:
            raise InputError(f"The sweep has {n_points:,} points; the limit is {MAX_SWEEP_POINTS:,}.")
        for method in self.methods:
            self.axes_of(method)


@dataclass(frozen=True)
class Experiment:
    title: str
    comparisons: tuple[Comparison, ...] = ()
    sweeps: tuple[Sweep, ...] = ()
    paper: Paper | None = None
    reuse: bool = False  # whether rows that ship with the package count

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
