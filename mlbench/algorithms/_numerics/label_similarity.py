"""How alike two labels are: the cosine between their columns."""

import numpy as np

from mlbench.arrays import Array


def column_cosines(A: Array) -> Array:
    """Return the cosine between each two columns of A. A zero column gives zeros.

    >>> column_cosines(np.array([[3.0, 1.0, 0.0], [4.0, 0.0, 0.0]])).round(2).tolist()
    [[1.0, 0.6, 0.0], [0.6, 1.0, 0.0], [0.0, 0.0, 0.0]]
    """
    lengths = np.linalg.norm(A, axis=0)
    directions = A / np.where(lengths > 0, lengths, 1)
    return directions.T @ directions


def label_cosines(Y: Array) -> Array:
    """Return the cosines between the columns of Y + 2^-52, as in the programs of LLSF and CLML.

    The offset makes a label that never occurs look like one that always does.

    >>> label_cosines(np.array([[1, 0], [0, 0], [0, 0], [0, 0]])).round(2).tolist()
    [[1.0, 0.5], [0.5, 1.0]]
    """
    return column_cosines(Y + np.finfo(np.float64).eps)
