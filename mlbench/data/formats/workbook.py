"""Excel workbooks, through openpyxl."""

import io
import logging
import warnings
from typing import Any

from mlbench.data import limits
from mlbench.data.files import File
from mlbench.errors import InputError

logger = logging.getLogger(__name__)

SUFFIXES = (".xlsx", ".xlsm")

_Rows = list[tuple[int, list[str]]]


def rows(file: File) -> _Rows:
    """The number and the cells, as text, of each row that is not blank, on the first sheet with a table."""
    import openpyxl  # slow to import, and seldom needed

    if any(b"<!ENTITY" in member.content for member in file.members()):
        raise InputError(f"{file.name}: a workbook may not declare XML entities.")
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it does not keep
            book = openpyxl.load_workbook(io.BytesIO(file.content), read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            title, found = _first_table(file.name, sheets)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # damage surfaces in openpyxl as errors of many types
        cause = " ".join(str(error).split())
        raise InputError(f"{file.name}: not an Excel workbook, or damaged ({cause}).") from error
    if others := ", ".join(repr(sheet.title) for sheet in sheets if sheet.title != title):
        logger.info("%s: reading the sheet %r, and not %s.", file.name, title, others)
    return found


def _first_table(source: str, sheets: list[Any]) -> tuple[str, _Rows]:
    """A cover sheet has no two rows of several cells. A single column is read if there is nothing better."""
    fallback: tuple[str, _Rows] = "", []
    for sheet in sheets:
        found = _rows(source, sheet)
        if sum(sum(map(bool, cells)) > 1 for _, cells in found) > 1:
            return sheet.title, found
        fallback = fallback if fallback[1] else (sheet.title, found)
    return fallback


def _rows(source: str, sheet: Any) -> _Rows:
    sheet.reset_dimensions()  # the size that a sheet declares is often wrong
    found: _Rows = []
    width = 1
    for number, values in enumerate(sheet.values, 1):
        width = max(width, len(values))
        limits.require_at_most(limits.MAX_ROWS, number, "rows", source)
        limits.require_at_most(limits.MAX_TEXT_CELLS, (len(found) + 1) * width, "cells", source)
        if any(cells := ["" if value is None else str(value).strip() for value in values]):
            found.append((number, cells))
    return [(number, cells + [""] * (width - len(cells))) for number, cells in found]
