"""What a job prints. It goes to a file, which can be read while the job runs and outlives a crash."""

import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_KEPT_BYTES = 500_000  # of a log's start, and of its end
_RUNNING = "running-"


def stem_in(folder: Path, title: str) -> Path:
    """How the file of a running job is named, so that `running` finds it."""
    return folder.resolve() / (_RUNNING + re.sub(r"\W+", "-", title, flags=re.ASCII)[:100])


def running(folder: Path) -> dict[str, str]:
    found = {}
    for path in sorted(folder.glob(f"{_RUNNING}*.log")):
        with suppress(FileNotFoundError):  # it has just ended
            found[str(path)] = text_of(path)
    return found


@contextmanager
def new_file(stem: Path | None) -> Iterator[Path]:
    """Without a stem, it is in the temporary folder."""
    stem = stem or Path(tempfile.gettempdir(), "mlbench")
    descriptor, name = tempfile.mkstemp(".log", f"{stem.name}-", stem.parent)
    os.close(descriptor)
    try:
        yield Path(name)
    finally:
        with suppress(OSError):  # on Windows, a program that the job started may still have it open
            Path(name).unlink()


@contextmanager
def printing_to(path: Path) -> Iterator[None]:
    """For standard output and error, those of compiled libraries and of child processes too."""
    before = os.dup(2)
    with path.open("ab") as file:
        _point_at(file.fileno())
    try:
        yield
    finally:
        _point_at(before)
        os.close(before)


def _point_at(descriptor: int) -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.flush()
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)


def text_of(path: Path) -> str:
    """Of a progress bar, only the last state is kept."""
    with path.open("rb") as file:
        content = file.read(_KEPT_BYTES)
        if (skipped := path.stat().st_size - 2 * _KEPT_BYTES) > 0:
            file.seek(skipped, os.SEEK_CUR)
            content += f"\n[{skipped:,} bytes left out]\n".encode()
        content += file.read(_KEPT_BYTES)
    lines = content.decode("utf-8", "replace").split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines).rstrip()
