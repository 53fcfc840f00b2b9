"""Whether whoever gets a model's file can read training rows in it."""

from typing import Any

from mlbench.model.file.names import NAMES, place_of

# These keep rows, perhaps rescaled, or the centres of clusters, of which one may be a single row.
_PARTS = {"auto.kernel-model", "auto.neighbours", "online.gaussian", "lift.label-model", "MLFC"}
_ATTRIBUTES = {"X_", "centres_", "support_vectors_", "_fit_X"}


def holds_training_rows(estimator: Any) -> bool:
    """A user's class may also keep them in a way that is not seen here."""
    waiting, seen = [estimator], set()
    while waiting:
        part = waiting.pop()
        if id(part) in seen or hasattr(part, "__name__"):  # a function, class or module
            continue
        seen.add(id(part))
        attributes = part if isinstance(part, dict) else getattr(part, "__dict__", {})
        if NAMES.get(place_of(type(part)), type(part).__name__) in _PARTS or _ATTRIBUTES.intersection(
            attributes
        ):
            return True
        waiting += part if isinstance(part, list | tuple) else attributes.values()
    return False
