"""Which columns are the labels: what `--labels` says, or else what the file says. Never a guess."""

import fnmatch
import os
import re
from collections.abc import Sequence
from numbers import Integral
from pathlib import Path
from typing import TypeAlias

from mlbench.data.files import File
from mlbench.data.formats import mulan
from mlbench.data.sheet import Sheet, find_columns
from mlbench.errors import InputError

LabelSpec: TypeAlias = str | os.PathLike | int | Sequence[str] | None


def choose(sheet: Sheet, spec: LabelSpec, xml: File | None = None) -> list[int]:
    """The positions of the label columns. `xml` is a Mulan label file that came with the data."""
    if spec is not None:
        return sorted(set(_from_spec(sheet, spec)))
    if xml is not None:
        return sorted(set(_from_xml(sheet, xml)))
    if sheet.labels is not None:
        return list(sheet.labels)
    raise InputError(
        f"{sheet.source}: the file does not say which columns are labels. Give --labels a count "
        "(6 for the first six, -6 for the last six), names, a pattern such as 'tag_*', or a Mulan XML file."
    )


def _from_spec(sheet: Sheet, spec: str | os.PathLike | int | Sequence[str]) -> Sequence[int]:
    if isinstance(spec, Integral | int):
        return _from_count(sheet, int(spec))
    if isinstance(spec, str | os.PathLike):
        text = os.fspath(spec).strip()
        if re.fullmatch(r"[+-]?\d{1,18}", text):
            return _from_count(sheet, int(text))
        if text.lower().endswith((".xml", ".xml.gz")):
            return _from_xml(sheet, File.read(Path(text).expanduser()))
        spec = [text] if text in sheet.names else [name.strip() for name in text.split(",") if name.strip()]
    if not spec:
        raise InputError(f"{sheet.source}: --labels names no column.")
    exact = set(sheet.names)
    patterns = [name for name in spec if name not in exact and re.search(r"[*?\[]", name)]
    positions = find_columns(sheet, [name for name in spec if name not in patterns], "which --labels names")
    return positions + [j for pattern in patterns for j in _from_pattern(sheet, pattern)]


def _from_count(sheet: Sheet, count: int) -> range:
    width = len(sheet.columns)
    if not 0 < abs(count) < width:
        raise InputError(
            f"{sheet.source}: --labels {count} must leave both labels and features among the {width} columns."
        )
    # A count leaves aside the unnamed column of row names that pandas and R write first.
    first = int(sheet.columns[0].name == "")
    return range(first, first + count) if count > 0 else range(width + count, width)


def _from_xml(sheet: Sheet, xml: File) -> list[int]:
    return find_columns(sheet, mulan.label_names(xml), f"which {xml.name} names as a label")


def _from_pattern(sheet: Sheet, pattern: str) -> list[int]:
    found = [
        j for j, name in enumerate(sheet.names) if fnmatch.fnmatchcase(name.casefold(), pattern.casefold())
    ]
    if not found:
        raise InputError(f"{sheet.source}: no column's name matches the --labels pattern {pattern!r}.")
    return found
