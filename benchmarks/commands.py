"""What the commands cost, as ratios of wall time taken side by side, and their memory on a large store.

Run as `python -m benchmarks.commands [NAME...]`. The rows on corel5k are left out where it cannot be had.
"""

import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import psutil
from tabulate import tabulate

import mlbench
from mlbench.algorithms import MLkNN
from mlbench.data import DataUnavailable
from mlbench.data.splits import splits_of
from mlbench.experiment.assembly import assemble
from mlbench.experiment.experiment import Experiment, Sweep
from mlbench.experiment.settings import Options
from mlbench.machine import machine, versions
from mlbench.runner.execution import Resources, execute
from mlbench.runner.plan import make_plan
from mlbench.runner.worker import Worker
from mlbench.spec.protocol import Protocol
from mlbench.steps.mdfs import MDFS
from mlbench.store.database import Store

REPEATS = 5
LARGE_STORE = 120_000
YEAST = "run --algo ml-knn --dataset yeast"

Line = tuple[str, str, str, str]
_folders = itertools.count()


def command(line: str) -> list[str]:
    return [sys.executable, "-m", "mlbench", *line.split()]


def timed(arguments: list[str], folder: Path) -> Callable[[], float]:
    """`EMPTY` among the arguments stands for a new store each time."""

    def seconds() -> float:
        own = [f"empty{next(_folders)}" if argument == "EMPTY" else argument for argument in arguments]
        start = time.perf_counter()
        subprocess.run(own, cwd=folder, check=True, capture_output=True)
        return time.perf_counter() - start

    return seconds


def race(
    work: str, against: str, goal: float, ours: Callable[[], float], theirs: Callable[[], float]
) -> Line:
    """The two take turns, after a round that fills the caches. The ratio is the median of the rounds'."""
    rounds = [(ours(), theirs()) for _ in range(REPEATS + 1)][1:]
    first, second = (statistics.median(times) for times in zip(*rounds, strict=True))
    ratio = statistics.median(a / b for a, b in rounds)
    return f"{work} ({first:.2f} s)", f"{against} ({second:.2f} s)", f"{ratio:.2f}", f"{goal:g}"


def start_up(folder: Path) -> Iterator[Line]:
    def importing(module: str) -> Callable[[], float]:
        return timed([sys.executable, "-c", f"import {module}"], folder)

    run = timed(command(f"{YEAST} --results EMPTY"), folder)
    yield race(YEAST, "import sklearn.linear_model", 2, run, importing("sklearn.linear_model"))
    timed(command(YEAST), folder)()
    for name in ("report", "export"):
        yield race(name, "import pandas", 2.5, timed(command(name), folder), importing("pandas"))


def large_store(folder: Path) -> Iterator[Line]:
    timed(command(f"{YEAST} --results seed"), folder)()
    rows = Store(folder / "seed").rows()
    for start in range(0, LARGE_STORE // len(rows), 1000):
        copies = itertools.product(range(start, start + 1000), rows)
        Store(folder / "large").save(
            replace(
                row,
                request=replace(
                    row.request, dataset=f"set{n % 100}", label=f"A{n // 100}", variant=f"s{n // 100}"
                ),
                task=replace(row.task, data=f"d{n % 100}", setup=f"s{n // 100}"),
            )
            for n, row in copies
        )
    dry = f"{YEAST} --cv 2 --dry-run --results"
    large, empty = (timed(command(f"{dry} {store}"), folder) for store in ("large", "EMPTY"))
    yield race(f"run --dry-run, {LARGE_STORE:,} rows stored", "an empty store", 1.5, large, empty)
    for line in ("export --results large --out rows.csv", "import rows.csv --results imported"):
        yield (
            f"{line.split()[0]} of {LARGE_STORE:,} rows",
            "",
            f"{peak_megabytes(command(line), folder):.0f} MB",
            "500 MB",
        )


def peak_megabytes(arguments: list[str], folder: Path) -> float:
    process, peak = psutil.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, arguments)
    return peak / 1e6


def predictions(folder: Path) -> Iterator[Line]:
    try:
        mlbench.load("corel5k")
    except DataUnavailable as error:
        print(error, file=sys.stderr)
        return
    line = "run --algo ml-knn --dataset corel5k --results EMPTY"
    kept, dropped = (timed(command(line + more), folder) for more in ("", " --no-predictions"))
    yield race("ML-kNN on corel5k, keeping predictions", "--no-predictions", 1.2, kept, dropped)


class _LastingWorker(Worker):
    def close(self) -> None:
        pass


def sweep(folder: Path) -> Iterator[Line]:
    """The worker outlives each round, so no start-up is timed. New values keep its old rankings out."""
    worker = _LastingWorker()
    yeast, keeps, noise = mlbench.load("yeast"), list(range(10, 101, 10)), itertools.count(1)

    def new_data() -> mlbench.Dataset:
        return replace(yeast, X=yeast.X + next(noise) / 1024)

    def ours() -> float:
        data, start = new_data(), time.perf_counter()
        [comparison] = assemble(None, Options(["mdfs+ml-knn"], [data], {"cv": 0.1})).comparisons
        store = Store(folder / f"sweep{next(_folders)}")
        plan = make_plan(Experiment("", sweeps=(Sweep(**vars(comparison), axes={"keep": keeps}),)), store)
        execute(plan, store, Resources(jobs=1, started=worker))
        return time.perf_counter() - start

    def by_hand() -> float:
        data = new_data()
        [split], start = splits_of(data, Protocol.parse(0.1)), time.perf_counter()
        X, Y, X_test = data.X[split.train], data.Y[split.train], data.X[split.test]
        ranking = MDFS().fit(X, Y).ranking_
        for keep in keeps:
            MLkNN().fit(X[:, ranking[:keep]], Y).predict_with_scores(X_test[:, ranking[:keep]])
        return time.perf_counter() - start

    yield race("a sweep of 10 values of keep, MDFS on yeast", "one ranking and 10 fits", 1.5, ours, by_hand)
    Worker.close(worker)


def main() -> None:
    parts = [
        part
        for part in (start_up, large_store, predictions, sweep)
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]
    ]
    with tempfile.TemporaryDirectory() as folder:
        lines = [line for part in parts for line in part(Path(folder))]
    print(tabulate(lines, ["work", "against", "measured", "goal"], "pipe", disable_numparse=True))
    print(f"\n{machine()}; {versions()}")


if __name__ == "__main__":
    main()
