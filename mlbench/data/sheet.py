"""A file's cells before labels are told from features: what every reader returns."""

import difflib
import fnmatch
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self, TypeAlias

import numpy as np
from scipy import sparse

from mlbench.arrays import Array, Matrix, dense, side_by_side
from mlbench.data import limits
from mlbench.data.columns.numerals import folded, is_missing
from mlbench.errors import InputError, fold_name

Locator: TypeAlias = Callable[[int], str]

_PLUS, _MINUS = re.compile(r"[1-4]?[+＋]+"), ("-", "–", "—", "--")

IDENTIFIER = "is an identifier"
FREE_TEXT = "is free text (--text counts its words)"


@dataclass(frozen=True)
class Column:
    """A numeric column, or with `levels` a nominal one whose cells hold positions in `levels`.

    What is amiss with a column matters only once its use is known, so a reader records it and goes on.

    Attributes
    ----------
    spelling : gives the cells as the file has them, where levels and numbers do not tell.
    unfit : why it is no feature, such as "is free text".
    fault : the refusal, should it be a feature.
    notice : what to say of how it was read, should it be a feature.
    is_unnamed : whether its name only gives its position.
    skips_words : whether a word among its numbers is a missing value, as --numeric has it.
    """

    name: str
    levels: tuple[str, ...] | None = None
    spelling: Callable[[], Sequence[str]] | None = None
    unfit: str = ""
    fault: str = ""
    notice: str = ""
    is_unnamed: bool = False
    skips_words: bool = False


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
    label_doubt : why what the file says of its labels cannot be used.
    first_index : the number of a LIBSVM file's first feature.
    """

    source: str
    columns: tuple[Column, ...]
    values: Matrix
    locate: Locator
    labels: Sequence[int] | None = None
    train_rows: int | None = None
    candidates: Array | None = None
    label_doubt: str = ""
    first_index: int | None = None

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def label_names(self) -> set[str]:
        return {fold_name(self.columns[j].name) for j in self.labels or ()}

    @property
    def rows(self) -> int:
        return self.values.shape[0]

    @property
    def is_unnamed(self) -> bool:
        return all(column.is_unnamed for column in self.columns)

    @cached_property
    def _by_column(self) -> sparse.csc_array:
        return sparse.csc_array(self.values)

    def cells(self, position: int) -> Array:
        if isinstance(self.values, np.ndarray):
            return self.values[:, position]
        span = slice(*self._by_column.indptr[position : position + 2])
        cells = np.zeros(self.rows)
        cells[self._by_column.indices[span]] = self._by_column.data[span]
        return cells

    def texts(self, position: int) -> Sequence[str]:
        """A column's cells as text. A missing value may be empty, or marked as the file marks it."""
        column = self.columns[position]
        if column.spelling:
            return column.spelling()
        cells = self.cells(position).tolist()
        levels = column.levels
        if levels is None:
            return ["" if cell != cell else f"{cell:.16g}" for cell in cells]
        return ["?" if cell != cell else levels[int(cell)] for cell in cells]

    def place(self, row: int, column: int) -> str:
        return f"{self.locate(row)}, column {self.columns[column].name!r}"

    def heading(self, column: int) -> str:
        return f"{self.source}: column {self.columns[column].name!r}"

    def beside(self, other: Self, unfit: str = "") -> Self:
        """This sheet with the columns of another after its own. With `unfit`, they are no features."""
        added = (replace(column, unfit=unfit) if unfit else column for column in other.columns)
        return replace(
            self, columns=(*self.columns, *added), values=side_by_side([self.values, other.values])
        )

    def take(self, positions: Sequence[int]) -> Self:
        """The sheet of the columns at these positions."""
        columns = tuple(self.columns[position] for position in positions)
        values, positions = self.values, list(positions)
        if not isinstance(values, np.ndarray):
            values = values[:, positions]
        elif positions and positions == list(range(positions[0], positions[-1] + 1)):
            values = values[:, positions[0] : positions[-1] + 1]  # a view, as the file may be large
        else:
            values = values.take(positions, axis=1)
        return replace(self, columns=columns, values=values, labels=None)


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
    columns = tuple(Column(name, is_unnamed=True) for name in names)
    return Sheet(source, columns, values, locate, range(features, features + labels) or None)


def one_below_another(blocks: Sequence[Matrix]) -> Matrix:
    if all(isinstance(block, np.ndarray) for block in blocks):
        return np.vstack(blocks)
    return sparse.vstack([sparse.csr_array(block) for block in blocks], format="csr")


