"""HTML: a table as a fragment, and a document as one page that needs no other file."""

import base64
import html
from collections.abc import Mapping, Sequence

from mlbench.report.document import Block, Bullets, Document, Figure, Heading, Paragraph, stem
from mlbench.report.figures.pictures import pictures
from mlbench.report.tables.table import Row, Table, as_cell, as_sentence, one_line

_WRAP_FROM = 40

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; background: #fff;
       max-width: 66rem; margin: 2rem auto; padding: 0 1rem; }
figure { margin: 2rem 0; overflow-x: auto; }
figcaption { margin: .5rem 0; }
img { max-width: 100%; zoom: 1.5; }
table { border-collapse: collapse; border-block: 2px solid; font-size: .9rem;
        font-variant-numeric: tabular-nums; }
th, td { padding: .2rem .7rem; text-align: left; vertical-align: top; white-space: nowrap; }
thead { border-bottom: 1px solid; }
tfoot { border-top: 1px solid; }
tbody tr:hover { background: #f2f2f2; }
.right { text-align: right; }
.long { white-space: normal; min-width: 16rem; }
.note { font-size: .85rem; margin: .4rem 0; }
"""


def escape(text: str) -> str:
    return html.escape(one_line(text))


def table(table: Table) -> str:
    right_aligned = table.right_aligned

    def section(tag: str, cell_tag: str, rows: Sequence[Row]) -> list[str]:
        lines = [f"<tr>{_cells(row, cell_tag, right_aligned)}</tr>" for row in rows]
        return [f"<{tag}>", *lines, f"</{tag}>"] if rows else []

    lines = [
        f'<figure id="tab-{stem(table.name)}">',
        f"<figcaption><b>{escape(as_sentence(table.heading))}</b> {escape(table.caption)}</figcaption>",
        "<table>",
        *section("thead", "th", [table.header]),
        *section("tbody", "td", table.rows),
        *section("tfoot", "td", table.footer),
        "</table>",
        *(f'<p class="note">{escape(note)}</p>' for note in table.notes),
        "</figure>",
    ]
    return "\n".join(lines) + "\n"


def document(document: Document, svgs: Mapping[str, bytes] | None = None) -> str:
    """The page. `svgs` holds the figures by name, where they have been drawn already."""
    if svgs is None:
        svgs = {figure.name: pictures(figure, ["svg"])["svg"] for figure in document.figures}
    lines = [
        "<!DOCTYPE html>",
        '<html lang="en">',
        "<head>",
        '<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(document.title)}</title>",
        f"<style>{_STYLE}</style>",
        "</head>",
        "<body>",
        f"<h1>{escape(document.title)}</h1>",
        *(_block(block, svgs) for block in document.blocks),
        "</body>",
        "</html>",
    ]
    return "\n".join(lines) + "\n"


def _block(block: Block, svgs: Mapping[str, bytes]) -> str:
    match block:
        case Heading(text, level):
            return f"<h{level + 1}>{escape(text)}</h{level + 1}>"
        case Paragraph(text):
            return f"<p>{escape(text)}</p>"
        case Bullets(items):
            return "\n".join(["<ul>", *(f"<li>{escape(item)}</li>" for item in items), "</ul>"])
        case Figure():
            picture = base64.b64encode(svgs[block.name]).decode()
            return (
                f'<figure id="fig-{stem(block.name)}">\n'
                f'<img alt="{escape(block.caption)}" src="data:image/svg+xml;base64,{picture}">\n'
                f"<figcaption>{escape(block.numbered_caption)}</figcaption>\n</figure>"
            )
        case Table():
            return table(block).rstrip()


def _cells(row: Row, tag: str, right_aligned: Sequence[bool]) -> str:
    parts = []
    for cell, right in zip(map(as_cell, row), right_aligned, strict=True):
        kind = ' class="long"' if len(cell.text) > _WRAP_FROM else ' class="right"' if right else ""
        text = f"<b>{escape(cell.text)}</b>" if cell.bold else escape(cell.text)
        parts.append(f"<{tag}{kind}>{text}</{tag}>")
    return "".join(parts)
