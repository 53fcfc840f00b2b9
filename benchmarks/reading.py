"""Time and memory to read a large CSV file, side by side with pandas.read_csv; and what leak checks add.

python -m benchmarks.reading [--megabytes 200]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from mlbench.data import dataset, load
from mlbench.data.columns import roles
from mlbench.data.columns.giveaways import Giveaways
from mlbench.machine import machine, versions

N_FEATURES, N_LABELS = 100, 10
TARGET = 2
CHECKED_ROWS, CHECKS_TARGET = 100_000, 0.1
REPEATS = 3  # of which the least figures count

# Each side runs in a process of its own, whose peak memory includes its imports. Its time does not.
MEASURE = """
import json, sys, time
import pandas, psutil
{imports}
start = time.process_time()
{work}
seconds = time.process_time() - start
if psutil.WINDOWS:
    peak = psutil.Process().memory_info().peak_wset
else:
    import resource
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if psutil.MACOS else 1024)
print(json.dumps([seconds, peak, {total}]))
"""
SIDES = {
    "mlbench.load": {
        "imports": "from mlbench.data import load",
        "work": f"data = load(sys.argv[1], -{N_LABELS})",
        "total": "float(data.X.sum() + data.Y.sum())",
    },
    "pandas.read_csv": {
        "imports": "",
        "work": "frame = pandas.read_csv(sys.argv[1])",
        "total": "float(frame.sum().sum())",
    },
}


def write_file(path: Path, megabytes: float) -> None:
    random = np.random.default_rng(0)
    header = [f"f{j}" for j in range(N_FEATURES)] + [f"label{j}" for j in range(N_LABELS)]
    with path.open("w", encoding="utf-8", newline="\n") as stream:
        stream.write(",".join(header) + "\n")
        while stream.tell() < megabytes * 1e6:
            block = np.hstack([random.normal(size=(1000, N_FEATURES)), random.random((1000, N_LABELS)) < 0.2])
            np.savetxt(stream, block, ["%.6f"] * N_FEATURES + ["%d"] * N_LABELS, delimiter=",")


def measured(side: str, path: Path) -> list[float]:
    program = MEASURE.format(**SIDES[side])
    return json.loads(subprocess.check_output([sys.executable, "-c", program, path]))


def checked_tables() -> dict[str, pd.DataFrame]:
    random = np.random.default_rng(0)
    labels = pd.DataFrame(random.random((CHECKED_ROWS, N_LABELS)) < 0.2, dtype=int).add_prefix("label")
    numbers = pd.DataFrame(random.normal(size=(CHECKED_ROWS, N_FEATURES)).round(6)).add_prefix("f")
    clinic = numbers.iloc[:, :20].assign(
        patient_id=[f"P{n}" for n in random.integers(CHECKED_ROWS // 4, size=CHECKED_ROWS)],
        ward=random.choice(list("ABCDEF"), CHECKED_ROWS),
        record=np.arange(CHECKED_ROWS) * 3,
        outcome=labels @ 2 ** np.arange(N_LABELS),
    )
    tables = {
        "100 numbers": numbers,
        "20 numbers": numbers.iloc[:, :20],
        "100 bits": (numbers > 0).astype(int),
        "100 numbers, each row twice": numbers.iloc[np.arange(CHECKED_ROWS) // 2].reset_index(drop=True),
        "20 numbers, subjects and two giveaways": clinic,
    }
    return {name: pd.concat([table, labels], axis=1) for name, table in tables.items()}


def time_of_checks(path: Path) -> tuple[float, float]:
    """The processor time that `load` spends on all else, and on finding copies, subjects and giveaways."""
    spent = []

    def timed(check: Callable[..., Any]) -> Callable[..., Any]:
        def call(*given: Any) -> Any:
            start = time.process_time()
            found = check(*given)
            spent.append(time.process_time() - start)
            return found

        return call

    with (
        patch.object(Giveaways, "reasons", timed(Giveaways.reasons)),
        patch.object(roles, "find_groups", timed(roles.find_groups)),
        patch.object(dataset, "units", timed(dataset.units)),
    ):
        timed(load)(path, -N_LABELS)
    *checks, whole = spent
    return whole - sum(checks), sum(checks)


def print_checks(path: Path) -> None:
    print(f"\n| {CHECKED_ROWS:,} rows of | reading (s) | checks (s) | added | at most |")
    print("|---|--:|--:|--:|--:|")
    for name, table in checked_tables().items():
        table.to_csv(path, index=False)
        reading, checks = np.min([time_of_checks(path) for _ in range(REPEATS)], axis=0)
        print(f"| {name} | {reading:.2f} | {checks:.3f} | {checks / reading:.0%} | {CHECKS_TARGET:.0%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=200)
    megabytes = parser.parse_args().megabytes
    with tempfile.TemporaryDirectory() as folder:
        write_file(path := Path(folder, "large.csv"), megabytes)
        runs = [[measured(side, path) for side in SIDES] for _ in range(REPEATS)]
    ours, theirs = np.min(runs, axis=0)
    np.testing.assert_allclose(ours[2], theirs[2], rtol=1e-9, err_msg="the two sides read different numbers")
    print(f"{machine()}; {versions()}\n")
    print(f"| a {megabytes:g} MB CSV file | {' | '.join(SIDES)} | ours / theirs | at most |")
    print("|---|--:|--:|--:|--:|")
    for k, (what, unit) in enumerate([("processor time (s)", 1), ("peak memory (GB)", 1e9)]):
        figures = (ours[k] / unit, theirs[k] / unit, ours[k] / theirs[k])
        print(f"| {what} | {' | '.join(f'{figure:.2f}' for figure in figures)} | {TARGET} |")
    with tempfile.TemporaryDirectory() as folder:
        print_checks(Path(folder, "checked.csv"))


if __name__ == "__main__":
    main()
