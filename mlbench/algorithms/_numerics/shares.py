"""Sizes that are given as a share of the rows, features or labels."""


def share_of(total: int, share: float) -> float:
    """The product, whole where it should be, so that it can be rounded up or down.

    >>> 0.07 * 100, share_of(100, 0.07)
    (7.000000000000001, 7.0)
    """
    return float(f"{share * total:.12g}")
