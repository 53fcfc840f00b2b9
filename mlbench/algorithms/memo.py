"""Work that the candidates of a search share."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

T = TypeVar("T")

# A search holds one memo for each inner fold, and every worker may run a search.
_BUDGET_BYTES = 500_000_000


class Memo:
    """Results computed from one fixed set of rows, kept under keys that name whatever else they depend on.

    Values are shared, so they must not be changed. Past the budget the least recently used are dropped.

    >>> memo = Memo()
    >>> memo.get(("square", 3), lambda: 9), memo.get(("square", 3), lambda: "not called")
    (9, 9)
    """

    def __init__(self, budget: int = _BUDGET_BYTES) -> None:
        self._budget = budget
        self._entries: dict[Hashable, tuple[Any, int]] = {}

    @property
    def is_shared(self) -> bool:
        """Whether work done ahead can serve a later candidate. In a plain fit it cannot."""
        return self._budget > 0

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key in self._entries:
            self._entries[key] = self._entries.pop(key)
            return self._entries[key][0]
        value = compute()
        size = _size_of(value)
        if size <= self._budget:
            self._entries[key] = (value, size)
            while sum(size for _, size in self._entries.values()) > self._budget:
                del self._entries[next(iter(self._entries))]
        return value


def _size_of(value: Any) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes
    if sparse.issparse(value):
        return 2 * value.data.nbytes
    if isinstance(value, tuple | list):
        return sum(map(_size_of, value))
    attributes = getattr(value, "__dict__", {}).values()
    return sum(
        _size_of(part) for part in attributes if not hasattr(part, "__dict__") or sparse.issparse(part)
    )
