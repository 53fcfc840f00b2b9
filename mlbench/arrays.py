"""Array types, and conversions that check the machine's memory first."""

import math
from typing import Any, TypeAlias

import numpy as np
import psutil
from numpy.typing import NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Array | sparse.csr_array


def require_memory(n_bytes: float, purpose: str) -> None:
    """Fail at once, with the amount needed, where the machine could only swap or be killed."""
    total = psutil.virtual_memory().total
    if n_bytes > total:
        needed, present = f"{n_bytes / 1e9:,.1f} GB", f"{total / 1e9:,.1f} GB"
        raise MemoryError(f"{purpose} needs about {needed} of memory; this machine has {present}.")


def dense(X: Matrix) -> Array:
    """Return X as a NumPy array, without a copy if it is one."""
    if isinstance(X, np.ndarray):
        return X
    shape = " x ".join(f"{size:,}" for size in X.shape)
    require_memory(math.prod(X.shape) * X.dtype.itemsize, f"A dense copy of the {shape} matrix")
    return X.toarray()
