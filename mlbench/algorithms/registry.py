"""The built-in algorithms by name.

`index.json` lists them, so that a module is imported only when its algorithm is used. After adding or
changing an entry of a module's `ALGORITHMS`, write it again: `python -m mlbench.algorithms.registry`.
"""

import importlib
import json
import pkgutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any

from mlbench.algorithms.entry import Algorithm
from mlbench.errors import fold_name, match_name

_FOLDER = Path(__file__).parent
_OTHER_EXPORTS = {"IsolationKernel": "kernel.isolation_kernel", "MultiLabelClassifier": "base"}


@dataclass(frozen=True)
class Listing:
    """What is known of an algorithm without importing it. The fields are those of `Algorithm`."""

    title: str
    summary: str
    family: str
    basis: str
    citation: str
    revision: str
    partial_revisions: Mapping[str, Mapping[str, Any]]
    extra: str
    module: str
    class_name: str

    def revision_for(self, values: Mapping[str, Sequence[Any]]) -> str:
        """The revision of a run in which each parameter takes the listed values."""
        raised = [
            revision
            for revision, settings in self.partial_revisions.items()
            if all(value in values.get(name, ()) for name, value in settings.items())
        ]
        return max([self.revision, *raised], key=int)


@cache
def index() -> dict[str, Listing]:
    listed = json.loads((_FOLDER / "index.json").read_text(encoding="utf-8"))
    return {name: Listing(**listing) for name, listing in listed.items()}


def find_algorithm(name: str) -> Algorithm:
    name = match_name(name, index(), "algorithm")
    return next(entry for entry in _entries_of(index()[name].module) if entry.name == name)


@cache
def algorithms() -> dict[str, Algorithm]:
    """Every algorithm. This imports them all."""
    return {name: find_algorithm(name) for name in index()}


def exports(listings: Mapping[str, Listing]) -> dict[str, str]:
    """The classes that `mlbench.algorithms` offers, each with its module."""
    return {listing.class_name: listing.module for listing in listings.values()} | _OTHER_EXPORTS


def listings_of(entries: Iterable[tuple[str, Algorithm]]) -> dict[str, Listing]:
    """Index pairs of a module's name and an entry. Names must differ by more than case and hyphens."""
    listings: dict[str, Listing] = {}
    shared = [field.name for field in fields(Listing) if field.name not in ("module", "class_name")]
    for module, entry in sorted(entries, key=lambda pair: pair[1].name):
        for twin in (name for name in listings if fold_name(name) == fold_name(entry.name)):
            raise ValueError(f"Two algorithms are called {twin}: in {listings[twin].module} and {module}.")
        values = {name: getattr(entry, name) for name in shared}
        listings[entry.name] = Listing(**values, module=module, class_name=entry.estimator.__name__)
    return listings


def generated_files() -> dict[Path, str]:
    """The index, and the stub that shows the package's lazy exports to editors and type checkers."""
    found = pkgutil.walk_packages([str(_FOLDER)], f"{__package__}.")
    modules = [module.name.removeprefix(f"{__package__}.") for module in found]
    listings = listings_of((module, entry) for module in modules for entry in _entries_of(module))
    listed = {name: vars(listing) for name, listing in listings.items()}
    imports = (
        f"from {__package__}.{module} import {name} as {name}\n" for name, module in exports(listings).items()
    )
    return {
        _FOLDER / "index.json": json.dumps(listed, indent=1, ensure_ascii=False) + "\n",
        _FOLDER / "__init__.pyi": "# Generated.\n# isort: skip_file\n" + "".join(sorted(imports)),
    }


def _entries_of(module: str) -> Sequence[Algorithm]:
    return getattr(importlib.import_module(f"{__package__}.{module}"), "ALGORITHMS", ())


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text, encoding="utf-8", newline="\n")
