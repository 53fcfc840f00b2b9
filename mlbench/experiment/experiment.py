"""An experiment: which methods run on which data under which protocol, and how the results are shown."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from mlbench.algorithms.entry import Grid
from mlbench.errors import InputError
from mlbench.experiment.method import Method
from mlbench.experiment.parameters import SPELLINGS
from mlbench.experiment.source import DataSource
from mlbench.measures import is_always_stored
from mlbench.resources import relative_path
from mlbench.spec.notation import format_parameters, plain
from mlbench.spec.paper import Paper
from mlbench.spec.protocol import Protocol
from mlbench.spec.style import Style
from mlbench.store.row import Row

MAX_SWEEP_POINTS = 10_000


@dataclass(frozen=True)
class Cell:
    """One method on one data set: as many tasks as the protocol has splits. `point` is a sweep's setting."""

    data: DataSource
    method: Method
    protocol: Protocol
    scaling: str
    style: Style = field(default_factory=Style)
    point: Mapping[str, Any] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return self.method.label + format_parameters(self.point)

    @property
    def further_measures(self) -> tuple[str, ...]:
        """Those asked for beyond the 14 that every task stores."""
        return tuple(
            measure for measure in self.style.measures if not is_always_stored(measure, self.style.convention)
        )

    def row(self) -> Row:
        """What the cell's rows have in common, whatever their split."""
        method, footprint = self.method, self.method.footprint(self.point)
        row = replace(
            self.data.row(self.protocol, self.scaling),
            algorithm=self.label,
            method=method.algorithm.name,
            steps=method.chain_name,
            revision=method.revision(self.point),
            setup=method.setup,
            variant=method.variant,
            sweep=plain(method.spelt(self.point)),
            tuned_like=method.tuned_as.label if method.tuned_as and method.tuned_as.grid else "",
            code_files={relative_path(path): value for path, value in footprint.files.items()},
            imports=dict(footprint.imports),
            libraries=dict(footprint.libraries),
        )
        searched = {"search": method.search, "select": str(method.select), "grid": plain(method.grid)}
        return replace(row, **searched) if method.grid else row

    def spellings(self) -> list[Self]:
        """This cell, and the same with its whole numbers spelt as stored rows may have them."""
        methods = [self.method, *(replace(self.method, spelling=spelling) for spelling in SPELLINGS[1:])]
        distinct = {(method.setup, repr(method.spelt(self.point))): method for method in reversed(methods)}
        return [
            replace(self, method=method)
            for method in methods
            if any(method is each for each in distinct.values())
        ]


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
        return Cell(
            data, method.on_dataset(data.name), self.protocol, self.scaling or data.scaling, self.style
        )

    def cells(self) -> Iterator[Cell]:
        return itertools.starmap(self.cell, itertools.product(self.datasets, self.methods))

    def check(self) -> None:
        refuse_twins([data.name for data in self.datasets], "data sets", "rename a file")
        refuse_twins([method.label for method in self.methods], "algorithms", "write Label=name")
        for method in self.methods:
            method.check()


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
        held = {name: method.defaults().get(name, axes[name][0]) for name in axes if name in method.grid}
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
            method.check(self.axes_of(method))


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


def refuse_twins(names: list[str], kind: str, remedy: str) -> None:
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"Two {kind} are called {name}; drop one, or {remedy} to tell them apart.")
