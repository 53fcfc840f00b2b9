"""Functions of Gaussian kernels, stored as coefficients of support vectors.

Each kernel has half the variance of the one before, so its values are that one's squared: one exponential
serves them all, and no kernel matrix is kept.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from mlbench.algorithms._numerics import lanes
from mlbench.algorithms._numerics.compiled import compiled
from mlbench.algorithms._numerics.distances import DistancesFrom
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.online.update import Pass, Rule, learn_row
from mlbench.arrays import Array, Matrix, dense

_BLOCK_ROWS = 128
_TILE = 24  # a tile of kernel values then fits a 32 KB cache
# Smaller kernel values become zero, because they lead to subnormal numbers, on which arithmetic is slow.
_SMALLEST = 1e-280
_TAYLOR = tuple(1 / math.factorial(power) for power in range(13, -1, -1))


class GaussianExpansions:
    """`coefficients` has shape (support vectors, kernels, labels + 1); `sigma2` is the widest kernel's."""

    def __init__(self, n_features: int, n_labels: int, sigma2: float, n_kernels: int = 1) -> None:
        self._gamma = 1 / (2 * float(sigma2))
        self.n_kernels = n_kernels
        self.support_vectors: Matrix = np.empty((0, n_features))
        self.coefficients = np.empty((0, n_kernels, n_labels + 1))

    def learn(
        self, X: Matrix, Y: Array, passes: Sequence[Pass], rule: Rule, log_weights: Array, memo: Memo
    ) -> Array:
        # The outputs at all rows are kept up to date, so only the labels that take a step cost anything.
        from_rows = DistancesFrom(X)
        outputs = self._outputs(from_rows, len(Y))
        coefficients = np.zeros((len(Y), *self.coefficients.shape[1:]))
        scales, losses = np.ones(self.n_kernels), np.zeros(len(passes))
        for number, (order, jointly) in enumerate(passes):
            # Steps join the coefficients when the pass ends, shrunk by the blocks after their own.
            visits = []
            for start in range(0, len(order), _BLOCK_ROWS):
                rows = order[start : start + _BLOCK_ROWS]
                distances = from_rows.to(X[rows])
                pending = np.moveaxis(outputs[rows // _TILE, :, :, rows % _TILE], 0, -1).copy()
                steps, shrinks, loss = _learn_block(
                    pending,
                    Y[rows],
                    distances[rows],
                    self._gamma,
                    rule,
                    log_weights if jointly else np.zeros(1),
                )
                _shrink_and_add(outputs, shrinks, distances, self._gamma, _terms(steps))
                visits.append((rows, steps, shrinks))
                losses[number] += loss / len(order)
            owed, added = np.ones(self.n_kernels), np.empty_like(coefficients)
            for rows, steps, shrinks in reversed(visits):
                added[rows] = steps * owed[:, None]
                owed *= shrinks
            coefficients = coefficients * owed[:, None] + added
            scales *= owed
        is_support = coefficients.any(axis=(1, 2))
        self.coefficients = np.concatenate([self.coefficients * scales[:, None], coefficients[is_support]])
        self.support_vectors = _stacked(self.support_vectors, X[is_support])
        return losses

    def outputs(self, X: Matrix, memo: Memo) -> Array:
        tiles = self._outputs(DistancesFrom(X), X.shape[0])
        return np.moveaxis(tiles, -1, 1).reshape(-1, *self.coefficients.shape[1:])[: X.shape[0]]

    def _outputs(self, from_rows: DistancesFrom, n_rows: int) -> Array:
        """The outputs in tiles of rows, of shape (tiles, kernels, labels + 1, rows in a tile)."""
        outputs = lanes.aligned_zeros((-(-n_rows // _TILE), *self.coefficients.shape[1:], _TILE), np.float64)
        no_shrinking = np.ones(self.n_kernels)
        for start in range(0, len(self.coefficients), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            distances = from_rows.to(self.support_vectors[block])
            _shrink_and_add(outputs, no_shrinking, distances, self._gamma, _terms(self.coefficients[block]))
        return outputs


def _stacked(old: Matrix, new: Matrix) -> Matrix:
    if sparse.issparse(new):
        return sparse.vstack([sparse.csr_array(old), new], format="csr")
    return np.vstack([dense(old), new])


@compiled(fastmath={"contract"})
def _learn_block(
    pending: Array, Y: Array, distances: Array, gamma: float, rule: Rule, log_weights: Array
) -> tuple[Array, Array, float]:
    """Learn from the rows in turn. Return their coefficients, each kernel's shrinking, and the summed loss.

    `pending` holds their outputs with the rows last, so that a row's effect on later ones vectorises.
    Given a single weight, each kernel learns on its own.
    """
    n_kernels, width, n_rows = pending.shape
    steps, output = np.empty((n_rows, n_kernels, width)), np.empty((n_kernels, width))
    shrinks, total_shrinks, kernel = np.empty((n_rows, n_kernels)), np.ones(n_kernels), np.empty(n_rows)
    total_loss = 0.0
    for row in range(n_rows):
        for m in range(n_kernels):
            for j in range(width):
                output[m, j] = pending[m, j, row]
        together = len(log_weights)
        for m in range(0, n_kernels, together):
            group = slice(m, m + together)
            shrink, loss = learn_row(output[group], Y[row], 1.0, rule, log_weights, steps[row, group])
            shrinks[row, group] = shrink
            total_loss += loss * together / n_kernels
        for other in range(n_rows):
            kernel[other] = _exp_of_minus(gamma * distances[row, other])
        for m in range(n_kernels):
            shrink = shrinks[row, m]
            for j in range(width):
                step = steps[row, m, j]
                for later in range(np.uint64(row + 1), np.uint64(n_rows)):
                    pending[m, j, later] = shrink * pending[m, j, later] + step * kernel[later]
            _square(kernel)
    for row in range(n_rows - 1, -1, -1):
        for m in range(n_kernels):
            for j in range(width):
                steps[row, m, j] *= total_shrinks[m]
            total_shrinks[m] *= shrinks[row, m]
    return steps, total_shrinks, total_loss


@compiled(fastmath={"contract"})
def _shrink_and_add(
    outputs: Array, shrinks: Array, distances: Array, gamma: float, terms: tuple[Array, Array, Array]
) -> None:
    """Multiply kernel m's tiled outputs by shrinks[m], and add its terms at these distances."""
    n_centres, n_kernels, width = distances.shape[1], outputs.shape[1], outputs.shape[2]
    ends, places, values = terms
    kernel = np.empty(n_centres * _TILE)
    for tile in range(len(outputs)):
        for i in range(_TILE):
            row = min(tile * _TILE + i, len(distances) - 1)
            for s in range(n_centres):
                kernel[np.uint64(s * _TILE + i)] = distances[row, s]
        for at in range(len(kernel)):
            kernel[at] = _exp_of_minus(gamma * kernel[at])
        for m in range(n_kernels):
            if m:
                _square(kernel)
            first = m * (width + 1)
            common = lanes.zeros(kernel, _TILE)
            for at in range(ends[first], ends[first + 1]):
                common = lanes.add_multiple(common, values[at], lanes.load(kernel, places[at], _TILE))
            for j in range(width):
                place = ((tile * n_kernels + m) * width + j) * _TILE
                total = lanes.add_multiple(common, shrinks[m], lanes.load(outputs, place, _TILE))
                for at in range(ends[first + j + 1], ends[first + j + 2]):
                    total = lanes.add_multiple(total, values[at], lanes.load(kernel, places[at], _TILE))
                lanes.store(outputs, place, total)


def _terms(coefficients: Array) -> tuple[Array, Array, Array]:
    """List the non-zero coefficients function by function, with the places of their centres in a tile.

    A row gives the same step to all its irrelevant labels inside the margin, which for a narrow kernel is
    nearly all labels. That step goes to an extra function, listed first, which is then added to every other.
    """
    lowest = coefficients.min(axis=2, keepdims=True)
    pays = (coefficients == lowest).sum(axis=2, keepdims=True) > (coefficients == 0).sum(
        axis=2, keepdims=True
    ) + 1
    common = lowest * pays
    by_function = np.concatenate([common, coefficients - common], axis=2).reshape(len(coefficients), -1).T
    functions, centres = np.nonzero(by_function)
    ends = np.searchsorted(functions, np.arange(len(by_function) + 1))
    return ends.astype(np.uint64), centres * _TILE, by_function[functions, centres]


@compiled()
def _square(kernel: Array) -> None:
    for at in range(len(kernel)):
        value = kernel[at] if kernel[at] > _SMALLEST**0.5 else 0.0
        kernel[at] = value * value


@compiled(fastmath={"contract"}, forceinline=True)
def _exp_of_minus(x: float) -> float:
    """exp(-x) for x >= 0, to the last bit or two. Unlike the C library's, a loop over it vectorises."""
    limit = -math.log(_SMALLEST)
    capped = min(x, limit)
    # exp(-x) = 2^n exp(r). Adding 1.5 * 2^52 rounds to the whole number n, and leaves it in the low bits.
    rounded = 1.5 * 2.0**52 - capped * (1 / math.log(2))
    n = rounded - 1.5 * 2.0**52
    r = (-capped - n * 0.693145751953125) - n * 1.4286068203094173e-06  # log 2, in two parts
    series = 0.0
    for term in _TAYLOR:
        series = series * r + term
    power = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
    return series * power if x < limit else 0.0
