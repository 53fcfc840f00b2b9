"""What a measure reads."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

from mlbench.arrays import Array
from mlbench.measures.ranking import Ranking
from mlbench.measures.sets import set_measures


class LabelCounts(NamedTuple):
    """The number of training rows, and how many of them have each label."""

    n_rows: int
    counts: Array

    @classmethod
    def of(cls, Y: Array) -> Self:
        return cls(len(Y), (Y == 1).sum(axis=0))


@dataclass(frozen=True, eq=False)
class Cells:
    """Arrays of shape (rows, labels), and the work that measures share on them.

    `scores` are finite numbers, and the others are booleans. `truth` and `predicted` are false where a cell
    is not `known`. Every row has a known cell. `scores` is None only for a measure that reads decisions.
    """

    truth: Array
    known: Array
    scores: Array
    predicted: Array
    training: LabelCounts | None = None

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.truth, self.scores, self.known)

    @cached_property
    def sets(self) -> dict[str, float]:
        return set_measures(self.truth, self.predicted, self.known)
