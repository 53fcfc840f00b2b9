"""ML-ROS: random oversampling of the rare labels."""

from collections import deque

import numpy as np
from sklearn.utils import check_random_state

from mlbench.algorithms.base import stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis
from mlbench.algorithms.parameters import fraction
from mlbench.arrays import Array, Matrix
from mlbench.steps.base import Resampling, imbalance
from mlbench.steps.registry import Kind


@stores_parameters
class MLROS(Resampling):
    """Goes round the labels that are rarer than the mean, copying a random row of each until it is not.

    Examples
    --------
    >>> Y = np.array([[1, 0]] * 18 + [[0, 1]] * 2)
    >>> MLROS(random_state=0).fit_resample(np.eye(20), Y)[1].sum(axis=0).tolist()
    [18, 4]
    """

    share: float = fraction(0.1, "most copies, over the number of rows")
    random_state: int | None = None

    def _new_rows(self, X: Matrix, Y: Array) -> tuple[Matrix, Array, Array]:
        random = check_random_state(self.random_state)
        ratios, mean_ratio = imbalance(Y)
        counts = Y.sum(axis=0)
        largest, most_rows = counts.max(), len(Y) + int(self.share * len(Y) + 1e-9)
        rows, waiting = list(range(len(Y))), deque(np.flatnonzero(ratios > mean_ratio))
        while waiting and len(rows) < most_rows:
            label = waiting.popleft()
            if largest / counts[label] > mean_ratio:
                rows.append(random.choice(np.flatnonzero(Y[:, label])))
                counts += Y[rows[-1]]
                waiting.append(label)
        return X[rows], Y[rows], np.array(rows)


STEPS = [
    Algorithm(
        "ml-ros",
        "ML-ROS",
        "copies of rows that have a rare label",
        MLROS,
        "charte2015addressing",
        Basis.MULAN,
        family=Kind.RESAMPLING,
        revision="2",
    ),
]
