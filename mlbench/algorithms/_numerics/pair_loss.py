"""A smooth hinge on the pairs of a true and a false label of each row."""

import numpy as np
from scipy import sparse

from mlbench.algorithms._numerics import lanes
from mlbench.algorithms._numerics.compiled import compiled
from mlbench.arrays import Array


class PairLoss:
    """`weight` times the sum over rows of the mean loss of their pairs. A row without pairs adds nothing.

    For a true label a and a false label b, let z = max(0, margin - F[a] + F[b]). The loss is z²/2 up to the
    knee, and goes on in a straight line from there.

    >>> gradient = np.zeros((1, 2))
    >>> PairLoss(np.array([[1, 0]]), 2, knee=9, weight=1).add(np.array([[1.0, 0.0]]), gradient), gradient
    (0.5, array([[-1.,  1.]]))
    """

    def __init__(self, Y: Array, margin: float, knee: float, weight: float) -> None:
        (n, q), true = Y.shape, sparse.csr_array(Y)
        strip, n_true = (
            max(size for size in (1, 4, 8, 16) if size <= q),
            np.diff(true.indptr).astype(np.int64),
        )
        # The last strip of labels ends with the row. Where it overlaps the one before, it counts nothing.
        whole = q // strip * strip
        is_false = np.hstack([1.0 - Y[:, :whole], np.zeros((n, -q % strip)), 1.0 - Y[:, whole:]])
        shares = weight / np.maximum(n_true * (q - n_true), 1)
        self._terms = (
            true.indptr,
            true.indices,
            np.ascontiguousarray(is_false),
            shares,
            1.0 * margin,
            1.0 * knee,
        )

    def add(self, F: Array, gradient: Array) -> float:
        """Return the loss of the scores F, and add its derivatives to `gradient`."""
        return _add(F, gradient, self._terms)


@compiled()
def _add(F: Array, gradient: Array, terms: tuple) -> float:
    if F.shape[1] >= 16:
        return _in_strips(F, gradient, terms, 16)
    if F.shape[1] >= 8:
        return _in_strips(F, gradient, terms, 8)
    return _in_strips(F, gradient, terms, 4) if F.shape[1] >= 4 else _in_strips(F, gradient, terms, 1)


@compiled()
def _in_strips(F: Array, gradient: Array, terms: tuple, strip: int) -> float:
    starts, true_labels, is_false, shares, margin, knee = terms
    n, q = F.shape
    zero = loss = lanes.zeros(F, strip)
    # A strip at a time over all rows, since reading what was just written in part stalls the processor.
    pulls = np.zeros(len(true_labels))
    for column in range(0, q, strip):
        for i in range(n):
            at, mask = (
                i * q + min(column, q - strip),
                lanes.load(is_false, i * is_false.shape[1] + column, strip),
            )
            false_scores, pushes, row_loss = (
                lanes.add_product(zero, mask, lanes.load(F, at, strip)),
                zero,
                zero,
            )
            for a in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
                z = lanes.add_multiple(false_scores, margin - F[i, np.uint64(true_labels[a])], mask)
                slopes = lanes.clip(z, 0, knee)
                row_loss = lanes.add_product(row_loss, slopes, lanes.add_multiple(z, -0.5, slopes))
                pushes = lanes.add_multiple(pushes, 1, slopes)
                pulls[a] += shares[i] * lanes.total(slopes)
            loss = lanes.add_multiple(loss, shares[i], row_loss)
            lanes.store(gradient, at, lanes.add_multiple(lanes.load(gradient, at, strip), shares[i], pushes))
    for i in range(n):
        for a in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            gradient[i, np.uint64(true_labels[a])] -= pulls[a]
    return lanes.total(loss)
