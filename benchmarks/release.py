"""The speed of the costliest methods against that of version 0.1, which comes from the git history.

python -m benchmarks.release [ALGORITHM...]
"""

import io
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from benchmarks.peer_release import MODELS

ROOT, RELEASE = Path(__file__).parents[1], "f85ef5d"
DATASETS = ("emotions", "yeast", "enron", "scene")


def measured(source: Path, algorithm: str, dataset: str) -> tuple[float, float]:
    """Processor seconds and average precision."""
    command = [sys.executable, str(ROOT / "benchmarks" / "peer_release.py"), algorithm, dataset]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(source)})
    seconds, average_precision = map(float, output.split())
    return seconds, average_precision


def main() -> None:
    print(f"| algorithm | {' | '.join(DATASETS)} | geometric mean | largest change in average precision |")
    print("|---" + "|--:" * (len(DATASETS) + 2) + "|")
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE, "mlbench", "datasets"], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
        for name in sys.argv[1:] or MODELS:
            pairs = [(measured(Path(folder), name, each), measured(ROOT, name, each)) for each in DATASETS]
            ratios = [then[0] / now[0] for then, now in pairs]
            cells = " | ".join(f"{ratio:.1f}" for ratio in (*ratios, statistics.geometric_mean(ratios)))
            print(
                f"| `{name}` | {cells} | {max(abs(then[1] - now[1]) for then, now in pairs):.4f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
