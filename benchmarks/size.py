"""Time and peak memory from n to 10 n rows, on generated data of Mediamill's shape. Needs Linux or macOS.

python -m benchmarks.size [ALGORITHM...]
"""

import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

from threadpoolctl import threadpool_limits

from mlbench.experiment.method import Method
from mlbench.machine import machine
from mlbench.model.estimators import create
from mlbench.studies.quick import generated

ROWS, FEATURES, LABELS = 43_907, 120, 101


def measure(algorithm: str, rows: int) -> tuple[float, float]:
    """Processor seconds to fit 90% of the rows and score the rest, and the process's peak memory in GB."""
    data, n_train = generated("size", rows, FEATURES, LABELS), rows * 9 // 10
    model = create(Method.parse(algorithm), seed=0)
    with threadpool_limits(1):
        model.fit(data.X[:100], data.Y[:100]).predict(data.X[:5])
        start = time.process_time()
        model.fit(data.X[:n_train], data.Y[:n_train]).decision_function(data.X[n_train:])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.process_time() - start, peak / 1e9


def main() -> None:
    print(f"{machine()}\n\n| algorithm | {ROWS // 10:,} rows | {ROWS:,} rows | time grows by |")
    print("|---|--:|--:|--:|")
    # A new process for each measurement, since the peak never falls.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for algorithm in sys.argv[1:] or ["lsffsl", "ml-gal", "ml-knn", "omkmc-ik"]:
            small, large = (pool.submit(measure, algorithm, rows).result() for rows in (ROWS // 10, ROWS))
            cells = " | ".join(f"{seconds:.1f} s, {peak:.2f} GB" for seconds, peak in (small, large))
            print(f"| {algorithm} | {cells} | {large[0] / small[0]:.1f} |", flush=True)


if __name__ == "__main__":
    main()
