"""Which of an experiment's tasks a store still lacks."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from mlbench.data import DataUnavailable
from mlbench.errors import InputError
from mlbench.experiment.experiment import Experiment
from mlbench.experiment.source import DataSource
from mlbench.grouping import grouped
from mlbench.measures import column_of
from mlbench.runner.outcome import limit_reached
from mlbench.runner.search import most_fits
from mlbench.runner.tasks import Task, share, tasks_of
from mlbench.store.database import Store
from mlbench.store.row import Row, imports_differ
from mlbench.store.shipped import shipped_rows
from mlbench.words import listed

logger = logging.getLogger(__name__)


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
        needed = {task.search_key: task.searcher for task in self.missing if task.search_key}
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
    fold: int | None = None,
    reuse: bool | Sequence[Row] = False,
    fresh: bool = False,
    timeout: float | None = None,
    skip_unavailable: bool = False,
) -> Plan:
    """Load the data and list the work.

    Parameters
    ----------
    shard, fold : only this share of the tasks, or only the split of this number.
    reuse : rows that ship with the package count as finished: all that did not fail, or exactly these.
    fresh : no stored row or search counts.
    timeout : a task that was stopped at this limit or a higher one is not tried again.
    """
    cells = list(experiment.cells())
    unavailable = _unavailable({cell.data: None for cell in cells}) if skip_unavailable else {}
    spellings = [list(map(tasks_of, cell.spellings())) for cell in cells if cell.data.name not in unavailable]
    keys = (task.row.key for cell in spellings for each in cell for task in each)
    known = _known(() if fresh else store.rows(keys), reuse, timeout)
    tasks = _distinct(
        max(cell, key=lambda each: sum(task.row.key in known for task in each)) for cell in spellings
    )
    tasks = _of_fold(tasks, fold) if fold else tasks
    tasks = share(tasks, shard) if shard else tasks
    stale = [
        task
        for task in tasks
        if task.row.key in known and imports_differ(known[task.row.key].imports, task.row.imports)
    ]
    _say_what_has_changed(tasks, known)
    for task in stale:
        known.pop(task.row.key, None)
    done = {
        task: named
        for task in tasks
        if task.row.key in known and (named := _finished(task, known[task.row.key], store))
    }
    # One task may be asked for twice, with other measures.
    missing_keys = {task.row.key for task in tasks if task not in done}
    missing = [task for task in tasks if task.row.key in missing_keys]
    finished = _with_all_measures([row for row in done.values() if row.key not in missing_keys])
    return Plan(tasks, finished, missing, {} if fresh else _searches(missing, stale, store), unavailable)


def _unavailable(sources: Iterable[DataSource]) -> dict[str, str]:
    reasons = {}
    for source in sources:
        try:
            source.dataset  # noqa: B018
        except DataUnavailable as error:
            logger.warning(f"{source.name} is not run. {error}")
            reasons[source.name] = str(error)
    return reasons


def _known(stored: Iterable[Row], reuse: bool | Sequence[Row], timeout: float | None) -> dict[str, Row]:
    """The rows that count, by key. A stored row goes before a shipped one, unless it failed."""
    known = {row.key: row for row in (shipped_rows() if reuse is True else reuse or ())}
    for row in (row for row in stored if reuse or not row.reused):
        if not row.error or (row.key not in known and _waited_long_enough(row, timeout)):
            known[row.key] = row
    return known


def _distinct(cells: Iterable[list[Task]]) -> list[Task]:
    """The first split of every cell goes first, so that errors show early and the time left is soon known."""
    ordered = sorted((task for cell in cells for task in cell), key=lambda task: task.number)
    for same in grouped(ordered, lambda task: task.row.key).values():
        if any(task.row.imports != same[0].row.imports for task in same):
            files = listed(task.row.code_source for task in same)
            raise InputError(
                f"{files} have the same name and code, but import different modules. Rename one."
            )
    alike = grouped(ordered, lambda task: (task.row.key, task.row.dataset, task.row.algorithm))
    return [max(same, key=lambda task: len(task.cell.further_measures)) for same in alike.values()]


def _of_fold(tasks: list[Task], fold: int) -> list[Task]:
    if fold > (most := max((task.number for task in tasks), default=fold)):
        raise InputError(f"There is no fold {fold}: the protocol has {most} split{'s' * (most > 1)}.")
    return [task for task in tasks if task.number == fold]


def _waited_long_enough(failed: Row, timeout: float | None) -> bool:
    limit = limit_reached(failed.error)
    return bool(limit and timeout and float(f"{timeout:g}") <= limit)


def _finished(task: Task, stored: Row, store: Store) -> Row | None:
    """The stored row under the task's names; None if it lacks a measure that no kept predictions give."""
    measures, convention = task.cell.style.measures, task.cell.style.convention
    # From here on, a row that had no record of its imports is held to the present ones.
    row = replace(stored.named_as(task.row), imports=task.row.imports, grid=stored.grid or task.row.grid)
    row = store.predictions.measured(row.stamped(), measures, convention)
    return row if row.error or all(column_of(name, convention) in row.measures for name in measures) else None


def _with_all_measures(rows: list[Row]) -> list[Row]:
    """A task's labels share one stored result, so each gets the measures that any of them was asked for."""
    measures: dict[str, dict[str, float]] = {}
    for row in rows:
        measures.setdefault(row.key, {}).update(row.measures)
    return [
        row if len(row.measures) == len(measures[row.key]) else replace(row, measures=measures[row.key])
        for row in rows
    ]


def _searches(missing: Sequence[Task], stale: Sequence[Task], store: Store) -> dict[str, dict[str, Any]]:
    wanted = {task.search_key: task.searcher.row.imports for task in missing if task.search_key}
    redone = {task.row.search_key for task in stale}
    return {
        key: search
        for key, search in store.searches(wanted).items()
        if key not in redone and not imports_differ(search.get("imports", {}), wanted[key])
    }


def _say_what_has_changed(tasks: Sequence[Task], known: Mapping[str, Row]) -> None:
    notices = []
    for now, then in ((task.row, known[task.row.key]) for task in tasks if task.row.key in known):
        if imports_differ(then.imports, now.imports):
            modules = (
                name
                for name in {**then.imports, **now.imports}
                if then.imports.get(name) != now.imports.get(name)
            )
            notices.append(f"{now.algorithm} runs again: what it imports has changed ({listed(modules)}).")
            continue
        notices += [
            f"The stored rows of {now.algorithm} were computed with {name} {version}, and "
            f"{now.libraries[name]} is installed now. `run --fresh` computes them again."
            for name, version in then.libraries.items()
            if now.libraries.get(name, version) != version
        ]
    for notice in dict.fromkeys(notices):
        logger.warning(notice)
