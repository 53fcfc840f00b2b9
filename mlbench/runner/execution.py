"""Sending a plan's missing work to a pool, and storing each result as it comes."""

import logging
import signal
import threading
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any

from threadpoolctl import threadpool_limits

from mlbench import devices
from mlbench.errors import InputError
from mlbench.grouping import grouped
from mlbench.progress import progress_bar
from mlbench.runner import logs
from mlbench.runner.outcome import Outcome
from mlbench.runner.plan import Plan
from mlbench.runner.pools import ClusterPool, LocalPool, Pool
from mlbench.runner.tasks import Task
from mlbench.runner.worker import Worker
from mlbench.store.database import Store
from mlbench.store.row import Row
from mlbench.words import listed

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Resources:
    """Local processes (all cores by default) or a dask scheduler, the seconds that a job gets, and disk."""

    jobs: int | None = None
    scheduler: str | None = None
    timeout: float | None = None
    keep_predictions: bool = True
    started: Worker | None = None

    def pool(self) -> Pool:
        return (
            ClusterPool(self.scheduler, self.timeout)
            if self.scheduler
            else LocalPool(self.jobs, self.timeout, self.started)
        )


def execute(
    plan: Plan,
    store: Store,
    resources: Resources,
    on_progress: Callable[[list[Row]], None] | None = None,
) -> list[Row]:
    """Compute what is missing and return the rows of all the plan's tasks, the failed ones too."""
    store.save(plan.finished)
    kept = {row.key for row in plan.finished if row.result.predictions}
    for task in (task for task in plan.tasks if task.row.key in kept):
        store.predictions.save_label_names(task.row, task.cell.data.dataset.label_names)
    if not plan.missing:
        return plan.finished
    n_jobs = plan.n_missing_tasks + len(plan.missing_searches)
    with _cleaning_up_on_sigterm(), closing(resources.pool()) as pool, progress_bar(n_jobs) as bar:
        execution = _Execution(plan, store, pool, resources.keep_predictions)
        for n_ended in execution.steps():
            bar.update(n_ended)
            if on_progress:
                on_progress(execution.rows)
    for notice in execution.unconverged.notices():
        logger.warning(notice)
    return execution.rows


def debug(plan: Plan) -> list[Row]:
    """Run the missing tasks in this process, where a debugger reaches them. The first failure is raised."""
    devices.check()
    searches, rows = dict(plan.searches), []
    for task in plan.missing:
        dataset = task.cell.data.dataset
        logger.info(f"{task.row.request.label} on {task.row.place}")
        task.fit_job(None, keep_predictions=False).warm_up(dataset)
        try:
            with threadpool_limits(1), devices.one_thread():
                if task.search_key and task.search_key not in searches:
                    searches[task.search_key] = task.searched(task.search_job().run(dataset))
                searched = searches.get(task.search_key)
                outcome = task.fit_job(searched, keep_predictions=False).run(dataset)
            if outcome.measure_error:
                raise InputError(outcome.measure_error)
        except Exception as error:
            error.add_note(f"{task.row.request.label} failed on {task.row.place}.")
            raise
        rows.append(task.finished(outcome, searched))
    return rows


class _Terminated(BaseException):
    pass


@contextmanager
def _cleaning_up_on_sigterm() -> Iterator[None]:
    """A worker whose fit holds the GIL cannot notice that its caller has gone, so the caller must end it."""
    if (
        threading.current_thread() is not threading.main_thread()
        or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
    ):
        yield
        return

    def unwind(*_: Any) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        raise _Terminated

    signal.signal(signal.SIGTERM, unwind)
    try:
        yield
    except _Terminated:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


@dataclass(frozen=True)
class _Step:
    task: Task
    is_search: bool
    is_retry: bool = False


class _Unconverged:
    """Counts each method's fits and searches, and those of them that did not converge."""

    def __init__(self) -> None:
        self._all: Counter[tuple[str, str]] = Counter()
        self._warned: Counter[tuple[str, str]] = Counter()
        self._first_warning: dict[str, str] = {}

    def count(self, label: str, kind: str, warnings: tuple[str, ...]) -> None:
        self._all[label, kind] += 1
        if warnings:
            self._warned[label, kind] += 1
            self._first_warning.setdefault(label, warnings[0])

    def notices(self) -> Iterator[str]:
        for label, warning in self._first_warning.items():
            shares = [
                f"{self._warned[label, kind]:,} of {self._all[label, kind]:,} {kind}"
                for kind in ("fits", "searches")
                if self._warned[label, kind]
            ]
            yield f"{label} did not converge in {' and '.join(shares)}: {warning}"


