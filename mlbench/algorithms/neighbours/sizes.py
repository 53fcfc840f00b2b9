"""The numbers of neighbours that a search tries."""

from mlbench.algorithms.memo import Memo

NEIGHBOURS = (1, 2, 3, 5, 7, 10, 15, 20, 25, 30, 40, 50, 70, 100, 150)


def worth_finding(k: int, memo: Memo) -> int:
    """In a search, the neighbours for the grid's largest k serve all the others."""
    return max(k, *NEIGHBOURS) if memo.is_shared else k
