"""Compilation of the loops that cannot be vectorised."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(**options: Any) -> Callable[[Function], Function]:
    """Like `numba.njit`, with the machine code kept on disk wherever a cache folder is writable."""

    def decorate(function: Function) -> Function:
        try:
            return cast(Function, numba.njit(cache=True, nogil=True, **options)(function))
        except RuntimeError:
            return cast(Function, numba.njit(nogil=True, **options)(function))

    return decorate
