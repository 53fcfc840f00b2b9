"""What one row does to the functions of several kernels and to their weights.

A kernel's output at a row is a vector: a score for each label, then the threshold.
"""

from typing import NamedTuple

import numpy as np

from mlbench.algorithms._numerics.compiled import compiled
from mlbench.arrays import Array

# A kernel with less weight takes no step: it would be lost in rounding, and subnormal numbers are slow.
_NEGLIGIBLE_WEIGHT = 1e-20


class Rule(NamedTuple):
    """The constants of the update. FALT is the case of one kernel and no shrinking."""

    eta: float
    max_iter: int
    shrink: float = 1.0
    alpha: float = 0.0


class Pass(NamedTuple):
    """Row numbers in training order, and whether the kernels learn together or each on its own."""

    order: Array
    jointly: bool


@compiled()
def learn_row(
    outputs: Array, labels: Array, self_kernel: float, rule: Rule, log_weights: Array, steps: Array
) -> tuple[float, float]:
    """Find the update f_m <- shrink f_m + steps[m] k_m(x, .) from the outputs f_m(x).

    Return `shrink`, and the row's loss before the update. `self_kernel` is k_m(x, x). The weights are updated
    in place, and `outputs` is overwritten.
    """
    n_kernels, width = outputs.shape
    combined, direction = np.empty(width), np.empty(width)
    steps.fill(0)
    shrink, loss = 1.0, 0.0
    for repeat in range(rule.max_iter):
        combined.fill(0)
        for m in range(n_kernels):
            weight = np.exp(log_weights[m])
            for j in range(width):
                combined[j] += weight * outputs[m, j]
        is_violated = _step_direction(combined, labels, direction)
        if repeat == 0:
            # The loss is linear where it is positive, with the slope -direction.
            for j in range(width - 1):
                loss += abs(direction[j]) - direction[j] * (combined[j] - combined[width - 1])
        shrink *= rule.shrink
        for m in range(n_kernels):
            weight = np.exp(log_weights[m])
            rate = rule.eta * weight if weight > _NEGLIGIBLE_WEIGHT else 0.0
            if n_kernels > 1:
                agreement = 0.0
                for j in range(width):
                    agreement += direction[j] * outputs[m, j]
                log_weights[m] += rule.alpha * agreement
            for j in range(width):
                steps[m, j] = rule.shrink * steps[m, j] + rate * direction[j]
                outputs[m, j] = rule.shrink * outputs[m, j] + rate * direction[j] * self_kernel
        if not is_violated:
            break
        if n_kernels > 1 and rule.alpha:
            _normalise(log_weights)
    return shrink, loss


@compiled(error_model="numpy")
def _step_direction(output: Array, labels: Array, direction: Array) -> bool:
    """Write minus the subgradient of FALT's loss, and say whether any label is inside the margin."""
    n_labels = len(labels)
    threshold = output[n_labels]
    n_relevant = n_low = n_high = 0
    for j in range(n_labels):
        n_relevant += labels[j]
    up, down = 1 / max(n_relevant, 1), -1 / max(n_labels - n_relevant, 1)
    for j in range(n_labels):
        is_low = (labels[j] == 1) & (output[j] - threshold < 1)
        is_high = (labels[j] == 0) & (threshold - output[j] < 1)
        direction[j] = is_low * up + is_high * down
        n_low += is_low
        n_high += is_high
    direction[n_labels] = n_high / max(n_labels - n_relevant, 1) - n_low / max(n_relevant, 1)
    return n_low + n_high > 0


@compiled()
def _normalise(log_weights: Array) -> None:
    largest, total = log_weights.max(), 0.0
    for log_weight in log_weights:
        total += np.exp(log_weight - largest)
    for m in range(len(log_weights)):
        log_weights[m] -= largest + np.log(total)
