"""One numeric matrix from a file, such as the scores that a MATLAB or R program wrote."""

import os
from pathlib import Path

import numpy as np

from mlbench.arrays import Array, dense
from mlbench.data.files import File
from mlbench.data.formats import delimited, variables
from mlbench.data.reading import VARIABLE_READERS, reader_of
from mlbench.errors import InputError, fold_name

_TRUTH = {"false": 0.0, "true": 1.0}


def read_matrix(path: str | os.PathLike, variable: str | None = None) -> Array:
    """Read a float64 matrix, the way round it was saved. A missing value is NaN, and infinity is kept.

    A table may have a header, R's unnamed first column of row names, and TRUE and FALSE. Of a .mat
    or .npz file, `variable` is read; it may be left out where there is only one.
    """
    file = File.read(Path(path))
    if reader_of(file) or file.suffix == ".zip":
        return _from_text(file)
    found = VARIABLE_READERS[file.suffix](file)
    names = [name for name in found if variable is None or fold_name(name) == fold_name(variable)]
    if variable in names:
        names = [variable]
    if file.suffix == ".npy":
        names = list(found)
    if len(names) != 1:
        wanted = "exactly one variable" if variable is None else f"a variable {variable!r}"
        raise InputError(f"{file.name}: expected {wanted}, but found {', '.join(found) or 'none'}.")
    return np.ascontiguousarray(dense(variables.matrix(file.name, found, names[0])))


def _from_text(file: File) -> Array:
    sheet = delimited.read(file)
    if sheet.names[0] == "":
        sheet = sheet.take(range(1, len(sheet.columns)))
    if 0 in sheet.values.shape:
        raise InputError(f"{file.name}: there are no rows of data.")
    values = np.array(sheet.values, order="C")
    for j, column in enumerate(sheet.columns):
        if column.fault:
            raise InputError(column.fault)
        for code, level in enumerate(column.levels or ()):
            rows = sheet.values[:, j] == code
            if level not in _TRUTH:
                raise InputError(f"{sheet.place(int(rows.argmax()), j)}: {level[:40]!r} is not a number.")
            values[rows, j] = _TRUTH[level]
    return values
