"""A file's cells before labels are told from features: what every reader returns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from mlbench.arrays import Array, Matrix, dense
from mlbench.errors import InputError


@dataclass(frozen=True)
class Column:
    """A numeric column, or with `levels` a nominal one whose cells hold positions in `levels`."""

    name: str
    levels: tuple[str, ...] | None = None
    free_text: bool = False  # an ARFF string or date, whose cells are not kept


@dataclass(frozen=True, eq=False)
class Sheet:
    """Columns and their cells.

    Attributes
    ----------
    source : the file's name, for messages.
    values : float64, of shape (rows, columns). NaN marks a missing value.
    lines : each row's line in a text file.
    labels : the positions of the label columns, where the file itself says which they are.
    train_rows : the number of leading rows that form a given training part.
    """

    source: str
    columns: tuple[Column, ...]
    values: Matrix
    lines: Sequence[int] | None = None
    labels: Sequence[int] | None = None
    train_rows: int | None = None

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def rows(self) -> int:
        return self.values.shape[0]

    def place(self, row: int, column: int) -> str:
        where = f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"
        return f"{self.source}, {where}, column {self.columns[column].name!r}"

    def take(self, positions: Sequence[int]) -> Self:
        """The sheet of the columns at these positions."""
        columns = tuple(self.columns[position] for position in positions)
        return replace(self, columns=columns, values=self.values[:, list(positions)], labels=None)


def from_matrices(source: str, X: Matrix, Y: Matrix, lines: Sequence[int] | None = None) -> Sheet:
    """The sheet of a format that keeps features and labels apart and names neither."""
    features, labels = X.shape[1], Y.shape[1]
    names = [f"x{j + 1}" for j in range(features)] + [f"y{j + 1}" for j in range(labels)]
    values = side_by_side([X, Y]).astype(np.float64)
    return Sheet(source, tuple(map(Column, names)), values, lines, labels=range(features, features + labels))


def side_by_side(blocks: Sequence[Matrix]) -> Matrix:
    if all(isinstance(block, np.ndarray) for block in blocks):
        return np.hstack(blocks)
    return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")


def one_below_another(blocks: Sequence[Matrix]) -> Matrix:
    if all(isinstance(block, np.ndarray) for block in blocks):
        return np.vstack(blocks)
    return sparse.vstack([sparse.csr_array(block) for block in blocks], format="csr")


def stack(first: Sheet, second: Sheet) -> Sheet:
    """Put `second` below `first`, matching columns and nominal levels by name."""
    second = _in_order_of(first, second)
    columns, recoded = list(first.columns), {}
    for j, (ours, theirs) in enumerate(zip(first.columns, second.columns, strict=True)):
        if ours.levels == theirs.levels:
            continue
        if ours.levels is None or theirs.levels is None:
            raise InputError(
                f"Column {ours.name!r} is numeric in one of {first.source} and {second.source}, but not in the other."
            )
        levels = tuple(dict.fromkeys(ours.levels + theirs.levels))
        position = {level: code for code, level in enumerate(levels)}
        columns[j] = replace(ours, levels=levels)
        recoded[j] = look_up([position[level] for level in theirs.levels], dense(second.values[:, [j]]))
    values = one_below_another([first.values, substitute(second.values, recoded)])
    return Sheet(f"{first.source},{second.source}", tuple(columns), values, None, first.labels, first.rows)


def look_up(table: Sequence[float], codes: Array) -> Array:
    """Map level positions through a table; a missing value stays missing."""
    return np.append(table, np.nan)[np.nan_to_num(codes, nan=-1).astype(np.intp)]


def substitute(values: Matrix, blocks: dict[int, Matrix]) -> Matrix:
    """Put a block of any width, even none, in the place of each of some columns."""
    if not blocks:
        return values
    width = values.shape[1]
    kept = np.setdiff1d(np.arange(width), list(blocks))
    origin = np.concatenate([kept, *(np.full(block.shape[1], j) for j, block in blocks.items())])
    return side_by_side([values[:, kept], *blocks.values()])[:, np.argsort(origin, kind="stable")]


def _in_order_of(first: Sheet, second: Sheet) -> Sheet:
    if first.names == second.names:
        return second
    for one, other in ((first, second), (second, first)):
        present = set(other.names)
        if absent := [name for name in one.names if name not in present]:
            raise InputError(f"{other.source}: there is no column {absent[0]!r}, which {one.source} has.")
    position = {name: j for j, name in enumerate(second.names)}
    return second.take([position[name] for name in first.names])
