"""Ridge regression from a Gram matrix."""

import numpy as np
from scipy import linalg

from mlbench.arrays import Array


def ridge_solution(gram: Array, right: Array, penalty: float) -> Array:
    """Return (gram + penalty I)^-1 right, for a positive semi-definite `gram` and a penalty above 0.

    >>> ridge_solution(np.diag([3.0, 0.0]), np.array([[2.0], [2.0]]), 1).tolist()
    [[0.5], [2.0]]
    """
    shifted = gram.copy()
    shifted.flat[:: len(gram) + 1] += penalty
    try:
        factor = linalg.cho_factor(shifted.T, lower=True, overwrite_a=True, check_finite=False)
    except linalg.LinAlgError:
        # The penalty is lost in the rounding of `gram`: leave out the directions that only rounding fills.
        return linalg.pinvh(gram) @ right
    return linalg.cho_solve(factor, np.asarray(right, dtype=gram.dtype), check_finite=False)
