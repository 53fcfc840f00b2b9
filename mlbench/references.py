"""The works in references.bib. A citation names them by their keys, parted by commas."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path

_ACCENTS = dict(zip("`'^~\"vc", "\u0300\u0301\u0302\u0303\u0308\u030c\u0327", strict=True))


def keys_of(citation: str) -> list[str]:
    return citation.split(",") if citation else []


@cache
def entries() -> dict[str, str]:
    """Each work's BibTeX entry, by its key without the prefix that keeps it apart from the author's own."""
    text = Path(__file__).with_suffix(".bib").read_text(encoding="ascii")
    return {found[1]: found[0] for found in re.finditer(r"(?ms)^@\w+{mlbench:(\w+),.*?^}\n", text)}


def bibliography(keys: Iterable[str]) -> str:
    return "\n".join(["% The works that setup.tex cites.\n", *(entries()[key] for key in keys)])


def in_sentences(citation: str) -> str:
    """The works as plain text.

    >>> in_sentences("lang1995newsweeder")
    'K. Lang. NewsWeeder: learning to filter netnews. Proc. ICML, pages 331-339, 1995.'
    """
    return " ".join(_sentences(entries()[key]) for key in keys_of(citation))


def _sentences(entry: str) -> str:
    fields = {name: _plain(text) for name, text in re.findall(r"(?m)^  (\w+) = {(.*)},$", entry)}
    authors = fields["author"].replace(" and others", " et al").replace(" and ", ", ")
    venue = next(filter(None, map(fields.get, ("journal", "booktitle", "school", "howpublished"))), "")
    for name, form in (("volume", " {}"), ("number", "({})"), ("pages", ", pages {}")):
        if name in fields:
            venue += form.format(fields[name])
    source = ", ".join(filter(None, [venue, fields["year"]]))
    return ". ".join(filter(None, [authors, fields["title"], source, fields.get("note")])) + "."


def _plain(tex: str) -> str:
    accented = re.sub(r"\\(.){(\w)}", lambda found: found[2] + _ACCENTS[found[1]], tex)
    return unicodedata.normalize("NFC", re.sub(r"[{}\\]", "", accented).replace("--", "-"))
