"""Near-solutions of many support vector regressions on one kernel, as starts for the exact solver.

Most rows of such a regression are support vectors, so solving one after another is bound by reading the
kernel from memory again and again. Coordinate descent on all of them together reads it once a sweep.
"""

from collections.abc import Sequence

import numpy as np
from sklearn.utils import gen_batches

from mlbench.algorithms._numerics.compiled import compiled
from mlbench.algorithms._numerics.svm import TOLERANCE, Problem, StoredKernel
from mlbench.arrays import Array

# These decide only how near the starts come, and so how long the exact solver takes.
_BLOCK_ROWS = 128
_MAX_SWEEPS = 16
_STIFFNESS = 2
_DAMPING = 1.25


def rough_coefficients(kernel: StoredKernel, problems: Sequence[Problem]) -> Array:
    """Return dual coefficients of shape (problems, rows), within their bounds and with sums near zero."""
    coefficients = np.zeros((len(problems), len(kernel.rows)))
    # Targets that all fit inside the tube need no support vector.
    open_ones = [p for p, problem in enumerate(problems) if np.ptp(problem.targets) > 2 * problem.epsilon]
    if open_ones:
        coefficients[open_ones] = _sweep(kernel.rows, [problems[p] for p in open_ones]).T
    return coefficients


def _sweep(K: Array, problems: Sequence[Problem]) -> Array:
    # Centring changes nothing where coefficients sum to zero, and removes the direction that slows descent.
    means = K.mean(axis=1)
    K = K - means
    K -= (means - means.mean())[:, None]
    # An augmented Lagrangian keeps the sums near zero; its multipliers act as the biases.
    penalty = np.float32(_STIFFNESS * max(K.diagonal().mean(), TOLERANCE) / len(K))
    K += penalty
    targets, lower, upper, epsilons = (
        np.array([getattr(problem, part) for problem in problems], dtype=np.float32).T.copy()
        for part in ("targets", "lower", "upper", "epsilon")
    )
    B, biases = np.zeros_like(targets), np.median(targets, axis=0)
    blocks, shuffler = list(gen_batches(len(K), _BLOCK_ROWS)), np.random.default_rng(0)
    for _ in range(_MAX_SWEEPS):
        before = B.copy()
        shuffler.shuffle(blocks)
        for rows in blocks:
            residuals = targets[rows] - biases - K[rows] @ B
            _descend(K[rows, rows].copy(), residuals, B[rows], lower[rows], upper[rows], epsilons)
        biases += penalty * B.sum(axis=0)
        if np.abs(B - before).max() < TOLERANCE:
            break
    return B


@compiled(error_model="numpy", fastmath=True)
def _descend(K: Array, residuals: Array, B: Array, lower: Array, upper: Array, epsilons: Array) -> None:
    """Take a damped step towards the best coefficient of each row in turn, in every problem."""
    moves = np.empty_like(epsilons)
    for i in range(len(K)):
        curvature = np.float32(_DAMPING * max(K[i, i], 1e-6))
        for p in range(len(moves)):
            pull = B[i, p] * curvature + residuals[i, p]
            best = (pull - min(max(pull, -epsilons[p]), epsilons[p])) / curvature
            best = min(max(best, lower[i, p]), upper[i, p])
            moves[p], B[i, p] = best - B[i, p], best
        for later in range(i + 1, len(K)):
            coupling = K[i, later]
            for p in range(len(moves)):
                residuals[later, p] -= coupling * moves[p]
