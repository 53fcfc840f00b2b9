"""A worker process that runs one job at a time, so that a crash or a time limit ends that job alone."""

import contextlib
import gc
import importlib
import io
import logging
import multiprocessing
import os
import re
import signal
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Future
from dataclasses import replace
from multiprocessing import resource_tracker
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil
from joblib.externals.loky import ProcessPoolExecutor, process_executor
from joblib.externals.loky.backend import resource_tracker as loky_resource_tracker
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from mlbench import devices
from mlbench.runner import logs
from mlbench.runner.outcome import Outcome, stopped_at

if TYPE_CHECKING:  # a worker starts before its caller has imported these
    from mlbench.data import Dataset
    from mlbench.runner.jobs import Job

_ONE_THREAD = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
} | {"VECLIB_MAXIMUM_THREADS": "1", "LOKY_MAX_CPU_COUNT": "1"}  # LightGBM and n_jobs=-1 ask loky


@contextlib.contextmanager
def uncollected() -> Iterator[None]:
    """For imports: what they make lives to the end, so searching it for garbage only slows start and exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


class Worker:
    """The caller's handle on the process. It starts with the first job, and again after each death."""

    def __init__(self, number: int = 0, device: str | None = None) -> None:
        self.device = devices.Choice(device or devices.chosen.name, number)
        self._executor: ProcessPoolExecutor | None = None
        self._lock = threading.Lock()
        self._started: Future[None] | None = None
        self._closed = False

    def start(self) -> Future[None]:
        """Let the process load its libraries. The future ends when it is ready, or dead."""
        self._started = self._started or self._submit(_load_libraries)
        return self._started

    def run(self, job: "Job", dataset: "Dataset", timeout: float | None) -> Outcome:
        with logs.new_file(job.log_stem) as log:
            outcome = self._outcome(job, dataset, log, timeout)
            return replace(outcome, log=f"{logs.text_of(log)}\n{outcome.log}".strip("\n"))

    def _outcome(self, job: "Job", dataset: "Dataset", log: Path, timeout: float | None) -> Outcome:
        try:
            if timeout:  # starting up and compiling do not count towards the limit
                self._call("warm_up", job, dataset, log, None)
            return self._call("execute", job, dataset, log, timeout)
        except TimeoutError:
            self._kill()
            return stopped_at(timeout or 0)
        except BrokenExecutor as error:
            self._kill()
            return Outcome(error=_cause_of_death(error), worker_died=True)

    def close(self) -> None:
        self._closed = True
        self._kill()

    def _call(self, step: str, job: "Job", dataset: "Dataset", log: Path, timeout: float | None) -> Outcome:
        outcome = self._submit(_execute, step, job, log).result(timeout)
        return outcome or self._submit(_execute, step, job, log, dataset).result(timeout)

    def _submit(self, *arguments: Any) -> Future[Any]:
        with self._lock, _deaf_to_ctrl_c():
            if self._closed:
                raise BrokenExecutor("closed")
            if self._executor is None:
                self._executor = ProcessPoolExecutor(
                    1, initializer=_start, initargs=(os.getpid(), self.device), env=_ONE_THREAD
                )
            return self._executor.submit(*arguments)

    def _kill(self) -> None:
        with self._lock:
            executor, self._executor = self._executor, None
        if executor is not None:
            executor.shutdown(kill_workers=True)


@contextlib.contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """A process started here inherits the mask, so Ctrl-C during its start prints no traceback."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    # Starting either of these lifts the mask, so they must be running already.
    resource_tracker.ensure_running()
    loky_resource_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _cause_of_death(error: BrokenExecutor) -> str:
    if error.__cause__ is not None:
        last_line = str(error.__cause__).strip('"\n').rpartition("\n")[2]
        return f"its worker process could not load it: {last_line}"
    code = re.search(r"exit codes of the workers are \{(.*?)\}", str(error))
    return f"its worker process died{f' with {code[1]}' if code else ''}: a crash, or too little memory"


# What follows runs in the worker process.

_datasets: dict[str, "Dataset"] = {}


def _start(caller: int, device: devices.Choice) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the caller handles Ctrl-C
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # an algorithm's prints are not results
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    epochs = logging.getLogger("mlbench.algorithms")
    epochs.handlers, epochs.propagate = [logging.StreamHandler()], False
    epochs.setLevel(logging.DEBUG)
    devices.chosen = device
    if device.name == "cpu":  # also for a user's class that takes any GPU it finds
        os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
    threadpool_limits(1)
    # loky takes growth of 300 MB, which importing PyTorch brings, for a leak, and would start a new process.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    # Under loky's start method, the processes of a user's DataLoader or Pool cannot start.
    multiprocessing.set_start_method(None, force=True)
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which would be reported as leaked at the end
    threading.Thread(target=_end_with, args=(psutil.Process(caller),), daemon=True).start()


def _load_libraries() -> None:
    with uncollected():
        for module in ("mlbench.runner.jobs", "numba"):
            importlib.import_module(module)


def _end_with(caller: psutil.Process) -> None:
    with contextlib.suppress(psutil.Error):
        while caller.is_running() and caller.status() != psutil.STATUS_ZOMBIE:
            time.sleep(1)
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            child.kill()
    os._exit(1)


def _execute(step: str, job: "Job", log: Path, dataset: "Dataset | None" = None) -> Outcome | None:
    """Return None to ask for the data, which the process then keeps."""
    if dataset is not None:
        _datasets[job.data_key] = dataset
    if job.data_key not in _datasets:
        return None
    with logs.printing_to(log):
        job.warm_up(_datasets[job.data_key])  # the user's code may ask for threads when it is imported
        with devices.one_thread():
            return getattr(job, step)(_datasets[job.data_key])
