"""How each label fares, over an algorithm's splits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlbench.arrays import Array
from mlbench.measures.labels import label_auc
from mlbench.store.predictions import TaskPredictions
from mlbench.unknown import known_cells


@dataclass(frozen=True)
class LabelFigures:
    """One value a label in each array; NaN where undefined. `support` counts true test rows a repeat."""

    names: Sequence[str]
    support: Array
    precision: Array
    recall: Array
    f1: Array
    auc: Array


def label_figures(tasks: Sequence[TaskPredictions]) -> LabelFigures:
    """Counts are pooled, as a rare label is absent from many folds. Scores of two models do not pool."""
    n_true, n_predicted, n_hits = np.sum(list(map(_counts, tasks)), axis=0)
    areas = np.array([label_auc(task.truth == 1, task.scores, known_cells(task.truth)) for task in tasks])
    return LabelFigures(
        tasks[0].label_names,
        n_true / len({task.repeat for task in tasks}),
        _over(n_hits, n_predicted),
        _over(n_hits, n_true),
        _over(2 * n_hits, n_true + n_predicted),
        _over(np.nansum(areas, axis=0), np.isfinite(areas).sum(axis=0)),
    )


def _counts(task: TaskPredictions) -> list[Array]:
    true, predicted = task.truth == 1, (task.predicted == 1) & known_cells(task.truth)
    return [cells.sum(axis=0) for cells in (true, predicted, true & predicted)]


def _over(numerator: Array, count: Array) -> Array:
    return numerator / np.where(count > 0, count, np.nan)
