"""Tables and documents in each format, as text or as a folder of files."""

import logging
import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from mlbench.errors import match_name
from mlbench.report.document import Document, Figure, Heading, stem
from mlbench.report.figures.pictures import FORMATS, pictures
from mlbench.report.page import find_page
from mlbench.report.render import to_html, to_markdown
from mlbench.report.render.latex_text import needs_xelatex
from mlbench.report.render.to_latex import Latex
from mlbench.report.tables.table import Table
from mlbench.writing import Writer

logger = logging.getLogger(__name__)

REPORT_FILES = ("README.md", "report.tex", "report.html")
PAPER_FILES = ("experiments.tex", "appendix.tex", "setup.tex", "references.bib")
_ANY_REPORTS_FILE = "|".join([*map(re.escape, REPORT_FILES + PAPER_FILES), r"(tables|figures)/[\w.-]+"])


def standalone(document: Document, format: str = "markdown", paper: str | None = None) -> str:
    """The document as one text that refers to no file. Only HTML holds figures."""
    page = find_page(paper)
    if format == "html":
        drawn = {each.name: pictures(each, ["svg"], page) for each in document.figures if each.shown}
        return to_html.page(document, drawn, Latex(document, page).tables)
    if format == "latex":
        warn(document)
        return Latex(document, page).report(is_standalone=True)
    return to_markdown.document(document, figures=None)


def for_stdout(
    content: Document | Sequence[Table], format: str | None = None, paper: str | None = None
) -> str:
    """Without a format: aligned text for a terminal, and Markdown for a pipe or a file."""
    if format is None and sys.stdout.isatty():
        from mlbench.report.render import to_terminal

        blocks = [Heading(content.title), *content.blocks] if isinstance(content, Document) else content
        return to_terminal.text(blocks, shutil.get_terminal_size().columns)
    if isinstance(content, Document):
        return standalone(content, format or "markdown", paper)
    return "\n".join(map(to_markdown.table, content))


def warn(document: Document) -> None:
    """Tell the author what LaTeX leaves out."""
    for warning in document.warnings:
        logger.warning(warning)


def write_document(
    document: Document,
    folder: str | os.PathLike,
    paper: str | None = None,
    figures: Sequence[str] = (),
    writer: Writer = Writer(),
) -> None:
    """Write the report, its tables and figures, and any experiments section and appendix for a paper.

    `figures` names their formats; by default they are written in all.
    """
    folder, page = Path(folder), find_page(paper)
    formats = [match_name(each, FORMATS, "format of figures") for each in figures] or list(FORMATS)
    writer.check_folder(folder, REPORT_FILES)  # at once, since drawing takes a while
    drawn = {figure.name: pictures(figure, {"svg", *formats}, page) for figure in document.figures}
    in_markdown = next(suffix for suffix in ("png", "svg", "pdf") if suffix in formats)
    in_latex = next((suffix for suffix in ("pdf", "png") if suffix in formats), "")
    manuscript = document.manuscript(page) if document.manuscript else None
    for block in (*manuscript.section, *manuscript.appendix) if manuscript and in_latex else ():
        if isinstance(block, Figure) and block.name not in drawn:
            drawn[block.name] = pictures(block, [in_latex], page)
    latex = Latex(document, page, drawn, in_latex)
    texts = {
        "README.md": to_markdown.document(document, figures=in_markdown),
        "report.tex": latex.report(),
        "report.html": to_html.page(document, drawn, latex.tables),
    }
    if manuscript:
        texts |= latex.paper(manuscript)
    for table in document.tables:
        texts[f"tables/{stem(table.name)}.tex"] = latex.tables[table.name]
        texts[f"tables/{stem(table.name)}.md"] = to_markdown.table(table)
    files = {name: text.encode() for name, text in texts.items()}
    for name, each in drawn.items():
        files |= {
            f"figures/{stem(name)}.{suffix}": each.files[suffix] for suffix in formats if suffix in each.files
        }
    with writer.folder(folder, replaces=_ANY_REPORTS_FILE) as staging:
        for name, content in files.items():
            (staging / name).parent.mkdir(exist_ok=True)
            (staging / name).write_bytes(content)
    if needs_xelatex(texts["report.tex"]):
        logger.info(
            "Compile %s with xelatex: pdflatex has no font for some of its names.", folder / "report.tex"
        )
