"""The results of a sweep."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from mlbench.arrays import Array
from mlbench.report.analysis import comparison as analysis
from mlbench.report.analysis.results import Results
from mlbench.spec.style import Style
from mlbench.store.predictions import Predictions


@dataclass(frozen=True)
class Surface:
    """One method on one data set, with a column of `results` for each point of the sweep.

    A method that lacks the varied parameters has no axes and one column: a line to compare the others with.
    """

    method: str
    axes: Mapping[str, Sequence[Any]]
    results: Results

    @property
    def dataset(self) -> str:
        return self.results.datasets[0]

    def means(self, measure: str) -> Array:
        shape = [len(axis) for axis in self.axes.values()]
        return analysis.means(self.results, measure).to_numpy().reshape(shape)

    def spreads(self, measure: str) -> Array:
        """Each point's standard deviation over the splits."""
        samples = (self.results.values(self.dataset, point, measure) for point in self.results.algorithms)
        return np.array([sample.std(ddof=1) if len(sample) > 1 else 0 for sample in samples])


@dataclass(frozen=True)
class SweepResults:
    title: str
    style: Style
    surfaces: Sequence[Surface]

    def measured(self, predictions: Predictions) -> Self:
        surfaces = [replace(each, results=each.results.measured(predictions)) for each in self.surfaces]
        return replace(self, surfaces=surfaces)
