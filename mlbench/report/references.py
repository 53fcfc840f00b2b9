"""What to cite for an algorithm, a data set or a test, and its BibTeX entry."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from mlbench.algorithms.registry import index
from mlbench.resources import BUNDLED

_PREFIX = "mlbench:"  # BibTeX stops at a key that the author's own file has too


@dataclass(frozen=True)
class Reference:
    """A BibTeX entry. The fields are LaTeX."""

    key: str
    kind: str
    fields: Mapping[str, str]


def of_topic(name: str) -> list[Reference]:
    """For a test, a way to split, or a step."""
    return _listed().get(name, [])


def of_algorithm(method: str) -> list[Reference]:
    """None for a user's own algorithm, and for one that is not published."""
    return (of_topic(method) or _as_noted(method, index()[method].citation)) if method in index() else []


def of_dataset(name: str, summary: Mapping[str, Any]) -> list[Reference]:
    """None for a file that merely has a catalogue set's name."""
    entry = _catalogue().get(name, {})
    if not entry or any(entry.get(size) != summary.get(size) for size in ("rows", "labels")):
        return []
    return of_topic(f"data:{name}") or _as_noted(name, entry.get("citation", ""))


def bibliography(references: Iterable[Reference]) -> str:
    def entry(reference: Reference) -> str:
        fields = "".join(f"  {name} = {{{value}}},\n" for name, value in reference.fields.items())
        return f"@{reference.kind}{{{reference.key},\n{fields}}}\n"

    return "\n".join(["% The works that setup.tex cites.\n", *map(entry, references)])


def _as_noted(name: str, citation: str) -> list[Reference]:
    """Where no fields are known, the citation stands whole."""
    if not re.search(r"\b(19|20)\d\d\b", citation):
        return []
    text = re.sub(r"[#$%&_]", r"\\\g<0>", citation.rstrip("."))
    return [
        Reference(
            _PREFIX + re.sub(r"\W", "-", name), "misc", {"key": text.split()[0].rstrip(","), "note": text}
        )
    ]


@cache
def _listed() -> dict[str, list[Reference]]:
    by_topic: dict[str, list[Reference]] = {}
    for key, fields in _read(Path(__file__).with_name("references.toml")).items():
        topics, kind = fields.pop("for"), fields.pop("type")
        for topic in topics:
            by_topic.setdefault(topic, []).append(Reference(_PREFIX + key, kind, fields))
    return by_topic


@cache
def _catalogue() -> dict[str, Any]:
    return _read(BUNDLED / "datasets" / "catalogue.toml")


def _read(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))
