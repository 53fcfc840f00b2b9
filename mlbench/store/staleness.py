"""Why stored figures no longer stand for the code and data that they are named after.

Only recorded hashes and revisions are compared, and no user's code runs. A file that is merely absent, as
on a co-author's machine, makes nothing stale.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from mlbench.algorithms.registry import ALGORITHMS
from mlbench.steps.registry import STEPS
from mlbench.store.row import Row
from mlbench.user_code.sources import file_digest
from mlbench.words import listed


class Staleness:
    """Each method gives the reason, or nothing. One instance reads each file once."""

    def __init__(self) -> None:
        self._hash_of = cache(lambda path: file_digest(Path(path)) if Path(path).is_file() else None)

    def of_cell(self, rows: Sequence[Row]) -> str:
        """For the rows of one request."""
        request, results = rows[0].request, [row for row in rows if not row.result.error]
        reasons = (
            self._changed(request.code_files | request.data_hashes),
            *_revised(rows[0]),
            *map(self.of_result, results),
            *(
                f"it mixes {name} {listed(found)}"
                for name, found in library_versions(results).items()
                if found[1:]
            ),
        )
        return next(filter(None, reasons), "")

    def of_result(self, row: Row) -> str:
        """For a result whose key is still right. A run computes it again."""
        opened, source = row.origin.opened, row.request.code_source
        if opened and source and source not in opened:
            return f"it read the files of another {Path(source).name}"
        return row.result.flaw or self._changed(opened)

    def _changed(self, recorded: Mapping[str, str]) -> str:
        return have_changed(
            [path for path, value in recorded.items() if self._hash_of(path) not in (None, value)]
        )


def have_changed(files: Sequence[str]) -> str:
    return f"{listed(files)} {'have' if files[1:] else 'has'} changed since it ran" if files else ""


def library_versions(rows: Iterable[Row]) -> dict[str, list[str]]:
    """For each library, the versions that computed these rows."""
    versions: dict[str, set[str]] = {}
    for row in rows:
        for name, version in row.origin.libraries.items():
            versions.setdefault(name, set()).add(version)
    return {name: sorted(found) for name, found in versions.items()}


def _revised(row: Row) -> Iterator[str]:
    """With the name before it, a revision reads like "br 2 mdfs 1 scut 1"."""
    own = f"{row.task.method} {row.task.revision}".partition(" as ")[0]
    for name, number in re.findall(r"(\S+) (\d+)(?= |$)", own):
        listing = ALGORITHMS.index.get(name) or STEPS.index.get(name)
        if listing and int(listing.revision) > int(number):
            yield f"{name} has been revised since it ran, from revision {number} to {listing.revision}"
