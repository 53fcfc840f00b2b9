"""LaTeX: a whole report for pdflatex or xelatex, and the files that make a paper's experiments section."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from mlbench.references import bibliography
from mlbench.report.document import Block, Document, Figure, Findings, Manuscript, Setup, label, stem
from mlbench.report.figures.pictures import Pictures
from mlbench.report.page import PAGES, Page
from mlbench.report.render.latex_table import floats, room_for
from mlbench.report.render.latex_text import Typesetter, escape, needs_xelatex
from mlbench.report.render.templating import filled
from mlbench.report.tables.table import Table

_ANYWHERE = "!htbp"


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

    def in_paper(self, table: Table) -> str:
        return floats(table, self._setter, _ANYWHERE)

    def paper(self, manuscript: Manuscript) -> dict[str, str]:
        """The files of a paper's experiments section and appendix, by their names."""
        section, appendix = (
            [each for each in blocks if not isinstance(each, Figure) or self.includes(each)]
            for blocks in (manuscript.section, manuscript.appendix)
        )
        setup = next((block for block in section if isinstance(block, Setup)), Setup([]))
        return {
            "experiments.tex": self._blocks("experiments.tex", section),
            "appendix.tex": self._blocks("appendix.tex", appendix),
            "setup.tex": self._filled(
                "setup.tex",
                setup=setup,
                labels=(),
                in_appendix=next(iter(_floats(appendix)), None),
                pointer=manuscript.pointer,
            ),
            "references.bib": bibliography(setup.cited_keys),
            **{
                f"tables/paper-{stem(each.name)}.tex": self.in_paper(each)
                for each in section
                if isinstance(each, Table)
            },
        }

    def _blocks(self, name: str, blocks: Sequence[Block]) -> str:
        shown = _floats(blocks)
        return self._filled(
            name,
            blocks=blocks,
            labels=set(map(label, shown)),
            n_floats=sum(
                room_for(each, self._setter).n_floats if isinstance(each, Table) else 1 for each in shown
            ),
            is_appendix=name == "appendix.tex",
            where=_ANYWHERE,
        )

    @cached_property
    def _setter(self) -> Typesetter:
        return Typesetter(self.page, self.document.setup.latex if self.document.setup else {})

    def _filled(self, name: str, **values: Any) -> str:
        return filled(name, latex=self, setter=self._setter, escape=escape, **values)


def _floats(blocks: Sequence[Block]) -> list[Table | Figure]:
    return [block for block in blocks if isinstance(block, Table | Figure)]
