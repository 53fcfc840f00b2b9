"""PCut: one threshold that reproduces the training cardinality."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from mlbench.algorithms.base import stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis
from mlbench.algorithms.parameters import count, flag
from mlbench.arrays import Array
from mlbench.steps.base import Threshold
from mlbench.steps.registry import Kind
from mlbench.unknown import known_cells

FOLDS = count(3, "folds of the training rows that give the scores", least=2)
SHUFFLE = flag(True, "cut the folds at random, not in the rows' order")


@stores_parameters
class PCut(Threshold):
    """Puts the threshold where as many out-of-fold scores pass as the training rows have labels.

    Where equal scores rule that out, it comes as near as it can. MEKA's PCut takes the test rows' scores, so
    that one row's labels depend on the others; this does not.

    Examples
    --------
    >>> Y = np.array([[1, 0], [0, 1]])
    >>> PCut().fit(Y, [(Y, np.array([[0.5, 0.125], [0.25, 0.75]]))]).threshold_
    0.375
    """

    folds: int = FOLDS
    shuffle: bool = SHUFFLE

    def fit(self, Y: Array, folds: Sequence[tuple[Array, Array]]) -> Self:
        known_scores = np.concatenate([scores[known_cells(truth)] for truth, scores in folds])
        values, counts = np.unique(known_scores, return_counts=True)
        thresholds = np.concatenate([values[:1], midpoints(values), [np.nextafter(values[-1], np.inf)]])
        n_passing = counts.sum() - np.append(0, counts.cumsum())
        self.threshold_ = float(thresholds[np.abs(n_passing - np.nansum(Y)).argmin()])
        return self

    def decide(self, scores: Array) -> Array:
        return (scores >= self.threshold_).astype(np.int64)


def midpoints(values: Array) -> Array:
    return values[:-1] / 2 + values[1:] / 2


STEPS = [
    Algorithm(
        "pcut",
        "PCut",
        "one threshold, which gives the training cardinality",
        PCut,
        "yang2001study",
        Basis.RECONSTRUCTED,
        family=Kind.THRESHOLD,
    ),
]