def stack(first: Sheet, second: Sheet) -> Sheet:
    """Put `second` below `first`, matching columns and nominal levels by name."""
    agree_on_labels = second.labels is None or first.label_names == second.label_names
    labels = first.labels if agree_on_labels else None
    second = _in_order_of(first, second)
    columns, ours_recoded, theirs_recoded = list(first.columns), {}, {}
    for j, (ours, theirs) in enumerate(zip(first.columns, second.columns, strict=True)):
        if ours == theirs:
            continue
        fault, levels = ours.fault or theirs.fault, ours.levels
        if (ours.levels is None) != (theirs.levels is None):
            words, numbers = (first, second) if theirs.levels is None else (second, first)
            levels, cells = coded([*first.texts(j), *second.texts(j)])
            known = len(words.columns[j].levels or ())
            if not (fault or np.isnan(numbers.cells(j)).all() or len(levels) == known):
                fault = f"{second.source}: column {ours.name!r} has another type in {first.source}."
            ours_recoded[j], theirs_recoded[j] = np.split(cells[:, None], [first.rows])
        elif ours.levels is not None and theirs.levels is not None and ours.levels != theirs.levels:
            levels = tuple(dict.fromkeys(ours.levels + theirs.levels))
            position = {level: code for code, level in enumerate(levels)}
            theirs_recoded[j] = look_up([position[level] for level in theirs.levels], second.cells(j))[
                :, None
            ]
        columns[j] = Column(
            ours.name,
            levels,
            partial(_both_texts, first, second, j),
            ours.unfit or theirs.unfit,
            fault,
            ours.notice or theirs.notice,
            ours.is_unnamed,
        )
    values = one_below_another(
        [substitute(first.values, ours_recoded), substitute(second.values, theirs_recoded)]
    )
    locate = one_after_another(first.locate, first.rows, second.locate)
    candidates = None
    if first.candidates is not None and second.candidates is not None:
        candidates = np.vstack([first.candidates, second.candidates])
    source = f"{first.source},{second.source}"
    return Sheet(source, tuple(columns), values, locate, labels, first.rows, candidates, first.label_doubt)


def _both_texts(first: Sheet, second: Sheet, position: int) -> list[str]:
    return [*first.texts(position), *second.texts(position)]


def coded(cells: Sequence[str]) -> tuple[tuple[str, ...], Array]:
    """The levels of cells of text, whatever their letter case, and each cell's position among them."""
    spellings = set(cells)
    # Beside + or 2+, a dash is a test's negative result.
    signs = _MINUS if any(map(_PLUS.fullmatch, spellings)) else ()
    distinct = sorted((cell for cell in spellings if cell in signs or not is_missing(cell)), key=str.casefold)
    first: dict[str, tuple[int, str]] = {}
    codes = {cell: first.setdefault(folded(cell), (len(first), cell.casefold()))[0] for cell in distinct}
    levels = tuple(level for _, level in first.values())
    return levels, np.array([codes.get(cell, np.nan) for cell in cells], np.float64)


def look_up(table: Sequence[float], codes: Array) -> Array:
    """Map level positions through a table; a missing value stays missing."""
    return np.append(table, np.nan)[np.nan_to_num(codes, nan=-1).astype(np.intp)]


def substitute(values: Matrix, blocks: dict[int, Matrix]) -> Matrix:
    """Put a block of any width, even none, in the place of each of some columns."""
    if not blocks:
        return values
    width = values.shape[1]
    if isinstance(values, np.ndarray) and sum(block.shape[1] for block in blocks.values()) <= 2 * width:
        pieces, start = [], 0
        for j in sorted(blocks):
            pieces += [values[:, start:j], dense(blocks[j])]
            start = j + 1
        return np.hstack([*pieces, values[:, start:]])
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
    alike = defaultdict(list)
    for name, j in exact.items():
        alike[fold_name(name)].append(j)
    positions = []
    for name in names:
        found = [exact[name]] if name in exact else alike[fold_name(name)]
        if len(found) != 1:
            nearest = difflib.get_close_matches(name, sheet.names[:10_000], n=1)
            hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
            raise InputError(f"{sheet.source}: there is no column {name!r}, {asked_by}.{hint}")
        positions.append(found[0])
    return positions


def listed_names(spec: str | Sequence[str], known: Collection[str]) -> list[str]:
    """The names and patterns of an option's value. A name may hold commas of its own."""
    if not isinstance(spec, str):
        return list(spec)
    return (
        [spec.strip()]
        if spec.strip() in known
        else [name.strip() for name in spec.split(",") if name.strip()]
    )


def some(names: Iterable[str], most: int = 20) -> str:
    """The first few names, for a message."""
    names = list(names)
    return ", ".join(names if len(names) <= most else [*names[:most], "..."]) or "(none)"


def matching(pattern: str, names: Sequence[str]) -> list[int]:
    return [j for j, name in enumerate(names) if fnmatch.fnmatchcase(name.casefold(), pattern.casefold())]


def select(sheet: Sheet, spec: str | Sequence[str], option: str) -> list[int]:
    """The positions of the columns that an option names, by name or by a pattern such as 'tag_*'."""
    exact = set(sheet.names)
    names = listed_names(spec, exact)
    if not names:
        raise InputError(f"{sheet.source}: {option} names no column.")
    patterns = [name for name in names if name not in exact and re.search(r"[*?\[]", name)]
    positions = find_columns(sheet, [name for name in names if name not in patterns], f"which {option} names")
    for pattern in patterns:
        if not (found := matching(pattern, sheet.names)):
            raise InputError(f"{sheet.source}: no column's name matches the {option} pattern {pattern!r}.")
        positions += found
    return sorted(set(positions))
