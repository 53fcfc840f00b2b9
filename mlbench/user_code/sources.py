"""The files and libraries that a user's code is made of. Nothing here runs that code.

*Local* modules are those in the folder of the file that the user names; they decide its revision. *Outside*
modules are its other imports that are neither Python's nor an installed library's.
"""

import ast
import hashlib
import importlib.machinery
import importlib.metadata
import importlib.util
import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from mlbench.digests import digest
from mlbench.errors import InputError

_NOT_THE_USERS = {*sys.stdlib_module_names, "mlbench"}


class Source(NamedTuple):
    path: str
    text: str
    is_package: bool


@dataclass(frozen=True)
class Footprint:
    """What is recorded of some code beside its revision.

    Attributes
    ----------
    files : a digest for each file's path, with the file that the user named first.
    imports : a digest for each outside module's name.
    libraries : the version of each distribution that the code imports.
    """

    files: Mapping[str, str] = field(default_factory=dict)
    imports: Mapping[str, str] = field(default_factory=dict)
    libraries: Mapping[str, str] = field(default_factory=dict)

    def __or__(self, other: "Footprint") -> "Footprint":
        return Footprint(*({**own, **vars(other)[name]} for name, own in vars(self).items()))


def local_sources(place: str, folder: Path) -> tuple[str, dict[str, Source]]:
    """The module that a path or a dotted name means, and its local sources: none for an installed library."""
    if not place.lower().endswith(".py"):
        return place, _sources_by_name(place, folder)
    path = (folder / Path(place).expanduser()).resolve()
    if not path.is_file():
        raise InputError(f"{folder / place}: no such file.")
    plain = path.stem.isidentifier() and path.stem not in sys.stdlib_module_names
    module = path.stem if plain else f"user_{digest(path.stem)}"
    return module, _with_local_imports(module, path, path.parent)


def revision_of(module: str, sources: Mapping[str, Source]) -> str:
    """A hash of the local code that ignores comments, docstrings and layout; or a library's version."""
    if sources:
        return f"code {digest({name: _bare_code(source.text) for name, source in sources.items()})}"
    return " ".join(next(iter(versions_of(module.partition(".")[0]).items()), ["unknown"]))


def traced(local: Mapping[str, Source], modules: Iterable[str]) -> tuple[dict[str, Source], Footprint]:
    """Follow `modules` and the imports of `local` along `sys.path`. Return the outside sources too."""
    outside: dict[str, Source] = {}
    compiled: dict[str, Path] = {}
    libraries: dict[str, str] = {}
    waiting, seen = [*modules, *_imports_of(local)], set(local)
    root_of = cache(_root_of)
    while waiting:
        name = waiting.pop()
        package = name.partition(".")[0]
        if name in seen or package in (*_NOT_THE_USERS, "__main__") or not (root := root_of(package)):
            continue
        seen.add(name)
        if _holds_libraries(root):
            libraries |= versions_of(package)
        elif path := _module_path(name, root):
            found = {
                new: text for new, text in _with_local_imports(name, path, root).items() if new not in local
            }
            outside |= found
            seen |= set(found)
            waiting += _imports_of(found)
        elif path := _compiled_path(name, root):
            compiled[name] = path
    paths = {name: Path(source.path) for name, source in (*local.items(), *outside.items())} | compiled
    digests = {name: file_digest(path) for name, path in paths.items() if path.is_file()}
    return outside, Footprint(
        {str(paths[name]): value for name, value in digests.items()},
        {name: digests[name] for name in sorted(digests) if name not in local},
        dict(sorted(libraries.items())),
    )


def libraries_imported_late(sources: Mapping[str, Source]) -> list[str]:
    """The names that functions import from installed libraries. Not all are modules."""
    functions = (
        Source(source.path, ast.unparse(node), source.is_package)
        for source in sources.values()
        for node in ast.walk(ast.parse(source.text))
        if isinstance(node, ast.FunctionDef)
    )
    names = dict.fromkeys(name for each in functions for name in _imports_of({"": each}))
    packages = {name.partition(".")[0] for name in names} - {*_NOT_THE_USERS, *sources}
    libraries = {name for name in packages if (root := _root_of(name)) and _holds_libraries(root)}
    return [name for name in names if name.partition(".")[0] in libraries]


