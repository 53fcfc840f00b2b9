"""Fitting a table's columns into a given width, be it in points on a page or in a terminal's characters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from mlbench.report.tables.table import Cell, Table, as_cell, pieces

Ruler: TypeAlias = Callable[[Cell], float]


@dataclass(frozen=True)
class Column:
    """A column's width with no text wrapped, and the least at which it still reads well."""

    natural: float
    least: float


def measured(table: Table, ruler: Ruler, prose_width: float) -> list[Column]:
    """A header may wrap to about two lines, and a long cell to four or to `prose_width`."""

    def column_for(cell: Cell, is_header: bool) -> Column:
        natural = ruler(cell)
        if not is_header and not cell.is_long:
            return Column(natural, natural)
        widest = max((ruler(Cell(piece.strip(), cell.bold)) for piece in pieces(cell.text)), default=0)
        wrapped = min(natural * (0.5 if is_header else 0.3), prose_width)
        return Column(natural, min(natural, max(widest, wrapped)))

    columns = []
    for title, *cells in zip(table.header, *table.all_rows, strict=True):
        needs = [column_for(as_cell(title), True), *(column_for(as_cell(cell), False) for cell in cells)]
        columns.append(Column(max(need.natural for need in needs), max(need.least for need in needs)))
    return columns


def least_width(columns: Sequence[Column], gap: float) -> float:
    return sum(column.least + gap for column in columns) - gap


def panels(columns: Sequence[Column], keys: int, room: float, gap: float) -> list[list[int]]:
    """Deal the columns out to as few panels as fit the room, evenly. Each panel starts with the keys.

    >>> panels([Column(10, 10)] * 6, keys=1, room=50, gap=0)
    [[0, 1, 2, 3], [0, 4, 5]]
    """

    def filled(most: int) -> list[list[int]]:
        found = [list(range(keys))]
        for index in range(keys, len(columns)):
            wider = [columns[each] for each in (*found[-1], index)]
            if len(found[-1]) > keys and (len(wider) > most or least_width(wider, gap) > room):
                found.append(list(range(keys)))
            found[-1].append(index)
        return found

    fewest = len(filled(len(columns)))
    return next(found for most in range(keys, len(columns) + 1) if len(found := filled(most)) == fewest)


def widths(columns: Sequence[Column], room: float, gap: float) -> list[float]:
    """Each column's least width, and a share of what room is left. Those that lack least are served first."""
    spare = max(0.0, room - least_width(columns, gap))
    found = [column.least for column in columns]
    lacking = sorted((column.natural - column.least, index) for index, column in enumerate(columns))
    for position, (lack, index) in enumerate(lacking):
        share = spare / (len(lacking) - position)
        found[index] = columns[index].natural if lack <= share else found[index] + share
        spare -= min(lack, share)
    return found
