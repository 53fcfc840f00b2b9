"""A report's folder, in which mlbench replaces and removes only what it wrote.

The manifest lists those files with their digests. A listed file that has been edited since is kept under
another name. A file that is not listed is never touched.
"""

import hashlib
import itertools
import json
import logging
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from mlbench.errors import InputError
from mlbench.resources import replacing, write_text

logger = logging.getLogger(__name__)

MANIFEST = ".mlbench-manifest.json"
RELEASED_FILES = ("README.md", "report.tex", "report.html")
PAPER_FILES = ("experiments.tex", "setup.tex", "references.bib")
_TABLE_OR_FIGURE = re.compile(r"tables/[a-z0-9_-]+\.(tex|md)|figures/[a-z0-9_-]+\.(pdf|svg|png)")
_UNKNOWN = ""


def refuse_obstacles(folder: Path, names: Iterable[str] = (*RELEASED_FILES, *PAPER_FILES)) -> None:
    """Raise if writing these files would replace one that mlbench did not write."""
    own, is_released = _written(folder), _is_from_a_release(folder)
    for name in names:
        path = folder / name
        is_own = name in own or (is_released and _TABLE_OR_FIGURE.fullmatch(name))
        if os.path.lexists(path.parent) and not path.parent.is_dir():
            path = path.parent
        elif not os.path.lexists(path) or (is_own and not path.is_dir()):
            continue
        raise InputError(
            f"{path} is in the way, and mlbench did not write it. Move it, or give another folder with --out."
        )


def replace_report(folder: Path, files: Mapping[str, bytes]) -> None:
    refuse_obstacles(folder, files)
    old, new = _written(folder), {name: _digest(content) for name, content in files.items()}
    # First, so that an interrupted call leaves no file that the next would take for the user's.
    _write_manifest(folder, new | old)
    for name, digest in old.items():
        path = folder / name
        if (
            path.is_file()
            and digest != _UNKNOWN
            and _digest(path.read_bytes()) not in (digest, new.get(name))
        ):
            _set_aside(path)
        if name not in files and path.is_file():
            path.unlink()
    for name, content in files.items():
        with replacing(folder / name) as temporary:
            temporary.write_bytes(content)
    _write_manifest(folder, new)


def _written(folder: Path) -> dict[str, str]:
    """The files of the last report, with their digests."""
    if _is_from_a_release(folder):
        source = (folder / "report.tex").read_text(encoding="utf-8", errors="replace")
        suffixes = {"tables": ("tex", "md"), "figures": ("pdf", "svg", "png")}
        included = re.findall(r"\{(tables|figures)/([a-z0-9_-]+)\.(?:tex|pdf)\}", source)
        names = (f"{kind}/{stem}.{suffix}" for kind, stem in included for suffix in suffixes[kind])
        return dict.fromkeys((*RELEASED_FILES, *names), _UNKNOWN)
    if not (folder / MANIFEST).exists():
        return {}
    try:
        listed = json.loads((folder / MANIFEST).read_bytes())["files"].items()
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError(
            f"{folder / MANIFEST} is damaged. Delete it and the old report, or give another --out."
        ) from None
    return {
        name: str(digest)
        for name, digest in listed
        if name in (*RELEASED_FILES, *PAPER_FILES) or _TABLE_OR_FIGURE.fullmatch(name)
    }


def _is_from_a_release(folder: Path) -> bool:
    """mlbench 0.1 wrote no manifest."""
    has_report = (folder / "report.html").is_file() and (folder / "report.tex").is_file()
    return has_report and (folder / "tables").is_dir() and not (folder / MANIFEST).exists()


def _set_aside(path: Path) -> None:
    names = (f"{path.name}.edited{f'-{n}' * (n > 1)}" for n in itertools.count(1))
    kept = next(each for each in map(path.with_name, names) if not os.path.lexists(each))
    kept.write_bytes(path.read_bytes())
    logger.warning("%s was edited since mlbench wrote it. That version is kept as %s.", path, kept.name)


def _write_manifest(folder: Path, digests: Mapping[str, str]) -> None:
    write_text(folder / MANIFEST, json.dumps({"files": digests}, indent=1, sort_keys=True) + "\n")


def _digest(content: bytes) -> str:
    """Line ends do not count, since git may change them."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]
