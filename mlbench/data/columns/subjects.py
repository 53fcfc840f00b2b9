"""The column that says whose each row is. A model tested on a patient it has seen need only recognise her."""

import logging
import re
from collections.abc import Iterable

import numpy as np

from mlbench.arrays import Array
from mlbench.data.columns.identifiers import FEWEST
from mlbench.data.sheet import Sheet, coded, find_columns
from mlbench.errors import InputError

logger = logging.getLogger(__name__)

NO_GROUPS = "none"

_SUBJECT = (
    r"(patient|subject|subj|participant|volunteer|respondent|person|individual|donor|proband|speaker|talker"
    r"|signer|singer|artist|author|writer|user|customer|client|student|employee|player|animal|mouse|specimen"
    r"|household|paciente|sujet|sujeto|患者|病人|受试者|被试|用户)"
)
# `patient_no` is a subject, but `visit_no` is a measurement, and so are `patient_age` and the gas NO.
_NAME = re.compile(
    rf"(?i:{_SUBJECT}s?[ _.-]?(id|no|nr|num|number|#|code|key|name|idx|index)?\.?"
    r"|(case|record|sample|serial|account|item)[ _.-]?(id|no|nr|num|number|#)\.?"
    r"|(.*[ _.-])?(id|uuid|guid|identifier)|id[ _.-].*|mrn|pid|uid|u?subjid|ptid|patid)"
    r"|.*[a-z\d](ID|Id)|(ID|Id|id)[A-Z][a-z].*|.*([^ -~](ID|id)|编号|学号|編號|番号|번호)"
)


def find_groups(sheet: Sheet, asked: str | None, free: Iterable[int]) -> tuple[int | None, Array | None]:
    """The column that --groups names, or else the one of `free` that holds subjects; and each row's group."""
    if asked == NO_GROUPS:
        if asked not in sheet.names:
            return None, None
        logger.info("%s: a column is named 'none', so --groups none groups the rows by it.", sheet.source)
    if asked:
        [j] = find_columns(sheet, [asked], "which --groups names")
        if np.isnan(cells := _codes(sheet, j)).any():
            raise InputError(f"{sheet.place(int(np.isnan(cells).argmax()), j)}: the row has no group.")
        return j, np.unique(cells, return_inverse=True)[1]
    found = [j for j in free if holds_subjects(sheet, j)]
    if not found:
        return None, None
    if len(found) > 1:
        names = " and ".join(repr(sheet.columns[j].name) for j in found[:5])
        raise InputError(
            f"{sheet.source}: the columns {names} could each say which rows belong together. "
            "Give --groups one of them, or give --groups none."
        )
    [j] = found
    # Each row whose subject is missing is a group of its own.
    groups = np.unique(_codes(sheet, j), return_inverse=True, equal_nan=False)[1]
    logger.info(
        "%s: column %r names %d subjects, whose rows stay on one side of every split; "
        "--groups none turns this off.",
        sheet.source,
        sheet.columns[j].name,
        groups.max() + 1,
    )
    return j, groups


def names_subjects(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def holds_subjects(sheet: Sheet, position: int) -> bool:
    """Whether a column is named like an identifier or a subject, and repeats, with ten values or more."""
    name = sheet.columns[position].name
    if not names_subjects(name):
        return False
    cells = _codes(sheet, position)
    values, sizes = np.unique(cells[~np.isnan(cells)], return_counts=True)
    # The count of the word "patient" in a text is 0 in most rows.
    if len(values) < FEWEST or 2 * sizes.max() > len(cells) or (values != values.round()).any():
        return False
    # A test file may number its rows from the start again, so a plain `id` must repeat within one file.
    is_subject = re.match(_SUBJECT, name, re.IGNORECASE)
    parts = [cells] if is_subject else np.split(cells, [sheet.train_rows or 0])
    return any((np.diff(np.sort(part)) == 0).any() for part in parts)


def _codes(sheet: Sheet, position: int) -> Array:
    cells = sheet.cells(position)
    # As floats, two identifiers of 18 digits can be equal.
    return coded(sheet.texts(position))[1] if (abs(cells) > 2**53).any() else cells
