"""Columns that name the rows, and so must not be learnt from."""

import re

import numpy as np

from mlbench.arrays import Array
from mlbench.data.sheet import Sheet

FEWEST = 10

_SURE = re.compile(r"index|row|unnamed: 0|(.*[ _.-])?id", re.IGNORECASE)
# These may also name a measurement, as NO does a gas.
_LIKELY = re.compile(
    r".*[a-z\d](ID|Id|No|Nr)|(ID|Id|id)[A-Z][a-z].*|.*(编号|序号|学号|編號|番号|번호)"
    r"|(?i:id[ _.-].*|(.*[ _.-])?(no|nr|idx|uuid|guid|identifier)\.?|#|№|n[°º]|s/n|num|number|key"
    r"|(row|sample|serial|record|case|patient|subject|user|item|instance)[ _.-]?(id|no|num|number|#))"
)


def is_identifier(sheet: Sheet, position: int) -> bool:
    column = sheet.columns[position]
    if not column.name:
        return True
    is_sure, is_likely = (bool(pattern.fullmatch(column.name)) for pattern in (_SURE, _LIKELY))
    if not (is_sure or is_likely or len(column.levels or ()) >= FEWEST):
        return False
    values = sheet.cells(position)
    distinct = len(np.unique(values))
    # A test file may number its rows from the start again, so half of the numbers can repeat.
    if (is_sure or (is_likely and _is_whole(values))) and distinct > 2 and 2 * distinct >= len(values):
        return True
    return bool(column.levels) and not column.fault and distinct >= max(FEWEST, 0.9 * len(values))


def may_be_identifier(sheet: Sheet, position: int) -> str:
    """Why a column that is kept looks like an identifier all the same."""
    column = sheet.columns[position]
    if column.levels is not None or len(values := sheet.cells(position)) < FEWEST:
        return ""
    if values[1] - values[0] == 1 and (np.diff(values) == 1).all():
        return "counts the rows"
    is_named = (
        column.name.lower().endswith("id") or _SURE.fullmatch(column.name) or _LIKELY.fullmatch(column.name)
    )
    return "may be an identifier" if is_named and _is_whole(values) and len(np.unique(values)) > 2 else ""


def named_identifiers(sheet: Sheet) -> list[int]:
    """The columns whose name, or lack of one, says that they identify the rows."""
    return [
        j
        for j, name in enumerate(sheet.names)
        if (not name or _SURE.fullmatch(name) or _LIKELY.fullmatch(name))
        and (sheet.rows <= 2 or is_identifier(sheet, j))
    ]


def _is_whole(values: Array) -> bool:
    return bool((values == np.round(values)).all())
