"""RCut: a threshold on each row's ranking."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from mlbench.algorithms.base import stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis
from mlbench.algorithms.parameters import count
from mlbench.arrays import Array
from mlbench.steps.base import Threshold
from mlbench.steps.registry import Kind
from mlbench.unknown import has_unknown, known_means


@stores_parameters
class RCut(Threshold):
    """Predicts each row's t best labels; the later of two tied labels wins.

    Examples
    --------
    >>> RCut().fit(np.array([[1, 1, 0], [1, 0, 0]]), []).decide(np.array([[0.2, 0.9, 0.2]])).tolist()
    [[0, 1, 1]]
    """

    t: int | None = count(None, "labels a row; by default the training mean, and at least 1")

    def fit(self, Y: Array, folds: Sequence[tuple[Array, Array]]) -> Self:
        cardinality = known_means(Y).sum() if has_unknown(Y) else Y.sum() / len(Y)
        self.t_ = self.t or max(1, int(cardinality + 0.5))
        return self

    def decide(self, scores: Array) -> Array:
        decisions = np.zeros(scores.shape, dtype=np.int64)
        np.put_along_axis(
            decisions, np.argsort(scores, axis=1, kind="stable")[:, ::-1][:, : self.t_], 1, axis=1
        )
        return decisions


STEPS = [
    Algorithm(
        "rcut",
        "RCut",
        "each row's t best labels",
        RCut,
        "yang2001study",
        Basis.MULAN,
        family=Kind.THRESHOLD,
        revision="2",
    ),
]
