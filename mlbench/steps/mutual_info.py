"""The mutual-information filter."""

import numpy as np

from mlbench.algorithms.base import stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis
from mlbench.algorithms.parameters import count
from mlbench.arrays import Array, Matrix, dense
from mlbench.steps.base import Selection, Shared
from mlbench.steps.chi2 import COMBINE
from mlbench.steps.information import information_in
from mlbench.steps.registry import Kind

_COLUMNS_AT_ONCE = 1000


@stores_parameters
class MutualInfo(Selection):
    """Ranks features by their mutual information with each label, combined over the labels.

    Each feature is cut at its quantiles into at most `bins` parts. Equal values stay together, and only a
    constant feature has one part.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((60, 5))
    >>> MutualInfo(keep=2).fit(X, X[:, [1, 3]] > 0.5).get_support(indices=True).tolist()
    [1, 3]
    """

    bins: int = count(5, "parts of each feature", least=2)
    combine: str = COMBINE

    def _merits(self, X: Matrix, Y: Array, shared: Shared) -> Array:
        blocks = (X[:, start : start + _COLUMNS_AT_ONCE] for start in range(0, X.shape[1], _COLUMNS_AT_ONCE))
        information = np.vstack([self._information(dense(block), Y) for block in blocks])
        return getattr(information, self.combine)(axis=1)

    def _information(self, X: Array, Y: Array) -> Array:
        bins = min(self.bins, len(X))
        edges = np.quantile(X, np.arange(1, bins) / bins, axis=0, method="inverted_cdf")
        below_top = np.where(X.max(axis=0) > X, X, -np.inf).max(axis=0)
        part = np.zeros(X.shape, dtype=int)
        for edge in np.minimum(edges, below_top):
            part += edge < X
        return np.sum([information_in(part == each, Y) for each in range(bins)], axis=0)


STEPS = [
    Algorithm(
        "mutual-info",
        "MI",
        "each feature's mutual information with the labels",
        MutualInfo,
        "yang1997comparative",
        Basis.OWN,
        family=Kind.SELECTION,
    ),
]
