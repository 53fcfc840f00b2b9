"""Products of a large matrix with a few columns, in single precision.

BLAS rearranges the large matrix for every product, which takes longer than multiplying by a few columns.
These loops read it as it lies, six rows at a time, and keep the sums in registers.
"""

import numpy as np

from mlbench.algorithms._numerics import lanes
from mlbench.algorithms._numerics.compiled import compiled
from mlbench.algorithms._numerics.products import multiply
from mlbench.arrays import Array, Matrix

# Smaller entries add nothing to a sum, and their products are subnormal numbers, which are slow.
_NEGLIGIBLE = 1e-20
_ROWS = 6
_THIN = 64  # columns


def in_single_precision(A: Matrix) -> Matrix:
    """Round a dense or CSR matrix for `rough_product`."""
    if not isinstance(A, np.ndarray):
        return A.astype(np.float32)
    rounded = A.astype(np.float32, order="C")
    rounded[np.abs(rounded) < _NEGLIGIBLE] = 0
    return rounded


def rough_product(A: Matrix, M: Array) -> Array:
    """Return AM, where A is in single precision already."""
    width = M.shape[1]
    if isinstance(A, np.ndarray) and width <= _THIN and len(A) >= _ROWS:
        return _product(A, M)
    if isinstance(A, np.ndarray) or not _THIN // 2 < width < _THIN:
        return multiply(A, M.astype(np.float32, copy=False))
    padded = lanes.aligned_zeros((len(M), _THIN), np.float32)  # one pass over a sparse A, instead of two
    padded[:, :width] = M
    return multiply(A, padded)[:, :width]


class SymmetricMatrix:
    """Its products read each entry above the diagonal once, and use it twice.

    >>> SymmetricMatrix(np.array([[1.0, 2.0], [2.0, 3.0]])).times(np.ones((2, 1))).tolist()
    [[3.0], [5.0]]
    """

    def __init__(self, K: Array) -> None:
        self.padded = np.pad(in_single_precision(K), (0, -len(K) % _ROWS))

    def times(self, M: Array) -> Array:
        if M.shape[1] > _THIN:
            return self.padded[: len(M), : len(M)] @ M.astype(np.float32, copy=False)
        return _symmetric_product(self.padded, M)


@compiled()
def _product(A: Array, M: Array) -> Array:
    strips, out = _in_strips(M, len(M)), _in_strips(M[:0], len(A))
    _tiles(A, strips, out, 8) if strips.shape[2] == 8 else _tiles(A, strips, out, 16)
    return _joined(out, len(A), M.shape[1])


@compiled()
def _symmetric_product(K: Array, M: Array) -> Array:
    strips, out = _in_strips(M, len(K)), _in_strips(M[:0], len(K))
    _symmetric_tiles(K, strips, out, 8) if strips.shape[2] == 8 else _symmetric_tiles(K, strips, out, 16)
    return _joined(out, *M.shape)


@compiled()
def _tiles(A: Array, strips: Array, out: Array, strip: int) -> None:
    n, m = A.shape
    for start in range(0, n, _ROWS):
        i = min(start, n - _ROWS)  # the last tile may overlap the one before
        for s in range(len(strips)):
            for r, total in enumerate(_sums(A[i:], strips[s], 0, m, strip)):
                lanes.store(out, (s * n + i + r) * strip, total)


@compiled()
def _sums(A: Array, M: Array, first: int, end: int, strip: int) -> tuple:
    """A[:6, first:end] @ M[first:end]."""
    t0 = t1 = t2 = t3 = t4 = t5 = lanes.zeros(M, strip)
    for k in range(np.uint64(first), np.uint64(end)):
        row = lanes.load(M, np.int64(k) * strip, strip)
        t0, t1 = lanes.add_multiple(t0, A[0, k], row), lanes.add_multiple(t1, A[1, k], row)
        t2, t3 = lanes.add_multiple(t2, A[2, k], row), lanes.add_multiple(t3, A[3, k], row)
        t4, t5 = lanes.add_multiple(t4, A[4, k], row), lanes.add_multiple(t5, A[5, k], row)
    return t0, t1, t2, t3, t4, t5


@compiled()
def _symmetric_tiles(K: Array, strips: Array, out: Array, strip: int) -> None:
    n = len(K)
    for i in range(0, n, _ROWS):
        for s in range(len(strips)):
            A, M, sums = K[i:], strips[s], out[s]
            t0, t1, t2, t3, t4, t5 = _sums(A, M, i, i + _ROWS, strip)
            m0, m1 = lanes.load(M, i * strip, strip), lanes.load(M, (i + 1) * strip, strip)
            m2, m3 = lanes.load(M, (i + 2) * strip, strip), lanes.load(M, (i + 3) * strip, strip)
            m4, m5 = lanes.load(M, (i + 4) * strip, strip), lanes.load(M, (i + 5) * strip, strip)
            for k in range(np.uint64(i + _ROWS), np.uint64(n)):
                a0, a1, a2, a3, a4, a5 = A[0, k], A[1, k], A[2, k], A[3, k], A[4, k], A[5, k]
                at = np.int64(k) * strip
                row, t = lanes.load(M, at, strip), lanes.load(sums, at, strip)
                t0, t = lanes.add_multiple(t0, a0, row), lanes.add_multiple(t, a0, m0)
                t1, t = lanes.add_multiple(t1, a1, row), lanes.add_multiple(t, a1, m1)
                t2, t = lanes.add_multiple(t2, a2, row), lanes.add_multiple(t, a2, m2)
                t3, t = lanes.add_multiple(t3, a3, row), lanes.add_multiple(t, a3, m3)
                t4, t = lanes.add_multiple(t4, a4, row), lanes.add_multiple(t, a4, m4)
                t5, t = lanes.add_multiple(t5, a5, row), lanes.add_multiple(t, a5, m5)
                lanes.store(sums, at, t)
            for r, total in enumerate((t0, t1, t2, t3, t4, t5)):
                own = (i + r) * strip
                lanes.store(sums, own, lanes.add_multiple(lanes.load(sums, own, strip), 1, total))


@compiled()
def _in_strips(M: Array, n_rows: int) -> Array:
    """M's columns by eights or sixteens, filled up with zeros, from the start of a cache line."""
    strip = 8 if M.shape[1] <= 8 else 16
    n_strips = -(-M.shape[1] // strip)
    buffer = np.zeros(n_strips * n_rows * strip + 16, np.float32)
    start = 16 - np.int64(buffer.ctypes.data) % 64 // 4
    strips = buffer[start : start + len(buffer) - 16].reshape(n_strips, n_rows, strip)
    for s in range(n_strips):
        for k in range(len(M)):
            for j in range(min(strip, M.shape[1] - s * strip)):
                strips[s, k, j] = M[k, np.uint64(s * strip + j)]
    return strips


@compiled()
def _joined(strips: Array, n_rows: int, width: int) -> Array:
    M, strip = np.empty((n_rows, width), np.float32), strips.shape[2]
    for s in range(len(strips)):
        for k in range(n_rows):
            for j in range(min(strip, width - s * strip)):
                M[k, np.uint64(s * strip + j)] = strips[s, k, j]
    return M
