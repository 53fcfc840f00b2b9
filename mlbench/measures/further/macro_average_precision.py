"""The mean over the labels of the area under their precision-recall curves."""

from mlbench.measures.cells import Cells
from mlbench.measures.counting import mean_of_defined
from mlbench.measures.labels import label_average_precision
from mlbench.measures.measure import Measure


def compute(cells: Cells, convention: str) -> float:
    return mean_of_defined(label_average_precision(cells.truth, cells.scores, cells.known))


MEASURES = [
    Measure("macro_average_precision", "Macro average precision", True, compute, reads_decisions=False)
]
