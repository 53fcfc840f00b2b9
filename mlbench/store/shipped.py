"""The rows that come with the package."""

from dataclasses import replace
from pathlib import Path

from mlbench.resources import BUNDLED, PAPERS
from mlbench.store.exchange import read_csv
from mlbench.store.row import Row


def read_shipped(path: Path) -> list[Row]:
    return (
        [replace(row, origin=replace(row.origin, reused=True)) for row in read_csv(path)]
        if path.exists()
        else []
    )


def shipped_rows() -> list[Row]:
    """All that did not fail."""
    paths = [BUNDLED / "results" / paper / "folds.csv" for paper in PAPERS]
    paths += sorted((BUNDLED / "results" / "benchmark" / "rows").glob("*.csv"))
    return [row for path in paths for row in read_shipped(path) if not row.result.error]
