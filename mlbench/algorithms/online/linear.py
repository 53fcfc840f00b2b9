"""Linear functions, stored as one weight for each feature."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from mlbench.algorithms._numerics.compiled import compiled
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.online.update import Pass, Rule, learn_row
from mlbench.arrays import Array, Matrix


class LinearFunctions:
    """`weights` has shape (features, labels + 1). Only FALT uses these, so they never shrink."""

    n_kernels = 1

    def __init__(self, n_features: int, n_labels: int) -> None:
        self.weights = np.zeros((n_features, n_labels + 1))

    def learn(
        self, X: Matrix, Y: Array, passes: Sequence[Pass], rule: Rule, log_weights: Array, memo: Memo
    ) -> Array:
        rows = memo.get("sparse rows", lambda: sparse.csr_array(X))
        parts = rows.indptr, rows.indices, rows.data
        return np.array([_learn(*parts, Y, order, rule, log_weights, self.weights) for order, _ in passes])

    def outputs(self, X: Matrix, memo: Memo) -> Array:
        return (X @ self.weights)[:, None, :]


@compiled()
def _learn(
    indptr: Array,
    indices: Array,
    data: Array,
    Y: Array,
    order: Array,
    rule: Rule,
    log_weights: Array,
    weights: Array,
) -> float:
    width, loss = weights.shape[1], 0.0
    outputs, steps = np.empty((1, width)), np.empty((1, width))
    for row in order:
        outputs[:] = 0
        squared_length = 0.0
        for at in range(indptr[row], indptr[row + 1]):
            feature, value = indices[at], data[at]
            squared_length += value * value
            for j in range(width):
                outputs[0, j] += value * weights[feature, j]
        loss += learn_row(outputs, Y[row], squared_length, rule, log_weights, steps)[1]
        for at in range(indptr[row], indptr[row + 1]):
            feature, value = indices[at], data[at]
            for j in range(width):
                weights[feature, j] += value * steps[0, j]
    return loss / len(order)
