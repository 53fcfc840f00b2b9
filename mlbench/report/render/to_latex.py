"""LaTeX: a whole report for pdflatex or xelatex, and the files that make a paper's experiments section."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from mlbench.report.document import Block, Document, Figure, Findings, Heading, Setup
from mlbench.report.figures.pictures import Pictures
from mlbench.report.page import PAGES, Page
from mlbench.report.render.latex_table import floats
from mlbench.report.render.latex_text import Typesetter, escape, needs_xelatex
from mlbench.report.render.templating import filled
from mlbench.report.tables.table import Table


@dataclass(frozen=True)
class Latex:
    """A document on one kind of page. Without a `figure_format`, its figures are left out."""

    document: Document
    page: Page
    pictures: Mapping[str, Pictures] = field(default_factory=dict)
    figure_format: str = ""

    @cached_property
    def tables(self) -> dict[str, str]:
        """The source of each table, by its name."""
        overviews = (block.overview for block in self.document.blocks if isinstance(block, Findings))
        return {each.name: floats(each, self._setter) for each in (*self.document.tables, *overviews) if each}

    def includes(self, figure: Figure) -> bool:
        return figure.shown and bool(self.figure_format)

    def report(self, is_standalone: bool = False) -> str:
        """The whole document. It inputs tables/NAME.tex, unless it must stand alone."""
        body = self._filled("body.tex", is_standalone=is_standalone)
        content = body + "".join(self.tables.values())
        return self._filled(
            "report.tex",
            body=body,
            width=max(self.page.width, PAGES["a4"].width),
            needs_xelatex=needs_xelatex(content),
            beyond_ascii={each: f"{ord(each):04X}" for each in sorted(set(content)) if not each.isascii()},
        )

    def setup(self) -> str:
        return self._filled("setup.tex")

    def section(self) -> str:
        """The setup, the findings, and all tables and figures but the supplements."""
        ordered = _paper_order(self.document)
        blocks = [each for each in ordered if not isinstance(each, Figure) or self.includes(each)]
        sources = [self.tables[each.name] for each in blocks if isinstance(each, Table)]
        n_floats = "".join(sources).count(r"\caption") + sum(isinstance(each, Figure) for each in blocks)
        return self._filled("experiments.tex", blocks=blocks, n_floats=n_floats)

    @cached_property
    def _setter(self) -> Typesetter:
        return Typesetter(self.page, self.document.setup.latex if self.document.setup else {})

    def _filled(self, name: str, **values: Any) -> str:
        return filled(name, latex=self, setter=self._setter, escape=escape, **values)


def _paper_order(document: Document) -> Iterator[Block]:
    """From the setup on. Each table and figure follows the text that first points to it."""
    blocks = list(document.blocks)
    blocks = blocks[blocks.index(document.setup) :] if document.setup else blocks
    placed: set[int] = set()
    heading = None
    for block in blocks:
        if isinstance(block, Heading):
            heading = block
            continue
        prose = block.paragraphs if isinstance(block, Setup) else getattr(block, "sentences", ())
        pointed = (target for each in prose for part in each for target in getattr(part, "targets", ()))
        for each in (block, *pointed):
            if id(each) not in placed and _belongs_in_paper(each):
                yield from [heading, each] if heading else [each]
                placed.add(id(each))
                heading = None


def _belongs_in_paper(block: Block) -> bool:
    if isinstance(block, Table | Figure):
        return not block.is_supplement
    return isinstance(block, Setup | Findings)
