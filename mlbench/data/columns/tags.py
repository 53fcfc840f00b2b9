"""Labels in one column: tags, such as `a|b`, `a, b` or `['a', 'b']`, or vectors, such as `[0, 1, 0]`."""

import csv
import re
from collections.abc import Callable, Sequence
from statistics import mode

import numpy as np

from mlbench.arrays import Array
from mlbench.data import limits
from mlbench.data.columns import literals
from mlbench.data.columns.numerals import folded, is_missing, meaning
from mlbench.errors import InputError

# A comma may be part of a tag, as in "Food, drink|Travel". These marks are not.
_BARS = str.maketrans(dict.fromkeys(";；｜\n\t", "|"))
_COMMAS = str.maketrans(dict.fromkeys("，、", ","))
_BRACKETED = re.compile(r"\[.*\]|\{.*\}|\(.*\)", re.DOTALL)
_WRAPPED = re.compile(r"(?:c|array)?\((.*)\)", re.DOTALL)


def split(cells: Sequence[str], place: Callable[[int], str] = str) -> list[list[str]] | None:
    """Each row's tags, or None if the cells are no lists. An empty cell has no tag.

    >>> split(["a|b c", "", "a"]), split(["['x, y', 'z']", "[]"]), split(["New York", "Ohio"])
    ([['a', 'b c'], [], ['a']], [['x, y', 'z'], []], None)
    """
    present = [cell for cell in dict.fromkeys(cells) if not is_missing(cell)]
    try:
        lists = _lists(present)
    except _Doubt as doubt:
        cell, cause = doubt.args
        raise InputError(f"{place(cells.index(cell))}: {cell[:40]!r} {cause}.") from None
    lists = {cell: [tag.strip() for tag in tags if tag.strip()] for cell, tags in lists.items()}
    known = {tag for tags in lists.values() for tag in tags}
    # NA alone is a tag where other cells show one of that name, as in NA|EMEA.
    lists |= {tag: [tag] for tag in known if is_missing(tag)}
    return [lists.get(cell, []) for cell in cells] if known else None


class _Doubt(Exception):
    """A cell, and why it cannot be read."""


def _lists(cells: Sequence[str]) -> dict[str, list[str]]:
    lists, plain = {}, {}
    for cell in cells:
        try:
            found = literals.items(cell)
        except ValueError as error:
            raise _Doubt(cell, error) from None
        if found is not None:
            lists[cell] = found
        elif re.match(r"""c?[\[{(]+\s*['"]""", cell) and not cell.startswith("{"):
            raise _Doubt(cell, "is a list that is cut off, or whose quotes do not match")
        else:
            plain[cell] = cell
    are_bracketed = all(_BRACKETED.fullmatch(cell) or _WRAPPED.fullmatch(cell) for cell in plain)
    if are_bracketed:
        plain = {cell: _inside(cell) for cell in plain}
    else:
        plain |= {cell: _inside(cell) for cell in plain if re.fullmatch(r"\[.*[,;|].*\]", cell)}
    pieces = _separated(list(plain.values()))
    if pieces is None:
        pieces = [text.split() for text in plain.values()]
        if not _are_tags(pieces, are_bracketed):
            if not (lists or are_bracketed):
                return {}
            pieces = [[text] for text in plain.values()]
    lists |= dict(zip(plain, pieces, strict=True))
    _require_plain_tags(lists, plain)
    return lists


def _inside(cell: str) -> str:
    """A list without quotes, less its brackets. NumPy wraps a long one over several lines."""
    if wrapped := _WRAPPED.fullmatch(cell):
        cell = wrapped[1]
    return " ".join(re.sub(r"[\[\]{}]", " ", cell).split())


def _separated(texts: Sequence[str]) -> list[list[str]] | None:
    for mark, alike in (("|", _BARS), (",", _COMMAS)):
        unified = [text.translate(alike) for text in texts]
        if any(mark in text for text in unified):
            flat = (" ".join(text.split()) for text in unified)
            return [next(csv.reader([text], delimiter=mark, skipinitialspace=True)) for text in flat]
    return None


def _are_tags(lists: Sequence[list[str]], are_bracketed: bool) -> bool:
    """Words between spaces are tags if they combine, unlike those of "New York"; or if they are numbers."""
    words = {word for words in lists for word in words}
    are_numbers = all(word == "..." or not np.isnan(meaning(word)) for word in words)
    are_lists = are_bracketed or max(map(len, lists), default=0) > 1
    return (are_numbers and are_lists) or len(words) < len(lists)


def _require_plain_tags(lists: dict[str, list[str]], plain: dict[str, str]) -> None:
    known = {folded(tag.strip()) for tags in lists.values() for tag in tags}
    for cell, tags in lists.items():
        if "..." in map(str.strip, tags):
            raise _Doubt(cell, "was shortened when it was printed. Save the whole list")
        if cell in plain and '"' not in cell:
            pieces = [
                piece for tag in tags if len(own := tag.translate(_COMMAS).split(",")) > 1 for piece in own
            ]
            if any(folded(piece.strip()) in known for piece in pieces):
                raise _Doubt(cell, "has a comma that may part two tags, or be part of one. Use one separator")


def as_vectors(lists: Sequence[Sequence[str]], place: Callable[[int], str]) -> Array | None:
    """The values of lists such as [0, 1, 0], which have a place for each label. None for lists of tags."""
    values = {item: meaning(item) for items in lists for item in items}
    if any(np.isnan(value) and not is_missing(item) for item, value in values.items()):
        return None
    lengths = [len(items) for items in lists]
    width, has_repeats = mode(lengths), any(len(set(items)) < len(items) for items in lists)
    if any(abs(value) > 1 for value in values.values()):
        is_vector = has_repeats and len(set(lengths)) == 1  # of counts, unlike the tags [3, 12]
    else:
        is_vector = has_repeats or min(lengths) > 1  # unlike the tags 0 and 1
    if not is_vector:
        return None
    if odd := [row for row, length in enumerate(lengths) if length != width]:
        raise InputError(
            f"{place(odd[0])}: the vector has {lengths[odd[0]]} labels, but others have {width}."
        )
    return np.array([[values[item] for item in items] for items in lists])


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
