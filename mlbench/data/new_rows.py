"""Rows to be labelled, coded as the training data was."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from mlbench.arrays import Matrix
from mlbench.data import new_table
from mlbench.data.columns.coding import Coding
from mlbench.data.columns.identifiers import named_identifiers
from mlbench.data.files import File
from mlbench.data.formats import delimited, frame, libsvm
from mlbench.data.reading import features_alone, reader_of
from mlbench.data.sheet import Sheet, find_columns
from mlbench.errors import InputError, fold_name

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class NewRows:
    """Features in batches of rows, to be taken once; and the column that tells the rows apart."""

    batches: Iterator[Matrix]
    heading: str
    identifiers: Sequence[str]

    @classmethod
    def read(
        cls,
        source: "str | os.PathLike[str] | pd.DataFrame",
        coding: Coding,
        identifier: str | None = None,
        variables: str | Sequence[str] | None = None,
    ) -> Self:
        """Columns are matched by name, or by position where a file has no names. Labels need not be there.

        `variables` chooses those of a MATLAB or NumPy file.
        """
        if isinstance(source, str | os.PathLike):
            sheet = _sheet(File.read(Path(source).expanduser()), coding, variables)
        else:
            sheet = frame.read(source)
        sheet = _named_alike(sheet, coding)
        batches = coding.apply(sheet)
        at = find_columns(sheet, [identifier], "which --id names") if identifier else _keys(sheet, coding)
        if not at:
            return cls(batches, "row", [str(row + 1) for row in range(sheet.rows)])
        return cls(batches, sheet.names[at[0]] or "row", sheet.texts(at[0]))


def _sheet(file: File, coding: Coding, features: str | Sequence[str] | None) -> Sheet:
    if reader_of(file) is delimited.read:
        if not (sheet := new_table.read(file, coding)).rows:
            raise InputError(f"{file.name}: there are no rows of data.")
        return sheet
    if reader_of(file) is not libsvm.read:
        return features_alone(file, features)
    if coding.first_index is None:
        raise InputError(f"{file.name}: new rows can be in LIBSVM's format only if the training data is.")
    sheet = libsvm.read_features(file, coding.first_index, len(coding.declared))
    if n_more := len(sheet.columns) - len(coding.declared):
        logger.info(
            "%s: the last %d features are not in the training data, and are left out.", file.name, n_more
        )
    return sheet.take(range(len(coding.declared)))


def _named_alike(sheet: Sheet, coding: Coding) -> Sheet:
    """Where either side has no names, the columns must be those of the training data."""
    declared = coding.declared
    if not (sheet.is_unnamed or coding.is_unnamed):
        return sheet
    if not sheet.names[0]:  # the row names of pandas or R
        sheet = sheet.take(range(1, len(sheet.columns)))
    names = coding.by_position(len(sheet.columns))
    if names is None:
        raise InputError(
            f"{sheet.source}: unnamed columns are matched by position, but it has {len(sheet.columns)}, "
            f"and the training data has {len(declared)} beside its labels."
        )
    if not (sheet.is_unnamed and coding.is_unnamed):
        logger.info("%s: only one file names its columns, so they are matched by position.", sheet.source)
    columns = (replace(column, name=name) for column, name in zip(sheet.columns, names, strict=True))
    return replace(sheet, columns=tuple(columns))


def _keys(sheet: Sheet, coding: Coding) -> list[int]:
    """The identifiers, with those that have a name first."""
    used = {fold_name(column.name) for column in coding.columns}
    trained = [
        j for j, name in enumerate(sheet.names) if fold_name(name) in map(fold_name, coding.identifiers)
    ]
    own = [j for j in named_identifiers(sheet) if fold_name(sheet.names[j]) not in used]
    return sorted(trained + own, key=lambda j: not sheet.names[j])
