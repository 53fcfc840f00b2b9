"""The error that a user can mend, and the lookup of names that users type."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A wrong call or input. The command line prints the message as one line and exits with status 2."""


class Failure(RuntimeError):
    """An algorithm failed, for the reason that the message gives. The command line exits with status 1."""


def fold_name(name: str) -> str:
    """Drop what does not tell names apart: case, hyphens, underscores and spaces."""
    return "".join(character for character in name.casefold() if character not in "-_ ")


def match_name(name: str, known: Iterable[str], kind: str) -> str:
    """Return the known name that `name` spells, or raise an error that offers the nearest ones.

    >>> match_name("ML_kNN", ["br", "ml-knn"], "algorithm")
    'ml-knn'
    """
    names = list(known)
    if name in names:
        return name
    by_folded = {fold_name(candidate): candidate for candidate in names}
    if fold_name(name) in by_folded:
        return by_folded[fold_name(name)]
    nearest = [by_folded[near] for near in difflib.get_close_matches(fold_name(name), by_folded)]
    hint = f"Did you mean {' or '.join(nearest)}?" if nearest else f"Known: {', '.join(names) or 'none'}."
    raise InputError(f"Unknown {kind} {name!r}. {hint}")
