"""Sending a plan's missing work to a pool, and storing each result as it comes."""

import logging
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from tqdm import tqdm

from mlbench.runner.jobs import Outcome
from mlbench.runner.plan import Plan, Task
from mlbench.runner.pools import ClusterPool, LocalPool, Pool
from mlbench.store.database import Store
from mlbench.store.row import Row

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Resources:
    """Local processes (all cores by default) or a dask scheduler, and the seconds that a job gets."""

    jobs: int | None = None
    scheduler: str | None = None
    timeout: float | None = None

    def pool(self) -> Pool:
        return (
            ClusterPool(self.scheduler, self.timeout)
            if self.scheduler
            else LocalPool(self.jobs, self.timeout)
        )


def execute(
    plan: Plan,
    store: Store,
    resources: Resources,
    on_progress: Callable[[list[Row]], None] | None = None,
) -> list[Row]:
    """Compute what is missing and return the rows of all the plan's tasks, the failed ones too."""
    store.save(plan.finished)
    if not plan.missing:
        return plan.finished
    n_jobs = plan.n_missing_tasks + len(plan.missing_searches)
    with closing(resources.pool()) as pool, _progress_bar(n_jobs) as bar:
        execution = _Execution(plan, store, pool)
        for n_ended in execution.steps():
            bar.update(n_ended)
            if on_progress:
                on_progress(execution.rows)
    return execution.rows


def _progress_bar(total: int) -> tqdm:
    in_terminal = sys.stderr.isatty()
    layout = "{percentage:3.0f}% |{bar}| {n_fmt}/{total_fmt} jobs, {elapsed} gone, {remaining} left"
    return tqdm(
        total=total, bar_format=layout, smoothing=0, miniters=1, mininterval=0.1 if in_terminal else 60
    )


@dataclass(frozen=True)
class _Step:
    task: Task
    is_search: bool
    is_retry: bool = False


class _Execution:
    def __init__(self, plan: Plan, store: Store, pool: Pool) -> None:
        self.rows = list(plan.finished)
        self._store, self._pool = store, pool
        self._searches = dict(plan.searches)
        self._ready: deque[_Step] = deque()
        self._suspects: deque[_Step] = deque()
        self._running: dict[Future[Outcome], _Step] = {}
        self._names: dict[str, list[Row]] = defaultdict(list)  # one task may have several labels
        self._waiting: dict[str, list[Task]] = defaultdict(list)
        self._said: set[str] = set()
        for task in plan.missing:
            self._names[task.row.key].append(task.row)
            if len(self._names[task.row.key]) == 1:
                self._enqueue(task)

    def steps(self) -> Iterator[int]:
        """Run to the end, yielding how many jobs have just ended."""
        while self._ready or self._running or self._suspects:
            self._fill_pool()
            # The time limit lets Ctrl-C through on Windows.
            for future in wait(self._running, timeout=1, return_when=FIRST_COMPLETED).done:
                yield self._record(self._running.pop(future), _outcome_of(future))

    def _enqueue(self, task: Task) -> None:
        key = task.row.search_key
        if not key or key in self._searches:
            self._ready.append(_Step(task, is_search=False))
            return
        if key not in self._waiting:
            self._ready.append(_Step(task, is_search=True))
        self._waiting[key].append(task)

    def _fill_pool(self) -> None:
        if not self._ready and not self._running:
            self._ready.append(self._suspects.popleft())
        while self._ready and len(self._running) < self._pool.capacity():
            step = self._ready.popleft()
            task = step.task
            chosen = self._searches.get(task.row.search_key, {}).get("chosen", {})
            job = task.search_job() if step.is_search else task.fit_job(chosen)
            self._running[self._pool.submit(job, task.cell.data.dataset)] = step

    def _record(self, step: _Step, outcome: Outcome) -> int:
        if outcome.worker_died and not step.is_retry:
            # Its neighbours may have taken the memory, so it gets one more try with the machine to itself.
            self._suspects.append(replace(step, is_retry=True))
            return 0
        self._announce(step.task.row, outcome)
        key = step.task.row.search_key
        if not step.is_search:
            self._save([step.task], {**self._searches.get(key, {}), **outcome.fields, "error": outcome.error})
            return 1
        tasks = self._waiting.pop(key)
        if outcome.error:
            self._save(tasks, {"error": f"in the search: {outcome.error}"})
            return 1 + len(tasks)
        self._store.save_search(key, outcome.fields)
        self._searches[key] = outcome.fields
        self._ready.extendleft(_Step(task, is_search=False) for task in reversed(tasks))
        return 1

    def _save(self, tasks: list[Task], fields: dict[str, Any]) -> None:
        rows = [replace(row, **fields).stamped() for task in tasks for row in self._names[task.row.key]]
        self._store.save(rows)
        self.rows += rows

    def _announce(self, row: Row, outcome: Outcome) -> None:
        """Say each thing once, however many folds it happens in."""
        notices = [f"Warning from {row.algorithm}: {warning}" for warning in outcome.warnings[:3]]
        if outcome.error:
            notices += [f"{row.algorithm} failed on {row.dataset}: {outcome.error}", outcome.traceback]
        for notice in notices:
            if notice and notice not in self._said:
                self._said.add(notice)
                logger.warning(notice)


def _outcome_of(future: Future[Outcome]) -> Outcome:
    try:
        return future.result()
    except Exception as error:  # the job could not be sent, or a cluster gave up on it
        return Outcome(error=" ".join(f"{type(error).__name__}: {error}".split()))
