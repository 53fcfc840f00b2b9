"""Bayesian tests of two algorithms. Unlike a p-value, they can find the two practically equal.

Higher is better. Differences from -rope to rope, the region of practical equivalence, count as none.
"""

import math
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from mlbench.arrays import Array
from mlbench.errors import InputError
from mlbench.stats.inputs import differences
from mlbench.stats.paired import corrected_t

N_DRAWS = 50_000
MOST_DATASETS = 500  # the time grows with their square
_PRIOR_WEIGHT = 0.5
_KEPT_DRAWS = 5_000
_ROUNDING = 1e-9  # of the rope: 0.81 - 0.80 lies on a rope of 0.01, though not in floating point


@dataclass(frozen=True)
class Chances:
    """The probabilities that the first algorithm is better, that the two are equal, and that it is worse."""

    better: float
    equal: float
    worse: float

    def as_dict(self) -> dict[str, float]:
        return {"better": self.better, "equal": self.equal, "worse": self.worse}


@dataclass(frozen=True)
class CorrelatedT(Chances):
    """The posterior of the mean of a - b is Student's t with this centre, scale and degrees of freedom."""

    mean: float
    scale: float
    df: int


@dataclass(frozen=True)
class SignedRank(Chances):
    """`draws` has the first draws from the posterior, for a plot: a row of better, equal and worse each."""

    draws: Array = field(repr=False, compare=False)


def check_rope(rope: float) -> float:
    if not 0 <= rope < math.inf:
        raise InputError(f"The rope is a difference in the measure, 0 or more, such as 0.01; not {rope}.")
    return float(rope)


def correlated_t(a: ArrayLike, b: ArrayLike, rope: float, test_to_train: float) -> CorrelatedT:
    """Corani and Benavoli's test of the folds of one data set. `test_to_train` is 1 / (K - 1) for K folds.

    >>> round(correlated_t([0.81, 0.84, 0.80], [0.79, 0.80, 0.79], 0.01, test_to_train=1 / 2).better, 2)
    0.78
    """
    check_rope(rope)
    test, d = corrected_t(a, b, test_to_train), differences(a, b)
    if len(d) < 2:
        raise InputError("The correlated t-test needs at least two folds.")
    mean, df = test.mean_difference, test.df
    if d.min() == d.max():
        side = 0 if abs(mean) <= rope * (1 + _ROUNDING) else np.sign(mean)
        return CorrelatedT(float(side > 0), float(side == 0), float(side < 0), mean, 0.0, df)
    scale = float(d.std(ddof=1)) * math.sqrt(1 / len(d) + test_to_train)
    better, worse = special.stdtr(df, [(mean - rope) / scale, (-mean - rope) / scale]).tolist()
    return CorrelatedT(better, max(0.0, 1 - better - worse), worse, mean, scale, df)


def signed_rank(a: ArrayLike, b: ArrayLike, rope: float, seed: int = 0) -> SignedRank:
    """The test of Benavoli et al. (2017), of one figure on each data set.

    Each probability is the share of the draws in which that outcome is the likeliest on a new data set.

    >>> round(signed_rank([0.81, 0.76, 0.90, 0.7], [0.81, 0.76, 0.90, 0.7], rope=0.01).equal, 2)
    1.0
    """
    check_rope(rope)
    d = differences(a, b)
    if not 1 <= len(d) <= MOST_DATASETS:
        raise InputError(
            f"The Bayesian signed-rank test takes 1 to {MOST_DATASETS} data sets, not {len(d):,}."
        )
    # The prior is one more data set with no difference. Sorted, the draws do not depend on the table's order.
    d = np.append(0, d[np.lexsort((d, np.abs(d)))])
    means, weights = np.add.outer(d, d) / 2, _weights(len(d), seed)
    better, worse = (np.einsum("ij,ij->i", weights @ _above(side, rope), weights) for side in (means, -means))
    draws = np.column_stack([better, 1 - better - worse, worse])
    is_largest = draws == draws.max(axis=1, keepdims=True)
    shares = (is_largest / is_largest.sum(axis=1, keepdims=True)).mean(axis=0).tolist()
    return SignedRank(shares[0], shares[1], shares[2], draws[:_KEPT_DRAWS].copy())


def _above(values: Array, bound: float) -> Array:
    """1 above the bound, 0 below it, and a half on it."""
    return np.where(np.abs(values - bound) <= _ROUNDING * bound, 0.5, values > bound)


@lru_cache(maxsize=1)
def _weights(n: int, seed: int) -> Array:
    return np.random.default_rng(seed).dirichlet([_PRIOR_WEIGHT, *[1] * (n - 1)], N_DRAWS)
