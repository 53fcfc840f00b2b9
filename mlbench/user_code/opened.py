"""The files that the user's code reads, such as a config.json. They decide its results as its source does."""

import importlib.util
import os
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from mlbench.user_code.sources import file_digest

_LIBRARY_FOLDERS = {"site-packages", "dist-packages", "__pycache__"}
_WATCHING: list["OpenedFiles"] = []


class OpenedFiles:
    """It outlives a task, since code may read a file once, on import, and use it in every fit.

    Attributes
    ----------
    hashes : for each path, the file's hash when it was first read. What the code wrote itself is left out.
    """

    def __init__(self) -> None:
        self.hashes: dict[str, str] = {}
        self._seen: set[Path] = set()

    @contextmanager
    def watching(self) -> Iterator[None]:
        _start_auditing()
        _WATCHING.append(self)
        try:
            yield
        finally:
            _WATCHING.remove(self)

    def note(self, path: Path, is_written: bool) -> None:
        if path not in self._seen:
            self._seen.add(path)  # first, since hashing opens the file again
            if not is_written and path.is_file():
                self.hashes[str(path)] = file_digest(path)


@cache
def _start_auditing() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not _WATCHING or isinstance(arguments[0], int):
        return
    name, _, flags = arguments
    with suppress(OSError, ValueError):  # the code's own `open` will say what is wrong
        name = os.fsdecode(name)
        path = Path(importlib.util.source_from_cache(name) if name.endswith(".pyc") else name).resolve()
        if not _LIBRARY_FOLDERS & set(path.parts) and not any(map(path.is_relative_to, _not_the_users())):
            for opened in _WATCHING:
                opened.note(path, is_written=bool(flags & (os.O_WRONLY | os.O_TRUNC | os.O_APPEND)))


@cache
def _not_the_users() -> list[Path]:
    places = (sysconfig.get_path("stdlib"), Path(__file__).parents[1], "/proc", "/sys", "/dev")
    return [Path(place).resolve() for place in places]
