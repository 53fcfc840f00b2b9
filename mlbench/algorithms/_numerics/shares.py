"""Sizes that are given as a share of the rows, features or labels."""

from mlbench.algorithms.parameters import Parameter, choice, count, fraction


def share_of(total: int, share: float) -> float:
    """The product, whole where it should be, so that it can be rounded up or down.

    >>> 0.07 * 100, share_of(100, 0.07)
    (7.000000000000001, 7.0)
    """
    return float(f"{share * total:.12g}")


def count_or_share(meaning: str, *words: str) -> Parameter:
    """A whole number, a share below 1, or one of the words. 1.0 could be one or all, so it is refused."""

    def accepts(value: object) -> bool:
        is_share = fraction("").accepts(value) and value != 1
        return is_share or count("").accepts(value) or choice("", *words).accepts(value)

    return Parameter(meaning, f"a whole number from 1, a share below 1, or {' or '.join(words)}", accepts)
