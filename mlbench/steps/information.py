"""Mutual information from counts."""

import numpy as np
from scipy.special import xlogy

from mlbench.arrays import Array


def information_in(A: Array, B: Array) -> Array:
    """For each 0/1 column a of A and b of B, the terms of their mutual information in which a = 1, in bits.

    Summed over the indicators of a variable's values, it is that variable's mutual information with b.
    """
    n = len(A)
    A, B = A.astype(np.float64), B.astype(np.float64)
    both, n_a, n_b = A.T @ B, A.sum(axis=0)[:, np.newaxis], B.sum(axis=0)
    cells = ((both, n_b), (n_a - both, n - n_b))
    return sum(xlogy(joint, joint * n / np.maximum(n_a * margin, 1)) for joint, margin in cells) / (
        n * np.log(2)
    )
