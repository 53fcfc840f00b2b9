"""Markdown that reads well both in a terminal and on GitHub."""

import re

from tabulate import tabulate

from mlbench.report.document import Block, Bullets, Document, Figure, Heading, Paragraph, stem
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
    grid = tabulate(
        [_cells(row) for row in (*table.rows, *table.footer)],
        _cells(table.header),
        tablefmt="pipe",
        disable_numparse=True,
        colalign=["right" if right else "left" for right in table.right_aligned] if table.rows else None,
    )
    title = f"**{escape(as_sentence(table.heading))}** " if table.heading else ""
    caption = (title + escape(table.caption)).strip() if title else _line(table.caption)
    return "\n\n".join(filter(None, [caption, grid, *map(_line, table.notes)])) + "\n"


def document(document: Document, *, figures: bool = True) -> str:
    """The whole document. Without `figures`, as for a terminal, it links to no picture."""
    blocks = [_block(block) for block in document.blocks if figures or not isinstance(block, Figure)]
    return "\n\n".join(filter(None, [f"# {escape(document.title)}", *blocks])) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * (level + 1)} {escape(text)}"
        case Paragraph(text):
            return _line(text)
        case Bullets(items):
            return "\n".join(f"- {_line(item)}" for item in items)
        case Figure():
            return f"![{stem(block.name)}](figures/{stem(block.name)}.png)\n\n{_line(block.numbered_caption)}"
        case Table():
            return table(block).rstrip()


def _line(text: str) -> str:
    """Text at the start of a line, where it could also open a list, a quote or a heading."""
    return _OPENS_BLOCK.sub(r"\g<0>\\", escape(text))


def _cells(row: Row) -> list[str]:
    texts = [(escape(cell.text), cell.bold) for cell in map(as_cell, row)]
    return [f"**{text}**" if bold and text else text for text, bold in texts]
