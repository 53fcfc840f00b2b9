"""Wilcoxon's signed-rank test of two algorithms over data sets, and Holm's correction for many pairs."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from mlbench.arrays import Array
from mlbench.stats.inputs import differences, finite


@dataclass(frozen=True)
class Wilcoxon:
    """The rank sums of the positive and the negative differences a - b, and a two-sided p-value."""

    r_plus: float
    r_minus: float
    z: float
    p_value: float


def wilcoxon(a: ArrayLike, b: ArrayLike) -> Wilcoxon:
    """Demšar's form: zeros count half for each side; p is a normal approximation, corrected for ties."""
    d = differences(a, b)
    n = len(d)
    if n == 0:
        return Wilcoxon(0.0, 0.0, 0.0, 1.0)
    ranks = stats.rankdata(np.abs(d))
    r_plus = float(ranks @ (np.sign(d) + 1) / 2)
    r_minus = n * (n + 1) / 2 - r_plus
    _, tied = np.unique(ranks, return_counts=True)
    variance = n * (n + 1) * (2 * n + 1) / 24 - (tied**3 - tied).sum() / 48
    z = (min(r_plus, r_minus) - n * (n + 1) / 4) / math.sqrt(variance)
    return Wilcoxon(r_plus, r_minus, z, math.erfc(-z / math.sqrt(2)))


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
