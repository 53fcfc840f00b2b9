"""HTML: a table as a fragment, and a document as one page that needs no other file."""

import base64
import html
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

from mlbench.report.document import (
    Block,
    Bullets,
    Document,
    Figure,
    Findings,
    Heading,
    Notice,
    Paragraph,
    Prose,
    See,
    Setup,
    plain_text,
    stem,
)
from mlbench.report.page import ANY_PAGE, Page
from mlbench.report.render import to_latex
from mlbench.report.tables.table import Row, Table, as_cell, as_sentence, one_line

_WRAP_FROM = 36
_OPEN_WARNINGS = 5


def escape(text: str) -> str:
    return html.escape(one_line(text))


def table(table: Table, latex: str = "") -> str:
    """With `latex`, the page's script adds a button that copies it."""
    right_aligned = table.right_aligned

    def rows(tag: str, rows: Sequence[Row], attributes: str = "") -> list[str]:
        return [f"<tr{attributes}>{_cells(row, tag, right_aligned)}</tr>" for row in rows]

    body = []
    for section in table.body:
        title = f'<tr class="title"><th colspan="{len(table.header)}">{escape(section.title)}</th></tr>'
        footer = rows("td", section.footer, ' class="foot"')
        if table.sections:
            body += [
                "<tbody>",
                *[title] * bool(section.title),
                *rows("td", section.rows),
                *footer,
                "</tbody>",
            ]
        else:
            body += ["<tbody>", *rows("td", section.rows), "</tbody>"]
            body += ["<tfoot>", *footer, "</tfoot>"] if footer else []
    source = f' data-latex="{html.escape(latex)}"' if latex else ""
    lines = [
        f'<figure class="table" id="{_anchor(table)}"{source}>',
        f"<figcaption><b>{escape(as_sentence(table.heading))}</b> {escape(table.caption)}</figcaption>",
        '<div class="scroll" tabindex="0"><table>',
        "<thead>",
        *rows("th", [table.header]),
        "</thead>",
        *body,
        "</table></div>",
        *(f'<p class="note">{escape(note)}</p>' for note in table.notes),
        *(f'<p class="note warning">{escape(warning)}</p>' for warning in table.warnings),
        "</figure>",
    ]
    return "\n".join(lines) + "\n"


def document(document: Document, svgs: Mapping[str, bytes], page: Page = ANY_PAGE) -> str:
    """The page: a summary, the contents, then all else. `svgs` holds the figures by name."""
    parts = _Parts(document, svgs, page)
    numbered = [(n, block) for n, block in enumerate(document.blocks) if getattr(block, "shown", True)]
    opening = [pair for pair in numbered if pair[0] < document.opening]
    lines = [
        "<!DOCTYPE html>",
        '<html lang="en">',
        "<head>",
        '<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(document.title)}</title>",
        f"<style>\n{_asset('page.css')}</style>",
        "</head>",
        "<body>",
        '<header id="summary">',
        f"<h1>{escape(document.title)}</h1>",
        *(parts.blocks(opening) if opening else parts.summary()),
        "</header>",
        *_contents(numbered[len(opening) :]),
        "<main>",
        *parts.blocks(numbered[len(opening) :]),
        "</main>",
        f"<script>\n{_asset('page.js')}</script>",
        "</body>",
        "</html>",
    ]
    return "\n".join(filter(None, lines)) + "\n"


