"""The chi-squared filter."""

import numpy as np

from mlbench.algorithms.base import stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis
from mlbench.algorithms.parameters import choice
from mlbench.arrays import Array, Matrix, dense
from mlbench.steps.base import Selection, Shared
from mlbench.steps.registry import Kind

COMBINE = choice("mean", "how the labels' figures make one", ("mean", "max"))


@stores_parameters
class Chi2(Selection):
    """Ranks features by scikit-learn's chi-squared statistic with each label, combined over the labels.

    The statistic takes values for counts, so a feature with negative values is first moved to start at 0.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((60, 5))
    >>> Chi2(keep=2).fit(X, X[:, [1, 3]] > 0.5).get_support(indices=True).tolist()
    [1, 3]
    """

    combine: str = COMBINE

    def _merits(self, X: Matrix, Y: Array, shared: Shared) -> Array:
        n, share = len(Y), Y.mean(axis=0)
        shift = -np.minimum(dense(X.min(axis=0)).ravel(), 0)
        observed = X.T @ Y.astype(np.float64) + np.outer(shift, Y.sum(axis=0))
        total = X.sum(axis=0) + n * shift
        # Both classes differ from what is expected by the same amount, so their two terms make one.
        variance = np.outer(total, share * (1 - share))
        statistic = np.square(observed - np.outer(total, share)) / np.where(variance > 0, variance, np.inf)
        return getattr(statistic, self.combine)(axis=1)


STEPS = [
    Algorithm(
        "chi2",
        "Chi2",
        "each feature's chi-squared statistic with the labels",
        Chi2,
        "yang1997comparative",
        Basis.OWN,
        family=Kind.SELECTION,
    ),
]
