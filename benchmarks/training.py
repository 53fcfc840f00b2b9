"""What `train` and `predict MODEL` cost on GoEmotions, and whether the estimate is honest on noise.

Run as `python -m benchmarks.training [cost] [honesty]`. `cost` takes a quarter of an hour, and needs the
GoEmotions files in ../shared/real. Memory is the peak of a command and its workers together.
"""

import argparse
import gzip
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil
from tabulate import tabulate

import mlbench
from mlbench.machine import machine, versions
from mlbench.measures import Evaluation

REAL = Path(__file__).parents[2] / "shared" / "real"
NEW_ROWS = (10_000, 100_000)
TABLES = 20

Line = tuple[str, str, str]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.0f} s ({self.cpu_seconds:.0f} CPU s), {self.gigabytes:.2f} GB"


def measured(line: str, folder: Path) -> Cost:
    """The command's output goes to `printed` in the folder."""
    start, peak, cpu = time.perf_counter(), 0, {}
    with (folder / "printed").open("wb") as printed:
        process = psutil.Popen([sys.executable, "-m", "mlbench", *line.split()], cwd=folder, stdout=printed)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
                cpu |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
            time.sleep(0.1)
    if process.returncode:
        sys.exit(f"mlbench {line} failed.")
    return Cost(time.perf_counter() - start, sum(cpu.values()), peak / 1e9)


def goemotions(real: Path, part: str) -> pd.DataFrame:
    names = gzip.decompress((real / "goemotions-labels.txt.gz").read_bytes()).decode().split()
    table = pd.read_csv(
        real / f"goemotions-{part}.tsv.gz",
        sep="\t",
        names=["text", "emotions", "id"],
        dtype=str,
        na_filter=False,
    )
    return table.assign(
        emotions=["|".join(names[int(k)] for k in cell.split(",")) for cell in table.emotions]
    )


def cost(real: Path) -> Iterator[Line]:
    if not real.exists():
        print(f"{real} is absent, so the costs are not measured.", file=sys.stderr)
        return
    with tempfile.TemporaryDirectory() as name:
        folder, training, test = Path(name), goemotions(real, "train"), goemotions(real, "test")
        training.to_csv(folder / "train.csv", index=False)
        spent = measured("train --dataset train.csv --text text --labels emotions --out m --json", folder)
        summary = json.loads((folder / "printed").read_bytes())
        yield f"train on {len(training):,} rows", str(spent), "900 s, 4 GB"
        yield "its file", f"{(folder / 'm').stat().st_size / 1e6:.0f} MB", ""
        costs = []
        for n_rows in NEW_ROWS:
            test.iloc[np.arange(n_rows) % len(test)].to_csv(folder / "new.csv", index=False)
            costs.append(measured("predict m --on new.csv", folder))
            yield f"predict on {n_rows:,} rows", str(costs[-1]), "1 GB"
        ratio = NEW_ROWS[1] // NEW_ROWS[0]
        yield (
            f"CPU time for {ratio} times the rows",
            f"{costs[1].cpu_seconds / costs[0].cpu_seconds:.1f} times",
            f"{ratio}",
        )
        labelled, labels = (
            pd.read_csv(folder / "printed", nrows=len(test)),
            [each["name"] for each in summary["labels"]],
        )
    truth = test.emotions.str.get_dummies()[labels]
    on_test = Evaluation(truth, labelled[[f"score_{name}" for name in labels]], labelled[labels])
    for measure in ("macro_auc", "average_precision", "macro_f1", "micro_f1"):
        low, high = summary["interval"][measure]
        found = f"{summary['estimate'][measure]:.3f} ({low:.3f} to {high:.3f})"
        yield f"estimated {measure}", found, f"on the test rows: {on_test.measure(measure):.3f}"


def honesty() -> Iterator[Line]:
    """The labels have nothing to do with the features, so every model's true AUC is 0.5."""
    candidates = [f"brknn[k={k}]" for k in range(1, 17)]
    summaries = []
    for seed in range(TABLES):
        random = np.random.default_rng(seed)
        table = pd.DataFrame(np.c_[random.normal(size=(60, 10)), random.random((60, 3)) < 0.4])
        summaries.append(mlbench.train(table, -3, algorithms=candidates, select="macro_auc", jobs=1).summary)
    best = np.mean([max(each["candidates"].values()) for each in summaries])
    printed = np.mean([each["estimate"]["macro_auc"] for each in summaries])
    n_covering = sum(
        low <= 0.5 <= high for low, high in (each["interval"]["macro_auc"] for each in summaries)
    )
    yield f"noise, {TABLES} tables: the best AUC of {len(candidates)} algorithms", f"{best:.3f}", ""
    yield "the AUC that is printed", f"{printed:.3f}", "under 0.55"
    yield "intervals that hold 0.5", f"{n_covering} of {TABLES}", "95%"
    yield "said to beat prior", f"{sum(each['better_than_prior'] for each in summaries)} of {TABLES}", "2.5%"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["honesty", "cost"])
    parser.add_argument("--real", type=Path, default=REAL, help="the folder with GoEmotions")
    arguments = parser.parse_args()
    parts = {"honesty": honesty(), "cost": cost(arguments.real)}
    lines = [line for name in arguments.parts for line in parts[name]]
    print(tabulate(lines, ["work", "measured", "goal"], "pipe", disable_numparse=True))
    print(f"\n{machine()}; {versions()}")


if __name__ == "__main__":
    main()
