"""Files that ship with the package, and paths that outlive a move of the project."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries datasets/, experiments/ and results/ inside the package; a checkout has them beside it.
BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent
PAPERS = ("lsffsl", "ml-gal", "omkmc")
DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"  # for --embed; fetched on first use


def relative_path(path: str | os.PathLike[str], start: str | os.PathLike[str] = ".") -> str:
    """The way from `start` to `path`, spelt alike on every platform. It outlives a move of the project."""
    try:
        return Path(os.path.relpath(os.path.realpath(path), os.path.realpath(start))).as_posix()
    except ValueError:  # another drive
        return Path(path).resolve().as_posix()
