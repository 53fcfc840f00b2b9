"""Aligned text that fits a terminal's width."""

import io
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import rich.box
import rich.table
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.text import Text

from mlbench.report.document import Block, Bullets, Heading, Notice, Paragraph, Setup, plain_text
from mlbench.report.render import columns
from mlbench.report.tables.table import Cell, Row, Section, Table, as_cell, as_sentence, one_line

_GAP = 2
_PROSE_WIDTH = 24
_RULES = rich.box.Box("    \n    \n ── \n    \n    \n    \n    \n    \n")
_WARNING = "yellow"


def text(blocks: Sequence[Block], width: int) -> str:
    """The blocks but for figures, with ANSI codes for bold type."""
    stream = io.StringIO()
    # With the height given too, rich keeps to this width whatever the environment says.
    console = Console(file=stream, width=width, height=25, force_terminal=True, legacy_windows=False)
    for parts in filter(None, (list(_parts(block, width)) for block in blocks)):
        for part in (*parts, ""):
            console.print(part)
    return "\n".join(line.rstrip() for line in stream.getvalue().rstrip().split("\n")) + "\n"


def _parts(block: Block, width: int) -> Iterator[RenderableType]:
    match block:
        case Heading(words):
            yield _text(words, "bold underline")
        case Paragraph(words):
            yield _text(words)
        case Notice(words):
            yield _text(words, _WARNING)
        case Setup(paragraphs):
            yield _text(" ".join(map(plain_text, paragraphs)))
        case Bullets(items) if items:
            grid = rich.table.Table.grid("", rich.table.Column(overflow="fold"), padding=(0, 1))
            for item in items:
                grid.add_row("•", _text(item))
            yield grid
        case Table():
            title = [_text(as_sentence(block.heading), "bold")] if block.heading else []
            if title or block.caption:
                yield Text(" ").join([*title, _text(block.caption)])
            yield from _panels(block, width)
            yield from map(_text, block.notes)
            yield from (_text(warning, _WARNING) for warning in block.warnings)


def _text(words: str, style: str = "") -> Text:
    return Text.assemble((one_line(words), style))


def _panels(table: Table, width: int) -> Iterator[RenderableType]:
    """The table as it is if that fits; else made narrower, and split by columns if it must be."""
    if columns.least_width(_measured(table), _GAP) > width:
        table = _narrower(table)
    measured, right_aligned = _measured(table), table.right_aligned
    for indices in columns.panels(measured, table.keys, width, _GAP):
        widths = columns.widths([measured[j] for j in indices], width, _GAP)
        rows = [line for section in table.body for line in _lines(section, indices)]
        grid = rich.table.Table(box=_RULES, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False)
        for j, each in zip(indices, widths, strict=True):
            side = "right" if right_aligned[j] else "left"
            title = _text(as_cell(table.header[j]).text)
            grid.add_column(title, justify=side, width=max(1, math.floor(each)), overflow="fold")  # type: ignore[arg-type]
        for row in rows:
            grid.add_row(*row)
        yield ""
        yield grid


def _lines(section: Section, indices: Sequence[int]) -> Iterator[list[Text]]:
    def line(row: Row, style: str = "") -> list[Text]:
        return [
            _text(cell.text, "bold" if cell.bold else style) for cell in (as_cell(row[j]) for j in indices)
        ]

    if section.title:
        yield [_text(section.title, "underline")]
    yield from map(line, section.rows)
    yield from (line(row, "italic") for row in section.footer)


def _measured(table: Table) -> list[columns.Column]:
    titles = [[section.title, *[""] * (len(table.header) - 1)] for section in table.sections]
    with_titles = replace(table, rows=[*table.rows, *titles])
    return columns.measured(with_titles, lambda cell: cell_len(one_line(cell.text)), _PROSE_WIDTH)


def _narrower(table: Table) -> Table:
    """Without spaces around ±, and with the first of several key columns turned into titles of sections."""

    def tight(rows: Sequence[Row]) -> list[list[Cell]]:
        return [
            [replace(cell, text=cell.text.replace(" ± ", "±")) for cell in map(as_cell, row)] for row in rows
        ]

    if table.keys < 2 or table.sections or table.footer:
        sections = [Section(each.title, tight(each.rows), tight(each.footer)) for each in table.body]
        return replace(table, rows=(), footer=(), sections=sections)
    groups = itertools.groupby(tight(table.rows), lambda row: row[0].text)
    sections = [Section(title, [row[1:] for row in rows]) for title, rows in groups]
    return replace(table, header=table.header[1:], rows=(), sections=sections, keys=table.keys - 1)
