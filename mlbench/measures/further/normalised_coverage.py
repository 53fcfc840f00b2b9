"""Coverage as a share of a row's labels."""

from mlbench.measures.cells import Cells
from mlbench.measures.counting import mean
from mlbench.measures.measure import Measure


def compute(cells: Cells, convention: str) -> float:
    return mean(cells.ranking.normalised_coverage(convention))


MEASURES = [
    Measure(
        "normalised_coverage",
        "Normalised coverage",
        False,
        compute,
        has_conventions=True,
        reads_decisions=False,
    )
]
