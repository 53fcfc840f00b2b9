"""Numbers as people write them: 0.812, 0,812, 8.12e-1, 81.2% and 1,234.5."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

# What spreadsheets show in place of a value that they cannot compute, in their commonest languages.
SPREADSHEET_ERRORS = frozenset(
    """#name? #div/0! #value! #ref! #num! #null! #spill! #calc! #error! err:502 #wert! #bezug! #zahl! #nom?
    #valeur! #nombre! #¿nombre? #¡valor! #¡div/0! #¡ref! #¡num! #nome? #valor! #valore!""".split()  # noqa: SIM905
)
_GAPS = {"", "?", "-", "–", "—", "--", "na", "n/a", "#n/a", "#nv", "#n/d", "<na>", "nan", "null"}
MISSING = SPREADSHEET_ERRORS | _GAPS

_TRUTH = dict.fromkeys(("yes", "true", "y", "t", "+"), 1) | dict.fromkeys(("no", "false", "n", "f", "-"), 0)

_PLAIN = re.compile(r"[+-]?(?:(?:\d++[.,]?\d*+|[.,]\d++)(?:e[+-]?\d+)?|inf|infinity)", re.I)
_GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}(?P<group>[ .,'])\d{3}(?:(?P=group)\d{3})*(?:(?!(?P=group))[.,]\d+)?"
)

_CURRENCY = re.compile(r"(?:US|[ACR])?[$€£¥￥₹₩₽]|\b(?:USD|EUR|GBP|CHF|CNY|RMB|JPY|INR)\b|元")
_UNIT = re.compile(
    r"(?<=[\d ])(?:°[CF]?|(?:[kmcµμndKMG]?(?:[gmlLVWB]|Hz|mol|Pa)|m?s|min|h|lbs?|ft|oz)[²³23]?)(?:/\w+)?$"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m|z|utc|[+-]\d\d:?\d\d)?"
_DATE = re.compile(
    r"(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4}|\d\d?/\d\d?/\d\d|\d{4}年\d\d?月\d\d?日"
    rf"|\d\d?\.?[ -]{_MONTH},?[ -]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})(?:(?:T|,? ){_TIME})?",
    re.IGNORECASE,
)


def _normal(cell: str) -> str:
    return cell if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("−", "-")


def folded(cell: str) -> str:
    """A word, whatever its letter case, the width of its letters and the encoding of its accents."""
    return _normal(cell).casefold()


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def meaning(level: str) -> float:
    """The number that a level stands for, or NaN."""
    try:
        return float(level)
    except ValueError:
        return _TRUTH.get(level.lower(), math.nan)


def is_number(cell: str) -> bool:
    cell = _normal(cell).removesuffix("%").rstrip()
    return len(cell) < 400 and bool(_PLAIN.fullmatch(cell) or _GROUPED.fullmatch(cell))


def is_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell))


def amounts(cells: Sequence[str]) -> dict[str, str]:
    """Each cell without its currency or unit, if all have the same one. Otherwise nothing.

    >>> amounts(["$1,200", "-$5"]), amounts(["$5", "5 €"]), amounts(["5 kg", "7kg"])
    ({'$1,200': '1,200', '-$5': '-5'}, {}, {'5 kg': '5', '7kg': '7'})
    """
    for pattern in (_CURRENCY, _UNIT):
        found, units = {}, set()
        for cell in cells:
            units.update(pattern.findall(cell))
            found[cell] = pattern.sub("", cell, count=1).strip()
            if len(units) > 1 or not is_number(found[cell]):
                break
        else:
            if units:
                return found
    return {}


@dataclass(frozen=True)
class Numerals:
    """Reads one file's numbers. `decimal_marks` settles cells such as 1,234, which could be either kind.

    >>> Numerals.of(["0,5", "1,234"]).read("1,234")
    1.234
    """

    decimal_marks: frozenset[str] = frozenset(".")

    @classmethod
    def of(cls, cells: Iterable[str], usual_mark: str = ".") -> Self:
        """Learn the decimal marks from the cells that leave no doubt."""
        marks = set()
        for cell in cells:
            if ("," in cell and "," not in marks) or ("." in cell and "." not in marks):
                number = _normal(re.split(r"[±+(%]", _CURRENCY.sub("", cell).lstrip("+"))[0].strip())
                if is_number(number) and not _GROUPED.fullmatch(number):
                    marks |= set(number) & set(".,")
        return cls(frozenset(marks or usual_mark))

    def read(self, cell: str, *, is_money: bool = False) -> float:
        """The cell's value, NaN if it is marked as missing; a ValueError says why it is neither."""
        if is_missing(cell):
            return math.nan
        if not is_number(cell):
            raise ValueError(f"{cell[:40]!r} is not a number")
        text = _normal(cell)
        if text.endswith("%"):
            return self.read(text[:-1].rstrip()) / 100
        grouped = _GROUPED.fullmatch(text)
        if grouped and (
            not _PLAIN.fullmatch(text) or (is_money and grouped["group"] not in self.decimal_marks)
        ):
            text = text.replace(grouped["group"], "")
        elif grouped and grouped["group"] not in self.decimal_marks:
            raise ValueError(
                f"in {cell!r} the {grouped['group']!r} could mark decimals or thousands; "
                "save the numbers with one decimal mark and no thousands separator"
            )
        return float(text.replace(",", "."))
