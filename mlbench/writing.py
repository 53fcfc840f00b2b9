"""The one writer behind every `--out`. It replaces only what mlbench wrote.

A single file is known by its content, such as the header of a table. The files of a folder are known by its
manifest, which lists them with their digests.
"""

import csv
import hashlib
import io
import itertools
import json
import logging
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from mlbench.errors import InputError

logger = logging.getLogger(__name__)

MANIFEST = ".mlbench-manifest.json"
_STORE = "store.sqlite"
_LONGEST_HEADER = 1 << 22

IsOwn: TypeAlias = Callable[[Path], bool]


@dataclass(frozen=True)
class Writer:
    """With `force`, a file that is in the way is kept under another name. An input or a store never moves."""

    force: bool = False
    inputs: Sequence[Path] = ()

    def check(self, path: Path, is_own: IsOwn) -> None:
        """Raise if `path` may not be written. Call it before any long work."""
        nearest = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
        if not nearest.is_dir():
            raise InputError(f"{nearest} is in the way: a folder is needed there. Choose another place.")
        if path.is_dir():
            raise InputError(f"{path} is in the way: it is a folder. Choose another place.")
        if _is_of_a_store(path):
            raise InputError(f"{path} belongs to a result store, or is named like one. Choose another name.")
        if path.is_file() and any(map(path.samefile, filter(os.path.isfile, self.inputs))):
            raise InputError(f"{path} is one of the inputs. Choose another place for the output.")
        if _is_foreign(path, is_own) and not self.force:
            raise InputError(
                f"{path} is in the way: it exists already, and may be your own work. Choose another place, "
                f"or give --force, which keeps it as {path.name}.replaced."
            )

    @contextmanager
    def file(self, path: Path, is_own: IsOwn) -> Iterator[Path]:
        """Yield a temporary path to write, which then becomes `path`."""
        self.check(path, is_own)
        with replacing(path) as temporary:
            yield temporary
            if _is_foreign(path, is_own):
                _keep(path, "replaced")

    def text(self, path: Path, pieces: Iterable[str], is_own: IsOwn) -> None:
        """Write UTF-8 with the same line ends on every platform."""
        with self.file(path, is_own) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
            file.writelines(pieces)

    def check_folder(self, folder: Path, names: Iterable[str]) -> None:
        listed = _listed_in(folder)
        for name in names:
            self.check(folder / name, lambda path: path.relative_to(folder).as_posix() in listed)

    @contextmanager
    def folder(self, folder: Path, replaces: str) -> Iterator[Path]:
        """Yield an empty folder to fill. Its files then move to `folder`.

        Listed files whose names match the pattern `replaces` are removed, and edited ones are first copied.
        """
        staging = _unused_name(folder)
        staging.mkdir()
        try:
            yield staging
            self._move(staging, folder, replaces)
        finally:
            shutil.rmtree(staging)

    def _move(self, staging: Path, folder: Path, replaces: str) -> None:
        staged = filter(Path.is_file, staging.rglob("*"))
        new = {path.relative_to(staging).as_posix(): _digest(path) for path in staged}
        listed = _listed_in(folder)
        old = {name for name in listed if name in new or re.fullmatch(replaces, name)}
        self.check_folder(folder, sorted({*old, *new}))
        for name in sorted({*old, *new}):
            path = folder / name
            if path.is_file() and _digest(path) not in (listed.get(name), new.get(name)):
                _keep(path, "edited" if name in listed else "replaced")
        # First, so that an interrupted call leaves no file that the next would take for the user's.
        _write_manifest(folder, new | listed)
        for name in old - new.keys():
            (folder / name).unlink(missing_ok=True)
            del listed[name]
        for name in new:
            with replacing(folder / name) as temporary:
                shutil.move(staging / name, temporary)
        _write_manifest(folder, listed | new)


def header_of(path: Path, delimiter: str = ",") -> list[str]:
    """The cells of a table's first row. A file that is no table has none, or none that mlbench writes."""
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        start = io.StringIO(file.read(_LONGEST_HEADER), newline="")
    try:
        return next(csv.reader(start, delimiter=delimiter), [])
    except csv.Error:
        return []


def adopt(folder: Path, names: Iterable[str]) -> None:
    """Start a folder's manifest with files that an older record shows to be mlbench's."""
    if not (folder / MANIFEST).exists():
        _write_manifest(folder, {name: _digest(folder / name) for name in names if (folder / name).is_file()})


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` on success, so that no half-written file is ever seen."""
    if path.exists() and not (path.is_file() or path.is_dir()):  # a pipe or a device cannot be replaced
        yield path
        return
    path = path.resolve()
    temporary = _unused_name(path.parent, path.suffix)
    try:
        yield temporary
        if path.is_file():
            shutil.copymode(path, temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _unused_name(folder: Path, suffix: str = "") -> Path:
    """Only the name is taken: tempfile's own file is private, and a shared folder's files must not be."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=folder, prefix=".", suffix=suffix) as file:
        return Path(file.name)


def _is_foreign(path: Path, is_own: IsOwn) -> bool:
    return path.is_file() and path.stat().st_size > 0 and not is_own(path)


def _is_of_a_store(path: Path) -> bool:
    path = path.resolve()
    if path.name.lower().startswith(_STORE):
        return True
    if any(parent.name == "predictions" and parent.with_name(_STORE).exists() for parent in path.parents):
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def _keep(path: Path, ending: str) -> None:
    endings = itertools.chain([ending], (f"{ending}-{n}" for n in itertools.count(2)))
    copies = (path.with_name(f"{path.name}.{each}") for each in endings)
    copy = next(each for each in copies if not os.path.lexists(each))
    shutil.copy2(path, copy)
    logger.warning("Your version of %s is kept as %s.", path, copy.name)


def _listed_in(folder: Path) -> dict[str, str]:
    """The files that mlbench wrote in the folder, with their digests."""
    if not (folder / MANIFEST).exists():
        return {}
    try:
        return dict(json.loads((folder / MANIFEST).read_bytes())["files"])
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(
            f"{folder / MANIFEST} is damaged. Delete it, and repeat the command with --force."
        ) from None


def _write_manifest(folder: Path, digests: Mapping[str, str]) -> None:
    with replacing(folder / MANIFEST) as temporary:
        temporary.write_bytes(json.dumps({"files": digests}, indent=1, sort_keys=True).encode() + b"\n")


def _digest(path: Path) -> str:
    """Line ends do not count, since git may change them."""
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:16]
