"""Accelerated proximal steps on an elastic net whose outputs are coupled by a label matrix."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mlbench.algorithms._numerics.compiled import compiled
from mlbench.algorithms._numerics.proximal import momentum_weights
from mlbench.arrays import Array


class Weights(NamedTuple):
    """A problem with the gradient fit (G B - P) + ridge B + coupling B R, and the penalty lasso |B|_1."""

    fit: float
    ridge: float
    coupling: float
    lasso: float
    lipschitz: float


def descend(
    G: Array,
    P: Array,
    R: Array,
    problems: Sequence[Weights],
    starts: Sequence[Array],
    n_steps: int,
    values: Array | None = None,
) -> list[Array]:
    """Advance all the problems together, so that one product with G serves them all.

    G (units, units) and R (labels, labels) are symmetric. P, the starts and the results have shape
    (units, labels). The arithmetic has the precision of G. `values`, of shape (n_steps,), is filled with the
    first problem's objective after each step, taken to be 0 at B = 0.
    """
    G, P, R = (np.ascontiguousarray(matrix, dtype=G.dtype) for matrix in (G, P.T, R))
    weights = np.array(problems, dtype=np.float64)
    rates = (weights[:, :-1] / weights[:, -1:]).astype(G.dtype)
    current = np.array([start.T for start in starts], dtype=G.dtype, order="C")
    ahead, fitted, coupled = current.copy(), np.empty_like(current), np.empty_like(current)
    momenta, curvature = list(momentum_weights(n_steps + 1)), np.zeros(P.size)
    for step in range(n_steps + (values is not None)):
        np.matmul(ahead.reshape(-1, len(G)), G, out=fitted.reshape(-1, len(G)))
        np.matmul(R, ahead, out=coupled)
        if values is not None:
            last = momenta[step] if step else 0.0
            value = _value(current[0], ahead[0], fitted[0], coupled[0], P, weights[0], last, curvature)
            if step:
                values[step - 1] = value
        if step < n_steps:
            _step(current, ahead, fitted, coupled, P, rates, G.dtype.type(momenta[step + 1]))
    return [solution.T for solution in current]


@compiled(fastmath={"reassoc"})
def _value(
    B: Array, V: Array, GV: Array, VR: Array, P: Array, weights: Array, momentum: float, curvature: Array
) -> float:
    """The objective at B, from the products at V = B + momentum (B - the B before).

    `curvature` is the quadratic term's gradient at the B before, and becomes that at B. It is linear in B,
    so no further product with G is needed.
    """
    fit, ridge, coupling, lasso = weights[:4]
    B, V, GV, VR, P = B.ravel(), V.ravel(), GV.ravel(), VR.ravel(), P.ravel()
    total, share = 0.0, 1 / (1 + momentum)
    for i in range(len(B)):
        curvature[i] = share * (fit * GV[i] + ridge * V[i] + coupling * VR[i] + momentum * curvature[i])
        total += B[i] * (curvature[i] / 2 - fit * P[i]) + lasso * abs(B[i])
    return total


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
