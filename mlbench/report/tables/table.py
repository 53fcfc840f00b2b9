"""The one table model. All text in it is plain Unicode; each renderer escapes it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

_FIGURE = re.compile(r"[<>]? ?[-+−]?[\d,]*\.?\d+(e[-+]?\d+)?%?|[-–—∞]?")


@dataclass(frozen=True)
class Cell:
    text: str
    bold: bool = False


Row: TypeAlias = Sequence[str | Cell]


@dataclass(frozen=True)
class Table:
    """A header, rows and footer rows of equal length.

    Attributes
    ----------
    name : the stem of the table's files, and its LaTeX label after "tab:".
    title, caption : a few words, and the sentences that say how to read the table.
    footer : rows set apart below the others, such as win/tie/loss.
    notes : lines of small print below the table.
    number : printed as "Table 4" in a document. A LaTeX table on its own leaves numbering to the paper.
    """

    name: str
    title: str
    caption: str
    header: Row
    rows: Sequence[Row]
    footer: Sequence[Row] = ()
    notes: Sequence[str] = ()
    number: str = ""

    def __post_init__(self) -> None:
        for row in (*self.rows, *self.footer):
            if len(row) != len(self.header):
                raise ValueError(
                    f"Table {self.name!r} has {len(self.header)} columns, but a row of {len(row)}."
                )

    @property
    def heading(self) -> str:
        return f"Table {self.number}. {self.title}" if self.number else self.title

    @property
    def right_aligned(self) -> list[bool]:
        """Columns of plain figures go right. Others go left, where "0.812 ± 0.010 ●" lines up best."""
        return [
            j > 0 and all(_FIGURE.fullmatch(as_cell(row[j]).text) for row in self.rows)
            for j in range(len(self.header))
        ]


def as_cell(cell: str | Cell) -> Cell:
    return cell if isinstance(cell, Cell) else Cell(cell)


def one_line(text: str) -> str:
    """Turn line breaks and other control characters into single spaces."""
    return re.sub(r"[\x00-\x20\x7f-\x9f\u2028\u2029]+", " ", text).strip()


def as_sentence(text: str) -> str:
    return text if not text or text.endswith((".", "?", "!", ":")) else f"{text}."
