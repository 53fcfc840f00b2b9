"""Which of an experiment's tasks a store still lacks."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from mlbench.data import DataUnavailable
from mlbench.errors import InputError
from mlbench.experiment.experiment import Experiment
from mlbench.experiment.source import DataSource
from mlbench.grouping import grouped
from mlbench.measures import column_of
from mlbench.model.estimators import check
from mlbench.model.search import most_fits
from mlbench.runner.outcome import limit_reached
from mlbench.runner.tasks import Task, now, share, tasks_of
from mlbench.store.database import Store
from mlbench.store.row import Row
from mlbench.store.shipped import shipped_rows
from mlbench.store.staleness import Staleness, library_versions
from mlbench.words import listed

logger = logging.getLogger(__name__)


@dataclass
class Plan:
    """`finished` has the rows, under this experiment's names, of the tasks that need no computing."""

    tasks: list[Task]
    finished: list[Row]
    missing: list[Task]
    searches: dict[str, Row]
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
        searching = (
            most_fits(task.cell.method, task.row.result.n_train) for task in self.missing_searches.values()
        )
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
    keep_predictions: bool = True,
    skip_unavailable: bool = False,
) -> Plan:
    """Check the methods, load the data and list the work.

    Parameters
    ----------
    shard, fold : only this share of the tasks, or only the split of this number.
    reuse : rows that ship with the package count as finished: all that did not fail, or exactly these.
    fresh : no stored row or search counts.
    timeout : a task that was stopped at this limit or a higher one is not tried again.
    keep_predictions : a task whose predictions have been lost is computed again.
    """
    for part in (*experiment.comparisons, *experiment.sweeps):
        for method in part.methods:
            check(method, part.axes_of(method))
    cells, asked_at = list(experiment.cells()), now()
    unavailable = _unavailable({cell.data: None for cell in cells}) if skip_unavailable else {}
    tasks = _distinct(tasks_of(cell, asked_at) for cell in cells if cell.data.name not in unavailable)
    tasks = _of_fold(tasks, fold) if fold else tasks
    tasks = share(tasks, shard) if shard else tasks
    reuse = reuse or experiment.reuse
    known = _known(() if fresh else store.rows(task.row.key for task in tasks), reuse, timeout)
    stored = {
        task: replace(known[task.row.key], request=task.row.request)
        for task in tasks
        if task.row.key in known
    }
    staleness = Staleness()
    stale = {task: why for task, row in stored.items() if (why := staleness.of_result(row))}
    stale |= dict(_of_other_libraries(tasks, stored))
    lost = {
        task: "its predictions are missing or damaged"
        for task, row in stored.items()
        if keep_predictions and store.predictions.are_lost(row)
    }
    for notice in dict.fromkeys(
        f"{task.cell.column.label} runs again: {why}." for task, why in (lost | stale).items()
    ):
        logger.warning(notice)
    usable = (task for task in stored if task not in stale and task not in lost)
    done = {task: row for task in usable if (row := _with_its_measures(task, stored[task], store))}
    # One task may be asked for twice, with other measures.
    missing_keys = {task.row.key for task in tasks if task not in done}
    missing = [task for task in tasks if task.row.key in missing_keys]
    finished = _sharing_measures([row for row in done.values() if row.key not in missing_keys])
    searchers = {task.search_key: task.searcher.row for task in missing if task.search_key and not fresh}
    redone = {task.row.search.key for task in stale}
    searches = {
        key: found
        for key, found in store.searches(searchers.keys() - redone).items()
        if not staleness.of_result(replace(found, request=searchers[key].request))
    }
    return Plan(tasks, finished, missing, searches, unavailable)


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
    for row in (row for row in stored if reuse or not row.origin.reused):
        if not row.result.error or (row.key not in known and _waited_long_enough(row, timeout)):
            known[row.key] = row
    return known


def _distinct(cells: Iterable[list[Task]]) -> list[Task]:
    """The first split of every cell goes first, so that errors show early and the time left is soon known."""
    ordered = sorted((task for cell in cells for task in cell), key=lambda task: task.number)
    alike = grouped(ordered, lambda task: (task.row.key, task.row.request.dataset, task.row.request.label))
    return [max(same, key=lambda task: len(task.cell.further_measures)) for same in alike.values()]


def _of_fold(tasks: list[Task], fold: int) -> list[Task]:
    if fold > (most := max((task.number for task in tasks), default=fold)):
        raise InputError(f"There is no fold {fold}: the protocol has only {most}.")
    return [task for task in tasks if task.number == fold]


def _waited_long_enough(failed: Row, timeout: float | None) -> bool:
    limit = limit_reached(failed.result.error)
    return bool(limit and timeout and float(f"{timeout:g}") <= limit)


def _of_other_libraries(tasks: Sequence[Task], stored: Mapping[Task, Row]) -> Iterator[tuple[Task, str]]:
    """The rows that would mix two versions of a library in a cell. A finished cell stays, with a notice."""
    staying: dict[str, list[str]] = {}
    for cell in grouped(tasks, lambda task: task.row.request.name).values():
        rows = {task: stored[task] for task in cell if task in stored and not stored[task].result.error}
        is_unmixed = all(len(found) == 1 for found in library_versions(rows.values()).values())
        stays = is_unmixed and all(task in stored for task in cell)
        for task, row in rows.items():
            present = task.row.origin.libraries
            for name, then in row.origin.libraries.items():
                if present.get(name, then) == then:
                    continue
                change = f"computed with {name} {then}, and {present[name]} is installed now"
                if not stays:
                    yield task, f"some of its rows were {change}"
                elif not row.origin.reused:
                    staying.setdefault(change, []).append(task.cell.column.label)
    for change, labels in staying.items():
        logger.warning(
            f"The stored rows of {listed(labels)} were {change}. `run --fresh` computes them again."
        )


def _with_its_measures(task: Task, stored: Row, store: Store) -> Row | None:
    """None if it lacks a measure that no kept predictions give."""
    measures, convention = task.cell.style.measures, task.cell.style.convention
    row = store.predictions.measured(stored, measures, convention)
    has_all = all(column_of(name, convention) in row.result.measures for name in measures)
    return row if row.result.error or has_all else None


def _sharing_measures(rows: list[Row]) -> list[Row]:
    """A task's labels share one stored result, so each gets the measures that any of them was asked for."""
    measures: dict[str, dict[str, float]] = {}
    for row in rows:
        measures.setdefault(row.key, {}).update(row.result.measures)
    return [row.with_result(measures=measures[row.key]) for row in rows]
