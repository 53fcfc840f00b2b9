"""A table as LaTeX floats, which need only booktabs and graphicx.

A table takes one column if it can, and else the page's width. It may shrink from 8 points to 7. One that
is still too wide is split into panels of columns, and one too long has closer lines, or
goes on in further floats.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from typing import Literal, TypeVar

from mlbench.report.render import columns
from mlbench.report.render.latex_text import TABLE_SIZE, THIN_SPACE, Typesetter
from mlbench.report.render.templating import filled
from mlbench.report.tables.table import Cell, Row, Table, as_cell, as_sentence, one_line, raised, wrapped

Part = TypeVar("Part")

_LEAST_SCALE = 7.05 / TABLE_SIZE  # a PDF's points are a little larger than TeX's
_LEAST_GAP, _WRAPPING_GAP, _USUAL_GAP = 5.0, 9.0, 12.0
_PROSE_WIDTH = 130.0
_LINES = (9.6, 9.0, 8.4)  # the usual height of a line, and closer ones
_RULE = 6.0
_CAPTION_LINE, _CAPTION_SKIPS = 12.0, 32.0


@dataclass(frozen=True)
class _Line:
    """What a tabular is stacked from. Each of a row's `cells` is a list of that cell's lines."""

    kind: Literal["row", "title", "rule", "space"]
    height: float
    cells: Sequence[Sequence[Cell]] = ()
    title: str = ""


@dataclass(frozen=True)
class _Tabular:
    gap: float
    sides: str
    header: _Line
    body: Sequence[_Line]

    @property
    def height(self) -> float:
        return _height([self.header, *self.body]) + 3 * _RULE


@dataclass(frozen=True)
class Room:
    """What a table takes. Its area counts a whole column or page across, in square points."""

    n_floats: int
    is_wide: bool
    is_split: bool
    area: float


@dataclass(frozen=True)
class _Layout:
    width: float
    line_height: float
    n_panels: int
    floats: Sequence[Sequence[_Tabular]]


def floats(table: Table, setter: Typesetter, where: str = "") -> str:
    """`where` is the floats' placement, such as "!htbp"."""
    layout = _laid_out(table, setter)
    kind = "table*" if layout.width > setter.page.column else "table"
    values = {"kind": kind, "where": where, "caption": _caption(table), "size": TABLE_SIZE}
    return filled("table.tex", setter=setter, table=table, **values, **vars(layout))


def room_for(table: Table, setter: Typesetter) -> Room:
    layout = _laid_out(table, setter)
    height = sum(each.height for group in layout.floats for each in group)
    return Room(
        len(layout.floats), layout.width > setter.page.column, layout.n_panels > 1, layout.width * height
    )


def _laid_out(table: Table, setter: Typesetter) -> _Layout:
    page = setter.page
    measured = columns.measured(table, lambda cell: setter.width(_tight(cell)), _PROSE_WIDTH)
    fits_column = columns.least_width(measured, _LEAST_GAP) <= page.column / _LEAST_SCALE
    room = page.column if fits_column and not table.is_wide else page.width

    def n_lines(text: str, stretch: float) -> int:
        return math.ceil(stretch * setter.width(Cell(text)) / room)

    # Captions may be in larger type, or in small capitals.
    around = _CAPTION_SKIPS + _CAPTION_LINE * n_lines(_caption(table), 1.4)
    height = page.height - around - _LINES[0] * sum(n_lines(note, 1.05) for note in table.notes)
    panels = columns.panels(measured, table.keys, room / _LEAST_SCALE, _LEAST_GAP)

    parts = [_Panel(table, setter, indices, [measured[j] for j in indices], room) for indices in panels]

    def with_lines(line: float) -> _Layout:
        tabulars = (tabular for part in parts for tabular in part.tabulars(height, line))
        return _Layout(room, line, len(panels), _packed(tabulars, height, lambda each: each.height))

    usual = with_lines(_LINES[0])
    return min(map(with_lines, _LINES), key=lambda each: len(each.floats)) if usual.floats[1:] else usual


