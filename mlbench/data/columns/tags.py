"""Labels as tags in one column: `a|b`, `a;b`, `a, b`, `a b` or `['a', 'b']`."""

import csv
import re
from collections.abc import Sequence

import numpy as np

from mlbench.arrays import Array
from mlbench.data import limits
from mlbench.data.columns.numerals import folded, is_missing

_SEPARATORS = "|;；,，、"
_LIST = re.compile(r"\[(.*)\]|\{(.*)\}|c?\((.*)\)", re.DOTALL)
_ITEM = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|([^,;\s][^,;]*)""")


def split(cells: Sequence[str]) -> list[list[str]] | None:
    """Each row's tags, or None if the cells are no lists. An empty cell has no tag.

    >>> split(["a|b c", "", "a"]), split(["['x, y', 'z']", "[]"]), split(["New York", "Ohio"])
    ([['a', 'b c'], [], ['a']], [['x, y', 'z'], []], None)
    """
    distinct = [cell for cell in dict.fromkeys(cells) if not is_missing(cell)]
    if all(_LIST.fullmatch(cell) for cell in distinct):
        lists = [[_unescaped("".join(item)) for item in _ITEM.findall(_inside(cell))] for cell in distinct]
    elif mark := next((mark for mark in _SEPARATORS if any(mark in cell for cell in distinct)), None):
        flat = (cell.replace("\n", " ") for cell in distinct)
        lists = [next(csv.reader([cell], delimiter=mark, skipinitialspace=True)) for cell in flat]
    else:
        lists = [cell.split() for cell in distinct]
        # Words are tags only if they combine: there are more combinations than words.
        if len({word for words in lists for word in words}) >= len(distinct):
            return None
    tags_of = {
        cell: [tag.strip() for tag in tags if tag.strip()] for cell, tags in zip(distinct, lists, strict=True)
    }
    return [tags_of.get(cell, []) for cell in cells] if any(tags_of.values()) else None


def _inside(cell: str) -> str:
    return cell.removeprefix("c")[1:-1]


def _unescaped(item: str) -> str:
    return re.sub(r"\\u([0-9a-f]{4})|\\(.)", lambda found: found[2] or chr(int(found[1], 16)), item)


def indicators(lists: Sequence[Sequence[str]], source: str) -> tuple[Array, tuple[str, ...]]:
    """A column for each tag, whatever its letter case, in alphabetical order; and their first spellings."""
    spelling: dict[str, str] = {}
    for tag in (tag for tags in lists for tag in tags):
        spelling.setdefault(folded(tag), tag)
    limits.require_labels(len(lists), len(spelling), source)
    column_of = {tag: j for j, tag in enumerate(sorted(spelling))}
    Y = np.zeros((len(lists), len(spelling)), np.uint8)
    for row, tags in enumerate(lists):
        Y[row, [column_of[folded(tag)] for tag in tags]] = 1
    return Y, tuple(spelling[tag] for tag in column_of)
