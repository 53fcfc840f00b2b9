"""A ridge's residuals on rows that it has not seen, without a fit for each.

Leaving out the rows S turns their plain residuals e into (M_SS)^-1 e_S, where M is the identity less the hat
matrix. For one row that is e_i / M_ii. Any multiple of both e and M gives the same.
"""

from collections.abc import Iterator

import numpy as np

from mlbench.arrays import Array

_BATCH_ROWS = 1000


class LeftOut:
    """Leaves out each row with its whole group."""

    def __init__(self, groups: Array | None) -> None:
        self._batches = [] if groups is None else list(_groups_by_size(groups))

    def with_product(self, errors: Array, diagonal: Array, F: Array, scales: Array | float = 1) -> Array:
        """The residuals where M = F diag(scales²) F', and `diagonal` is that of M."""
        residuals = errors / diagonal[:, None]
        for rows in self._batches:
            part = np.multiply(F[rows], scales, dtype=np.float64)
            residuals[rows] = np.linalg.solve(part @ part.swapaxes(1, 2), errors[rows])
        return residuals

    def with_hat(self, errors: Array, diagonal: Array, F: Array, scales: Array | float = 1) -> Array:
        """The residuals where M = I - F diag(scales²) F', and `diagonal` is that of M."""
        residuals = errors / diagonal[:, None]
        for rows in self._batches:
            part, own = F[rows] * scales, errors[rows]
            turned, (_, size, rank) = part.swapaxes(1, 2), part.shape
            if size <= rank:
                residuals[rows] = np.linalg.solve(np.eye(size) - part @ turned, own)
            else:  # Woodbury's identity gives a smaller system
                residuals[rows] = own + part @ np.linalg.solve(np.eye(rank) - turned @ part, turned @ own)
        return residuals


def _groups_by_size(groups: Array) -> Iterator[Array]:
    """Row numbers of shape (groups, size), so that groups of one size are solved together."""
    in_order = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)[groups[in_order]]
    for size in np.unique(sizes[sizes > 1]):
        rows = in_order[sizes == size].reshape(-1, size)
        yield from np.array_split(rows, min(len(rows), 1 + rows.size // _BATCH_ROWS))
