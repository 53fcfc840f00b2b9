"""Using a method: tuned and trained on all rows of a data set, it labels new ones."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlbench.arrays import Matrix
from mlbench.data.dataset import Dataset
from mlbench.data.new_rows import NewRows
from mlbench.digests import seed_from
from mlbench.errors import InputError
from mlbench.experiment.cell import Cell
from mlbench.experiment.method import Method
from mlbench.measures import find_measure
from mlbench.model.estimators import check
from mlbench.runner.jobs import Job, Outcome, SearchJob
from mlbench.runner.tasks import check_unknown
from mlbench.spec.notation import format_parameters
from mlbench.steps.registry import STEPS, Kind

logger = logging.getLogger(__name__)

# For a self-tuning algorithm, the value of `decide` that serves a measure.
_DECIDE_FOR = {"hamming_loss": "half", "subset_accuracy": "half"} | dict.fromkeys(
    ("micro_f1", "f1", "example_f1", "accuracy"), "f1"
)


class Failure(RuntimeError):
    """The algorithm failed, for the reason that the message gives."""


@dataclass(frozen=True, eq=False, kw_only=True)
class _LabelJob(Job):
    X_new: Matrix

    def _run(self, training: Dataset, dataset: Dataset) -> Outcome:
        scores, labels = super()._run(training, dataset).value.predict(self.X_new)
        if scores is not None and not np.isfinite(scores).all():
            raise ValueError("The scores hold NaN or infinity.")
        scores = np.full(np.shape(labels), np.nan) if scores is None else scores
        return Outcome((np.asarray(scores, np.float64), np.asarray(labels, np.int64)))


def labelled(cell: Cell, path: Path, identifier: str | None = None) -> pd.DataFrame:
    """For each row of the file: its identifier, its labels' names, each label as 0 or 1, and each score."""
    method, dataset = deciding_for_select(cell.method), cell.data.dataset
    check(method)
    check_unknown(cell)
    new = NewRows.read(path, dataset, identifier, None if cell.data.entry else cell.data.features)
    job: dict[str, Any] = {
        "method": method,
        "data_key": cell.data.key,
        "protocol": cell.protocol,
        "scaling": cell.scaling,
        "seed": seed_from(cell.protocol.seed, method.name_for_seeds),
        "train": np.arange(len(dataset.Y)),
    }
    chosen = {}
    if method.grid:
        logger.info("Tuning %s on %s rows.", method.label, f"{len(dataset.Y):,}")
        chosen = method.grid_point(_done(SearchJob(**job), dataset).chosen)
        logger.info("The search chose %s.", format_parameters(chosen))
    scores, labels = _done(_LabelJob(**job, X_new=new.X, parameters=chosen), dataset)
    names = np.array(dataset.label_names)
    columns = [
        (new.heading, list(new.identifiers)),
        ("labels", ["|".join(names[row == 1]) for row in labels]),
        *zip(dataset.label_names, labels.T, strict=True),
        *zip((f"score_{name}" for name in names), scores.T, strict=True),
    ]
    frame = pd.DataFrame({j: cells for j, (_, cells) in enumerate(columns)})
    return frame.set_axis([heading for heading, _ in columns], axis=1)


def deciding_for_select(method: Method) -> Method:
    """Where there is nothing to search, a measure of decisions that `--select` names sets the threshold."""
    has_threshold = "decide" in method.parameters or any(
        step.family == Kind.THRESHOLD for step in method.steps
    )
    if method.grid or has_threshold or not find_measure(method.select).reads_decisions:
        return method
    if (
        not method.algorithm.is_users
        and "decide" in method.algorithm.defaults
        and method.select in _DECIDE_FOR
    ):
        return replace(method, parameters={**method.parameters, "decide": _DECIDE_FOR[method.select]})
    if method.select in ("macro_f1", "hamming_loss"):
        parameters = {**method.parameters, "scut.measure": method.select}
        return replace(method, steps=(*method.steps, STEPS.index["scut"]), parameters=parameters)
    raise InputError(
        f"{method.label} has no search, and no threshold that can be tuned for {method.select}. "
        "Select macro_f1 or hamming_loss, or add a threshold such as +pcut."
    )


def _done(job: Job, dataset: Dataset) -> Any:
    outcome = job.execute(dataset)
    for warning in outcome.warnings:
        logger.warning("Warning: %s: %s", job.method.label, warning)
    if outcome.error:
        raise Failure(f"{job.method.label} failed: {outcome.error}\n{outcome.traceback}".strip())
    return outcome.value
