"""What made this folder, with mlbench at 79096f1. Its files must never be made again with a later one."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from mine import Ridge

import mlbench
from mlbench.algorithms import MLkNN


def command(line):
    return subprocess.check_output([sys.executable, "-m", "mlbench", *line.split()], text=True)


if __name__ == "__main__":
    random = np.random.default_rng(0)
    X = random.random((30, 4)).round(2)
    Y = (X[:, :3] + X[:, 1:] + random.normal(0, 0.2, (30, 3)) > 1).astype(int)
    np.savetxt("own.csv", np.c_[X, Y], "%g", ",", header="a,b,c,d,x,y,z", comments="")

    command("run study.toml --jobs 1")
    objects = {"Object": Ridge(alpha=2), "Built-in object": MLkNN(k=5)}
    mlbench.run(objects, "own.csv", labels=-3, cv=3, jobs=1)
    command("export --out rows.csv")
    Path("report.md").write_text(command("report study.toml"), encoding="utf-8")

    command("splits --dataset own.csv --labels -3 --cv 3 --format csv --out splits")
    for split in Path("splits").glob("*/*"):
        for answer in ("scores.csv", "predictions.csv"):
            (split / answer).write_bytes((split / "Y_test.csv").read_bytes())
