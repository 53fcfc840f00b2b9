"""Tables and documents in each format, as text or as a folder of files."""

import logging
import os
from pathlib import Path

from mlbench.report.document import Document, stem
from mlbench.report.figures.pictures import pictures
from mlbench.report.render import to_html, to_latex, to_markdown
from mlbench.resources import replacing, write_text

logger = logging.getLogger(__name__)

markdown = to_markdown.table
latex = to_latex.table
html = to_html.table


def standalone(document: Document, format: str = "markdown") -> str:
    """The document as one text that refers to no file, for standard output. Only HTML holds figures."""
    if format == "html":
        return to_html.document(document)
    if format == "latex":
        return to_latex.document(document, inline=True)
    return to_markdown.document(document, figures=False)


def write_document(document: Document, folder: str | os.PathLike) -> None:
    """Write README.md, report.tex, report.html, tables/NAME.{tex,md} and figures/NAME.{pdf,svg,png}."""
    folder = Path(folder)
    for table in document.tables:
        write_text(folder / "tables" / f"{stem(table.name)}.tex", latex(table))
        write_text(folder / "tables" / f"{stem(table.name)}.md", markdown(table))
    svgs = {}
    for figure in document.figures:
        files = pictures(figure)
        svgs[figure.name] = files["svg"]
        for suffix, content in files.items():
            with replacing(folder / "figures" / f"{stem(figure.name)}.{suffix}") as temporary:
                temporary.write_bytes(content)
    source = to_latex.document(document)
    write_text(folder / "README.md", to_markdown.document(document))
    write_text(folder / "report.tex", source)
    write_text(folder / "report.html", to_html.document(document, svgs))
    if to_latex.needs_xelatex(source):
        logger.info(
            "Compile %s with xelatex: pdflatex has no font for some of its names.", folder / "report.tex"
        )
