"""How long a plan's missing work will take, as far as rows of the same algorithm and data can say."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from mlbench.grouping import grouped
from mlbench.model.search import most_fits
from mlbench.runner.plan import Plan
from mlbench.runner.tasks import Task
from mlbench.store.database import Store
from mlbench.store.row import Row
from mlbench.store.shipped import shipped_rows


@dataclass(frozen=True)
class Estimate:
    """The seconds of each fit, or of a search with its fits; and by label, the tasks without a guide."""

    seconds: list[float]
    unknown: Counter[str]

    def on(self, n_workers: int) -> float:
        return max(sum(self.seconds) / n_workers, *self.seconds)


def estimate(plan: Plan, store: Store) -> Estimate:
    """The store's rows are the best guide, stale ones too. Shipped rows are read only where it has none."""
    tasks = {task.row.key: task for task in plan.missing}.values()
    stored = store.rows_on(task.row.request.dataset for task in tasks)
    guides = grouped((row for row in stored if not row.result.error), _kind)
    if any(_kind(task.row) not in guides and not task.cell.method.algorithm.is_users for task in tasks):
        guides = grouped(shipped_rows(), _kind) | guides
    seconds, unknown = defaultdict[str, float](float), Counter[str]()
    for task in tasks:
        if rows := guides.get(_kind(task.row)):
            seconds[task.search_key or task.row.key] += _fit_seconds(task, rows)
        else:
            unknown[task.row.request.label] += 1
    for key, task in plan.missing_searches.items():
        if rows := guides.get(_kind(task.row)):
            seconds[key] += _search_seconds(task, rows)
    return Estimate(list(seconds.values()), unknown)


def _kind(row: Row) -> tuple[str, ...]:
    return row.task.data, row.task.method, row.task.steps


def _same_setup(task: Task, rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if row.task.setup == task.row.task.setup]


def _growth(task: Task, row: Row) -> float:
    """Time is taken to grow as the training rows do."""
    return task.row.result.n_train / max(row.result.n_train, 1)


def _fit_seconds(task: Task, rows: Sequence[Row]) -> float:
    return fmean(
        (row.result.fit_seconds + row.result.predict_seconds) * _growth(task, row)
        for row in _same_setup(task, rows) or rows
    )


def _search_seconds(task: Task, rows: Sequence[Row]) -> float:
    searched = [row for row in rows if row.search.fits]
    if same := _same_setup(task, searched):
        return fmean(row.search.seconds * _growth(task, row) for row in same)
    # A search's fits share work, so those of another search are a better guide than a fit alone.
    a_fit = [row.search.seconds / row.search.fits * _growth(task, row) for row in searched]
    return most_fits(task.cell.method, task.row.result.n_train) * fmean(a_fit or [_fit_seconds(task, rows)])
