"""The area under one ROC curve of all cells."""

from mlbench.measures.cells import Cells
from mlbench.measures.labels import label_auc
from mlbench.measures.measure import Measure


def micro_auc(cells: Cells, convention: str) -> float:
    as_one_label = (part.reshape(-1, 1) for part in (cells.truth, cells.scores, cells.known))
    return float(label_auc(*as_one_label)[0])


MEASURES = [Measure("micro_auc", "Micro AUC", True, micro_auc, reads_decisions=False)]
