"""What to cite for an algorithm, a data set or a test, and its BibTeX entry.

Entries are read from the citations that the registry and the catalogue have. references.toml completes the
short ones. A citation of any other form stands whole, as a note, so that no field is ever guessed.
"""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from mlbench.algorithms.registry import index
from mlbench.resources import BUNDLED
from mlbench.steps.registry import STEPS

_PREFIX = "mlbench:"  # BibTeX stops at a key that the author's own file has too
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_PAGES = r"(?P<pages>\d+(?:-\d+)?)"
_VOLUME = rf"(?P<volume>\d{{1,3}})(?:\((?P<number>[\d-]+)\))?(?::{_PAGES})?"
_START = r"(?P<author>.+?\w\w)[.:] (?P<title>.+?)\. (?P<venue>\D+?)"
_FORMS = [
    re.compile(rf"{_START}{end}\.?")
    for end in (rf" {_VOLUME}, {_YEAR}", rf",? {_YEAR}(?:, {_PAGES})?", rf", {_PAGES}, {_YEAR}")
]
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030c\u0327", "`'^~\"vc", strict=True))


@dataclass(frozen=True)
class Reference:
    """A BibTeX entry, with its fields in plain text."""

    key: str
    kind: str
    fields: Mapping[str, str]


def of_topic(name: str) -> list[Reference]:
    """For a test, or a way to split."""
    return parsed(_known()["topics"].get(name, ""))


def of_algorithm(method: str) -> list[Reference]:
    """None for a user's own algorithm, and for one that is not published."""
    return parsed(index()[method].citation) if method in index() else []


def of_step(name: str) -> list[Reference]:
    return parsed(STEPS[name].citation) if name in STEPS else []


def of_dataset(fingerprint: str) -> list[Reference]:
    """For a catalogue set under any name, and never for a file that merely has such a name."""
    return parsed(_catalogue().get(fingerprint, ""))


def parsed(citation: str) -> list[Reference]:
    """The dated works in a citation; semicolons part them.

    >>> [work] = parsed("A. Ames, B. de Bor. On rules. Machine Learning 3(1):5-9, 1988.")
    >>> work.key, work.kind, work.fields["author"], work.fields["pages"]
    ('mlbench:ames1988rules', 'article', 'A. Ames and B. de Bor', '5--9')
    """
    works = (part.removeprefix("reduced by ") for part in citation.split("; "))
    return [
        _reference(_known()["short"].get(work, work))
        for work in works
        if re.search(rf"\b{_YEAR}(?![.\d]\d)", work)
    ]


def bibliography(references: Iterable[Reference]) -> str:
    def entry(reference: Reference) -> str:
        fields = "".join(
            f"  {name} = {{{_in_tex(name, text)}}},\n" for name, text in reference.fields.items()
        )
        return f"@{reference.kind}{{{reference.key},\n{fields}}}\n"

    return "\n".join(["% The works that setup.tex cites.\n", *map(entry, references)])


def _reference(source: str | Mapping[str, str]) -> Reference:
    fields = _fields(source) if isinstance(source, str) else dict(source)
    kind = fields.pop("type")
    name = fields.get("author", fields.get("key", "")).split(" and ")[0].split()[-1]
    words = re.findall(r"[\w-]{4,}", fields.get("title", ""))
    key = unicodedata.normalize("NFKD", f"{name}{fields.get('year', '')}{''.join(words[:1])}".lower())
    return Reference(_PREFIX + re.sub("[^a-z0-9]", "", key), kind, fields)


def _fields(citation: str) -> dict[str, str]:
    match = next(filter(None, (form.fullmatch(citation) for form in _FORMS)), None)
    if not match:
        return {"type": "misc", "key": re.sub(r"\W", "", citation), "note": citation.rstrip(".")}
    found: dict[str, str] = {name: text for name, text in match.groupdict().items() if text}
    venue = found.pop("venue")
    is_journal = venue != "NIPS" and ("volume" in found or venue.startswith("IEEE T"))
    in_full = _known()["venues"].get(venue, venue if is_journal else f"Proc. {venue}")
    found |= {name: found[name].replace("-", "--") for name in ("pages", "number") if name in found}
    return found | {
        "type": "article" if is_journal else "inproceedings",
        "author": found["author"].replace(", ", " and "),
        "journal" if is_journal else "booktitle": in_full,
    }


def _in_tex(field: str, text: str) -> str:
    """BibTeX knows only ASCII, and its styles put a title's unprotected capitals into lower case."""
    text = re.sub(r"[#$%&_]", r"\\\g<0>", text)
    if field == "author":  # a surname of two words
        text = re.sub(r"[A-Z]\w+ [A-Z]\w+", r"{\g<0>}", text)
    if field == "title":
        text = re.sub(r"(?<=\s)[A-Z][\w-]*|^\w[\w-]*[A-Z][\w-]*", r"{\g<0>}", text)
    accented = f"(.)([{''.join(_ACCENTS)}])"
    return re.sub(accented, lambda m: f"{{\\{_ACCENTS[m[2]]}{{{m[1]}}}}}", unicodedata.normalize("NFD", text))


@cache
def _known() -> dict[str, Any]:
    return _read(Path(__file__).with_name("references.toml"))


@cache
def _catalogue() -> dict[str, str]:
    """Citations by fingerprint. The file is read here, since importing the readers of data takes long."""
    entries = _read(BUNDLED / "datasets" / "catalogue.toml").values()
    return {entry["fingerprint"]: entry.get("citation", "") for entry in entries if "fingerprint" in entry}


def _read(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))
