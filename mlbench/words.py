"""Small pieces of English that messages and captions share."""

from collections.abc import Iterable


def listed(names: Iterable[str]) -> str:
    *most, last = list(dict.fromkeys(names)) or ["none"]
    return f"{', '.join(most)} and {last}" if most else last
