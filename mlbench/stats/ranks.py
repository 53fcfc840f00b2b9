"""Several algorithms over several data sets, after Demšar, JMLR 7 (2006)."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from mlbench.arrays import Array
from mlbench.stats.inputs import TOLERANCE, check_alpha, finite, mean_ranks, merge_close


@dataclass(frozen=True)
class Friedman:
    """Friedman's statistic, without a correction for ties, and Iman and Davenport's F with its p-value.

    F is infinite when every data set gives the same order without ties; p is then the exact chance of that.
    With fewer than two data sets or algorithms, F is 0, p is 1 and the critical value is infinite.
    """

    chi2: float
    f: float
    df: tuple[int, int]
    p_value: float
    critical_f: float
    rejects: bool


def rank_rows(scores: ArrayLike, *, higher_is_better: bool) -> Array:
    """Rank each row of a (data sets, algorithms) array. The best has rank 1, and ties share their mean rank.

    >>> rank_rows([[0.9, 0.1 + 0.2, 0.3]], higher_is_better=True)
    array([[1. , 2.5, 2.5]])
    """
    losses = -finite(scores, 2) if higher_is_better else finite(scores, 2)
    if not losses.size:
        return np.empty(losses.shape)
    return np.array([mean_ranks(merge_close(row, TOLERANCE * np.abs(row))) for row in losses])


def average_ranks(scores: ArrayLike, *, higher_is_better: bool) -> Array:
    """Each algorithm's mean rank. Without any data set, all share the middle rank."""
    ranks = rank_rows(scores, higher_is_better=higher_is_better)
    datasets, algorithms = ranks.shape
    return ranks.mean(axis=0) if datasets else np.full(algorithms, (algorithms + 1) / 2)


def friedman(scores: ArrayLike, alpha: float = 0.05) -> Friedman:
    """Test that all columns of a (data sets, algorithms) array perform alike."""
    check_alpha(alpha)
    ranks = rank_rows(scores, higher_is_better=True)
    n, k = ranks.shape
    if n < 1 or k < 2:
        return Friedman(0.0, 0.0, (max(k - 1, 0), 0), 1.0, math.inf, False)
    # Rank sums are multiples of a half, so that this is exact and complete agreement is seen as such.
    spread = 12 * float(((ranks.sum(axis=0) - n * (k + 1) / 2) ** 2).sum())
    most = n**2 * k * (k**2 - 1)
    chi2, df = spread / (n * k * (k + 1)), (k - 1, (k - 1) * (n - 1))
    if n == 1:
        return Friedman(chi2, 0.0, df, 1.0, math.inf, False)
    if spread == most:
        f, p_value = math.inf, math.exp((1 - n) * math.lgamma(k + 1))
    else:
        f = (n - 1) * spread / (most - spread)
        p_value = float(special.fdtrc(*df, f))
    return Friedman(chi2, f, df, p_value, float(special.fdtri(*df, 1 - alpha)), p_value < alpha)


@cache
def nemenyi_cd(algorithms: int, datasets: int, alpha: float = 0.05) -> float:
    """The least gap in average rank that separates any two algorithms; infinite where there is no test.

    >>> round(nemenyi_cd(6, 11), 3)
    2.273
    """
    check_alpha(alpha)
    if algorithms < 2 or datasets < 1:
        return math.inf
    q = _upper_point_of_range(algorithms, alpha) / math.sqrt(2)
    return float(q * _standard_error(algorithms, datasets))


def bonferroni_dunn_cd(algorithms: int, datasets: int, alpha: float = 0.05) -> float:
    """The least gap in average rank that separates an algorithm from the control."""
    check_alpha(alpha)
    if algorithms < 2 or datasets < 1:
        return math.inf
    return float(-special.ndtri(alpha / (2 * (algorithms - 1))) * _standard_error(algorithms, datasets))


def _standard_error(algorithms: int, datasets: int) -> float:
    return math.sqrt(algorithms * (algorithms + 1) / (6 * datasets))


def _upper_point_of_range(k: int, alpha: float) -> float:
    """The value that the range of k standard normal draws exceeds with chance alpha, by bisection."""
    step = 0.05  # the density is so smooth that a plain sum is exact to rounding
    largest = np.arange(-12, 12, step)
    below = special.ndtr(largest)
    density = k * np.exp(-(largest**2) / 2) / math.sqrt(2 * math.pi) * below ** (k - 1)
    low, high = 0.0, 16.0
    for _ in range(50):
        middle = (low + high) / 2
        all_near = (1 - special.ndtr(largest - middle) / below) ** (k - 1)
        low, high = (middle, high) if step * density @ (1 - all_near) > alpha else (low, middle)
    return low
