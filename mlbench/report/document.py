"""The document model: a title and a list of blocks, all in plain Unicode text."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from mlbench.report.figures.style import Drawing
from mlbench.report.page import Page
from mlbench.report.tables.table import Table


@dataclass(frozen=True)
class Heading:
    """Level 1 is a section, 2 a subsection and 3 the one below."""

    text: str
    level: int = 1


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Notice:
    """A warning for the author. It is shown on the screen, and never typeset."""

    text: str


@dataclass(frozen=True)
class Figure:
    """A picture that is drawn only when it is written out. `name` and `number` are as for a table.

    Attributes
    ----------
    title : a few words for a table of contents, where the caption's first sentence will not do.
    shown : False for a figure whose files are written, but which is on no page.
    """

    name: str
    caption: str
    draw: Callable[[], Drawing]
    number: str = ""
    title: str = ""
    shown: bool = True

    @property
    def numbered_caption(self) -> str:
        return f"Figure {self.number}. {self.caption}" if self.number else self.caption


@dataclass(frozen=True)
class Cite:
    """A citation, which only LaTeX prints. It has keys of references.bib."""

    keys: Sequence[str]


@dataclass(frozen=True)
class See:
    """A pointer to consecutive tables, or figures, which LaTeX prints as "(Table 2)"."""

    targets: Sequence[Table | Figure]


Prose: TypeAlias = Sequence[str | Cite | See]


def plain_text(prose: Prose) -> str:
    return "".join(part for part in prose if isinstance(part, str))


def joined(items: Sequence[Prose], comma: str = ", ") -> Prose:
    """A list whose last joint is "and"."""
    joints = ["", *[comma] * (len(items) - 2), " and "]
    return [part for joint, item in zip(joints, items, strict=False) for part in (joint, *item)]


@dataclass(frozen=True)
class Setup:
    """Paragraphs on how the results were made. `latex` has the LaTeX form of each label that has one."""

    paragraphs: Sequence[Prose]
    latex: Mapping[str, str] = field(default_factory=dict)

    @property
    def cited_keys(self) -> list[str]:
        cited = (part for paragraph in self.paragraphs for part in paragraph if isinstance(part, Cite))
        return list(dict.fromkeys(key for cite in cited for key in cite.keys))


@dataclass(frozen=True)
class Findings:
    """What a comparison found. It opens the HTML page, and is the text of a paper's experiments section."""

    title: str
    sentences: Sequence[Prose]
    overview: Table | None = None


Block: TypeAlias = Heading | Paragraph | Bullets | Notice | Table | Figure | Setup | Findings


@dataclass(frozen=True)
class Manuscript:
    """A paper's experiments section and appendix, and the section's sentence on the appendix."""

    section: Sequence[Block]
    appendix: Sequence[Block]
    pointer: str


@dataclass(frozen=True)
class Document:
    """A report.

    Attributes
    ----------
    opening : how many of the blocks are the document's own summary, which takes the place of its findings.
    manuscript : makes the same results into a paper's, for a kind of page.
    """

    title: str
    blocks: Sequence[Block]
    opening: int = 0
    manuscript: Callable[[Page], Manuscript] | None = None

    def __post_init__(self) -> None:
        for names in ([table.name for table in self.tables], [figure.name for figure in self.figures]):
            if len(set(names)) < len(names):
                raise ValueError(f"Two tables or two figures are named {max(names, key=names.count)!r}.")

    @property
    def tables(self) -> list[Table]:
        return [block for block in self.blocks if isinstance(block, Table)]

    @property
    def figures(self) -> list[Figure]:
        return [block for block in self.blocks if isinstance(block, Figure)]

    @property
    def setup(self) -> Setup | None:
        return next((block for block in self.blocks if isinstance(block, Setup)), None)

    @property
    def warnings(self) -> list[str]:
        notices = [block.text for block in self.blocks if isinstance(block, Notice)]
        return list(dict.fromkeys([*notices, *(text for table in self.tables for text in table.warnings)]))


def stem(name: str) -> str:
    """A name made safe as a file's stem and a LaTeX label. Names that differ stay different.

    >>> stem("table-4_yeast"), stem("../My data")
    ('table-4_yeast', 'my-data-da73c4')
    """
    safe = re.sub(r"[^a-z0-9_]+", "-", name.lower())[:80].strip("-")
    return (
        name if safe == name != "" else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:6]}".lstrip("-")
    )


def label(block: Table | Figure, separator: str = ":") -> str:
    """What LaTeX, or a link in HTML, knows it by."""
    return separator.join(["tab" if isinstance(block, Table) else "fig", stem(block.name)])


def slug(title: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", title.lower().replace("'", "")).strip("-")


def lowered(name: str, among: Sequence[str]) -> str:
    """A name as part of a file's: its slug, if that still tells it from the others."""
    return slug(name) if [slug(other) for other in among].count(slug(name)) == 1 else name
