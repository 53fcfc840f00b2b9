"""A table as LaTeX floats, which need only booktabs and graphicx.

A table takes one column if it can, and else the page's width. It may shrink from 8 points to 7. One that
is still too wide is split into panels of columns, and one too long goes on in further floats.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from mlbench.report.document import stem
from mlbench.report.render import columns
from mlbench.report.render.latex_text import TABLE_SIZE, THIN_SPACE, Typesetter
from mlbench.report.tables.table import Cell, Row, Table, as_cell, as_sentence, one_line, pieces, raised

_LEAST_SCALE = 7.05 / TABLE_SIZE  # a PDF's points are a little larger than TeX's
_LEAST_GAP, _WRAPPING_GAP, _USUAL_GAP = 5.0, 9.0, 12.0
_PROSE_WIDTH = 130.0
_LINE = 1.2 * TABLE_SIZE
_RULE = 6.0
_CAPTION_LINE, _CAPTION_SKIPS = 12.0, 40.0
_FONT = rf"\fontsize{{{TABLE_SIZE}}}{{{_LINE:g}}}\selectfont"
_FIT_WIDTH = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
_CONTINUED = r"\ifdefined\ContinuedFloat\ContinuedFloat\else\addtocounter{table}{-1}\fi"


@dataclass(frozen=True)
class _Lines:
    source: str
    height: float


def floats(table: Table, setter: Typesetter) -> str:
    page = setter.page
    measured = columns.measured(table, lambda cell: setter.width(_tight(cell)), _PROSE_WIDTH)
    fits_column = columns.least_width(measured, _LEAST_GAP) <= page.column / _LEAST_SCALE
    room = page.column if fits_column else page.width
    kind = "table*" if page.has_columns and not fits_column else "table"
    caption = f"{as_sentence(table.title)} {table.caption}".strip()
    # Captions may be in larger type, or in small capitals.
    n_lines = sum(math.ceil(1.4 * setter.width(Cell(text)) / room) for text in (caption, *table.notes))
    height = page.height - _CAPTION_SKIPS - _CAPTION_LINE * n_lines
    tabulars = [
        tabular
        for indices in columns.panels(measured, table.keys, room / _LEAST_SCALE, _LEAST_GAP)
        for tabular in _Panel(table, setter, indices, [measured[j] for j in indices], room).tabulars(height)
    ]
    lines = []
    groups = list(_packed(tabulars, height))
    for group in groups:
        lines += [rf"\begin{{{kind}}}", r"\centering"]
        if group is groups[0]:
            lines += [rf"\caption{{{setter.text(caption)}}}", rf"\label{{tab:{stem(table.name)}}}"]
        else:
            lines += [_CONTINUED, rf"\caption[]{{{setter.text(table.title)} (continued).}}"]
        lines += [rf"\smallskip{_FONT}", "\n\\par\\medskip\n".join(tabular.source for tabular in group)]
        if group is groups[-1] and table.notes:
            lines += [r"\par\smallskip", *(rf"{setter.text(note)}\par" for note in table.notes)]
        lines.append(rf"\end{{{kind}}}")
    return "\n".join(lines) + "\n"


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
        self._sides = ["r" if right_aligned[j] else "l" for j in indices]

    def tabulars(self, height: float) -> Iterator[_Lines]:
        """As many as it takes to keep each within the height. A section is broken only if it must be."""
        header = self._row(self._table.header, is_header=True)
        room = height - header.height - 2 * _RULE
        blocks = [
            _joined([*lead, *lines])
            for lead, rows in self._sections()
            for lines in _packed(rows, room - _joined(lead).height)
        ]
        for group in _packed(blocks, room):
            body = _joined(group)
            source = [
                rf"\setlength{{\tabcolsep}}{{{math.floor(5 * self._gap) / 10:g}pt}}%",
                _FIT_WIDTH + "{%",
                rf"\begin{{tabular}}{{@{{}}{''.join(self._sides)}@{{}}}}",
                r"\toprule",
                header.source,
                *([body.source] if group else []),
                r"\bottomrule",
                r"\end{tabular}}",
            ]
            yield _Lines("\n".join(source), header.height + body.height + 3 * _RULE)

    def _sections(self) -> Iterator[tuple[list[_Lines], list[_Lines]]]:
        """For each section: what opens it, again after a break, and its rows."""
        rule = _Lines(r"\midrule", _RULE)
        for section in self._table.body:
            words = self._setter.text(section.title)
            title = rf"\multicolumn{{{len(self._sides)}}}{{@{{}}l}}{{\itshape {words}}}"
            rows = [self._row(row) for row in section.rows]
            if any(row.height > _LINE for row in rows):
                rows[1:] = [_joined([_Lines(r"\addlinespace[2pt]", 2), row]) for row in rows[1:]]
            if section.footer:
                above = _Lines(r"\addlinespace[2pt]", 2) if section.title else rule
                rows[-1:] = [_joined([*rows[-1:], above, *map(self._row, section.footer)])]
            yield [rule, *([_Lines(rf"{title} \\", _LINE)] if section.title else [])], rows

    def _row(self, row: Row, is_header: bool = False) -> _Lines:
        cells = [
            self._cell(_tight(as_cell(row[j])), width, side, is_header)
            for j, width, side in zip(self._indices, self._widths, self._sides, strict=True)
        ]
        return _Lines(" & ".join(cell.source for cell in cells) + r" \\", max(cell.height for cell in cells))

    def _cell(self, cell: Cell, width: float, side: str, is_header: bool) -> _Lines:
        texts = [self._setter.text(line) for line in self._wrapped(cell, width)]
        texts = [rf"\textbf{{{text}}}" if cell.bold else text for text in texts]
        if len(texts) == 1:
            return _Lines(texts[0], _LINE)
        stacked = r"\\".join(texts)
        start = rf"\begin{{tabular}}[{'b' if is_header else 't'}]{{@{{}}{side}@{{}}}}"
        return _Lines(rf"{start}{stacked}\end{{tabular}}", _LINE * len(texts))

    def _wrapped(self, cell: Cell, width: float) -> list[str]:
        if self._setter.width(cell) <= width or self._setter.forms.get(cell.text):
            return [cell.text]
        lines = [""]
        for piece in pieces(cell.text):
            if lines[-1] and self._setter.width(replace(cell, text=lines[-1] + piece)) > width:
                lines.append("")
            lines[-1] += piece
        return [line.strip() for line in lines]


def _tight(cell: Cell) -> Cell:
    """As papers print: 0.812±0.010 without spaces, which saves a tenth of the width, and raised powers."""
    text = re.sub(r"(?<=\d) ± (?=\d)", "±", one_line(cell.text))
    text = re.sub(r"^2\^(-?\d+)", lambda match: f"2{raised(int(match[1]))}", text)
    if power := re.fullmatch(r"(\d\.\d)e(-\d+)", text):
        text = f"{power[1]}×10{raised(int(power[2]))}"
    return replace(cell, text=re.sub(r" (?=[●○]$)", THIN_SPACE, text))


def _joined(parts: Sequence[_Lines]) -> _Lines:
    return _Lines("\n".join(part.source for part in parts), sum(part.height for part in parts))


def _packed(parts: Sequence[_Lines], height: float) -> Iterator[list[_Lines]]:
    """Runs of parts, each as long as fits the height."""
    group: list[_Lines] = []
    used = 0.0
    for part in parts:
        if group and used + part.height > height:
            yield group
            group, used = [], 0.0
        group.append(part)
        used += part.height
    yield group
