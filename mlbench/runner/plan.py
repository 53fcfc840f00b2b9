"""An experiment's tasks, and which of them a store still lacks."""

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from mlbench.data import DataUnavailable
from mlbench.digests import rows_digest, seed_from
from mlbench.errors import InputError
from mlbench.experiment.experiment import Cell, DataSource, Experiment
from mlbench.experiment.splits import Split, splits_of
from mlbench.resources import BUNDLED, PAPERS
from mlbench.runner.jobs import Job
from mlbench.runner.search import most_fits
from mlbench.store.database import Store
from mlbench.store.exchange import read_csv
from mlbench.store.row import Row, data_summary, planned_row

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Task:
    cell: Cell
    split: Split
    row: Row

    def search_job(self) -> Job:
        rows = self.split.sorted_train
        return Job(self.cell.method, self.cell.scaling, self._seed("search", rows_digest(rows)), rows)

    def fit_job(self, chosen: dict[str, Any]) -> Job:
        method, split = self.cell.method, self.split
        parameters = {**method.grid_point(chosen), **self.cell.point}
        seed = self._seed("fit", split.digest, split.repeat)
        return Job(method, self.cell.scaling, seed, split.train, split.test, parameters)

    def _seed(self, *parts: Any) -> int:
        # The data enters by its shape alone: a hash of its values would let test rows move a model's seed.
        dataset = self.cell.data.dataset
        return seed_from(self.row.seed, dataset.X.shape, dataset.Y.shape, self.row.method, *parts)


@dataclass
class Plan:
    """`finished` has the rows, under this experiment's names, of the tasks that need no computing."""

    tasks: list[Task]
    finished: list[Row]
    missing: list[Task]
    searches: dict[str, dict[str, Any]]
    unavailable: dict[str, str] = field(default_factory=dict)

    @property
    def n_missing_tasks(self) -> int:
        return len({task.row.key for task in self.missing})

    @property
    def missing_searches(self) -> dict[str, Task]:
        needed = {task.row.search_key: task for task in self.missing if task.row.search_key}
        return {key: task for key, task in needed.items() if key not in self.searches}

    @property
    def most_fits(self) -> int:
        searching = (most_fits(task.cell.method, task.row.n_train) for task in self.missing_searches.values())
        return self.n_missing_tasks + sum(searching)


def make_plan(
    experiment: Experiment,
    store: Store,
    *,
    shard: str | None = None,
    reuse: bool = False,
    skip_unavailable: bool = False,
) -> Plan:
    """Load the data and list the work. With `reuse`, rows that ship with the package count as finished."""
    stored = [row for row in store.rows() if not row.error and (reuse or not row.reused)]
    known = {row.key: row for row in (*(shipped_rows() if reuse else ()), *stored)}
    cells = list(experiment.cells())
    unavailable = _unavailable({cell.data: None for cell in cells}) if skip_unavailable else {}
    tasks = _tasks([cell for cell in cells if cell.data.name not in unavailable])
    if shard:
        tasks = _share(tasks, shard)
    finished = [known[task.row.key].named_as(task.row) for task in tasks if task.row.key in known]
    missing = [task for task in tasks if task.row.key not in known]
    return Plan(tasks, finished, missing, store.searches(), unavailable)


def shipped_rows() -> list[Row]:
    paths = [BUNDLED / "results" / paper / "folds.csv" for paper in PAPERS]
    return [
        replace(row, reused=True)
        for path in paths
        if path.exists()
        for row in read_csv(path)
        if not row.error
    ]


def _unavailable(sources: Iterable[DataSource]) -> dict[str, str]:
    reasons = {}
    for source in sources:
        try:
            source.dataset  # noqa: B018
        except DataUnavailable as error:
            logger.warning(f"{source.name} is not run. {error}")
            reasons[source.name] = str(error)
    return reasons


def _tasks(cells: Sequence[Cell]) -> list[Task]:
    splits = cache(lambda data, protocol: splits_of(data.dataset, protocol))
    summary = cache(lambda data: data_summary(data.dataset))
    numbered = [
        (number, Task(cell, split, planned_row(cell, split, summary(cell.data))))
        for cell in cells
        for number, split in enumerate(splits(cell.data, cell.protocol))
    ]
    # The first split of every cell goes first, so that errors show early and the time left is soon known.
    numbered.sort(key=lambda pair: pair[0])
    return list({(task.row.key, task.row.dataset, task.row.algorithm): task for _, task in numbered}.values())


def _share(tasks: list[Task], shard: str) -> list[Task]:
    """Deal the work out in turn, each cell's splits in a row. Tasks that share a search stay together."""
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", shard.strip())
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"--shard must be I/N with I from 1 to N, not {shard!r}.")
    turns: dict[str, int] = {}
    for task in sorted(
        tasks, key=lambda task: (task.row.data, task.row.method, task.row.setup, task.row.key)
    ):
        turns.setdefault(task.row.search_key or task.row.key, len(turns))
    index, count = int(match[1]) - 1, int(match[2])
    return [task for task in tasks if turns[task.row.search_key or task.row.key] % count == index]
