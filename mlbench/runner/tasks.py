"""An experiment's tasks: one for each cell and split."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from mlbench.algorithms.entry import libraries_of
from mlbench.algorithms.registry import Listing
from mlbench.data.conditions import kept_rows
from mlbench.data.folds import n_units
from mlbench.data.splits import Split
from mlbench.digests import rows_digest, seed_from
from mlbench.errors import InputError
from mlbench.experiment.cell import Cell
from mlbench.experiment.source import DataSource
from mlbench.machine import installed
from mlbench.measures import OwnMeasure
from mlbench.model.estimators import create_steps, needs_zeros
from mlbench.resources import relative_path
from mlbench.runner.jobs import ScoredJob, SearchJob
from mlbench.runner.outcome import Outcome
from mlbench.spec.identity import Identity
from mlbench.spec.notation import plain
from mlbench.spec.request import Request
from mlbench.store.row import Origin, Result, Row, Search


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
        return self.searcher.row.search.key

    @property
    def number(self) -> int:
        """The split's place in the protocol, counted from 1 through all repeats."""
        return (self.split.repeat - 1) * self.cell.protocol.folds + self.split.fold

    def search_job(self) -> SearchJob:
        rows = self.split.sorted_train
        return SearchJob(**self.searcher._shared_by_jobs("search", rows_digest(rows)), train=rows)

    def fit_job(self, searched: Row | None, keep_predictions: bool) -> ScoredJob:
        cell, split = self.cell, self.split
        point = self.searcher.cell.method.grid_point(searched.search.chosen if searched else {})
        return ScoredJob(
            **self._shared_by_jobs("fit", split.digest, split.repeat),
            train=split.train,
            test=split.test,
            parameters={**(cell.method.borrowed(point) if self.lender else point), **cell.point},
            thresholds=searched.search.thresholds if searched and not (self.lender or cell.point) else {},
            further_measures=cell.further_measures,
            convention=cell.style.convention,
            keep_predictions=keep_predictions,
        )

    def searched(self, outcome: Outcome) -> Row:
        """What the store keeps of the search that this task needs."""
        row = self.searcher.row
        search = replace(outcome.value, key=row.search.key, select=row.search.select)
        return replace(row, search=search, origin=self._origin(outcome, {}))

    def finished(self, outcome: Outcome, searched: Row | None) -> Row:
        """The row with what its job gave, and what its search did."""
        row, before = self.row, self.row.result
        result = replace(outcome.value or before, error=outcome.error)
        result = replace(
            result, n_train=before.n_train, n_test=before.n_test, data_summary=before.data_summary
        )
        search = row.search
        if searched and not self.lender:
            search = replace(
                searched.search,
                key=search.key,
                select=search.select,
                grid=searched.search.grid or search.grid,
            )
        origin = self._origin(outcome, searched.origin.opened if searched else {})
        return replace(row, result=result, search=search, origin=origin)

    def _origin(self, outcome: Outcome, opened_before: Mapping[str, str]) -> Origin:
        """Beside the files that the code read stands its own, since a copy elsewhere may read others."""
        origin, code = outcome.origin or self.row.origin, self.row.request.code_files
        opened = {relative_path(path): value for path, value in origin.opened.items()} | dict(opened_before)
        opened = {path: value for path, value in opened.items() if path not in code}
        return replace(origin, opened=opened and opened | dict(list(code.items())[:1]))

    def _shared_by_jobs(self, *purpose: Any) -> dict[str, Any]:
        cell, dataset = self.cell, self.cell.data.dataset
        # The data enters by its shape alone: a hash of its values would let test rows move a model's seed.
        shapes = (dataset.shape_without_words, dataset.Y.shape)
        return {
            "method": cell.method,
            "data_key": cell.data.key,
            "protocol": cell.protocol,
            "scaling": cell.scaling,
            "seed": seed_from(cell.protocol.seed, *shapes, cell.method.name_for_seeds, *purpose),
            "libraries": list(self.row.origin.libraries),
        }


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def tasks_of(cell: Cell, asked_at: str) -> list[Task]:
    splits, method = cell.data.splits(cell.protocol), cell.method
    if method.grid or any(getattr(step, "folds", 0) for step in create_steps(method, cell.point).values()):
        _check_inner_groups(cell, splits)
    check_unknown(cell)
    common = replace(cell.identity, **cell.data.identity(cell.protocol))
    identities = [replace(on_split(common, split), unseen=_unseen(cell, split)) for split in splits]
    searches = [Search()] * len(splits)
    lenders: Sequence[Task | None] = [None] * len(splits)
    if cell.column.tuned_as and method.tuned_as and method.tuned_as.grid:
        lenders = lending = tasks_of(replace(cell, column=cell.column.tuned_as, point={}), asked_at)
        identities = [
            replace(each, tuned_as=lender.search_key)
            for each, lender in zip(identities, lending, strict=True)
        ]
    elif method.grid:
        # A sweep's points share one search, which runs with the method's own code.
        searched = replace(common, revision=cell.column.revision({}))
        asked = Search(kind=method.search, select=str(method.select), grid=plain(method.grid))
        searches = [
            replace(asked, key=searched.key_of_search(rows_digest(split.sorted_train))) for split in splits
        ]
    request = Request(
        **cell.names,
        **cell.data.files,
        **cell.code,
        cell=key_of_cell(identities),
        variant=cell.column.setup,
        updated=asked_at,
    )
    libraries = libraries_of(method.algorithm.extra) if isinstance(method.algorithm, Listing) else []
    origin = Origin(libraries=installed([*libraries, *cell.footprint.libraries]))
    return [
        Task(cell, split, Row(request, identity, sizes(cell.data, split, identity), search, origin), lender)
        for split, identity, search, lender in zip(splits, identities, searches, lenders, strict=True)
    ]


