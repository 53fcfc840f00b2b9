"""The groups that a critical-difference diagram joins with bars."""

from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


def joined_runs(ordered: Sequence[T], differ: Callable[[T, T], bool]) -> list[tuple[T, ...]]:
    """Every longest run of two or more neighbours in which no pair differs. Runs may overlap.

    >>> joined_runs([1.0, 1.8, 2.5, 4.0], lambda a, b: abs(a - b) >= 1)
    [(1.0, 1.8), (1.8, 2.5)]
    """
    runs = []
    stop = 0
    for start in range(len(ordered)):
        shortest = stop = max(stop, start + 1)
        while stop < len(ordered) and not any(
            differ(member, ordered[stop]) for member in ordered[start:stop]
        ):
            stop += 1
        if stop > shortest:
            runs.append(tuple(ordered[start:stop]))
    return runs
