"""Compilation of the loops that cannot be vectorised."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


class _OptionalCache(FunctionCache):
    """numba's own cache fails the call when it cannot write, as on a full disk."""

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except OSError:
            with suppress(OSError):
                self.flush()  # the index is written first, and may now name a file of older code


def compiled(**options: Any) -> Callable[[Function], Function]:
    """Like `numba.njit`, with the machine code kept on disk wherever that is possible."""

    def decorate(function: Function) -> Function:
        dispatcher = numba.njit(nogil=True, **options)(function)
        with suppress(RuntimeError):  # no folder is writable
            dispatcher._cache = _OptionalCache(function)
        return cast(Function, dispatcher)

    return decorate
