"""Markdown that reads well both as plain text and on GitHub."""

import re

from tabulate import tabulate

from mlbench.report.document import (
    Block,
    Bullets,
    Document,
    Figure,
    Heading,
    Notice,
    Paragraph,
    Setup,
    plain_text,
    stem,
)
from mlbench.report.tables.table import Row, Table, as_cell, as_sentence, one_line

# Only what Markdown would act on is escaped, so that one_error, p < 0.05 and br[C=1] stay readable.
_MARKUP = re.compile(
    r"""[\\|*`~$]
    | (?<![^\W_])_ | _(?![^\W_])    # an underscore, unless within a word
    | <(?=\S) | &(?=\#?\w+;)        # tags and entities
    | \](?=[(\[:])                  # links
    | (?<=\ )\#(?=\#*$)             # a heading's closing marks
    """,
    re.VERBOSE,
)
_OPENS_BLOCK = re.compile(r"^(?:\d+(?=[.)](?: |$))|(?=[#>]|[-+]+(?: |$)))")


def escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text))


def table(table: Table) -> str:
    rows = []
    for section in table.body:
        if section.title:
            rows.append([f"*{escape(section.title)}*", *[""] * (len(table.header) - 1)])
        rows += map(_cells, (*section.rows, *section.footer))
    grid = tabulate(
        rows,
        _cells(table.header),
        tablefmt="pipe",
        disable_numparse=True,
        colalign=["right" if right else "left" for right in table.right_aligned] if rows else None,
    )
    title = f"**{escape(as_sentence(table.heading))}** " if table.heading else ""
    caption = (title + escape(table.caption)).strip() if title else _line(table.caption)
    return "\n\n".join(filter(None, [caption, grid, *map(_line, (*table.notes, *table.warnings))])) + "\n"


def document(document: Document, *, figures: str | None = "png") -> str:
    """The whole document. It links to the pictures that have the suffix `figures`, or to none."""
    blocks = [_block(block, figures) for block in document.blocks]
    return "\n\n".join(filter(None, [f"# {escape(document.title)}", *blocks])) + "\n"


def _block(block: Block, suffix: str | None) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * (level + 1)} {escape(text)}"
        case Paragraph(text) | Notice(text):
            return _line(text)
        case Setup(paragraphs):
            return "\n\n".join(_line(plain_text(paragraph)) for paragraph in paragraphs)
        case Bullets(items):
            return "\n".join(f"- {_line(item)}" for item in items)
        case Figure() if suffix and block.shown:
            link = f"[{stem(block.name)}](figures/{stem(block.name)}.{suffix})"
            return f"{link if suffix == 'pdf' else '!' + link}\n\n{_line(block.numbered_caption)}"
        case Table():
            return table(block).rstrip()
    return ""


def _line(text: str) -> str:
    """Text at the start of a line, where it could also open a list, a quote or a heading."""
    return _OPENS_BLOCK.sub(r"\g<0>\\", escape(text))


def _cells(row: Row) -> list[str]:
    texts = [(escape(cell.text), cell.bold) for cell in map(as_cell, row)]
    return [f"**{text}**" if bold and text else text for text, bold in texts]
