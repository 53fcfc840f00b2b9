"""Trees that scikit-learn has grown, kept in a fraction of the memory.

Its trees hold a number for every node and label, which makes gigabytes for a forest on hundreds of labels.
These hold the label frequencies of the leaves alone, as a sparse matrix.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from mlbench.algorithms._numerics.compiled import compiled
from mlbench.arrays import Array, Matrix, dense

_BLOCK_ENTRIES = 2**22


class Tree(NamedTuple):
    """Arrays with an entry for each node. A row goes left if its feature is at most the threshold."""

    left: Array
    right: Array
    features: Array
    thresholds: Array
    frequencies: sparse.csr_array

    @classmethod
    def of(cls, grown: Any, X: Matrix, Y: sparse.csr_array, weights: Array) -> Self:
        """Take the splits of a fitted tree, and the weighted frequencies of the labels in its leaves."""
        nodes, leaves = grown.tree_, grown.apply(X)
        shape = (nodes.node_count, len(leaves))
        frequencies = sparse.csr_array((weights, (leaves, np.arange(len(leaves)))), shape, np.float64) @ Y
        frequencies.data /= np.repeat(np.bincount(leaves, weights, shape[0]), np.diff(frequencies.indptr))
        links = (part.astype(np.int32) for part in (nodes.children_left, nodes.children_right, nodes.feature))
        left, right, features = links
        return cls(left, right, features, nodes.threshold.copy(), frequencies)


def mean_frequencies(trees: Sequence[Tree], X: Matrix) -> Array:
    """For each row, the label frequencies of its leaves, averaged over the trees."""
    totals = np.zeros((X.shape[0], trees[0].frequencies.shape[1]))
    for rows in gen_batches(X.shape[0], max(1, _BLOCK_ENTRIES // X.shape[1])):
        block = dense(X[rows]).astype(np.float32)  # the precision in which the trees were grown
        for left, right, features, thresholds, leaves in trees:
            parts = leaves.indptr, leaves.indices, leaves.data
            _add_leaves(block, left, right, features, thresholds, *parts, totals[rows])
    return totals / len(trees)


@compiled()
def _add_leaves(
    X: Array,
    left: Array,
    right: Array,
    features: Array,
    thresholds: Array,
    starts: Array,
    labels: Array,
    frequencies: Array,
    totals: Array,
) -> None:
    for row in range(len(X)):
        node = 0
        while left[node] >= 0:
            node = left[node] if X[row, features[node]] <= thresholds[node] else right[node]
        for at in range(starts[node], starts[node + 1]):
            totals[row, labels[at]] += frequencies[at]
