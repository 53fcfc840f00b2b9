"""Two algorithms on the same folds or runs of one data set."""

import math
from dataclasses import dataclass

from numpy.typing import ArrayLike
from scipy import special

from mlbench.errors import InputError
from mlbench.stats.inputs import differences


@dataclass(frozen=True)
class PairedT:
    """A two-sided test of the mean of a - b.

    With fewer than two pairs, or no difference at all, the statistic is 0 and p is 1. With the same
    difference in every pair, the statistic is infinite and p is 0.
    """

    mean_difference: float
    statistic: float
    df: int
    p_value: float


def paired_t(a: ArrayLike, b: ArrayLike) -> PairedT:
    """The plain paired t-test. It is optimistic on folds, whose training rows overlap.

    >>> round(paired_t([0.8, 0.9, 0.7], [0.7, 0.7, 0.4]).statistic, 3)
    3.464
    """
    return corrected_t(a, b, 0)


def corrected_t(a: ArrayLike, b: ArrayLike, test_to_train: float) -> PairedT:
    """Nadeau and Bengio's test. `test_to_train` is test rows over training rows: 1 / (K - 1) for K folds."""
    if not 0 <= test_to_train < math.inf:
        raise InputError(f"The ratio of test rows to training rows cannot be {test_to_train}.")
    d = differences(a, b)
    pairs = len(d)
    mean = float(d.mean()) if pairs else 0.0
    if pairs < 2 or not d.any():
        return PairedT(mean, 0.0, max(pairs - 1, 0), 1.0)
    if d.min() == d.max():
        return PairedT(mean, math.copysign(math.inf, mean), pairs - 1, 0.0)
    unit = d / abs(d).max()  # t has no scale, and squares of these neither overflow nor vanish
    statistic = float(unit.mean() / math.sqrt(unit.var(ddof=1) * (1 / pairs + test_to_train)))
    return PairedT(mean, statistic, pairs - 1, float(2 * special.stdtr(pairs - 1, -abs(statistic))))
