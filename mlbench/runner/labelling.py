"""Using a method: tuned and trained on all rows of a data set, it labels new ones."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlbench.arrays import Matrix
from mlbench.data.dataset import Dataset
from mlbench.data.new_rows import NewRows
from mlbench.digests import seed_from
from mlbench.experiment.experiment import Cell
from mlbench.runner.features import prepared_features
from mlbench.runner.jobs import Job, Outcome, SearchJob
from mlbench.spec.notation import format_parameters

logger = logging.getLogger(__name__)


class Failure(RuntimeError):
    """The algorithm failed, for the reason that the message gives."""


@dataclass(frozen=True, eq=False, kw_only=True)
class _LabelJob(Job):
    X_new: Matrix
    parameters: Mapping[str, Any]

    def _run(self, training: Dataset, dataset: Dataset) -> Outcome:
        X, X_new = prepared_features(training.X, self.X_new, self.scaling, training.words)
        chain = self.method.chain(self.parameters, self.seed).fit(X, training.Y, training.units)
        scores, labels = chain.predict(X_new)
        if scores is None:
            scores = np.full(labels.shape, np.nan)
        elif not np.isfinite(scores).all():
            raise ValueError("The scores hold NaN or infinity.")
        return Outcome({"scores": np.asarray(scores, np.float64), "labels": np.asarray(labels, np.int64)})


def labelled(cell: Cell, path: Path, identifier: str | None = None) -> pd.DataFrame:
    """For each row of the file: its identifier, its labels' names, each label as 0 or 1, and each score."""
    method, dataset = cell.method, cell.data.dataset
    new = NewRows.read(path, dataset, identifier, None if cell.data.entry else cell.data.features)
    seed = seed_from(cell.protocol.seed, method.algorithm.name)
    common = (method, cell.data.key, cell.protocol, cell.scaling, seed, np.arange(len(dataset.Y)))
    chosen = {}
    if method.grid:
        logger.info("Tuning %s on %s rows.", method.label, f"{len(dataset.Y):,}")
        chosen = method.grid_point(_done(SearchJob(*common), dataset)["chosen"])
        logger.info("The search chose %s.", format_parameters(chosen))
    found = _done(_LabelJob(*common, X_new=new.X, parameters=chosen), dataset)
    names = np.array(dataset.label_names)
    columns = [
        (new.heading, list(new.identifiers)),
        ("labels", ["|".join(names[row == 1]) for row in found["labels"]]),
        *zip(dataset.label_names, found["labels"].T, strict=True),
        *zip((f"score_{name}" for name in names), found["scores"].T, strict=True),
    ]
    frame = pd.DataFrame({j: cells for j, (_, cells) in enumerate(columns)})
    return frame.set_axis([heading for heading, _ in columns], axis=1)


def _done(job: Job, dataset: Dataset) -> dict[str, Any]:
    outcome = job.execute(dataset)
    for warning in outcome.warnings:
        logger.warning("Warning: %s: %s", job.method.label, warning)
    if outcome.error:
        raise Failure(f"{job.method.label} failed: {outcome.error}\n{outcome.traceback}".strip())
    return outcome.fields
