"""The rows that come with the package."""

import csv
import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from mlbench.grouping import grouped
from mlbench.resources import BUNDLED, PAPERS
from mlbench.store.exchange import read_csv
from mlbench.store.row import Row


def read_shipped(path: Path) -> list[Row]:
    rows = read_csv(path, is_trusted=True) if path.exists() else []
    return [replace(row, origin=replace(row.origin, reused=True)) for row in rows]


def shipped_rows() -> list[Row]:
    """All that did not fail."""
    paths = [BUNDLED / "results" / paper / "folds.csv" for paper in PAPERS]
    paths += sorted((BUNDLED / "results" / "benchmark").glob("**/*.csv"))
    return [row for path in paths for row in read_shipped(path) if not row.result.error]


def shipped_means(path: Path, measure: str) -> dict[str, float]:
    """Each label's mean in one data set's file, or NaN after a failure. It is far quicker than its rows."""

    def value(line: dict[str, str]) -> float:
        if line["error"]:
            return math.nan
        return (
            float(line[measure] or "nan") if measure in line else json.loads(line["other_measures"])[measure]
        )

    with path.open(encoding="utf-8", newline="") as file:
        columns = grouped(csv.DictReader(file), lambda line: line["algorithm"])
    return {label: float(np.mean(list(map(value, lines)))) for label, lines in columns.items()}
