"""The bytes of a file, unpacked within the size limits."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, Any, Self

import numpy as np

from mlbench.data import limits
from mlbench.errors import InputError

_DAMAGE = (EOFError, OSError, UnicodeError, lzma.LZMAError, zlib.error, zipfile.BadZipFile)
# For each ending, how such a file begins and what opens it.
_PACKINGS: dict[str, tuple[bytes, Callable[[IO[bytes]], Any]]] = {
    ".gz": (rb"\x1f\x8b", gzip.open),
    ".bz2": (rb"BZh[1-9]1AY&SY", bz2.open),
    ".xz": (rb"\xfd7zXZ\x00", lzma.open),
}


@dataclass(frozen=True)
class File:
    """A file's unpacked content, under the name that messages give it."""

    name: str
    content: bytes
    _counts: dict[str, int] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            limits.require_at_most(limits.MAX_BYTES, path.stat().st_size, "bytes", str(path))
            content = path.read_bytes()
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from error
        return cls(str(path), content).unpacked()

    def unpacked(self) -> Self:
        for start, opened in _PACKINGS.values():
            if re.match(start, self.content):
                with opened(io.BytesIO(self.content)) as stream:
                    content = self._unpack(stream, limits.unpacked_limit(len(self.content)))
                return type(self)(self.name, content)
        return self

    def members(self) -> list[Self]:
        """The files in a zip archive. Nothing is written to disk."""
        try:
            with zipfile.ZipFile(io.BytesIO(self.content)) as archive:
                entries = [entry for entry in archive.infolist() if _is_content(entry)]
                limits.require_at_most(limits.MAX_ARCHIVE_MEMBERS, len(entries), "members", self.name)
                members, room = [], limits.unpacked_limit(len(self.content))
                for entry in entries:
                    with archive.open(entry) as stream:
                        members.append(
                            type(self)(f"{self.name}/{entry.filename}", self._unpack(stream, room))
                        )
                    room -= len(members[-1].content)
                return members
        except _DAMAGE as error:
            raise InputError(f"{self.name}: the archive is cut off or damaged ({error}).") from error
        except RuntimeError as error:
            raise InputError(
                f"{self.name}: the archive is encrypted or packed in a rare way. Unpack it."
            ) from error

    def _unpack(self, stream: IO[bytes], limit: int) -> bytes:
        try:
            # Measure first, so that a bomb is refused without being held in memory.
            while stream.read(1 << 20):
                if stream.tell() > limit:
                    raise InputError(
                        f"{self.name}: unpacks to over {limit:,} bytes, the limit for an archive of its size."
                    )
            stream.seek(0)
            return stream.read()
        except _DAMAGE as error:
            raise InputError(f"{self.name}: the archive is cut off or damaged ({error}).") from error

    @property
    def suffix(self) -> str:
        return plain_name(self.name).suffix.lower()

    def count(self, character: str) -> int:
        """How often a character occurs. NumPy counts several times as fast as `bytes` does."""
        if not character.isascii():
            return self.content.count(character.encode())
        if character not in self._counts:
            content, step = np.frombuffer(self.content, np.uint8), 1 << 18
            pieces = (content[at : at + step] for at in range(0, len(content), step))
            self._counts[character] = sum(int(np.count_nonzero(piece == ord(character))) for piece in pieces)
        return self._counts[character]

    def text(self) -> str:
        """The content as UTF-8 text, with every line end made a line feed."""
        try:
            return self._decoder().read()
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"{self.name}, line {line}: this is not UTF-8 text. Save it as UTF-8."
            ) from error

    def lines(self) -> Iterator[str]:
        """The lines of `text`, decoded only as far as they are asked for."""
        try:
            yield from self._decoder()
        except UnicodeDecodeError:
            self.text()  # which finds the line
            raise

    def _require_few_lines(self) -> None:
        """A small archive can hold a hundred million line ends, which would take minutes to pass over."""
        if len(self.content) <= limits.MAX_BLANK_LINES:
            return
        n_lines = max((self.count(end) for end in "\n\r" if end.encode() in self.content), default=0)
        limits.require_at_most(limits.MAX_ROWS, n_lines, "lines", self.name)
        if n_lines > limits.MAX_BLANK_LINES:
            n_filled = len(self.content.translate(None, b' \t\r\n,;"'))  # no more lines can hold anything
            limits.require_at_most(limits.MAX_BLANK_LINES, n_lines - n_filled, "blank lines", self.name)

    def _decoder(self) -> IO[str]:
        self._require_few_lines()
        return io.TextIOWrapper(io.BytesIO(self.content), encoding="utf-8-sig")


def plain_name(name: str | Path) -> PurePosixPath:
    """The last part of a path, less any `.gz`, `.bz2` or `.xz`."""
    path = PurePosixPath(Path(name).name)
    return PurePosixPath(path.stem) if path.suffix.lower() in _PACKINGS else path


def _is_content(entry: zipfile.ZipInfo) -> bool:
    return not entry.is_dir() and not PurePosixPath(entry.filename).name.startswith(".")
