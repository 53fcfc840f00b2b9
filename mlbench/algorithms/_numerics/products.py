"""Products of a fixed matrix with many dense ones, in whichever storage is faster."""

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from mlbench.algorithms._numerics import lanes
from mlbench.algorithms._numerics.compiled import compiled
from mlbench.arrays import Array, Matrix, dense

_SPARSE_BELOW = 0.2


def by_density(X: Matrix, dtype: DTypeLike) -> Matrix:
    """Store X as its share of zeros suggests, so that rounding does not depend on how it arrived."""
    n_filled = np.count_nonzero(X if isinstance(X, np.ndarray) else X.data)
    if n_filled >= _SPARSE_BELOW * X.shape[0] * X.shape[1]:
        return np.ascontiguousarray(dense(X), dtype=dtype)
    X = sparse.csr_array(X, dtype=dtype, copy=True)
    X.eliminate_zeros()
    X.sort_indices()
    return X


def cost_of_product(X: Matrix) -> float:
    """The work for each column that X multiplies, in dense entries."""
    return X.size if isinstance(X, np.ndarray) else X.nnz / _SPARSE_BELOW


def used_columns(X: Matrix) -> Array:
    """Mark the columns that are not all zero."""
    return np.asarray((X != 0).sum(axis=0)) > 0


def transposed(X: Matrix) -> Matrix:
    return X.T if isinstance(X, np.ndarray) else sparse.csr_array(X.T)


def multiply(X: Matrix, B: Array, out: Array | None = None) -> Array:
    """Return X @ B, for a dense or CSR X and a two-dimensional B of the same precision.

    >>> multiply(sparse.csr_array([[0.0, 2.0]]), np.array([[1.0, 2.0], [3.0, 4.0]])).tolist()
    [[6.0, 8.0]]
    """
    if out is None:
        out = np.empty((X.shape[0], B.shape[1]), dtype=B.dtype)
    if isinstance(X, np.ndarray):
        return np.matmul(X, B, out=out)
    if X.shape[1] != len(B) or out.shape != (X.shape[0], B.shape[1]):
        raise ValueError(f"Cannot multiply shapes {X.shape} and {B.shape} into {out.shape}.")
    _sparse_times_dense(X.indptr, X.indices, X.data, np.ascontiguousarray(B), out)
    return out


@compiled()
def _sparse_times_dense(indptr: Array, indices: Array, data: Array, B: Array, out: Array) -> None:
    width = B.shape[1]
    if width >= 64 and B.itemsize == 4:
        _in_strips(indptr, indices, data, B, out, 64)
    elif width >= 32:
        _in_strips(indptr, indices, data, B, out, 32)
    elif width >= 8:
        _in_strips(indptr, indices, data, B, out, 8)
    elif width >= 4:
        _in_strips(indptr, indices, data, B, out, 4)
    else:
        _in_strips(indptr, indices, data, B, out, 1)


@compiled()
def _in_strips(indptr: Array, indices: Array, data: Array, B: Array, out: Array, strip: int) -> None:
    width = B.shape[1]
    for start in range(0, width, strip):
        column = min(start, width - strip)  # the last strip may overlap the one before
        for i in range(len(out)):
            total = lanes.zeros(B, strip)
            for at in range(np.uint64(indptr[i]), np.uint64(indptr[i + 1])):
                total = lanes.add_multiple(
                    total, data[at], lanes.load(B, indices[at] * width + column, strip)
                )
            lanes.store(out, i * width + column, total)
