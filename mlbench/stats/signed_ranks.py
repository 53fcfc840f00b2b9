"""Wilcoxon's signed-rank test of two algorithms over data sets, and Holm's correction for many pairs."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mlbench.arrays import Array
from mlbench.stats.inputs import differences, finite, mean_ranks

# Counting the sign patterns takes time in the cube of the number of data sets.
MOST_EXACT = 300


@dataclass(frozen=True)
class Wilcoxon:
    """The rank sums of the positive and the negative differences a - b, and a two-sided p-value.

    `z` is the smaller sum in standard units, corrected for ties.
    """

    r_plus: float
    r_minus: float
    z: float
    p_value: float


def wilcoxon(a: ArrayLike, b: ArrayLike) -> Wilcoxon:
    """Demšar's form: zeros count half for each side. Up to 300 pairs p is exact, with ties too; then from z.

    >>> wilcoxon([1, 2, 3, 4, 5], [0, 0, 0, 0, 0]).p_value
    0.0625
    """
    d = differences(a, b)
    if len(d) == 0:
        return Wilcoxon(0.0, 0.0, 0.0, 1.0)
    ranks = mean_ranks(np.abs(d))
    won, lost, drawn = (float(ranks[side].sum()) for side in (d > 0, d < 0, d == 0))
    z = -abs(won - lost) / math.sqrt(ranks @ ranks)
    if len(d) <= MOST_EXACT:
        p_value = min(1.0, 2 * _chance_of_at_most(min(won, lost), ranks[d != 0]))
    else:
        p_value = math.erfc(-z / math.sqrt(2))
    return Wilcoxon(won + drawn / 2, lost + drawn / 2, z, p_value)


def least_holm_p(datasets: int, tests: int) -> float:
    """The least adjusted p that any of so many Wilcoxon tests can reach: one side wins on every data set.

    >>> least_holm_p(datasets=5, tests=1)
    0.0625
    """
    return min(1.0, tests * 2.0 ** (1 - datasets))


def holm(p_values: ArrayLike) -> Array:
    """Holm's adjusted p-values, in the order given.

    >>> holm([0.04, 0.01, 0.03])
    array([0.06, 0.03, 0.06])
    """
    p = finite(p_values, 1)
    order = np.argsort(p, kind="stable")
    adjusted = np.empty_like(p)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)))
    return adjusted


def _chance_of_at_most(total: float, ranks: Array) -> float:
    """The share of the subsets of `ranks` whose sum is at most `total`.

    SciPy's exact method ignores ties, and its permutations would visit every subset.
    """
    # Doubled ranks are whole numbers, so the subsets can be counted by their sum.
    subsets = np.zeros(round(2 * total) + 1)
    subsets[0] = 1
    for rank in (2 * ranks).astype(int).tolist():
        subsets[rank:] += subsets[:-rank]
    return float(subsets.sum()) / 2.0 ** len(ranks)