class _Execution:
    def __init__(self, plan: Plan, store: Store, pool: Pool, keep_predictions: bool) -> None:
        self.rows, self.unconverged = list(plan.finished), _Unconverged()
        self._store, self._pool, self._keep_predictions = store, pool, keep_predictions
        self._searches = dict(plan.searches)
        self._ready: deque[_Step] = deque()
        self._suspects: deque[_Step] = deque()
        self._running: dict[Future[Outcome], _Step] = {}
        self._twins = grouped(plan.missing, lambda task: task.row.key)  # one task may have several names
        self._waiting: dict[str, list[Task]] = defaultdict(list)
        self._said: set[str] = set()
        for task, *_ in self._twins.values():
            self._enqueue(task)

    def steps(self) -> Iterator[int]:
        """Run to the end, yielding how many jobs have just ended."""
        while self._ready or self._running or self._suspects:
            self._fill_pool()
            # The time limit lets Ctrl-C through on Windows.
            for future in wait(self._running, timeout=1, return_when=FIRST_COMPLETED).done:
                yield self._record(self._running.pop(future), self._outcome_of(future))

    def _enqueue(self, task: Task) -> None:
        key = task.search_key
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
            search = self._searches.get(task.search_key)
            job = task.search_job() if step.is_search else task.fit_job(search, self._keep_predictions)
            title = f"{task.row.request.label} {task.row.place} {'search' if step.is_search else 'fit'}"
            job = replace(job, log_stem=logs.stem_in(self._store.folder, title))
            self._running[self._pool.submit(job, task.cell.data.dataset)] = step

    def _record(self, step: _Step, outcome: Outcome) -> int:
        if outcome.worker_died and not step.is_retry:
            # Its neighbours may have taken the memory, so it gets one more try with the machine to itself.
            self._suspects.append(replace(step, is_retry=True))
            return 0
        task = step.task
        owner, kind = (task.searcher, "searches") if step.is_search else (task, "fits")
        self._announce(owner, outcome)
        self.unconverged.count(owner.row.request.label, kind, outcome.unconverged)
        lines = [outcome.log, *(f"Warning: {text}" for text in outcome.warnings), outcome.traceback]
        outcome = replace(outcome, log="\n".join(filter(None, lines)))
        if not step.is_search:
            self._save_fit(task, outcome)
            return 1
        tasks = self._waiting.pop(task.search_key)
        if outcome.error:
            self._save(tasks, Outcome(error=f"in the search: {outcome.error}", log=outcome.log))
            return 1 + len(tasks)
        self._searches[task.search_key] = task.searched(outcome)
        self._store.save_search(self._searches[task.search_key], outcome.log)
        self._ready.extendleft(_Step(task, is_search=False) for task in reversed(tasks))
        return 1

    def _save_fit(self, task: Task, outcome: Outcome) -> None:
        twins = self._twins[task.row.key]
        sources = {twin.row.request.code_source for twin in twins}
        if len(sources) > 1 and task.finished(outcome, None).origin.opened:
            raise InputError(
                f"{listed(sorted(sources))} have the same name and code, and read files. Rename one."
            )
        if outcome.predictions:
            files, test = self._store.predictions, task.split.test
            kept = files.save(task.row, outcome.predictions, test, task.cell.data.dataset.truth[test])
            outcome = replace(outcome, value=replace(outcome.value, predictions=kept))
            for twin in twins:
                files.save_label_names(twin.row, twin.cell.data.dataset.label_names)
        self._save([task], outcome)
        if outcome.measure_error:
            raise InputError(f"{task.row.request.label} on {task.row.place}: {outcome.measure_error}")

    def _save(self, tasks: list[Task], outcome: Outcome) -> None:
        twins = (twin for task in tasks for twin in self._twins[task.row.key])
        rows = [twin.finished(outcome, self._searches.get(twin.search_key)) for twin in twins]
        self._store.save(rows, outcome.log)
        self.rows += rows

    def _announce(self, task: Task, outcome: Outcome) -> None:
        """Say each thing once, however many folds it happens in."""
        row = task.row
        others = [text for text in outcome.warnings if text not in outcome.unconverged]
        notices = {
            f"{row.request.label} {text}": f"Warning from {row.request.label}: {text}" for text in others[:3]
        }
        if outcome.log:
            notices["log"] = "What the tasks print is kept in their logs: `mlbench results log` shows them."
        if outcome.error:
            notices[f"{row.request.label} {row.request.dataset} {outcome.error}"] = (
                f"{row.request.label} failed on {row.place}: {outcome.error}"
            )
        if outcome.traceback:
            notices[outcome.traceback] = (
                f"{outcome.traceback}\nTo run that task where pdb works, add --debug --fold {task.number}."
            )
        for subject in (subject for subject in notices if subject not in self._said):
            self._said.add(subject)
            logger.warning(notices[subject])

    def _outcome_of(self, future: Future[Outcome]) -> Outcome:
        try:
            return future.result()
        except Exception as error:  # the job could not be sent, or a cluster gave up on it
            self._pool.check(error)
            return Outcome(error=" ".join(f"{type(error).__name__}: {error}".split()))
