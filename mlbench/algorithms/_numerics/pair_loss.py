"""A smooth hinge on the pairs of a true and a false label of each row."""

import numpy as np

from mlbench.algorithms._numerics.compiled import compiled
from mlbench.arrays import Array


@compiled(fastmath=True)
def add_pair_loss(F: Array, Y: Array, margin: float, knee: float, weight: float, gradient: Array) -> float:
    """Return `weight` times the sum over rows of the mean loss of their pairs, and add its gradient in F.

    For a true label a and a false label b, let z = max(0, margin - F[a] + F[b]). The loss is z²/2 up to the
    knee, and goes on in a straight line from there. A row without pairs adds nothing.
    """
    n, q = F.shape
    total, is_false, pushes = 0.0, np.empty(q), np.empty(q)
    for i in range(n):
        scores, n_false = F[i], 0
        for b in range(q):
            is_false[b], pushes[b] = 1 - Y[i, b], 0.0
            n_false += Y[i, b] == 0
        if n_false == 0 or n_false == q:
            continue
        share = weight / (n_false * (q - n_false))
        for a in range(q):
            if Y[i, a]:
                loss, pull, gap = 0.0, 0.0, margin - scores[a]
                for b in range(q):
                    z = max(gap + scores[b], 0.0) * is_false[b]
                    slope = min(z, knee)
                    loss += slope * (z - slope / 2)
                    pull += slope
                    pushes[b] += slope
                total += share * loss
                pushes[a] -= pull
        for b in range(q):
            gradient[i, b] += share * pushes[b]
    return total
