"""Time and memory to read a large CSV file, side by side with pandas.read_csv.

python -m benchmarks.reading [--megabytes 200]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from mlbench.machine import machine, versions

N_FEATURES, N_LABELS = 100, 10
TARGET = 2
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


if __name__ == "__main__":
    main()
