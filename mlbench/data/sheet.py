"""A file's cells before labels are told from features: what every reader returns."""

import difflib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np
from scipy import sparse

from mlbench.arrays import Array, Matrix, dense
from mlbench.data import limits
from mlbench.errors import InputError, fold_name

Locator: TypeAlias = Callable[[int], str]


@dataclass(frozen=True)
class Column:
    """A numeric column, or with `levels` a nominal one whose cells hold positions in `levels`."""

    name: str
    levels: tuple[str, ...] | None = None
    free_text: bool = False  # an ARFF string or date, whose cells hold only a hash of the text


@dataclass(frozen=True, eq=False)
class Sheet:
    """Columns and their cells.

    Attributes
    ----------
    source : the file's name, for messages.
    values : float64, of shape (rows, columns). NaN marks a missing value.
    locate : gives a row's file and line, for messages.
    labels : the positions of the label columns, where the file itself says which they are.
    train_rows : the number of leading rows that form a given training part.
    candidates : the candidate labels that the file brings, with a column for each label.
    """

    source: str
    columns: tuple[Column, ...]
    values: Matrix
    locate: Locator
    labels: Sequence[int] | None = None
    train_rows: int | None = None
    candidates: Array | None = None

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def label_names(self) -> set[str]:
        return {fold_name(self.columns[j].name) for j in self.labels or ()}

    @property
    def rows(self) -> int:
        return self.values.shape[0]

    def place(self, row: int, column: int) -> str:
        return f"{self.locate(row)}, column {self.columns[column].name!r}"

    def take(self, positions: Sequence[int]) -> Self:
        """The sheet of the columns at these positions."""
        columns = tuple(self.columns[position] for position in positions)
        return replace(self, columns=columns, values=self.values[:, list(positions)], labels=None)


def at_lines(source: str, lines: Sequence[int]) -> Locator:
    return lambda row: f"{source}, line {lines[row]}"


def at_rows(source: str) -> Locator:
    return lambda row: f"{source}, row {row + 1}"


def one_after_another(first: Locator, rows: int, second: Locator) -> Locator:
    return lambda row: first(row) if row < rows else second(row - rows)


def from_matrices(source: str, X: Matrix, Y: Matrix, locate: Locator) -> Sheet:
    """The sheet of a format that keeps features and labels apart and names neither."""
    features, labels = X.shape[1], Y.shape[1]
    limits.require_at_most(limits.MAX_COLUMNS, features + labels, "columns", source)
    names = [f"x{j + 1}" for j in range(features)] + [f"y{j + 1}" for j in range(labels)]
    values = side_by_side([X, Y]).astype(np.float64, copy=False)
    return Sheet(
        source, tuple(map(Column, names)), values, locate, range(features, features + labels) or None
    )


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
    agree_on_labels = second.labels is None or first.label_names == second.label_names
    labels = first.labels if agree_on_labels else None
    second = _in_order_of(first, second)
    columns, recoded = list(first.columns), {}
    for j, (ours, theirs) in enumerate(zip(first.columns, second.columns, strict=True)):
        if ours.levels == theirs.levels:
            continue
        if ours.levels is None or theirs.levels is None:
            raise InputError(f"{second.source}: column {ours.name!r} has another type in {first.source}.")
        levels = tuple(dict.fromkeys(ours.levels + theirs.levels))
        position = {level: code for code, level in enumerate(levels)}
        columns[j] = replace(ours, levels=levels)
        recoded[j] = look_up([position[level] for level in theirs.levels], dense(second.values[:, [j]]))
    values = one_below_another([first.values, substitute(second.values, recoded)])
    locate = one_after_another(first.locate, first.rows, second.locate)
    candidates = None
    if first.candidates is not None and second.candidates is not None:
        candidates = np.vstack([first.candidates, second.candidates])
    source = f"{first.source},{second.source}"
    return Sheet(source, tuple(columns), values, locate, labels, first.rows, candidates)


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
    positions = find_columns(second, first.names, f"which {first.source} has")
    find_columns(first, second.names, f"which {second.source} has")
    return second.take(positions)


def find_columns(sheet: Sheet, names: Sequence[str], asked_by: str) -> list[int]:
    """The position of each name. Case, spaces, `-` and `_` count only where they tell two columns apart."""
    exact = {name: j for j, name in enumerate(sheet.names)}
    folded = defaultdict(list)
    for name, j in exact.items():
        folded[fold_name(name)].append(j)
    positions = []
    for name in names:
        found = [exact[name]] if name in exact else folded[fold_name(name)]
        if len(found) != 1:
            nearest = difflib.get_close_matches(name, sheet.names[:10_000], n=1)
            hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
            raise InputError(f"{sheet.source}: there is no column {name!r}, {asked_by}.{hint}")
        positions.append(found[0])
    return positions
