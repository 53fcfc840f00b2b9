"""BP-MLL: a neural network that is trained, row by row, to rank true labels above false ones."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

from mlbench.algorithms._numerics.ranking_network import Network, train_epoch
from mlbench.algorithms._numerics.row_thresholds import CLEARANCE, RowThreshold
from mlbench.algorithms._numerics.shares import share_of
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import count, flag, is_number, parameter, positive, powers
from mlbench.arrays import Array, Matrix, require_memory
from mlbench.scaling import ColumnScaler

_INPUT_LIMIT = 0.8
_EPOCHS = (5, 10, 25, 50, 75, 100, 150, 200)


class _Run(NamedTuple):
    network: Network
    losses: tuple[float, ...]


@stores_parameters
class BPMLL(MultiLabelClassifier):
    """Back-propagation for multi-label learning (Zhang and Zhou, IEEE TKDE 18(10), 2006).

    The features are scaled to [-0.8, 0.8]. There is one hidden layer, and tanh in both layers. A row with
    outputs o loses E, the mean of exp(o[b] - o[a]) over its true labels a and false labels b. The weights
    start uniform in [-0.5, 0.5], and after each row become w - rate dE/dw - decay w.

    That is Mulan's form, `centred=False`. There, each zero of a sparse row enters as -0.8, and thousands of
    them saturate the hidden units. So by default each feature has mean 0, and wide layers start smaller.

    The score is (o + 1) / 2. A label is predicted above the row's threshold, a linear function of o that is
    fitted to the midpoints between each training row's lowest true and highest false output.

    Attributes
    ----------
    scaler_, network_ : a scaling of the features to [0, 1], and the `Network` that takes its output.
    threshold_ : a `RowThreshold`.
    objective_ : for each epoch, the sum of the losses that the rows had when their turn came.

    >>> X, Y = [[0], [1], [5], [6]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> BPMLL(random_state=0).fit(X, Y).predict([[0.5], [7]]).tolist()
    [[1, 0], [0, 1]]
    """

    hidden: float = positive(0.2, "hidden units for each feature")
    max_hidden: int | None = count(200, "most hidden units").or_none()
    epochs: int = count(100, "passes over the rows")
    rate: float = positive(0.05, "learning rate")
    decay: float = parameter(
        1e-5,
        "share of each weight that is lost with every row",
        "a number from 0, below 1",
        lambda value: is_number(value) and 0 <= value < 1,
    )
    centred: bool = flag(True, "centre the features and start from small weights; false is Mulan's form")
    random_state: Any = None

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        (n, d), q = X.shape, Y.shape[1]
        h = max(1, math.floor(min(share_of(d, self.hidden), self.max_hidden or math.inf) + 0.5))
        require_memory(8 * (4 * h * (d + q) + n * (2 * h + 4 * q)), f"BP-MLL with {h:,} hidden units")
        self.scaler_ = ColumnScaler.fit(X, "minmax")
        scaled = memo.get("scaled", lambda: sparse.csr_array(self.scaler_(X)))
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        run = _Run(Network.drawn(d, h, q, np.random.default_rng(seed), narrow=self.centred), ())
        shift = -2 * _INPUT_LIMIT * scaled.mean(axis=0) if self.centred else np.full(d, -_INPUT_LIMIT)
        # Pausing at the grid's values lets one run serve them all.
        for end in (*(stop for stop in _EPOCHS if stop < self.epochs), self.epochs):
            key = ("run", h, self.rate, self.decay, self.centred, seed, end)
            run = memo.get(key, partial(self._continued, run, scaled, shift, Y, seed, end))
        W, biases, *output_layer = run.network
        self.network_ = Network(2 * _INPUT_LIMIT * W, biases + shift @ W, *output_layer)
        self.objective_ = np.array(run.losses)
        outputs = self.network_.outputs(scaled)
        self.threshold_ = RowThreshold.fit(outputs, _midpoints(outputs, Y))

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        outputs = self.network_.outputs(self.scaler_(X))
        return Prediction((outputs + 1) / 2, outputs > self.threshold_.of(outputs))

    def _continued(
        self, run: _Run, scaled: sparse.csr_array, shift: Array, Y: Array, seed: int, end: int
    ) -> _Run:
        rows = 2 * _INPUT_LIMIT * scaled
        network, losses = Network(*(part.copy() for part in run.network)), list(run.losses)
        ranked = np.flatnonzero(Y.any(axis=1) & ~Y.all(axis=1))
        for epoch in range(len(losses), end):
            order = np.random.default_rng([seed, epoch + 1]).permutation(ranked)
            losses.append(train_epoch(network, rows, shift, Y, order, self.rate, self.decay))
        return _Run(network, tuple(losses))


def _midpoints(outputs: Array, Y: Array) -> Array:
    lowest_true = outputs.min(axis=1, where=Y == 1, initial=1)
    highest_false = outputs.max(axis=1, where=Y == 0, initial=-1)
    return np.select(
        [~Y.any(axis=1), Y.all(axis=1)],
        [highest_false + CLEARANCE, lowest_true - CLEARANCE],
        (lowest_true + highest_false) / 2,
    )


ALGORITHMS = [
    Algorithm(
        name="bp-mll",
        title="BP-MLL",
        summary="a neural network that learns to rank true labels above false ones",
        estimator=BPMLL,
        citation="zhang2006multilabel",
        basis=Basis.MULAN,
        family=Family.NEURAL,
        revision="2",
        grid={
            "rate": powers(2, -11, -1),
            "hidden": (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0, 2.0),
            "epochs": _EPOCHS,
        },
        test_settings={"epochs": 10},
    )
]
