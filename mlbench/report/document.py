"""The document model: a title and a list of blocks, all in plain Unicode text."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from mlbench.report.tables.table import Table

if TYPE_CHECKING:
    import matplotlib.figure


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
class Figure:
    """A picture that is drawn only when it is written out. `name` and `number` are as for a table."""

    name: str
    caption: str
    draw: Callable[[], "matplotlib.figure.Figure"]
    number: str = ""

    @property
    def numbered_caption(self) -> str:
        return f"Figure {self.number}. {self.caption}" if self.number else self.caption


Block: TypeAlias = Heading | Paragraph | Bullets | Table | Figure


@dataclass(frozen=True)
class Document:
    title: str
    blocks: Sequence[Block]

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


def stem(name: str) -> str:
    """A name made safe as a file's stem and a LaTeX label. Names that differ stay different.

    >>> stem("table-4_yeast"), stem("../My data")
    ('table-4_yeast', 'my-data-da73c4')
    """
    safe = re.sub(r"[^a-z0-9_]+", "-", name.lower())[:80].strip("-")
    return (
        name if safe == name != "" else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:6]}".lstrip("-")
    )
