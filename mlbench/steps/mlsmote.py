"""MLSMOTE: synthetic rows for the rare labels."""

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

from mlbench.algorithms._numerics.neighbours import nearest_neighbours
from mlbench.algorithms.parameters import RANDOM_STATE, count
from mlbench.arrays import Array, Matrix, dense
from mlbench.data.folds import SYNTHETIC
from mlbench.scaling import ColumnScaler
from mlbench.steps.base import Resampling, imbalance


class MLSMOTE(Resampling):
    """For each label that is no commoner than the mean, each of its rows yields one towards a neighbour.

    Rows made for an earlier label count too. A feature with two values is nominal: it takes the commoner one
    among the row and its neighbours, or the row's own on a tie. A label is on if half of them have it.

    Examples
    --------
    >>> Y = np.array([[1, 0]] * 17 + [[0, 1]] * 3)
    >>> MLSMOTE(random_state=0).fit_resample(np.arange(20.0)[:, np.newaxis], Y)[1].sum(axis=0).tolist()
    [17, 6]
    """

    _parameters = {"k": count("neighbours"), "random_state": RANDOM_STATE}  # noqa: RUF012

    def __init__(self, k: int = 5, random_state: int | None = None) -> None:
        self.k = k
        self.random_state = random_state

    def _new_rows(self, X: Matrix, Y: Array) -> tuple[Matrix, Array, Array]:
        random = check_random_state(self.random_state)
        ratios, mean_ratio = imbalance(Y)
        n_given, nominal = len(Y), _has_two_values(X)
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
        self, X: Array, Y: Array, nominal: Array, random: np.random.RandomState
    ) -> tuple[Array, Array]:
        k = min(self.k, len(X) - 1)
        neighbours = nearest_neighbours(ColumnScaler.fit(X, "minmax")(X), k)
        towards = X[neighbours[np.arange(len(X)), random.randint(k, size=len(X))]]
        between = X + random.random_sample(X.shape) * (towards - X)
        n_alike = 1 + sum(X[each] == X for each in neighbours.T)
        other = np.where(X.max(axis=0) == X, X.min(axis=0), X.max(axis=0))
        commonest = np.where(2 * n_alike >= k + 1, X, other)
        return np.where(nominal, commonest, between), (2 * (Y + Y[neighbours].sum(axis=1)) >= k + 1).astype(
            Y.dtype
        )


def _has_two_values(X: Matrix) -> Array:
    low, high = dense(X.min(axis=0)).ravel(), dense(X.max(axis=0)).ravel()
    if isinstance(X, np.ndarray):
        return ((low == X) | (high == X)).all(axis=0)
    inner = (X.data > low[X.indices]) & (X.data < high[X.indices])
    has_zeros = np.bincount(X.indices, minlength=X.shape[1]) < X.shape[0]
    return ~np.isin(np.arange(X.shape[1]), X.indices[inner]) & ~(has_zeros & (low < 0) & (high > 0))
