"""What there is to say about a trained model, as plain values: its manifest, and what `--json` prints."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mlbench.algorithms.probabilistic import Probabilistic
from mlbench.arrays import Array
from mlbench.data.columns.coding import Coding
from mlbench.data.dataset import Dataset
from mlbench.model.model import Predictor
from mlbench.stats.estimate import FEWEST_TO_LEARN, Estimate, HeldOut, Predicted
from mlbench.unknown import known_cells


def of_estimate(found: Estimate, labels: Sequence[str], judged_by: Sequence[str]) -> dict[str, Any]:
    """`labels` are the candidates'. A lead over `prior` counts in the measures of `judged_by`."""
    ahead = [str(name) for name in dict.fromkeys(judged_by) if name in found.ahead]
    return {
        "candidates": dict(zip(labels, map(_number, found.merits), strict=True)),
        "estimate": {str(name): _number(value) for name, value in found.values.items()},
        "interval": {str(name): list(map(_number, ends)) for name, ends in found.intervals.items()},
        "prior": {str(name): _number(value) for name, value in found.baseline.items()},
        "better_than_prior": bool(ahead),
        "better_in": ahead,
    }


def of_labels(
    dataset: Dataset, held_out: HeldOut, predicted: Predicted, predictor: Predictor
) -> dict[str, Any]:
    """Support counts all rows. The other figures come from the held-out ones."""
    true, said = held_out.truth == 1, (predicted.labels == 1) & known_cells(held_out.truth)
    n_true, n_said, n_hits = (cells.sum(axis=0) for cells in (true, said, true & said))
    with np.errstate(invalid="ignore"):
        figures = {
            "precision": n_hits / n_said,
            "recall": n_hits / n_true,
            "f1": 2 * n_hits / (n_true + n_said),
            "auc": held_out.areas(predicted),
            "threshold": np.broadcast_to(_thresholds(predictor, predicted), n_true.shape),
        }
    support, n_known = dataset.Y.sum(axis=0).tolist(), known_cells(dataset.truth).sum(axis=0).tolist()
    labels = [
        {"name": name, "support": support[j], "known": n_known[j]}
        | {figure: _number(values[j]) for figure, values in figures.items()}
        for j, name in enumerate(dataset.label_names)
    ]
    rare = [name for name, n in zip(dataset.label_names, support, strict=True) if n < FEWEST_TO_LEARN]
    return {"labels": labels, "rare_labels": rare}


def _thresholds(predictor: Predictor, predicted: Predicted) -> Array | float:
    """NaN where no fixed score decides, as when a row gets its best few labels."""
    decider = predictor.threshold or predictor.estimator
    if predictor.threshold or isinstance(decider, Probabilistic):
        return getattr(decider, "thresholds_", getattr(decider, "threshold_", math.nan))
    if (scores := predicted.scores) is None:
        return math.nan
    if isinstance(tuned := getattr(decider, "threshold_", None), float):
        return tuned
    for usual in (0.5, 0.0) if (scores > 0).any() else (0.0,):
        if ((scores > usual) == predicted.labels)[scores != usual].all():
            return usual
    return math.nan


def of_columns(dataset: Dataset, coding: Coding) -> dict[str, list[str]]:
    """The names of the table's columns, by what they were used as."""
    used, declared = set(coding.used), set(coding.declared)
    return {
        "labels": [name for name in coding.with_labels if name not in declared],
        "numbers": [column.name for column in coding.columns if column.levels is None],
        "categories": [column.name for column in coding.columns if column.levels is not None],
        "text": list(coding.vocabularies),
        "groups": [dataset.group_column] if dataset.group_column else [],
        "left_out": [name for name in coding.declared if name not in used and name != dataset.group_column],
    }


def _number(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