def _caption(table: Table) -> str:
    return f"{as_sentence(table.title)} {table.caption}".strip() if table.caption else table.title


class _Panel:
    """Some of a table's columns, with all its rows."""

    def __init__(
        self,
        table: Table,
        setter: Typesetter,
        indices: Sequence[int],
        measured: Sequence[columns.Column],
        room: float,
    ) -> None:
        self._table, self._setter, self._indices = table, setter, indices
        self._widths = columns.widths(measured, room, _WRAPPING_GAP)
        spare = (room - sum(self._widths)) / max(1, len(indices) - 1)
        self._gap = min(_USUAL_GAP, max(_LEAST_GAP, spare))
        right_aligned = table.right_aligned
        self._sides = "".join("r" if right_aligned[j] else "l" for j in indices)

    def tabulars(self, height: float, line: float) -> Iterator[_Tabular]:
        """As many as it takes to keep each within the height. A section is broken only if it must be."""
        header = self._row(self._table.header, line)
        room = height - header.height - 2 * _RULE
        blocks = [
            [*lead, *chain(*group)]
            for lead, rows in self._sections(line)
            for group in _packed(rows, room - _height(lead), _height)
        ]
        for group in _packed(blocks, room, _height):
            yield _Tabular(self._gap, self._sides, header, list(chain(*group)))

    def _sections(self, line: float) -> Iterator[tuple[list[_Line], list[list[_Line]]]]:
        """For each section: what opens it, again after a break, and its rows with what must stay by each."""
        rule, space = _Line("rule", _RULE), _Line("space", 2)
        for section in self._table.body:
            rows = [[self._row(row, line)] for row in section.rows]
            if any(_height(row) > line for row in rows):
                rows[1:] = [[space, *row] for row in rows[1:]]
            if section.footer:
                footer = [space if section.title else rule, *(self._row(row, line) for row in section.footer)]
                rows[-1:] = [[*chain(*rows[-1:]), *footer]]
            yield [rule, _Line("title", line, title=section.title)] if section.title else [rule], rows

    def _row(self, row: Row, line: float) -> _Line:
        cells = [
            self._wrapped(as_cell(row[j]), width)
            for j, width in zip(self._indices, self._widths, strict=True)
        ]
        return _Line("row", line * max(map(len, cells)), cells)

    def _wrapped(self, cell: Cell, width: float) -> list[Cell]:
        cell = _tight(cell)
        if self._setter.width(cell) <= width or self._setter.forms.get(cell.text):
            return [cell]
        lines = wrapped(cell.text, lambda line: self._setter.width(Cell(line, cell.bold)) <= width)
        return [Cell(line, cell.bold) for line in lines]


@lru_cache(maxsize=50_000)
def _tight(cell: Cell) -> Cell:
    """As papers print: 0.812±0.010 without spaces, which saves a tenth of the width, and raised powers."""
    text = re.sub(r"(?<=\d) ± (?=\d)", "±", one_line(cell.text))
    text = re.sub(r"^2\^(-?\d+)", lambda match: f"2{raised(int(match[1]))}", text)
    if power := re.fullmatch(r"(\d\.\d)e(-\d+)", text):
        text = f"{power[1]}×10{raised(int(power[2]))}"
    return replace(cell, text=re.sub(r" (?=[●○]$)", THIN_SPACE, text))


def _height(lines: Iterable[_Line]) -> float:
    return sum(line.height for line in lines)


def _packed(parts: Iterable[Part], room: float, height: Callable[[Part], float]) -> list[list[Part]]:
    """Runs of parts, each as long as fits the room."""
    groups: list[list[Part]] = [[]]
    for part in parts:
        if groups[-1] and sum(map(height, [*groups[-1], part])) > room:
            groups.append([])
        groups[-1].append(part)
    return groups
