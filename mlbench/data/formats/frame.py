"""A pandas DataFrame, read as the CSV file of it would be."""

from collections import Counter
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from mlbench.data import limits
from mlbench.data.columns.cells import read_column
from mlbench.data.columns.numerals import Numerals
from mlbench.data.sheet import Column, Sheet, at_rows
from mlbench.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

SOURCE = "the DataFrame"


def read(frame: "pd.DataFrame") -> Sheet:
    """An index that has a name counts as a column."""
    import pandas as pd  # slow to import

    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"Give a path or a pandas DataFrame, not a {type(frame).__name__}.")
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    names = [str(name).strip() for name in frame.columns]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{SOURCE}: more than one column is named {twice[0]!r}.")
    if frame.empty:
        raise InputError(f"{SOURCE}: there are no rows of data.")
    limits.require_shape(frame.shape, SOURCE)
    series, locate = [cells for _, cells in frame.items()], at_rows(SOURCE)
    texts = {j: _texts(cells) for j, cells in enumerate(series) if cells.dtype.kind not in "iuf"}
    numerals = Numerals.of(cell for cells in texts.values() for cell in set(cells))
    columns, values = [], np.empty(frame.shape)
    for j, (name, cells) in enumerate(zip(names, series, strict=True)):
        if j in texts:
            column, values[:, j] = read_column(name, texts[j], numerals, locate)
        else:
            column = Column(name, spelling=partial(_texts, cells))
            values[:, j] = cells.to_numpy(np.float64, na_value=np.nan)
        columns.append(column)
    return Sheet(SOURCE, tuple(columns), values, locate)


def _texts(cells: "pd.Series") -> list[str]:
    return ["" if gap else _text(cell) for cell, gap in zip(cells.tolist(), cells.isna(), strict=True)]


def _text(cell: Any) -> str:
    """Several tags in one cell, however they are held, are written as a Python list."""
    if isinstance(cell, set | frozenset):
        cell = sorted(cell, key=str)
    if isinstance(cell, list | tuple | np.ndarray):
        cell = [each.item() if isinstance(each, np.generic) else each for each in cell]
    return str(cell).strip()
