"""Where jobs run. Both pools hand out `concurrent.futures` futures, and both run each job in a `Worker`."""

import contextlib
import itertools
import logging
import multiprocessing
import pickle
import queue
import threading
import uuid
import warnings
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

import cloudpickle
from joblib import cpu_count

from mlbench import __version__, devices
from mlbench.data import Dataset
from mlbench.errors import InputError
from mlbench.runner.jobs import Job
from mlbench.runner.outcome import Outcome
from mlbench.runner.worker import Worker

logger = logging.getLogger(__name__)

# These print tracebacks when a scheduler is lost, which `ClusterPool.check` says in a line.
_NOISY_LOGS = ("distributed", "distributed.client", "tornado.application", "concurrent.futures", "asyncio")


class Pool(Protocol):
    def capacity(self) -> int:
        """How many jobs should be under way."""

    def submit(self, job: Job, dataset: Dataset) -> Future[Outcome]: ...

    def check(self, error: Exception) -> None:
        """Raise if a job ended with this error through the pool's fault, not its own."""

    def close(self) -> None:
        """End whatever still runs."""


def n_workers(jobs: int | None) -> int:
    return jobs if jobs and jobs > 0 else cpu_count()


class LocalPool:
    """Workers start as jobs come, and take one only when they are ready: none waits for a slow start."""

    def __init__(self, jobs: int | None, timeout: float | None, started: Worker | None = None) -> None:
        devices.check()
        self._workers = [started or Worker(), *map(Worker, range(1, n_workers(jobs)))]
        self._unused = self._workers[::-1]
        self._open: list[Future[Outcome]] = []
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        self._threads = ThreadPoolExecutor(len(self._workers))
        self._timeout = timeout

    def capacity(self) -> int:
        # One more than can run, so that no worker waits while a row is written.
        return len(self._workers) + 1

    def submit(self, job: Job, dataset: Dataset) -> Future[Outcome]:
        self._open = [
            *(future for future in self._open if not future.done()),
            self._threads.submit(self._run, job, dataset),
        ]
        if self._unused and len(self._open) > len(self._workers) - len(self._unused):
            worker = self._unused.pop()
            worker.start().add_done_callback(lambda _: self._idle.put(worker))
        return self._open[-1]

    def check(self, error: Exception) -> None:
        pass

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.close()
            self._idle.put(worker)  # which ends a thread that still waits for one
        # loky frees its semaphores in these threads, and reports a leak if Python exits before they end.
        for thread in threading.enumerate():
            if thread.name == "QueueFeederThread":
                thread.join(0.1)

    def _run(self, job: Job, dataset: Dataset) -> Outcome:
        worker = self._idle.get()
        try:
            return worker.run(job, dataset, self._timeout)
        finally:
            self._idle.put(worker)


class ClusterPool:
    """A dask.distributed cluster. Data and code travel through the scheduler, so no disk need be shared."""

    def __init__(self, address: str, timeout: float | None = None) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs dask. Install mlbench with its extra: [cluster].") from None
        try:
            self._client = Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach a dask scheduler at {address}: {error}") from error
        self._address = address
        self._levels = {log: log.level for log in map(logging.getLogger, _NOISY_LOGS)}
        for log in self._levels:
            log.setLevel(logging.CRITICAL + 1)
        self._executor = self._client.get_executor(pure=False)
        self._data: dict[str, Any] = {}
        self._timeout = timeout
        if not self._client.nthreads():
            logger.info("The scheduler has no workers yet; waiting for them.")

    def capacity(self) -> int:
        # Well above what can run: an adaptive cluster grows with the length of its queue.
        return 10_000

    def submit(self, job: Job, dataset: Dataset) -> Future[Outcome]:
        self.check(None)
        # Sent as bytes, which dask does not take apart. The data is a task, not scattered, so that the
        # scheduler can restore it when the worker that holds it dies.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            if job.data_key not in self._data or self._data[job.data_key].status == "error":
                key = f"data-{uuid.uuid4().hex}"
                self._data[job.data_key] = self._client.submit(pickle.loads, pickle.dumps(dataset), key=key)
            data = self._data[job.data_key]
            packed = cloudpickle.dumps(replace(job, log_stem=None))  # a node does not have the store's folder
            sent = self._executor.submit(
                _run_on_node, packed, data, self._timeout, __version__, devices.chosen.name
            )
        outcome: Future[Outcome] = Future()
        sent.add_done_callback(partial(_pass_on, outcome))
        return outcome

    def check(self, error: Exception | None) -> None:
        # Nothing here cancels a job, and dask cancels them all when it loses the scheduler.
        if self._client.status != "running" or isinstance(error, CancelledError):
            raise InputError(
                f"The dask scheduler at {self._address} has gone. "
                "Finished tasks are stored; run again for the rest."
            )

    def close(self) -> None:
        with contextlib.suppress(TimeoutError):  # it would wait long for a scheduler that has gone
            self._client.close(timeout=3)
        for log, level in self._levels.items() if self._client.status == "closed" else ():
            log.setLevel(level)


def _pass_on(outcome: Future[Outcome], sent: Future[Outcome]) -> None:
    """dask blames a worker's death on every job that was there. Trying each alone finds the guilty one."""
    from distributed import KilledWorker

    try:
        outcome.set_result(sent.result())
    except KilledWorker:
        cause = "its dask worker died each time: a crash, or too little memory"
        outcome.set_result(Outcome(error=cause, worker_died=True))
    except Exception as error:
        outcome.set_exception(error)


_node, _numbers = threading.local(), itertools.count()


def _run_on_node(job: bytes, dataset: Dataset, timeout: float | None, version: str, device: str) -> Outcome:
    if version != __version__:
        return Outcome(error=f"a cluster worker has mlbench {__version__}, and the caller {version}")
    if not hasattr(_node, "worker"):
        # dask's workers are daemons, which may start no process lest it be orphaned. Ours ends by itself.
        multiprocessing.current_process().daemon = False
        _node.worker = Worker(next(_numbers), device)
    if (before := _node.worker.device).name != device:  # an earlier run had another
        _node.worker.close()
        _node.worker = Worker(before.worker, device)
    return _node.worker.run(pickle.loads(job), dataset, timeout)
