"""Accuracy on real tables: Tox21 has unknown labels, and GoEmotions has text.

python -m benchmarks.real_data tox21 goemotions [--algo ALGORITHM...] [--data FOLDER]
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from tabulate import tabulate

import mlbench

ALGORITHMS = {
    "tox21": ["br[base=logistic,C=0.1]", "ridge", "auto"],
    "goemotions": ["auto"],
}
FIGURES = ["average_precision", "macro_auc", "cpu_seconds"]


def tox21(data: Path, scratch: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    yield "5 folds", {"datasets": data / "tox21-features.csv.gz", "labels": -12, "cv": 5}


def goemotions(data: Path, scratch: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """The first 5,000 training and 2,000 test rows."""
    for part, n_rows in (("train", 5000), ("test", 2000)):
        rows = pd.read_csv(data / f"goemotions-{part}.tsv.gz", sep="\t", header=None, dtype=str, nrows=n_rows)
        rows[[0, 1]].to_csv(scratch / f"{part}.csv", header=["text", "tags"], index=False)
    pair = f"{scratch / 'train.csv'},{scratch / 'test.csv'}"
    words = {"datasets": pair, "labels": "tags", "text": "text", "cv": "given"}
    yield "words", words
    yield "words and embeddings", words | {"embed": True}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=ALGORITHMS)
    parser.add_argument("--algo", nargs="+")
    parser.add_argument("--data", type=Path, default=Path("../shared/real"))
    arguments, table = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.names:
            for setting, options in {"tox21": tox21, "goemotions": goemotions}[name](
                arguments.data, Path(scratch)
            ):
                rows = mlbench.run(arguments.algo or ALGORITHMS[name], jobs=1, results=scratch, **options)
                means = rows.groupby("algorithm", sort=False)[FIGURES].mean()
                table += [[name, setting, *figures] for figures in means.itertuples()]
    print(tabulate(table, ["data", "setting", "algorithm", *FIGURES], floatfmt=".4f"))


if __name__ == "__main__":
    main()
