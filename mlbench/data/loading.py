"""`load`: from what the user typed to a data set."""

import os
from collections.abc import Sequence

from mlbench.data import catalogue
from mlbench.data.dataset import Dataset
from mlbench.data.named import load_named


def load(
    source: str | os.PathLike,
    labels: str | int | Sequence[str] | None = None,
    *,
    test: str | os.PathLike | None = None,
) -> Dataset:
    """Load a named data set."""
    return load_named(catalogue.find(os.fspath(source)))