def file_digest(path: Path) -> str:
    """For Python code it ignores comments, docstrings and layout, as a revision does."""
    if path.suffix.lower() == ".py":
        with suppress(SyntaxError, ValueError):  # a file that has been broken since
            return digest(_bare_code(importlib.util.decode_source(path.read_bytes())))
    with path.open("rb") as file:
        return digest(hashlib.file_digest(file, "sha256").hexdigest())


@cache
def versions_of(package: str) -> dict[str, str]:
    """The distribution that an importable package comes from, with its version."""
    return {name: importlib.metadata.version(name) for name in _distributions().get(package, [])[:1]}


_distributions = cache(importlib.metadata.packages_distributions)


def _root_of(package: str) -> Path | None:
    """The folder in which Python finds a top-level module."""
    try:
        spec = importlib.util.find_spec(package)
    except (ImportError, ValueError):  # a module that was made in memory
        return None
    places = spec and (spec.submodule_search_locations or [str(spec.origin)] * spec.has_location)
    return next((Path(place).resolve().parent for place in places or ()), None)


@cache
def _holds_libraries(root: Path) -> bool:
    return bool({"site-packages", "dist-packages"} & set(root.parts)) or any(root.glob("*.dist-info"))


def _sources_by_name(module: str, folder: Path) -> dict[str, Source]:
    if not all(part.isidentifier() for part in module.split(".")):
        raise InputError(f"{module!r} is neither a .py file nor a module name.")
    package, root = module.partition(".")[0], folder.resolve()
    if package in _NOT_THE_USERS:
        return {}
    if not _module_path(module, root):
        if not (found := _root_of(package)):
            raise InputError(f"There is no module {module}, installed or in {root}.")
        if _holds_libraries(found):
            return {}
        root = found
    path = _module_path(module, root)
    return _with_local_imports(module, path, root) if path else {}


def _module_path(module: str, root: Path) -> Path | None:
    if module.partition(".")[0] in _NOT_THE_USERS:
        return None
    stem = root.joinpath(*module.split("."))
    return next((path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()), None)


def _compiled_path(module: str, root: Path) -> Path | None:
    stem = root.joinpath(*module.split("."))
    return next(filter(Path.is_file, map(stem.with_suffix, importlib.machinery.EXTENSION_SUFFIXES)), None)


def _with_local_imports(module: str, path: Path, root: Path) -> dict[str, Source]:
    sources: dict[str, Source] = {}
    waiting = [(module, path)]
    while waiting:
        name, path = waiting.pop()
        if name in sources:
            continue
        try:
            text = importlib.util.decode_source(path.read_bytes()) if path.is_file() else ""
            sources[name] = Source(str(path), text, path.name == "__init__.py")
            imports = list(_imports_of({name: sources[name]}))
        except (SyntaxError, ValueError) as error:
            cause = "".join(traceback.format_exception_only(error)).rstrip()
            raise InputError(f"{path} is not valid Python:\n{cause}") from error
        if parent := name.rpartition(".")[0]:  # a folder without __init__.py becomes an empty package
            waiting.append((parent, root.joinpath(*parent.split("."), "__init__.py")))
        waiting += [(imported, found) for imported in imports if (found := _module_path(imported, root))]
    return sources


def _imports_of(sources: Mapping[str, Source]) -> Iterator[str]:
    for name, source in sources.items():
        package = name if source.is_package else name.rpartition(".")[0]
        for node in ast.walk(ast.parse(source.text, source.path)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and (
                not node.level or (package and package.count(".") >= node.level - 1)
            ):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield base
                yield from (f"{base}.{alias.name}" for alias in node.names)


@lru_cache(1024)
def _bare_code(text: str) -> str:
    tree = ast.parse(text)
    for node in ast.walk(tree):
        documented = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        if documented and ast.get_docstring(node) is not None:  # type: ignore[arg-type]
            del node.body[0]  # type: ignore[attr-defined]
    return ast.unparse(tree)