def check_unknown(cell: Cell) -> None:
    """Refuse, before any training, an algorithm or a measure that cannot leave unknown labels out."""
    condition, in_data = cell.protocol.condition, cell.data.dataset.unknown is not None
    if condition.kind == "unknown" and condition.in_effect:
        cause = "The condition makes some labels unknown"
    else:
        cause = f"{cell.data.name} has unknown labels" if in_data and condition.kind != "candidates" else ""
    if cause:
        needs_zeros(cell.method, cell.point, cause)
    for measure in (*(cell.style.measures if in_data else ()), cell.method.own_select if cause else None):
        if isinstance(measure, OwnMeasure) and measure.function:
            measure.check_takes_unknown()


def on_split(common: Identity, split: Split) -> Identity:
    return replace(common, repeat=split.repeat, fold=split.fold, split=split.digest)


def sizes(data: DataSource, split: Split, task: Identity) -> Result:
    n_train = len(kept_rows(split.train, task.protocol))
    return Result(n_train=n_train, n_test=len(split.test), data_summary=data.summary)


def key_of_cell(tasks: Sequence[Identity]) -> str:
    """Folds follow from the rest of an identity, but a given split does not, nor how unseen labels rank."""
    return tasks[0].key_of_cell(*(task.key for task in tasks if task.protocol.is_given or task.unseen))


def share(tasks: Sequence[Task], shard: str) -> list[Task]:
    """Deal the work out in turn, each cell's splits in a row. Tasks that share a search stay together."""
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", shard.strip())
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"--shard must be I/N with I from 1 to N, not {shard!r}.")
    turns: dict[str, int] = {}
    for task in sorted(
        tasks, key=lambda task: (task.row.task.data, task.row.task.method, task.row.task.setup, task.row.key)
    ):
        turns.setdefault(task.search_key or task.row.key, len(turns))
    index, count = int(match[1]) - 1, int(match[2])
    return [task for task in tasks if turns[task.search_key or task.row.key] % count == index]


def _unseen(cell: Cell, split: Split) -> str:
    """How unseen labels rank is part of a key only where there are any."""
    is_lacking = cell.method.unseen == "last" and cell.data.lacks_a_label(split, cell.protocol)
    return "last" if is_lacking else ""


def _check_inner_groups(cell: Cell, splits: Sequence[Split]) -> None:
    if (groups := cell.data.dataset.units) is None:
        return
    for rows in (kept_rows(split.train, cell.protocol) for split in splits):
        if n_units(len(rows), groups[rows]) < 2:
            raise InputError(
                f"A training part of {cell.data.name} has one group, too few for the folds that "
                f"{cell.method.label} is tuned on."
            )
