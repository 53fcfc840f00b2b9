"""Multi-label classifiers as scikit-learn estimators. Each is imported when it is first used."""

import importlib
from typing import Any


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return __dir__()
    if name not in (homes := _homes()):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{homes[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_homes())


def _homes() -> dict[str, str]:
    registry = importlib.import_module(f"{__name__}.registry")
    return registry.exports()
