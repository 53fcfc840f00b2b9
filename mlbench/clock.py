"""The clocks that time a method. They wait for a GPU, and stand still while numba compiles."""

import sys
import time
from functools import cache
from typing import Any, NamedTuple

from mlbench import devices


class Seconds(NamedTuple):
    wall: float
    cpu: float


_paused = Seconds(0.0, 0.0)


def now() -> Seconds:
    if "numba" in sys.modules:
        _pause_for_numba()
    devices.wait()
    return Seconds(time.perf_counter() - _paused.wall, time.process_time() - _paused.cpu)


def since(start: Seconds) -> Seconds:
    end = now()
    return Seconds(end.wall - start.wall, end.cpu - start.cpu)


@cache
def _pause_for_numba() -> None:
    from numba.core import event

    starts: list[Seconds] = []  # compiling one function may compile others

    class Compiling(event.Listener):
        def on_start(self, event: Any) -> None:
            starts.append(now())

        def on_end(self, event: Any) -> None:
            global _paused
            lost = since(starts.pop())
            _paused = Seconds(_paused.wall + lost.wall, _paused.cpu + lost.cpu)

    event.register("numba:compiler_lock", Compiling())
