"""MLSMOTE: synthetic rows for the rare labels."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

from mlbench.algorithms._numerics.neighbours import nearest_neighbours
from mlbench.algorithms.base import stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis
from mlbench.algorithms.parameters import count
from mlbench.arrays import Array, Matrix, dense
from mlbench.data.folds import SYNTHETIC
from mlbench.scaling import ColumnScaler, column_ranges
from mlbench.steps.base import Resampling, imbalance
from mlbench.steps.registry import Kind

_TIE_BREAK = 1e-6
_ROUNDING = 1e-3


@stores_parameters
class MLSMOTE(Resampling):
    """For each label that is no commoner than the mean, each of its rows yields one towards a neighbour.

    Rows made for an earlier label count too. A feature with two values, or with a column for each category,
    takes the commonest value among the row and its neighbours. A label is on if half of them have it.

    Examples
    --------
    >>> Y = np.array([[1, 0]] * 17 + [[0, 1]] * 3)
    >>> MLSMOTE(random_state=0).fit_resample(np.arange(20.0)[:, np.newaxis], Y)[1].sum(axis=0).tolist()
    [17, 6]
    """

    k: int = count(5, "neighbours")
    random_state: int | None = None

    def _new_rows(self, X: Matrix, Y: Array) -> tuple[Matrix, Array, Array]:
        random = check_random_state(self.random_state)
        ratios, mean_ratio = imbalance(Y)
        n_given, nominal = len(Y), _Nominal(X)
        for label in np.flatnonzero(ratios >= mean_ratio):
            bag = np.flatnonzero(Y[:, label])
            if len(bag) > 1:
                new_X, new_Y = self._synthetic(dense(X[bag]), Y[bag], nominal, random)
                X = (
                    np.vstack([X, new_X])
                    if isinstance(X, np.ndarray)
                    else sparse.vstack([X, sparse.csr_array(new_X)], "csr")
                )
                Y = np.vstack([Y, new_Y])
        return X, Y, np.append(np.arange(n_given), np.full(len(Y) - n_given, SYNTHETIC))

    def _synthetic(
        self, X: Array, Y: Array, nominal: "_Nominal", random: np.random.RandomState
    ) -> tuple[Array, Array]:
        k = min(self.k, len(X) - 1)
        neighbours = nearest_neighbours(ColumnScaler.fit(X, "minmax")(X), k)
        towards = X[neighbours[np.arange(len(X)), random.randint(k, size=len(X))]]
        between = X + random.random_sample(X.shape) * (towards - X)
        labels = 2 * (Y + Y[neighbours].sum(axis=1)) >= k + 1
        return nominal.voted(between, X, neighbours), labels.astype(Y.dtype)


class _Nominal:
    """The features that have no values in between: columns of two values, and one-hot runs of columns."""

    def __init__(self, X: Matrix) -> None:
        self._low, self._high = column_ranges(X)
        self._scaler = ColumnScaler.fit(X, "minmax")
        scaled = sparse.csc_array(self._scaler(X))
        self._two_valued = (scaled > 0).sum(axis=0) == (scaled == 1).sum(axis=0)
        self._runs = list(_one_hot_runs(scaled))

    def voted(self, new: Array, X: Array, neighbours: Array) -> Array:
        """`new` with the commonest value among each row of X and its neighbours; on a tie, the row's own."""
        scaled = self._scaler(X)
        votes = (1 + _TIE_BREAK) * scaled + sum(scaled[each] for each in neighbours.T)
        is_high, is_nominal = 2 * votes > neighbours.shape[1] + 1, self._two_valued.copy()
        for run in self._runs:
            is_nominal[run] = True
            is_high[:, run] = votes[:, run].argmax(axis=1, keepdims=True) == np.arange(run.stop - run.start)
        return np.where(is_nominal, np.where(is_high, self._high, self._low), new)


def _one_hot_runs(scaled: sparse.csc_array) -> Iterator[slice]:
    """Adjacent columns that sum to 1 in every row. Only the filling of a missing category has fractions."""
    n_rows, totals = scaled.shape[0], np.append(0, scaled.sum(axis=0).cumsum())
    stops = totals.searchsorted(totals + n_rows - _ROUNDING)
    stop = 0
    for start in np.flatnonzero(stops < len(totals)):
        if start >= stop and totals[stops[start]] - totals[start] < n_rows + _ROUNDING:
            block = scaled[:, start : stops[start]]
            has_one_filling = len(np.unique(block.data[block.data < 1])) <= block.shape[1]
            if has_one_filling and np.allclose(block.sum(axis=1), 1):
                stop = stops[start]
                yield slice(start, stop)


STEPS = [
    Algorithm(
        "mlsmote",
        "MLSMOTE",
        "new rows between those that share a rare label",
        MLSMOTE,
        "charte2015mlsmote",
        Basis.MULAN,
        family=Kind.RESAMPLING,
        revision="2",
    ),
]
