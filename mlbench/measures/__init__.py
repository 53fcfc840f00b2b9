"""The measures: predictions in, numbers out.

`truth` and `predicted` are 0/1 arrays of shape (rows, labels); `scores` has the same shape, higher meaning
more relevant. NaN in `truth` is an unknown label, which counts in no measure. A measure that is defined on no
row or label of its input is NaN.
"""

from mlbench.measures.cells import LabelCounts
from mlbench.measures.evaluation import Evaluation, checked_prediction, evaluate, evaluate_all
from mlbench.measures.measure import Measure
from mlbench.measures.registry import (
    COLUMNS,
    CONVENTIONS,
    MEASURES,
    MULANS_OWN,
    OwnMeasure,
    column_of,
    file_name,
    find_measure,
    follows_convention,
    in_words,
    is_always_stored,
    measure_name,
)

__all__ = [
    "COLUMNS",
    "CONVENTIONS",
    "MEASURES",
    "MULANS_OWN",
    "Evaluation",
    "LabelCounts",
    "Measure",
    "OwnMeasure",
    "checked_prediction",
    "column_of",
    "evaluate",
    "evaluate_all",
    "file_name",
    "find_measure",
    "follows_convention",
    "in_words",
    "is_always_stored",
    "measure_name",
]
