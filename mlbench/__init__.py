"""Compare multi-label classifiers. The estimators are in `mlbench.algorithms`."""

import importlib
from typing import TYPE_CHECKING, Any

from mlbench.errors import InputError

if TYPE_CHECKING:
    from mlbench.api import load_model, load_predictions, load_results, make_report, run, train
    from mlbench.data import Dataset, load
    from mlbench.measures import evaluate
    from mlbench.report.ranks import compare

__version__ = "0.2.0"
__all__ = [
    "Dataset",
    "InputError",
    "compare",
    "evaluate",
    "load",
    "load_model",
    "load_predictions",
    "load_results",
    "make_report",
    "run",
    "train",
]

# Imported on first use, so that `mlbench --help` loads no numerical library.
_HOMES = {
    "Dataset": "data",
    "compare": "report.ranks",
    "evaluate": "measures",
    "load": "data",
    "load_model": "api",
    "load_predictions": "api",
    "load_results": "api",
    "make_report": "api",
    "run": "api",
    "train": "api",
}


def __getattr__(name: str) -> Any:
    if name in ("algorithms", "devices", "stats"):
        return importlib.import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
