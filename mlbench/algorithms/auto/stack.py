"""The logistic stack that turns the members' scores into probabilities, and the threshold on those."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg, optimize
from scipy.special import expit, logit

from mlbench.arrays import Array
from mlbench.unknown import has_unknown, known_cells

_WEIGHT_PENALTY = 5.0
_OFFSET_PENALTY = 2.0
_MAX_STEPS = 50
_FEWEST_TO_TUNE = 10  # rows of a label, below which it takes the threshold of all labels together
_LEAST_PRECISION = 0.2
_LEAST_LIFT = 1.25  # of the precision over that of guessing
THRESHOLDS = np.arange(5, 51) / 100


def soft_logit(scores: Array) -> Array:
    """ln(s(p) / s(1 - p)) with s(x) = x + sqrt(x² + 0.04²): a logit that takes scores outside 0..1."""
    return np.arcsinh(scores / 0.04) - np.arcsinh((1 - scores) / 0.04)


@dataclass(frozen=True)
class Stack:
    """P_ij = sigmoid(offset_j + sum_k weight_k input_kij), where the inputs are soft logits."""

    weights: Array
    offsets: Array

    def probabilities(self, inputs: Sequence[Array] | Array) -> Array:
        return expit(self.offsets + sum(w * each for w, each in zip(self.weights, inputs, strict=True)))


def fit_stack(inputs: Array, Y: Array) -> Stack:
    """Minimise the log loss + 5 |w|² + 2 |b|², where the offsets are c + b and w >= 0, by Newton's method.

    `inputs` has the shape (members, rows, labels). A point holds w, c and b, in this order. The loss is
    that of the known cells.
    """
    k = len(inputs)
    penalties = np.concatenate([np.full(k, _WEIGHT_PENALTY), [0], np.full(Y.shape[1], _OFFSET_PENALTY)])

    known: Any = known_cells(Y) if has_unknown(Y) else ...

    def evaluated(point: Array) -> tuple[float, Array]:
        z = np.tensordot(point[:k], inputs, 1) + (point[k] + point[k + 1 :])
        loss = np.log1p(np.exp(-np.abs(z[known]))).sum() + np.maximum(z[known], 0).sum() - z[Y == 1].sum()
        return loss + penalties @ point**2, z

    # The members estimate the labels, so the mean of their logits is near the answer.
    point = np.concatenate([np.full(k, 1 / k), np.zeros(1 + Y.shape[1])])
    point[k] = logit(Y[known].mean()) - soft_logit(Y[known].mean())
    loss, z = evaluated(point)
    for _ in range(_MAX_STEPS):
        step, slope = _newton_step(inputs, Y, expit(z), point, penalties)
        if -slope < 1e-9 * loss:
            break
        for length in 0.5 ** np.arange(30):
            trial, z = evaluated(point + length * step)
            if trial <= loss + 1e-4 * length * slope:
                break
        point, loss = point + length * step, trial
    return Stack(np.maximum(point[:k], 0), point[k] + point[k + 1 :])


def _newton_step(inputs: Array, Y: Array, P: Array, point: Array, penalties: Array) -> tuple[Array, float]:
    """The step to the least of the quadratic model where w >= 0, and the slope along it.

    The Hessian's block for b is diagonal, so b is eliminated and a small bounded problem in w and c remains.
    """
    k, errors, curvature = len(inputs), P - Y, P * (1 - P)
    if has_unknown(Y):
        errors[np.isnan(Y)] = curvature[np.isnan(Y)] = 0
    flat = inputs.reshape(k, -1)
    gradient = np.concatenate([flat @ errors.ravel(), [errors.sum()], errors.sum(axis=0)])
    gradient += 2 * penalties * point
    across = np.vstack([np.einsum("kij,ij->kj", inputs, curvature), curvature.sum(axis=0)])
    diagonal = across[k] + 2 * penalties[k + 1 :]
    hessian = np.diag(2 * penalties[: k + 1])
    hessian[:k, :k] += [flat @ (each * curvature.ravel()) for each in flat]
    hessian[k] += across.sum(axis=1)
    hessian[:k, k] = hessian[k, :k]
    factor = linalg.cholesky(hessian - (across / diagonal) @ across.T + 1e-9 * np.eye(k + 1))
    target = linalg.solve_triangular(factor, across @ (gradient[k + 1 :] / diagonal) - gradient[: k + 1], "T")
    lowest = np.append(-point[:k], -np.inf)
    head = optimize.lsq_linear(factor, target, (lowest, np.inf), method="bvls").x
    step = np.append(head, -(gradient[k + 1 :] + head @ across) / diagonal)
    return step, float(gradient @ step)


def thresholds(P: Array, Y: Array) -> dict[str, Any]:
    """The threshold that each value of `decide` takes from out-of-fold probabilities."""
    per_label = np.array([_for_one_label(*label) for label in zip(P.T, Y.T, strict=True)])
    is_rare = (Y == 1).sum(axis=0) < _FEWEST_TO_TUNE
    if has_unknown(Y):
        P, Y = P[known_cells(Y)], Y[known_cells(Y)]
    passed = THRESHOLDS.searchsorted(P.ravel())

    def sum_above(weights: Array | None) -> Array:
        return np.bincount(passed, weights, len(THRESHOLDS) + 1)[::-1].cumsum()[::-1][1:]

    predicted, expected_hits, hits = sum_above(None), sum_above(P.ravel()), sum_above(Y.ravel())
    expected_errors = predicted - 2 * expected_hits + P.sum()
    affordable = (THRESHOLDS >= 0.35) & (expected_errors <= 1.01 * expected_errors[-1])
    balanced = float(THRESHOLDS[affordable].min(initial=0.5))
    f1 = float(THRESHOLDS[np.argmax(hits / (predicted + Y.sum()))])
    per_label[is_rare] = max(f1, _LEAST_PRECISION)
    return {"balanced": balanced, "f1": f1, "half": 0.5, "per-label": np.minimum(per_label, balanced)}


def _for_one_label(probabilities: Array, truth: Array) -> float:
    """The threshold with the best F1, among those whose precision is of some use.

    Without that condition, a label that cannot be learned would go to every row: F1 knows nothing better.
    """
    known = known_cells(truth)
    values, place, sizes = np.unique(-probabilities[known], return_inverse=True, return_counts=True)
    if len(values) < 2:
        return 0.5
    hits, n_predicted = np.bincount(place, truth[known]).cumsum(), sizes.cumsum()
    least = max(_LEAST_PRECISION, _LEAST_LIFT * hits[-1] / n_predicted[-1])
    merits = np.where(hits >= least * n_predicted, hits / (n_predicted + hits[-1]), 0)[:-1]
    return float(-values[merits.argmax() :][:2].mean()) if merits.any() else 0.5
