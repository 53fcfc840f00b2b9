"""Squared Euclidean distances and the Gaussian kernel, for dense or sparse rows."""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from mlbench.arrays import Array, Matrix, dense, require_memory

# Above this share of non-zero entries, a dense product is faster than one of two sparse matrices.
_DENSE_PRODUCT_FROM = 0.03


def squared_distances(A: Matrix, B: Matrix) -> Array:
    """Return |a - b|² for each row of A and each of B, in single precision if both are.

    >>> squared_distances(np.array([[0.0, 0.0], [1.0, 1.0]]), np.array([[3.0, 4.0]])).tolist()
    [[25.0], [13.0]]
    """
    dtype = np.result_type(A.dtype, B.dtype, np.float32)
    n, m = A.shape[0], B.shape[0]
    require_memory(n * m * dtype.itemsize, f"A {n:,} x {m:,} matrix of distances")
    same = A is B
    A, B = _for_product(A.astype(dtype, copy=False)), _for_product(B.astype(dtype, copy=False))
    if isinstance(A, np.ndarray) and isinstance(B, np.ndarray) and m:
        # Far from the origin the expansion below cancels. A row as the origin keeps whole numbers whole.
        A, B = A - B[0], B - B[0]
    distances = safe_sparse_dot(A, -2 * B.T, dense_output=True)
    distances += row_norms(A, squared=True)[:, None]
    distances += row_norms(B, squared=True)
    if same:
        np.fill_diagonal(distances, 0)
    return np.maximum(distances, 0, out=distances)


def gaussian_kernel(A: Matrix, B: Matrix, gamma: float) -> Array:
    """Return exp(-gamma |a - b|²) for each row of A and each of B."""
    distances = squared_distances(A, B)
    return gaussian_from_distances(distances, gamma, out=distances)


def gaussian_from_distances(squared: Array, gamma: float, out: Array | None = None) -> Array:
    """Return exp(-gamma squared), with zero in place of subnormal numbers, on which arithmetic is slow."""
    exponent = np.multiply(squared, -float(gamma), out=out)
    exponent[exponent < np.log(np.finfo(exponent.dtype).tiny) + 1] = -np.inf
    return np.exp(exponent, out=exponent)


def _for_product(X: Matrix) -> Matrix:
    is_filled = sparse.issparse(X) and X.size > _DENSE_PRODUCT_FROM * X.shape[0] * X.shape[1]
    return dense(X) if is_filled else X
