"""The user's own algorithms: a class that a text names, or an estimator object."""

import inspect
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone

from mlbench.algorithms.entry import Algorithm, Basis, Grid
from mlbench.algorithms.registry import index
from mlbench.digests import digest
from mlbench.errors import InputError, match_name
from mlbench.user_code import Footprint, UserCode
from mlbench.user_code.objects import pickled_footprint
from mlbench.user_code.sources import local_sources, revision_of


@dataclass(frozen=True)
class Template:
    """Makes copies of an estimator object. Like `UserCode`, it knows what its code is made of."""

    estimator: Any
    footprint: Footprint

    def active(self) -> AbstractContextManager[None]:
        return nullcontext()

    def __call__(self, **parameters: Any) -> Any:
        estimator = clone(self.estimator, safe=False)
        if hasattr(estimator, "set_params"):
            return estimator.set_params(**parameters) if parameters else estimator
        for name, value in parameters.items():
            setattr(
                estimator,
                match_name(name, vars(estimator), f"parameter of {type(estimator).__name__}"),
                value,
            )
        return estimator


def named_algorithm(reference: str, folder: Path) -> Algorithm:
    code = UserCode.find(reference, folder)
    kind = code.load()
    title = getattr(kind, "__name__", code.name)
    # The folder is no part of the name, so that rows outlive a move of the project.
    name = f"{Path(reference.rpartition(':')[0]).name}:{title}"
    return Algorithm(name, title, "", code, "", Basis.USER, grid=_declared_grid(kind), revision=code.revision)


def object_algorithm(estimator: Any) -> Algorithm:
    if isinstance(estimator, type):
        raise InputError(f"Give an estimator, not its class: {estimator.__name__}().")
    template = clone(estimator, safe=False)
    kind = type(template)
    nested = template.get_params().values() if hasattr(template, "get_params") else ()
    code = sorted({_class_revision(part) for part in (template, *nested) if hasattr(part, "fit")})
    pickled, footprint = pickled_footprint(template)
    return Algorithm(
        f"{kind.__module__}:{kind.__name__}",
        kind.__name__,
        "",
        Template(template, footprint),
        "",
        Basis.USER,
        grid=_declared_grid(kind),
        revision=f"object {digest(pickled, code)}",
    )


def _declared_grid(kind: Any) -> Grid:
    """The class attribute `grid`, unless that name is a parameter or anything but a table."""
    grid = getattr(kind, "grid", None)
    if not isinstance(grid, Mapping) or "grid" in inspect.signature(kind).parameters:
        return {}
    return {str(name): _axis(values) for name, values in grid.items()}


def _axis(values: Any) -> list[Any]:
    listed = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return [value.item() if isinstance(value, np.generic) else value for value in listed]


def _class_revision(estimator: Any) -> str:
    kind = type(estimator)
    path = (kind.__module__, kind.__name__)
    if built_in := [
        each for each in index().values() if (f"mlbench.algorithms.{each.module}", each.class_name) == path
    ]:
        values = {name: [value] for name, value in estimator.get_params().items()}
        return " ".join(each.revision_for(values) for each in built_in)
    try:
        return revision_of(*local_sources(kind.__module__, Path()))
    except InputError:  # a class without a file, whose code is in the pickle itself
        return ""
