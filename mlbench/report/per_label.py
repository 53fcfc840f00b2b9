"""A table of each label's figures, for each algorithm and data set."""

import math
from collections.abc import Iterator

from mlbench.report.analysis.labels import label_figures
from mlbench.report.analysis.results import Results
from mlbench.report.document import Block, Notice, lowered
from mlbench.report.tables.table import DASH, Table
from mlbench.store.predictions import Predictions
from mlbench.unknown import has_unknown

_CAPTION = (
    "Support is the number of test rows with the label{}. Precision, recall and F1 count over all splits, "
    "and AUC is the mean over the splits that define it; a dash marks an undefined figure."
)
_KNOWN_ONLY = " A label's figures use the rows where it is known."


def per_label_blocks(results: Results, predictions: Predictions, prefix: str) -> Iterator[Block]:
    for (dataset, algorithm), entry in results.entries.items():
        if entry.problem:
            continue
        tasks = [task for row in entry.rows if (task := predictions.get(row))]
        if len(tasks) < len(entry.rows):
            yield Notice(no_predictions(algorithm, dataset, "figures for each label"))
            continue
        figures, digits = label_figures(tasks), results.style.digits
        columns = (figures.precision, figures.recall, figures.f1, figures.auc)
        rows = [
            [
                name,
                f"{round(support, 1):,g}",
                *(DASH if math.isnan(value) else f"{value:.{digits}f}" for value in values),
            ]
            for name, support, *values in zip(figures.names, figures.support, *columns, strict=True)
        ]
        name = f"{lowered(dataset, results.datasets)}_{lowered(algorithm, results.algorithms)}"
        yield Table(
            f"{prefix}per-label-{name}",
            f"Each label of {dataset}, by {algorithm}",
            _CAPTION.format(" in one repeat" if results.protocol.repeats > 1 else "")
            + (_KNOWN_ONLY if any(has_unknown(task.truth) for task in tasks) else ""),
            ["Label", "Support", "Precision", "Recall", "F1", "AUC"],
            rows,
        )


def no_predictions(algorithm: str, dataset: str, what: str) -> str:
    remedy = "mlbench run --fresh computes them"
    return f"{algorithm} on {dataset} lacks the predictions that give {what}; {remedy}."
