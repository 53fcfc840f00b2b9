"""An experiment's tasks: one for each cell and split."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from mlbench.data.conditions import kept_rows
from mlbench.data.folds import n_units
from mlbench.data.splits import Split
from mlbench.digests import rows_digest, seed_from
from mlbench.errors import InputError
from mlbench.experiment.experiment import Cell
from mlbench.experiment.source import on_split
from mlbench.runner.jobs import FitJob, SearchJob
from mlbench.store.row import Row


@dataclass(frozen=True, eq=False)
class Task:
    """`row` is the task's row before its results are known. An ablation borrows the search of `lender`."""

    cell: Cell
    split: Split
    row: Row
    lender: "Task | None" = None

    @property
    def searcher(self) -> "Task":
        return self.lender or self

    @property
    def search_key(self) -> str:
        return self.searcher.row.search_key

    @property
    def number(self) -> int:
        """The split's place in the protocol, counted from 1 through all repeats."""
        return (self.split.repeat - 1) * self.cell.protocol.folds + self.split.fold

    def search_job(self) -> SearchJob:
        cell, rows = self.searcher.cell, self.split.sorted_train
        seed = self.searcher._seed("search", rows_digest(rows))
        return SearchJob(cell.method, cell.data.key, cell.protocol, cell.scaling, seed, rows)

    def fit_job(self, search: dict[str, Any], keep_predictions: bool) -> FitJob:
        cell, split = self.cell, self.split
        chosen = self.searcher.cell.method.grid_point(search.get("chosen", {}))
        parameters = {**(cell.method.borrowed(chosen) if self.lender else chosen), **cell.point}
        seed = self._seed("fit", split.digest, split.repeat)
        return FitJob(
            *(cell.method, cell.data.key, cell.protocol, cell.scaling, seed, split.train),
            test=split.test,
            parameters=parameters,
            further_measures=cell.further_measures,
            convention=cell.style.convention,
            keep_predictions=keep_predictions,
        )

    def _seed(self, *parts: Any) -> int:
        # The data enters by its shape alone: a hash of its values would let test rows move a model's seed.
        dataset = self.cell.data.dataset
        return seed_from(self.row.seed, dataset.shape_without_words, dataset.Y.shape, self.row.method, *parts)


def tasks_of(cell: Cell) -> list[Task]:
    splits, method = cell.data.splits(cell.protocol), cell.method
    if method.grid or any(getattr(step, "folds", 0) for step in method.create_steps(cell.point).values()):
        _check_inner_groups(cell, splits)
    common = cell.row()
    rows = [on_split(common, split) for split in splits]
    if method.tuned_as and method.tuned_as.grid:
        lenders = tasks_of(replace(cell, method=method.tuned_as, point={}))
        return [
            Task(cell, lender.split, replace(row, tuned_as=lender.search_key), lender)
            for row, lender in zip(rows, lenders, strict=True)
        ]
    if method.grid:
        # A sweep's points share one search, which runs with the method's own code.
        searched = replace(common, revision=method.revision({}))
        keys = (searched.key_of_search(rows_digest(split.sorted_train)) for split in splits)
        rows = [replace(row, search_key=key) for row, key in zip(rows, keys, strict=True)]
    return [Task(cell, split, row) for split, row in zip(splits, rows, strict=True)]


def share(tasks: Sequence[Task], shard: str) -> list[Task]:
    """Deal the work out in turn, each cell's splits in a row. Tasks that share a search stay together."""
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", shard.strip())
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"--shard must be I/N with I from 1 to N, not {shard!r}.")
    turns: dict[str, int] = {}
    for task in sorted(
        tasks, key=lambda task: (task.row.data, task.row.method, task.row.setup, task.row.key)
    ):
        turns.setdefault(task.search_key or task.row.key, len(turns))
    index, count = int(match[1]) - 1, int(match[2])
    return [task for task in tasks if turns[task.search_key or task.row.key] % count == index]


def _check_inner_groups(cell: Cell, splits: Sequence[Split]) -> None:
    if (groups := cell.data.dataset.units) is None:
        return
    for rows in (kept_rows(split.train, cell.protocol) for split in splits):
        if n_units(len(rows), groups[rows]) < 2:
            raise InputError(
                f"A training part of {cell.data.name} has one group, too few for the folds that "
                f"{cell.method.label} is tuned on."
            )
