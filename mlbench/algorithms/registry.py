"""The built-in algorithms by name."""

import importlib
import pkgutil
from functools import cache
from pathlib import Path

from mlbench.algorithms.entry import Algorithm
from mlbench.errors import match_name


@cache
def algorithms() -> dict[str, Algorithm]:
    """Collect the `ALGORITHMS` of every module in this package."""
    modules = pkgutil.iter_modules([str(Path(__file__).parent)], prefix=f"{__package__}.")
    entries = [
        entry
        for module in modules
        for entry in getattr(importlib.import_module(module.name), "ALGORITHMS", ())
    ]
    return {entry.name: entry for entry in sorted(entries, key=lambda entry: entry.name)}


def find_algorithm(name: str) -> Algorithm:
    return algorithms()[match_name(name, algorithms(), "algorithm")]
