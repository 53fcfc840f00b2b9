"""Classes that users name as `file.py:Class` or `package.module:Class`.

Local source files are read once, and that snapshot is what every worker runs. So a worker needs no shared
disk, and an edit during a run cannot put new figures under the old revision.
"""

import ast
import importlib
import importlib.abc
import importlib.machinery
import importlib.metadata
import importlib.util
import linecache
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, Self

from mlbench.digests import digest
from mlbench.errors import InputError, match_name


class Source(NamedTuple):
    path: str
    text: str
    is_package: bool


@dataclass(frozen=True)
class UserCode:
    """A class, the local modules that it needs, and a revision that changes when they do."""

    module: str
    class_name: str
    revision: str
    sources: Mapping[str, Source] = field(default_factory=dict)

    @classmethod
    def find(cls, reference: str, folder: Path) -> Self:
        """Resolve a reference; relative paths and local modules are looked for in `folder`."""
        place, _, class_name = reference.rpartition(":")
        if place.lower().endswith(".py"):
            path = (folder / Path(place).expanduser()).resolve()
            if not path.is_file():
                raise InputError(f"{folder / place}: no such file.")
            plain = path.stem.isidentifier() and path.stem not in sys.stdlib_module_names
            module = path.stem if plain else f"user_{digest(path.stem)}"
            sources = _with_local_imports(module, path, path.parent)
        else:
            module, sources = place, _local_sources(place, folder)
        revision = _code_digest(sources) if sources else _installed_version(module)
        return cls(module, class_name, revision, sources)

    def load(self) -> Any:
        """Import the module and return the class."""
        if self.sources:
            _SnapshotImporter.install(self.sources)
        try:
            module = importlib.import_module(self.module)
        except (Exception, SystemExit) as error:
            raise InputError(f"Importing {self.module} failed:\n{own_traceback(error)}") from error
        if not callable(getattr(module, self.class_name, None)):
            classes = [name for name, value in vars(module).items() if isinstance(value, type)]
            return getattr(module, match_name(self.class_name, classes, f"class of {self.module}"))
        return getattr(module, self.class_name)

    def __call__(self, **parameters: Any) -> Any:
        return self.load()(**parameters)


def own_traceback(error: BaseException) -> str:
    """The traceback from the first frame that is not mlbench's: the part that a user can act on."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").split(".")[0] in ("mlbench", "importlib"):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames or error.__traceback__)).rstrip()


@cache
def _installed_version(module: str) -> str:
    package = module.partition(".")[0]
    distributions = importlib.metadata.packages_distributions().get(package, [])
    return " ".join(f"{name} {importlib.metadata.version(name)}" for name in distributions[:1]) or "unknown"


def _local_sources(module: str, folder: Path) -> dict[str, Source]:
    """The sources of a module in `folder` or in an editable install; none for an installed library."""
    if not all(part.isidentifier() for part in module.split(".")):
        raise InputError(f"{module!r} is neither a .py file nor a module name.")
    root = folder.resolve()
    if not _module_path(module, root):
        spec = importlib.util.find_spec(module.partition(".")[0])
        if spec is None:
            raise InputError(f"There is no module {module}, installed or in {root}.")
        origin = Path(spec.origin or "")
        if {"site-packages", "dist-packages"} & set(origin.parts) or spec.name == "mlbench":
            return {}
        root = origin.parent.parent if origin.name == "__init__.py" else origin.parent
    path = _module_path(module, root)
    return _with_local_imports(module, path, root) if path else {}


def _module_path(module: str, root: Path) -> Path | None:
    if module.partition(".")[0] in (*sys.stdlib_module_names, "mlbench"):
        return None
    stem = root.joinpath(*module.split("."))
    return next((path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()), None)


def _with_local_imports(module: str, path: Path, root: Path) -> dict[str, Source]:
    sources: dict[str, Source] = {}
    waiting = [(module, path)]
    while waiting:
        name, path = waiting.pop()
        if name in sources:
            continue
        try:
            text = importlib.util.decode_source(path.read_bytes()) if path.is_file() else ""
            tree = ast.parse(text, str(path))
        except (SyntaxError, ValueError) as error:
            cause = "".join(traceback.format_exception_only(error)).rstrip()
            raise InputError(f"{path} is not valid Python:\n{cause}") from error
        sources[name] = Source(str(path), text, path.name == "__init__.py")
        parent = name.rpartition(".")[0]
        if parent:  # a folder without __init__.py becomes an empty package
            waiting.append((parent, root.joinpath(*parent.split("."), "__init__.py")))
        for imported in _imported_names(tree, name if sources[name].is_package else parent):
            if found := _module_path(imported, root):
                waiting.append((imported, found))
    return sources


def _imported_names(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (
            not node.level or (package and package.count(".") >= node.level - 1)
        ):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names)


def _code_digest(sources: Mapping[str, Source]) -> str:
    """A hash of the code that ignores comments, docstrings and layout."""
    code = {}
    for name, source in sources.items():
        tree = ast.parse(source.text)
        for node in ast.walk(tree):
            documented = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
            if documented and ast.get_docstring(node) is not None:  # type: ignore[arg-type]
                del node.body[0]  # type: ignore[attr-defined]
        code[name] = ast.unparse(tree)
    return f"code {digest(code)}"


class _SnapshotImporter(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, sources: Mapping[str, Source]) -> None:
        self.sources = sources

    @classmethod
    def install(cls, sources: Mapping[str, Source]) -> None:
        """Make these sources the ones that `import` finds, in place of any other snapshot."""
        for finder in [finder for finder in sys.meta_path if isinstance(finder, cls)]:
            if finder.sources == sources:
                return
            sys.meta_path.remove(finder)
            for name in finder.sources:
                sys.modules.pop(name, None)
        for name in sources:
            sys.modules.pop(name, None)
        sys.meta_path.insert(0, cls(sources))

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
