"""Classes and functions that users name as `file.py:name` or `package.module:name`.

Their source files are read once, and that snapshot is what every worker runs. So a worker needs no shared
disk, and an edit during a run cannot put new figures under the old revision.
"""

import importlib
import importlib.abc
import importlib.machinery
import importlib.util
import linecache
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from mlbench.digests import digest
from mlbench.errors import InputError, match_name
from mlbench.user_code.opened import OpenedFiles
from mlbench.user_code.sources import (
    Footprint,
    Source,
    libraries_imported_late,
    local_sources,
    revision_of,
    traced,
)


@dataclass(frozen=True)
class UserCode:
    """A class or function, the modules that it needs, and a revision that changes when the local ones do."""

    module: str
    name: str
    revision: str
    sources: Mapping[str, Source]
    footprint: Footprint

    @classmethod
    def find(cls, reference: str, folder: Path) -> Self:
        """Resolve and import a reference; relative paths and local modules are looked for in `folder`."""
        place, _, name = reference.rpartition(":")
        module, local = local_sources(place, folder)
        if not local:
            return cls(module, name, revision_of(module, local), {}, Footprint())
        scope = _Scope(local)
        with scope.entered():
            before = set(sys.modules)
            _imported(module)
            # Only now is it known where the code has pointed sys.path, and what it loads through importlib.
            loaded, _ = traced({}, set(sys.modules) - before - set(local))
            outside, footprint = traced(local, loaded)
            scope.adopt(outside, before)
        code = cls(module, name, revision_of(module, local), scope.sources, footprint)
        _SCOPES[code._snapshot] = scope
        return code

    def active(self) -> AbstractContextManager[None]:
        """Within this, `import` finds this code's modules. Outside it, they are gone again."""
        return self._scope.entered()

    @property
    def opened(self) -> OpenedFiles:
        return self._scope.opened

    def load(self) -> Any:
        """Import the module and return the class or function."""
        with self.active():
            module = _imported(self.module)
        if "torch" in self.footprint.libraries:  # even if `fit` imports it, it must be there to be seeded
            importlib.import_module("torch")
        if callable(found := getattr(module, self.name, None)):
            return found
        offered = [name for name, value in vars(module).items() if callable(value) and name[0] != "_"]
        return getattr(module, match_name(self.name, offered, f"class or function of {self.module}"))

    def imported_in_fit(self) -> list[str]:
        """Load the code, and name what its first fit may still import."""
        return [*getattr(self.load(), "imported_in_fit", ()), *libraries_imported_late(self.sources)]

    def __call__(self, *arguments: Any, **parameters: Any) -> Any:
        with self.active():
            return self.load()(*arguments, **parameters)

    @property
    def _scope(self) -> "_Scope":
        return _SCOPES.setdefault(self._snapshot, _Scope(self.sources))

    @cached_property
    def _snapshot(self) -> str:
        return digest(self.sources)


def own_traceback(error: BaseException) -> str:
    """The traceback from the first frame that is not mlbench's: the part that a user can act on."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").split(".")[0] in ("mlbench", "importlib"):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames or error.__traceback__)).rstrip()


def _imported(module: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except (Exception, SystemExit) as error:
        raise InputError(f"Importing {module} failed:\n{own_traceback(error)}") from error


class _Scope(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """One snapshot's modules and `sys.path`, so that two methods may each have a module of one name."""

    def __init__(self, sources: Mapping[str, Source]) -> None:
        self.sources = dict(sources)
        self._modules: dict[str, ModuleType] = {}
        self._path: list[str] | None = None
        self._hidden: dict[str, ModuleType] = {}
        self.opened = OpenedFiles()

    @contextmanager
    def entered(self) -> Iterator[None]:
        if not self.sources or self in sys.meta_path:
            yield
            return
        outer_path, self._hidden = sys.path[:], _taken_out(self.sources)
        sys.path[:] = self._path or outer_path
        sys.modules.update(self._modules)
        sys.meta_path.insert(0, self)
        try:
            with self.opened.watching():
                yield
        finally:
            sys.meta_path.remove(self)
            self._path, self._modules = sys.path[:], _taken_out(self.sources)
            sys.path[:] = outer_path
            sys.modules.update(self._hidden)

    def adopt(self, sources: Mapping[str, Source], imported_before: set[str]) -> None:
        """Add sources while entered. What the calling program had imported itself stays with it."""
        self.sources |= sources
        self._hidden |= _taken_out({name: sources[name] for name in imported_before & set(sources)})

    def find_spec(
        self, fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if fullname not in self.sources:
            return None
        source = self.sources[fullname]
        folders = [str(Path(source.path).parent)] if source.is_package else None
        return importlib.util.spec_from_file_location(
            fullname, source.path, loader=self, submodule_search_locations=folders
        )

    def exec_module(self, module: ModuleType) -> None:
        source = self.sources[module.__name__]
        # Tracebacks then show the lines that ran, also where the file is absent or has changed.
        linecache.cache[source.path] = (len(source.text), None, source.text.splitlines(True), source.path)
        exec(compile(source.text, source.path, "exec"), vars(module))


def _taken_out(sources: Mapping[str, Source]) -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in sources if name in sys.modules}


_SCOPES: dict[str, _Scope] = {}
