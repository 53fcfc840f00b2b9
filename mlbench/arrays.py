"""Array types, and conversions that check the machine's memory first."""

import contextlib
import math
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np
import psutil
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy import sparse

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Union[Array, "sparse.csr_array"]  # a report needs no SciPy matrices


def require_memory(n_bytes: float, purpose: str) -> None:
    """Fail at once, with the amount needed, where the machine could only swap or be killed."""
    if n_bytes < 1e7:
        return
    most, whose = min(_memory_limits())
    if n_bytes > most:
        needed, present = f"{n_bytes / 1e9:,.1f} GB", f"{most / 1e9:,.1f} GB"
        raise MemoryError(f"{purpose} needs about {needed} of memory; {whose} {present}.")


def _memory_limits(root: Path = Path("/")) -> Iterator[tuple[int, str]]:
    yield psutil.virtual_memory().total, "this machine has"
    if not psutil.LINUX:
        return
    process = psutil.Process()
    if (address_space := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        yield max(address_space - process.memory_info().vms, 0), "this process's limit (ulimit -v) leaves"
    with contextlib.suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            name = "memory.limit_in_bytes" if controllers else "memory.max"  # cgroups 1 and 2
            for folder in (PurePosixPath(group), *PurePosixPath(group).parents):
                path = root / "sys/fs/cgroup" / controllers / folder.relative_to("/") / name
                if path.is_file() and (limit := path.read_text().strip()).isdecimal():
                    yield int(limit), "this job or container may use"


def dense(X: Matrix) -> Array:
    """Return X as a NumPy array, without a copy if it is one."""
    if isinstance(X, np.ndarray):
        return X
    shape = " x ".join(f"{size:,}" for size in X.shape)
    require_memory(math.prod(X.shape) * X.dtype.itemsize, f"A dense copy of the {shape} matrix")
    return X.toarray()


def side_by_side(blocks: Sequence[Matrix]) -> Matrix:
    """Join the blocks' columns. The result is sparse if any block is."""
    if all(isinstance(block, np.ndarray) for block in blocks):
        return np.hstack(blocks)
    from scipy import sparse

    return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")


def from_tensor(value: Any) -> Any:
    """A PyTorch tensor as a NumPy array, with a gradient or on any device; a list of them too."""
    if (torch := sys.modules.get("torch")) is None:
        return value
    if isinstance(value, list):
        return [from_tensor(each) if isinstance(each, torch.Tensor) else each for each in value]
    if not isinstance(value, torch.Tensor):
        return value
    tensor = value.detach().cpu().to_dense()
    return (tensor.double() if tensor.is_floating_point() else tensor).numpy()  # NumPy has no bfloat16


def label_type(n_rows: int, n_labels: int) -> type[np.signedinteger]:
    """The type of a matrix of labels: signed, and wide enough that Y.T @ Y and 2 * Y - 1 are right.

    It is int64, unless that would take over 200 MB.
    """
    if n_rows * n_labels <= 25_000_000:
        return np.int64
    return np.int16 if max(n_rows, n_labels) < 2**15 else np.int32
