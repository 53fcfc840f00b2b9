"""Accelerated proximal steps on an elastic net whose outputs are coupled by a label matrix."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mlbench.algorithms.numerics.compiled import compiled
from mlbench.algorithms.numerics.proximal import momentum_weights
from mlbench.arrays import Array


class Weights(NamedTuple):
    """A problem with the gradient fit (G B - P) + ridge B + coupling B R, and the penalty lasso |B|_1."""

    fit: float
    ridge: float
    coupling: float
    lasso: float
    lipschitz: float


def descend(
    G: Array, P: Array, R: Array, problems: Sequence[Weights], starts: Sequence[Array], n_steps: int
) -> list[Array]:
    """Advance all the problems together, so that one product with G serves them all.

    G (units, units) and R (labels, labels) are symmetric. P, the starts and the results have shape
    (units, labels). The arithmetic has the precision of G.
    """
    G, P, R = (np.ascontiguousarray(matrix, dtype=G.dtype) for matrix in (G, P.T, R))
    weights = np.array(problems, dtype=np.float64)
    rates = (weights[:, :-1] / weights[:, -1:]).astype(G.dtype)
    current = np.array([start.T for start in starts], dtype=G.dtype, order="C")
    ahead, fitted, coupled = current.copy(), np.empty_like(current), np.empty_like(current)
    for momentum in list(momentum_weights(n_steps + 1))[1:]:
        np.matmul(ahead.reshape(-1, len(G)), G, out=fitted.reshape(-1, len(G)))
        np.matmul(R, ahead, out=coupled)
        _step(current, ahead, fitted, coupled, P, rates, G.dtype.type(momentum))
    return [solution.T for solution in current]


@compiled()
def _step(
    current: Array, ahead: Array, fitted: Array, coupled: Array, P: Array, rates: Array, momentum: float
) -> None:
    """Step from `ahead` to the new `current`, and extrapolate to the next `ahead`."""
    target = P.ravel()
    for problem in range(len(current)):
        fit, ridge, coupling, lasso = rates[problem]
        B, V = current[problem].ravel(), ahead[problem].ravel()
        GV, VR = fitted[problem].ravel(), coupled[problem].ravel()
        for i in range(len(B)):
            moved = V[i] - (fit * (GV[i] - target[i]) + ridge * V[i] + coupling * VR[i])
            shrunk = moved - min(max(moved, -lasso), lasso)
            V[i] = shrunk + momentum * (shrunk - B[i])
            B[i] = shrunk
