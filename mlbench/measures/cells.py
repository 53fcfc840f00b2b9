"""What a measure reads."""

from dataclasses import dataclass
from functools import cached_property

from mlbench.arrays import Array
from mlbench.measures.ranking import Ranking
from mlbench.measures.sets import set_measures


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

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.truth, self.scores, self.known)

    @cached_property
    def sets(self) -> dict[str, float]:
        return set_measures(self.truth, self.predicted, self.known)
