"""BP-MLL's network and its row-by-row training, at a cost that follows the rows' non-zero entries.

Two things would touch every input weight at every row, and both are put off:

- Decay. The weights are stored over a common `scale`, and only the scale decays.
- The shift that scaling gives to sparse features. With x = r + shift, the input weights are kept as
  W + shift u', so a step changes u and the rows of W that the sparse r has. The hidden units' biases are kept
  with shift'W added.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from mlbench.algorithms._numerics.compiled import compiled
from mlbench.arrays import Array, Matrix

_LEAST_SCALE = 1e-6


class Network(NamedTuple):
    W: Array  # (features, hidden units)
    hidden_biases: Array
    V: Array  # (labels, hidden units)
    output_biases: Array

    @classmethod
    def drawn(cls, d: int, h: int, q: int, random: np.random.Generator, narrow: bool = False) -> Self:
        """Uniform in [-0.5, 0.5]. With `narrow`, the weights of a wide layer keep to Glorot's range."""
        W, biases, V, output_biases = (random.uniform(-0.5, 0.5, shape) for shape in ((d, h), h, (q, h), q))
        if narrow:
            for weights in (W, V):
                weights *= min(1, 2 * math.sqrt(6 / sum(weights.shape)))
        return cls(W, biases, V, output_biases)

    def outputs(self, X: Matrix) -> Array:
        return np.tanh(np.tanh(X @ self.W + self.hidden_biases) @ self.V.T + self.output_biases)


def train_epoch(
    network: Network, rows: sparse.csr_array, shift: Array, Y: Array, order: Array, rate: float, decay: float
) -> float:
    """Step in place for each row in `order`, and return their summed loss. The inputs are rows + shift."""
    W, hidden_biases, _, _ = network
    overlaps, parts = rows @ shift, (rows.indptr, rows.indices, rows.data)
    total, settings = 0.0, (float(shift @ shift), float(rate), float(decay))
    while len(order):
        u = np.zeros_like(hidden_biases)
        hidden_biases += shift @ W
        loss, scale, n_done = _steps(*network, u, parts, overlaps, Y, order, settings)
        hidden_biases -= shift @ W
        W += np.outer(shift, u)
        for part in network:
            part *= scale
        total, order = total + loss, order[n_done:]
    return total


@compiled(fastmath=True)
def _steps(
    W: Array,
    hidden_biases: Array,
    V: Array,
    output_biases: Array,
    u: Array,
    rows: tuple[Array, Array, Array],
    overlaps: Array,
    Y: Array,
    order: Array,
    settings: tuple[float, float, float],
) -> tuple[float, float, int]:
    """Return the loss, the scale and the number of rows done. It pauses when the scale gets too small."""
    (starts, features, values), (shift_length, rate, decay), (q, h) = rows, settings, V.shape
    hidden, errors, outputs, slopes = np.empty(h), np.empty(h), np.empty(q), np.empty(q)
    total, scale, n_done = 0.0, 1.0, 0
    for row in order:
        for k in range(h):
            hidden[k] = hidden_biases[k] + (overlaps[row] + shift_length) * u[k]
        for at in range(starts[row], starts[row + 1]):
            weights, value = W[features[at]], values[at]
            for k in range(h):
                hidden[k] += value * weights[k]
        for k in range(h):
            hidden[k] = _tanh(scale * hidden[k])
        for label in range(q):
            weights, net = V[label], output_biases[label]
            for k in range(h):
                net += weights[k] * hidden[k]
            outputs[label] = _tanh(scale * net)
        total += _loss(outputs, Y[row], slopes)

        # As in Mulan, the error goes back through output weights that have already taken their step.
        scale *= 1 - decay
        errors[:] = 0.0
        for label in range(q):
            weights, slope = V[label], slopes[label]
            step = rate / scale * slope
            output_biases[label] -= step
            for k in range(h):
                weights[k] -= step * hidden[k]
                errors[k] += slope * weights[k]
        for k in range(h):
            errors[k] *= rate * (1 - hidden[k] ** 2)  # V lacks the scale that the step must be divided by
            u[k] -= errors[k]
            hidden_biases[k] -= (overlaps[row] + 1) * errors[k]
        for at in range(starts[row], starts[row + 1]):
            weights, value = W[features[at]], values[at]
            for k in range(h):
                weights[k] -= value * errors[k]
        n_done += 1
        if scale < _LEAST_SCALE:
            break
    return total, scale, n_done


@compiled(fastmath=True)
def _loss(outputs: Array, truth: Array, slopes: Array) -> float:
    """Return a row's loss, and write its slopes in the sums that enter the output units."""
    # The sum of exp(o[b] - o[a]) over the pairs is the product of two sums.
    over_true, over_false, n_true = 0.0, 0.0, 0
    for label in range(len(outputs)):
        slopes[label] = math.exp(-outputs[label] if truth[label] else outputs[label])
        if truth[label]:
            over_true, n_true = over_true + slopes[label], n_true + 1
        else:
            over_false += slopes[label]
    share = 1 / (n_true * (len(outputs) - n_true))
    for label in range(len(outputs)):
        slopes[label] *= share * (-over_false if truth[label] else over_true) * (1 - outputs[label] ** 2)
    return share * over_true * over_false


@compiled(fastmath=True)
def _tanh(x: float) -> float:
    """Faster than the C library's, and as exact but for the last digits of values near 0."""
    return 1 - 2 / (1 + math.exp(2 * min(max(x, -20.0), 20.0)))
