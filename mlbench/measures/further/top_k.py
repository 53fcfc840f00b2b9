"""Measures of each row's k best labels."""

from mlbench.measures.cells import Cells
from mlbench.measures.counting import mean
from mlbench.measures.measure import Measure


def precision_at(cells: Cells, convention: str, k: int) -> float:
    return mean(cells.ranking.precision_at(k))


def ndcg_at(cells: Cells, convention: str, k: int) -> float:
    return mean(cells.ranking.ndcg_at(k))


MEASURES = [
    Measure("precision@K", "Precision@K", True, precision_at, reads_decisions=False),
    Measure("ndcg@K", "nDCG@K", True, ndcg_at, reads_decisions=False),
]
