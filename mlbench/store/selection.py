"""From stored rows to comparisons in which every cell of a data set ran on the same splits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mlbench.arrays import Array
from mlbench.measures import column_of
from mlbench.protocol import Protocol
from mlbench.store.columns import grouped, recency
from mlbench.store.row import Row


@dataclass(frozen=True)
class Entry:
    """One algorithm's rows on one data set, in split order. Unless all are there, `problem` says why."""

    rows: tuple[Row, ...] = ()
    problem: str = "not run"

    @classmethod
    def of(cls, rows: Sequence[Row], protocol: Protocol) -> Self:
        newest = (
            max(task, key=recency) for task in grouped(rows, lambda row: (row.repeat, row.fold)).values()
        )
        ordered = tuple(sorted(newest, key=lambda row: (row.repeat, row.fold)))
        errors = [row.error for row in ordered if row.error]
        if errors:
            return cls(ordered, f"failed on {len(errors)} of {protocol.n_splits} splits ({errors[0][:200]})")
        if len(ordered) < protocol.n_splits:
            return (
                cls(ordered, f"unfinished ({len(ordered)} of {protocol.n_splits} splits)") if rows else cls()
            )
        return cls(ordered, "")

    def values(self, measure: str, convention: str) -> Array:
        """One value a split, NaN where the measure is undefined; empty for an incomplete entry."""
        return np.array(
            [] if self.problem else [row.measures[column_of(measure, convention)] for row in self.rows]
        )
