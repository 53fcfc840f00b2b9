"""The user's own algorithms and measures. A run loads them; a report recalls what a run recorded."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from mlbench.algorithms.registry import ALGORITHMS, Listing
from mlbench.digests import digest
from mlbench.errors import InputError, fold_name
from mlbench.measures import Measure, OwnMeasure, measure_name
from mlbench.resources import relative_path
from mlbench.spec.definition import Definition, Grid
from mlbench.spec.notation import plain
from mlbench.spec.request import Request
from mlbench.user_code import UserCode
from mlbench.user_code.objects import Template
from mlbench.user_code.sources import local_sources, revision_of, traced


@dataclass(frozen=True, kw_only=True)
class OwnClass(Definition):
    """`reference` is its name as typed, and `source` the file of it. `code` makes estimators, once loaded."""

    reference: str = ""
    source: str = ""
    code: UserCode | Template | None = None

    def as_recorded(self) -> dict[str, Any]:
        return {each.name: plain(getattr(self, each.name)) for each in fields(Definition)}


@dataclass(frozen=True)
class Loader:
    """Imports what a text such as `mine.py:Ridge` names. Paths start from `folder`."""

    folder: Path = Path()
    _loaded: dict[str, OwnClass] = field(default_factory=dict)

    def for_method(self, label: str | None) -> "Loader":
        """A loader travels with its method to the workers, so it should hold no other method's code."""
        return Loader(self.folder)

    def own_class(self, reference: str) -> OwnClass:
        if reference not in self._loaded:
            code = UserCode.find(reference, self.folder)
            kind = code.load()
            title = getattr(kind, "__name__", code.name)
            # The folder is no part of the name, so that rows outlive a move of the project.
            name = f"{Path(reference.rpartition(':')[0]).name}:{title}"
            loaded = _defined(kind, name=name, title=title, revision=code.revision, code=code)
            self._loaded[reference] = replace(
                loaded, reference=short_reference(reference), source=_first(code.footprint.files)
            )
        return self._loaded[reference]

    def measure(self, typed: Any) -> str:
        measure = measure_name(typed, self.folder)
        if (
            isinstance(measure, OwnMeasure)
            and isinstance(measure.function, UserCode)
            and measure is not typed
        ):
            measure.unloaded_revision = self._unloaded_revision(typed)
        return measure

    def _unloaded_revision(self, reference: str) -> str:
        """A hash of a measure's files, as far as they can be found without running them."""
        module, sources = local_sources(reference.rpartition(":")[0], self.folder)
        return digest(revision_of(module, sources), traced(sources, ())[1].imports)


@dataclass(frozen=True)
class Recaller(Loader):
    """Takes the same from recorded requests, and reads the files only to see whether they have changed."""

    requests: Sequence[Request] = ()
    label: str | None = None

    def for_method(self, label: str | None) -> "Recaller":
        return replace(self, label=label)

    def own_class(self, reference: str) -> OwnClass:
        place, _, title = reference.rpartition(":")
        unknown = {"name": short_reference(reference), "title": title, "revision": "", "takes_any": True}
        recalled = OwnClass(**self._recorded(reference) or unknown)
        with suppress(InputError):  # a file that is absent or broken leaves what was recorded
            module, sources = local_sources(place, self.folder)
            source = _first(each.path for each in sources.values())
            return replace(recalled, revision=revision_of(module, sources), source=source)
        return recalled

    def measure(self, typed: Any) -> str:
        """One that no run has computed can only be had by running it."""
        if not isinstance(typed, str) or not (recorded := self._recorded(typed)):
            return super().measure(typed)
        measure = OwnMeasure(short_reference(typed))
        measure.measure = Measure(str(measure), recorded["title"], recorded["higher_is_better"])
        place = typed.rpartition(":")[0]
        try:
            is_current = self._unloaded_revision(typed) == recorded["unloaded_revision"]
        except InputError:
            is_current = not (self.folder / place).exists()
        measure.revision = recorded["revision"] if is_current else "code changed"
        return measure

    def _recorded(self, reference: str) -> dict[str, Any] | None:
        """From the latest request that named it, best of all in this file and under this label."""
        path = relative_path(self.folder / reference.rpartition(":")[0])
        found = [
            ((request.code_source == path, request.label == self.label, request.updated), definition)
            for request in self.requests
            for name, definition in request.definitions.items()
            if fold_name(name) == fold_name(short_reference(reference))
        ]
        return max(found, key=lambda pair: pair[0])[1] if found else None


def short_reference(reference: str) -> str:
    place, _, name = reference.rpartition(":")
    return f"{Path(place).name}:{name}"


def _first(paths: Iterable[str]) -> str:
    return next(map(relative_path, paths), "")


def of_object(estimator: Any) -> tuple[Definition, dict[str, Any]]:
    """An estimator object as an algorithm and its fixed parameters."""
    if isinstance(estimator, type):
        raise InputError(f"Give an estimator, not its class: {estimator.__name__}().")
    kind = type(estimator)
    values = estimator.get_params() if hasattr(estimator, "get_params") else vars(estimator)
    if (built_in := _built_in(estimator)) and all(map(_can_be_typed, built_in[1].values())):
        return built_in
    template = Template.of(estimator)
    parts = (estimator, *values.values()) if hasattr(estimator, "get_params") else (estimator,)
    code = sorted({_class_revision(part) for part in parts if hasattr(part, "fit")})
    own = OwnClass(
        name=f"{kind.__module__}:{kind.__name__}",
        title=kind.__name__,
        revision=f"object {digest(template.pickled, code)}",
        defaults={name: value for name, value in values.items() if _can_be_typed(value)},
        takes_any=True,
        grid=_declared_grid(kind),
        code=template,
    )
    return own, {}


def _defined(kind: Any, **known: Any) -> OwnClass:
    arguments = inspect.signature(kind).parameters.values()
    defaults = {
        each.name: None if each.default is each.empty else each.default
        for each in arguments
        if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    }
    takes_any = any(each.kind == each.VAR_KEYWORD for each in arguments)
    # The user's own objects stay out: a worker could not unpickle them before it has their code.
    defaults = {name: value if _can_be_typed(value) else plain(value) for name, value in defaults.items()}
    return OwnClass(**known, defaults=defaults, takes_any=takes_any, grid=_declared_grid(kind))


def _built_in(estimator: Any) -> tuple[Listing, dict[str, Any]] | None:
    if not type(estimator).__module__.startswith("mlbench.algorithms."):
        return None
    return ALGORITHMS.entry_of_object(type(estimator).__name__, estimator.get_params(deep=False))


def _can_be_typed(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_can_be_typed, value))
    return value is None or type(value) in (str, bool, int, float)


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
    if built_in := _built_in(estimator):
        return built_in[0].revision
    try:
        return revision_of(*local_sources(type(estimator).__module__, Path()))
    except InputError:  # a class without a file, whose code is in the pickle itself
        return ""
