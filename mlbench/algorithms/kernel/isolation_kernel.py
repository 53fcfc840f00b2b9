"""The isolation kernel's feature map: the cells that a row falls in, in random Voronoi partitions."""

from collections.abc import Sequence
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from mlbench.algorithms._numerics import lanes
from mlbench.algorithms._numerics.compiled import compiled
from mlbench.algorithms._numerics.distances import DistancesFrom
from mlbench.arrays import Array, Matrix
from mlbench.errors import InputError

_BLOCK_ROWS = 64
# A partition with more centres nearly always holds one of a row's few nearest, so it is not scanned.
_SCANNED_UP_TO = 256
_SHORTLIST_RANK = 3
_LOOK_AHEAD = 8


def psi_series(n_rows: int, least: int = 8, most: int | None = None) -> tuple[int, ...]:
    """Double from `least` up to half the rows; with too few rows, take the largest power of 2 that fits.

    >>> psi_series(100), psi_series(100, most=16), psi_series(100, least=64)
    ((8, 16, 32), (8, 16), (32,))
    """
    half = max(n_rows // 2, min(n_rows, 2))
    limit = min(half, most or half)
    series = tuple(int(least) << doublings for doublings in range(int(limit // least).bit_length()))
    return series or (1 << (int(limit).bit_length() - 1),)


class IsolationKernel(TransformerMixin, BaseEstimator):
    """Maps rows so that the dot product of two is the share of partitions in which they fall in one cell.

    A partition's cells lie around `psi` training rows drawn without replacement. A row falls in the cell of
    the nearest; on a tie, of the first drawn.

    Parameters
    ----------
    psi : cells in a partition. Several values give their maps side by side: the mean of their kernels.
    t : partitions for each value of `psi`.

    Attributes
    ----------
    centres_ : the training rows that some partition drew.
    draws_, starts_ : partition p has the centres `draws_[starts_[p]:starts_[p + 1]]`, in the order drawn.

    References
    ----------
    Qin, Ting, Zhu, Lee, AAAI 2019; Ting, Wells, Washio (2021) for its use in online learning.

    Examples
    --------
    >>> features = IsolationKernel(psi=3, t=4, random_state=0).fit([[0], [1], [9]]).transform([[1], [2], [8]])
    >>> (features @ features.T).toarray().tolist()
    [[1.0, 1.0, 0.0], [1.0, 1.0, 0.0], [0.0, 0.0, 1.0]]
    """

    centres_: Matrix
    draws_: Array
    starts_: Array

    def __init__(
        self, *, psi: int | Sequence[int] = 64, t: int = 100, random_state: int | None = None
    ) -> None:
        self.psi = psi
        self.t = t
        self.random_state = random_state

    def fit(self, X: ArrayLike | Matrix, y: object = None) -> Self:
        """Draw the centres from X, of shape (rows, features)."""
        rows = validate_data(self, X, accept_sparse="csr", dtype=np.float64)
        n, psi = rows.shape[0], np.ravel(self.psi)
        if psi.dtype.kind not in "iu" or not ((psi >= 1) & (psi <= n)).all():
            raise InputError(
                f"IsolationKernel: psi must be whole numbers from 1 to the {n} rows, not {self.psi!r}."
            )
        if not isinstance(self.t, Integral) or self.t < 1:
            raise InputError(f"IsolationKernel: t must be a whole number from 1, not {self.t!r}.")
        random, sizes = check_random_state(self.random_state), np.repeat(psi, self.t)
        drawn = np.concatenate([random.permutation(n)[:size].astype(np.int32) for size in sizes])
        is_centre = np.bincount(drawn, minlength=n) > 0
        self.centres_ = rows[is_centre]
        self.draws_ = (np.cumsum(is_centre, dtype=np.int32) - 1)[drawn]
        self.starts_ = np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])
        return self

    def cells(self, X: ArrayLike | Matrix) -> Array:
        """Return each row's cell number in each partition, of shape (rows, partitions)."""
        check_is_fitted(self)
        rows = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        sizes = np.diff(self.starts_)
        cells = np.empty((rows.shape[0], len(sizes)), dtype=np.uint16 if sizes.max() <= 2**16 else np.uint32)
        groups = [np.flatnonzero(sizes == size) for size in np.unique(sizes[sizes > _SCANNED_UP_TO])]
        members = [self._memberships(partitions) for partitions in groups]
        small = np.flatnonzero(sizes <= _SCANNED_UP_TO)
        from_centres = DistancesFrom(self.centres_)
        for start in range(0, len(cells), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            distances = from_centres.to(rows[block])
            _scan(distances, self.draws_, self.starts_, small, cells[block])
            if groups:
                sample = distances[:: len(distances) // _SCANNED_UP_TO].T
                radii = np.partition(sample, _SHORTLIST_RANK)[:, _SHORTLIST_RANK].copy()
                shortlist = np.flatnonzero(distances <= radii)
                nearby = (*np.divmod(shortlist, len(radii)), distances.take(shortlist))
                for partitions, drew in zip(groups, members, strict=True):
                    _look_nearby(
                        distances, nearby, radii, drew, self.draws_, self.starts_, partitions, cells[block]
                    )
        return cells

    def transform(self, X: ArrayLike | Matrix) -> sparse.csr_array:
        """Return unit-length rows with one column for each cell of each partition."""
        columns = self.cells(X) + self.starts_[:-1]
        n, n_partitions = columns.shape
        values, indptr = np.full(columns.size, n_partitions**-0.5), np.arange(n + 1) * n_partitions
        features = sparse.csr_array((values, columns.ravel(), indptr), shape=(n, self.starts_[-1]))
        if max(features.nnz, features.shape[1]) < 2**31:  # scikit-learn's solvers want 32-bit indices
            features.indices, features.indptr = features.indices.astype(np.int32), indptr.astype(np.int32)
        return features

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _memberships(self, partitions: Array) -> tuple[Array, Array, Array]:
        """For each centre, which of these equally large partitions drew it and as which cell (CSR)."""
        size = self.starts_[partitions[0] + 1] - self.starts_[partitions[0]]
        column, cell = np.divmod(np.arange(len(partitions) * size), size)
        centre = self.draws_[self.starts_[partitions][column] + cell]
        matrix = sparse.csr_array((cell, (centre, column)), shape=(self.centres_.shape[0], len(partitions)))
        return matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), matrix.data.astype(np.int32)


@compiled()
def _scan(distances: Array, draws: Array, starts: Array, partitions: Array, cells: Array) -> None:
    """Try every centre of these partitions, on all rows of the block at once."""
    n_rows = distances.shape[1]
    least, nearest = np.empty(n_rows, distances.dtype), np.empty(n_rows, np.int32)
    for partition in partitions:
        least[:], nearest[:] = np.inf, 0
        for cell in range(starts[partition + 1] - starts[partition]):
            at = starts[partition] + cell
            centre, upcoming = draws[at], draws[min(at + _LOOK_AHEAD, len(draws) - 1)]
            for row in range(0, n_rows, 16):
                lanes.prefetch(distances, upcoming * n_rows + row)
            for row in range(n_rows):
                distance, so_far = distances[centre, row], least[row]
                # Cell numbers only rise, so a maximum does the work of a branch, and it vectorises.
                nearest[row] = max(nearest[row], np.int32(cell if distance < so_far else 0))
                least[row] = min(so_far, distance)
        for row in range(n_rows):
            cells[row, partition] = nearest[row]


@compiled()
def _look_nearby(
    distances: Array,
    nearby: tuple[Array, Array, Array],
    radii: Array,
    members: tuple[Array, Array, Array],
    draws: Array,
    starts: Array,
    partitions: Array,
    cells: Array,
) -> None:
    """Offer each centre within a row's radius to the partitions that drew it; scan those that got no offer.

    `nearby` lists at least those centres, with their rows and distances. The radii decide only how long this
    takes, never the cells. They are lowered to what sufficed here, for the next and larger partitions.
    """
    centres, rows, their_distances = nearby
    first_member, member_of, member_cell = members
    least = np.full((len(radii), len(partitions)), np.inf, distances.dtype)
    nearest = np.zeros(least.shape, np.int32)
    for pair in range(len(centres)):
        centre, row, distance = centres[pair], rows[pair], their_distances[pair]
        if distance <= radii[row]:
            for at in range(first_member[centre], first_member[centre + 1]):
                p, cell = member_of[at], member_cell[at]
                wins = (distance < least[row, p]) | ((distance == least[row, p]) & (cell < nearest[row, p]))
                nearest[row, p] += wins * (cell - nearest[row, p])
                least[row, p] = min(least[row, p], distance)
    for row in range(len(radii)):
        needed = 0.0
        for p, partition in enumerate(partitions):
            if least[row, p] == np.inf:
                for cell in range(starts[partition + 1] - starts[partition]):
                    distance = distances[draws[starts[partition] + cell], row]
                    if distance < least[row, p]:
                        least[row, p], nearest[row, p] = distance, cell
            cells[row, partition] = nearest[row, p]
            needed = max(needed, least[row, p])
        radii[row] = min(radii[row], needed)
