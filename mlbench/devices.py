"""Where PyTorch computes. That is a setting of the process, so it is in no task's key and no model file.

Only `current` and `check` import PyTorch. The rest do nothing in a process that has not loaded it.
"""

import importlib.util
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from mlbench.errors import InputError, match_name

if TYPE_CHECKING:
    import torch

NAMES = ("auto", "cpu", "cuda", "mps")
# PyTorch has a class for only the first of these errors.
_OUT_OF_MEMORY = (
    "CUDA out of memory",
    "CUDA error: out of memory",
    "_ALLOC_FAILED",
    "MPS backend out of memory",
)


@dataclass
class Choice:
    """One of `NAMES`, and the worker's number, by which workers take the GPUs in turn."""

    name: str = "auto"
    worker: int = 0


chosen = Choice()


@contextmanager
def using(name: str | None) -> Iterator[None]:
    """Within this, networks train and predict on that device, also in the workers of a run."""
    before = chosen.name
    chosen.name = match_name(name or before, NAMES, "device")
    try:
        yield
    finally:
        chosen.name = before


def current() -> "torch.device":
    import torch

    if chosen.name in ("auto", "cuda") and torch.cuda.is_available():
        return torch.device("cuda", chosen.worker % torch.cuda.device_count())
    if chosen.name in ("auto", "mps") and torch.backends.mps.is_available():
        return torch.device("mps")
    if chosen.name in ("auto", "cpu"):
        return torch.device("cpu")
    raise InputError(f"PyTorch {torch.__version__} finds no {chosen.name} device here. Use --device cpu.")


def check() -> None:
    """Refuse a GPU that was asked for by name and is not there."""
    if chosen.name in ("cuda", "mps"):
        if not importlib.util.find_spec("torch"):
            raise InputError(f'--device {chosen.name} needs PyTorch. Install it: pip install "mlbench[deep]"')
        current()


def start() -> None:
    """Pay for the device's start, and make this worker's GPU the one that a user's `.to("cuda")` means."""
    if torch := sys.modules.get("torch"):
        if (device := current()).type == "cuda":
            torch.cuda.set_device(device)
        _first_step(device)


@cache
def _first_step(device: "torch.device") -> None:
    """The first optimiser imports as much again as `import torch`, and the first product loads kernels."""
    import torch

    with torch.enable_grad():
        weights = torch.ones(2, 2, dtype=torch.float32, device=device, requires_grad=True)
        (weights @ weights).sum().backward()
        torch.optim.Adam([weights]).step()


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums round differently on several threads, and PyTorch keeps its own number of them."""
    with ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        yield


def wait() -> None:
    """A GPU works on after a call has returned. Return when it has finished."""
    for gpu in _gpus().values():
        gpu.synchronize()


def release() -> None:
    """Hand back the GPU memory that PyTorch keeps for reuse, since other workers may need it."""
    for gpu in _gpus().values():
        gpu.empty_cache()


def allocations() -> dict[str, int]:
    """For each kind of GPU, a number that rises when memory is taken there after a `release`."""
    return {
        kind: gpu.driver_allocated_memory()
        if kind == "mps"
        else gpu.memory_stats()["allocation.all.allocated"]
        for kind, gpu in _gpus().items()
    }


def used_since(before: dict[str, int]) -> str:
    """What a row records. A user's class that ignores the GPU has run on the CPU."""
    for kind, amount in allocations().items():
        if amount > before.get(kind, 0):
            return f"cuda: {_gpus()[kind].get_device_name()}" if kind == "cuda" else kind
    return "cpu"


def is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, RuntimeError) and any(sign in str(error) for sign in _OUT_OF_MEMORY)


def _gpus() -> dict[str, Any]:
    """PyTorch's module for each kind of GPU that this process may have used."""
    if not (torch := sys.modules.get("torch")):
        return {}
    is_there = {"cuda": torch.cuda.is_initialized(), "mps": torch.backends.mps.is_available()}
    return {kind: getattr(torch, kind) for kind in is_there if is_there[kind]}
