"""HTML: a document as one page that needs no other file."""

import base64
from collections.abc import Mapping

from mlbench.report.document import Block, Document, Heading
from mlbench.report.figures.pictures import Pictures
from mlbench.report.render.templating import filled


def page(document: Document, pictures: Mapping[str, Pictures], latex: Mapping[str, str]) -> str:
    """A summary, the contents, then all else. `latex` has what the button below each table copies."""
    numbered = [(n, block) for n, block in enumerate(document.blocks) if getattr(block, "shown", True)]
    opening = [(n, block) for n, block in numbered if n < document.opening]
    sections: list[list[tuple[int, Block]]] = [[]]  # all but the first start with their heading
    for number, block in numbered[len(opening) :]:
        if isinstance(block, Heading):
            sections.append([])
        sections[-1].append((number, block))
    svgs = {
        name: base64.b64encode(each.files["svg"]).decode()
        for name, each in pictures.items()
        if "svg" in each.files
    }
    return filled("page.html", document=document, opening=opening, sections=sections, svgs=svgs, latex=latex)
