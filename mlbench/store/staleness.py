"""Why rows no longer stand for the code or data that they are named after. No user's code runs here."""

import logging
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from mlbench.algorithms.registry import index
from mlbench.grouping import grouped
from mlbench.store.row import Row, imports_differ
from mlbench.user_code.sources import file_digest
from mlbench.words import listed

logger = logging.getLogger(__name__)


def why_stale(rows: Iterable[Row], wanted: Row) -> str:
    """What has changed since the first of these rows that was meant as `wanted`; empty if none was."""
    for row in rows:
        same_data = row.data == wanted.data
        was_meant = (
            row.dataset == wanted.dataset
            and (same_data or (not wanted.catalogued and row.data_source in ("", wanted.data_source)))
            and row.code_source in ("", wanted.code_source)
            and bool(row.groups) == bool(wanted.groups)
        )
        if not was_meant:
            continue
        if row.revision == wanted.revision and not imports_differ(row.imports, wanted.imports):
            return _have_changed(wanted.data_files or ["its data"])
        files = [path for path, value in wanted.code_files.items() if row.code_files.get(path) != value]
        if files:
            return _have_changed(files if row.code_files else [f"{files[0]} or a file that it imports"])
        return f"it ran with revision {row.revision}, and this is {wanted.revision}"
    return ""


def outdated(rows: Iterable[Row], gone_too: bool = True) -> list[tuple[str, list[Row]]]:
    """The rows whose code is no longer what is on disk, each lot with the reason."""
    present = cache(lambda path: file_digest(Path(path)) if Path(path).is_file() else None)

    def reason(row: Row) -> str:
        differing = [path for path, value in row.code_files.items() if present(path) != value]
        if changed := [path for path in differing if present(path)]:
            return _have_changed(changed)
        if differing and gone_too:
            return f"{listed(differing)} can no longer be found"
        number = row.revision.partition(" ")[0]
        if row.method in index() and number.isdecimal():
            newest = index()[row.method].revision_for(
                {name: [value] for name, value in row.parameters.items()}
            )
            if int(newest) > int(number):
                return f"{row.method} has been revised since it ran (from revision {number} to {newest})"
        return ""

    return [(why, lot) for why, lot in grouped(rows, reason).items() if why]


def stale_notices(rows: Iterable[Row]) -> list[str]:
    return [
        f"The figures of {listed(row.algorithm for row in lot)} may be stale: {why}."
        for why, lot in outdated(row for row in rows if not row.sweep)
    ]


def warn_if_stale(rows: Iterable[Row]) -> None:
    for notice in stale_notices(rows):
        logger.warning(notice)


def _have_changed(files: Sequence[str]) -> str:
    return f"{listed(files)} {'has' if len(files) == 1 else 'have'} changed since it ran"