class _Parts:
    def __init__(self, document: Document, svgs: Mapping[str, bytes], page: Page) -> None:
        self._document, self._svgs, self._page = document, svgs, page

    def summary(self) -> Iterator[str]:
        found = [block for block in self._document.blocks if isinstance(block, Findings)]
        warnings = self._document.warnings
        yield "<h2>Summary</h2>" if found or warnings else ""
        for findings in found:
            yield f"<h3>{escape(findings.title)}</h3>" if findings.title else ""
            yield f"<p>{' '.join(map(_linked, findings.sentences))}</p>"
            yield self._table(findings.overview) if findings.overview else ""
        if warnings:
            yield f'<details class="warning"{" open" * (len(warnings) <= _OPEN_WARNINGS)}>'
            yield f"<summary>Warnings ({len(warnings)})</summary>{_list(warnings)}</details>"

    def blocks(self, numbered: Sequence[tuple[int, Block]]) -> Iterator[str]:
        """Figures that follow one another share a row where there is room."""
        for is_figure, run in groupby(numbered, lambda pair: isinstance(pair[1], Figure)):
            texts = [self._block(number, block) for number, block in run]
            yield from ['<div class="gallery">', *texts, "</div>"] if is_figure else texts

    def _block(self, number: int, block: Block) -> str:
        match block:
            case Heading(text, level):
                return f'<h{level + 1} id="section-{number}">{escape(text)}</h{level + 1}>'
            case Paragraph(text):
                return f"<p>{escape(text)}</p>"
            case Notice(text):
                return f'<p class="warning">{escape(text)}</p>'
            case Setup(paragraphs):
                return "\n".join(f"<p>{escape(plain_text(paragraph))}</p>" for paragraph in paragraphs)
            case Bullets(items) if items:
                return _list(items)
            case Figure():
                picture = base64.b64encode(self._svgs[block.name]).decode()
                return (
                    f'<figure id="{_anchor(block)}">\n'
                    f'<img alt="{escape(block.caption)}" src="data:image/svg+xml;base64,{picture}">\n'
                    f"<figcaption>{escape(block.numbered_caption)}</figcaption>\n</figure>"
                )
            case Table():
                return self._table(block)
        return ""

    def _table(self, block: Table) -> str:
        return table(block, to_latex.table(block, self._page, self._document.latex_forms)).rstrip()


def _contents(numbered: Sequence[tuple[int, Block]]) -> list[str]:
    """A link to each section, below which its tables and figures unfold."""
    sections: list[tuple[str, list[str]]] = [("", [])]
    for number, block in numbered:
        if isinstance(block, Heading):
            sections.append((f'<a href="#section-{number}">{escape(block.text)}</a>', []))
        elif isinstance(block, Table | Figure):
            sections[-1][1].append(f'<li><a href="#{_anchor(block)}">{escape(_title(block))}</a></li>')
    (_, loose), *titled = sections
    items = [
        f"<li><details><summary>{link}</summary><ul>{''.join(below)}</ul></details></li>"
        if below
        else f"<li>{link}</li>"
        for link, below in titled
    ]
    top = '<li><a href="#summary">Summary</a></li>'
    return [
        '<nav aria-label="Contents">',
        "<h2>Contents</h2>",
        "<ul>",
        top,
        *loose,
        *items,
        "</ul>",
        "</nav>",
    ]


def _title(block: Table | Figure) -> str:
    if isinstance(block, Table):
        return block.heading or block.name
    title = block.title or block.caption.partition(". ")[0].rstrip(".")
    return f"Figure {block.number}. {title}" if block.number else title


def _anchor(block: Table | Figure) -> str:
    return f"{'tab' if isinstance(block, Table) else 'fig'}-{stem(block.name)}"


def _linked(prose: Prose) -> str:
    texts = []
    for part in prose:
        if isinstance(part, str):
            texts.append(html.escape(part))
        elif isinstance(part, See) and part.targets:
            word = ("table" if isinstance(part.targets[0], Table) else "figure") + "s" * (
                len(part.targets) > 1
            )
            texts.append(f' (<a href="#{_anchor(part.targets[0])}">{word}</a>)')
    return "".join(texts)


def _list(items: Sequence[str]) -> str:
    return "\n".join(["<ul>", *(f"<li>{escape(item)}</li>" for item in items), "</ul>"])


def _cells(row: Row, tag: str, right_aligned: Sequence[bool]) -> str:
    parts = []
    for cell, right in zip(map(as_cell, row), right_aligned, strict=True):
        kind = ' class="long"' if len(cell.text) > _WRAP_FROM else ' class="right"' if right else ""
        text = f"<b>{escape(cell.text)}</b>" if cell.bold else escape(cell.text)
        parts.append(f"<{tag}{kind}>{text}</{tag}>")
    return "".join(parts)


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
