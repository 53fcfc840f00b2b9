"""What made this folder, with mlbench at f85ef5d. Its files must never be made again with a later one."""

import subprocess
import sys
from pathlib import Path

import mlbench
from mlbench.algorithms import MLkNN


def command(line):
    return subprocess.check_output([sys.executable, "-m", "mlbench", *line.split()], text=True)


if __name__ == "__main__":
    command("run study.toml --jobs 1")
    mlbench.run({"Built-in object": MLkNN(k=5)}, "own.csv", labels=-3, cv=3, jobs=1)
    command("export --out rows.csv")
    Path("report.md").write_text(command("report study.toml"), encoding="utf-8")
    Path("store-report.md").write_text(command("report"), encoding="utf-8")
    command("splits --dataset own.csv --labels -3 --cv 3 --out splits")
