"""The built-in algorithms by name.

`index.json` lists them, so that a module is imported only when its algorithm is used, and a report imports
none. After adding or changing an entry of a module's `ALGORITHMS`, write it again: `make index`.
"""

import importlib
import json
import pkgutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from mlbench.algorithms.entry import Algorithm
from mlbench.errors import fold_name, match_name
from mlbench.spec.definition import Definition
from mlbench.spec.notation import plain

_OTHER_EXPORTS = {
    "IsolationKernel": "kernel.isolation_kernel",
    "MultiLabelClassifier": "base",
    "TorchClassifier": "neural.torch_classifier",
}


@dataclass(frozen=True, kw_only=True)
class Listing(Definition):
    """What is known of an `Algorithm` without importing it, and where it is."""

    summary: str
    family: str
    basis: str
    module: str
    class_name: str
    citation: str = ""
    extra: str = ""

    @classmethod
    def of(cls, entry: Algorithm, module: str) -> "Listing":
        estimator = entry.create()
        table = estimator.parameter_table()
        shared = ("name", "title", "revision", "summary", "family", "basis", "citation", "extra")
        return cls(
            **{name: getattr(entry, name) for name in shared},
            defaults=plain(estimator.get_params(deep=False)),
            real=[name for name, parameter in table.items() if parameter.is_real],
            grid=plain(dict(entry.grid)),
            module=module,
            class_name=type(estimator).__name__,
        )


@dataclass(frozen=True)
class Registry:
    """The entries that a package's modules list in their `attribute`. The steps have one of these too."""

    package: str
    attribute: str

    @property
    def path(self) -> Path:
        return Path(importlib.import_module(self.package).__path__[0], "index.json")

    @cached_property
    def index(self) -> dict[str, Listing]:
        listed = json.loads(self.path.read_text(encoding="utf-8"))
        return {name: Listing(name=name, **listing) for name, listing in listed.items()}

    def listing(self, name: str) -> Listing:
        return self.index[match_name(name, self.index, "algorithm")]

    def entry(self, name: str) -> Algorithm:
        """This imports its module."""
        listing = self.listing(name)
        return next(entry for entry in self._entries_of(listing.module) if entry.name == listing.name)

    def entries(self) -> dict[str, Algorithm]:
        return {name: self.entry(name) for name in self.index}

    def entry_of_object(
        self, class_name: str, values: Mapping[str, Any]
    ) -> tuple[Listing, dict[str, Any]] | None:
        """The name and parameters that spell an estimator most briefly: `MLkNN(k=4)` is `ml-knn[k=4]`."""
        spellings = (
            (
                listing,
                {name: value for name, value in values.items() if plain(value) != listing.defaults.get(name)},
            )
            for listing in self.index.values()
            if listing.class_name == class_name
        )
        return min(spellings, key=lambda spelling: len(spelling[1]), default=None)

    def generated_index(self) -> str:
        """What `index.json` must hold. Names must differ by more than case and hyphens."""
        found = pkgutil.walk_packages([str(self.path.parent)], f"{self.package}.")
        modules = (module.name.removeprefix(f"{self.package}.") for module in found)
        listings: dict[str, Listing] = {}
        for module in (module for module in modules if module != "registry"):
            for entry in self._entries_of(module):
                if twin := listings.get(fold_name(entry.name)):
                    raise ValueError(f"Two algorithms are called {twin.name}: in {twin.module} and {module}.")
                listings[fold_name(entry.name)] = Listing.of(entry, module)
        texts = []
        for listing in sorted(listings.values(), key=lambda listing: listing.name):
            given = ((name, value) for name, value in vars(listing).items() if value and name != "name")
            lines = (f'  "{name}": {json.dumps(value, ensure_ascii=False)}' for name, value in given)
            texts.append(f' "{listing.name}": {{\n' + ",\n".join(lines) + "\n }")
        return "{\n" + ",\n".join(texts) + "\n}\n"

    def _entries_of(self, module: str) -> Sequence[Algorithm]:
        return getattr(importlib.import_module(f"{self.package}.{module}"), self.attribute, ())


ALGORITHMS = Registry("mlbench.algorithms", "ALGORITHMS")


def exports() -> dict[str, str]:
    """The classes that `mlbench.algorithms` offers, each with its module."""
    return {listing.class_name: listing.module for listing in ALGORITHMS.index.values()} | _OTHER_EXPORTS


def generated_stub() -> str:
    """`__init__.pyi`, which shows the package's lazy exports to editors and type checkers."""
    imports = (
        f"from mlbench.algorithms.{module} import {name} as {name}\n" for name, module in exports().items()
    )
    return "# Generated.\n# isort: skip_file\n" + "".join(sorted(imports))
