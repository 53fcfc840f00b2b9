"""The one table model. All text in it is plain Unicode; each renderer escapes it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

DASH = "–"
_FIGURE = re.compile(r"[<>]? ?[-+−]?[\d,]*\.?\d+(e[-+]?\d+)?%?|\d+/\d+/\d+|[-–—∞]?")


@dataclass(frozen=True)
class Cell:
    text: str
    bold: bool = False

    @property
    def is_long(self) -> bool:
        """Whether it is prose, which may wrap."""
        return len(self.text) > 36


Row: TypeAlias = Sequence[str | Cell]


@dataclass(frozen=True)
class Section:
    """Rows under a title that spans the table, such as one measure's in a table of several."""

    title: str
    rows: Sequence[Row]
    footer: Sequence[Row] = ()


@dataclass(frozen=True)
class Table:
    """A header, rows and footer rows of equal length.

    Attributes
    ----------
    name : the stem of the table's files, and its LaTeX label after "tab:".
    title, caption : a few words, and a sentence on how to read the table.
    footer : rows set apart below the others, such as win/tie/loss.
    notes : lines of small print below the table, for its readers.
    number : printed as "Table 4" in a document. A LaTeX table on its own leaves numbering to the paper.
    warnings : for the author. They are never typeset.
    sections : further rows, in titled groups.
    keys : how many columns name a row. Each part of a table that is split repeats them.
    is_wide : it spans a page of two columns, even if it would fit one.
    """

    name: str
    title: str
    caption: str
    header: Row
    rows: Sequence[Row]
    footer: Sequence[Row] = ()
    notes: Sequence[str] = ()
    number: str = ""
    warnings: Sequence[str] = ()
    sections: Sequence[Section] = ()
    keys: int = 1
    is_wide: bool = False

    def __post_init__(self) -> None:
        for row in self.all_rows:
            if len(row) != len(self.header):
                raise ValueError(
                    f"Table {self.name!r} has {len(self.header)} columns, but a row of {len(row)}."
                )

    def without(self, title: str) -> Self:
        """The table without the column of this title. It must have no footer and no sections."""
        j = self.header.index(title)
        header, *rows = ([*row[:j], *row[j + 1 :]] for row in (self.header, *self.rows))
        return replace(self, header=header, rows=rows, keys=self.keys - 1 if j < self.keys else self.keys)

    @property
    def heading(self) -> str:
        return f"Table {self.number}. {self.title}" if self.number else self.title

    @property
    def body(self) -> list[Section]:
        """All that stands below the header. `rows` and `footer` make a section without a title."""
        untitled = [Section("", self.rows, self.footer)] if self.rows or self.footer else []
        return [*untitled, *self.sections]

    @property
    def all_rows(self) -> list[Row]:
        return [row for section in self.body for row in (*section.rows, *section.footer)]

    @property
    def right_aligned(self) -> list[bool]:
        """Columns of plain figures go right. Others go left, where "0.812 ± 0.010 ●" lines up best.

        So do plain figures beside "0.812 ●", or like columns would differ by chance.
        """
        rows = [[as_cell(cell).text for cell in row] for section in self.body for row in section.rows]
        has_marks = any(re.fullmatch(r"[\d.]+ [●○]", text) for row in rows for text in row)
        last = self.keys if has_marks else len(self.header)
        return [
            0 < j < last and all(_FIGURE.fullmatch(row[j]) for row in rows) for j in range(len(self.header))
        ]


def as_cell(cell: str | Cell) -> Cell:
    return cell if isinstance(cell, Cell) else Cell(cell)


def without_controls(text: str) -> str:
    """Turn line breaks and other control characters into single spaces."""
    return re.sub(r"[\x00-\x20\x7f-\x9f\u2028\u2029]+", " ", text)


def one_line(text: str) -> str:
    return without_controls(text).strip()


def as_sentence(text: str) -> str:
    return text if not text or text.endswith((".", "?", "!", ":")) else f"{text}."


def pieces(text: str) -> list[str]:
    """The parts between which a line may break: after a space or a comma, and within a very long word.

    >>> pieces("tuned br[base=svm,C=1]")
    ['tuned ', 'br[base=svm,', 'C=1]']
    """
    return re.findall(r"(?:[^ ,]|(?<=\d),(?=\d)| (?=[=∈] |[↑↓])){1,20},? ?|[ ,]", one_line(text))


def wrapped(text: str, fits: Callable[[str], bool]) -> list[str]:
    lines = [""]
    for piece in pieces(text):
        if lines[-1] and not fits(lines[-1] + piece):
            lines.append("")
        lines[-1] += piece
    return [line.strip() for line in lines]


def raised(exponent: int) -> str:
    return str(exponent).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
