"""Tables and documents in each format, as text or as a folder of files."""

import logging
import os
from pathlib import Path

from mlbench.report import render_html, render_latex, render_markdown
from mlbench.report.document import Document, stem
from mlbench.report.render_figures import pictures
from mlbench.resources import replacing, write_text

logger = logging.getLogger(__name__)

markdown = render_markdown.table
latex = render_latex.table
html = render_html.table


def standalone(document: Document, format: str = "markdown") -> str:
    """The document as one text that refers to no file, for standard output. Only HTML holds figures."""
    if format == "html":
        return render_html.document(document)
    if format == "latex":
        return render_latex.document(document, inline=True)
    return render_markdown.document(document, figures=False)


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
    source = render_latex.document(document)
    write_text(folder / "README.md", render_markdown.document(document))
    write_text(folder / "report.tex", source)
    write_text(folder / "report.html", render_html.document(document, svgs))
    if render_latex.needs_xelatex(source):
        logger.info(
            "Compile %s with xelatex: pdflatex has no font for some of its names.", folder / "report.tex"
        )
