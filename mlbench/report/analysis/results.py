"""The cells of one comparison."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mlbench.arrays import Array
from mlbench.spec.protocol import Protocol
from mlbench.spec.style import Style
from mlbench.store.row import Row
from mlbench.store.selection import Entry


@dataclass(frozen=True)
class Results:
    """A comparison's entries, by data set and algorithm."""

    title: str
    protocol: Protocol
    style: Style
    entries: Mapping[tuple[str, str], Entry]

    @property
    def datasets(self) -> list[str]:
        return list(dict.fromkeys(dataset for dataset, _ in self.entries))

    @property
    def algorithms(self) -> list[str]:
        return list(dict.fromkeys(algorithm for _, algorithm in self.entries))

    def rows(self, dataset: str | None = None, algorithm: str | None = None) -> list[Row]:
        """The rows of the complete entries, of one data set or algorithm if named."""
        return [
            row
            for (its_dataset, its_algorithm), entry in self.entries.items()
            if dataset in (None, its_dataset) and algorithm in (None, its_algorithm) and not entry.problem
            for row in entry.rows
        ]

    def values(self, dataset: str, algorithm: str, measure: str) -> Array:
        """The measure on each split that defines it. The true labels alone decide that, so values pair."""
        values = self.entries[dataset, algorithm].values(measure, self.style.convention)
        return values[~np.isnan(values)]

    def with_control(self, control: str | None) -> Self:
        """The same results with this control, or with none if it is not among them."""
        return replace(
            self, style=replace(self.style, control=control if control in self.algorithms else None)
        )

    def only(self, datasets: Sequence[str] = (), algorithms: Sequence[str] = ()) -> Self:
        """Keep the named data sets and algorithms, in the order given; all of them where none is named."""
        keys = (
            (dataset, algorithm)
            for dataset in datasets or self.datasets
            for algorithm in algorithms or self.algorithms
        )
        kept = replace(self, entries={key: self.entries[key] for key in keys if key in self.entries})
        return kept.with_control(self.style.control)
