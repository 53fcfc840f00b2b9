"""Where PyTorch computes. This belongs to a process and not to an estimator, so it is in no key or model file."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from mlbench.errors import InputError, match_name

if TYPE_CHECKING:
    import torch

NAMES = ("auto", "cpu", "cuda", "mps")


@dataclass
class Choice:
    """One of `NAMES`, and the worker's number, by which workers take the GPUs in turn."""

    name: str = "auto"
    worker: int = 0


chosen = Choice()


@contextmanager
def using(name: str) -> Iterator[None]:
    """Within this, networks train and predict on that device, in workers that start here too."""
    before, chosen.name = chosen.name, match_name(name, NAMES, "device")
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
    raise InputError(
        f"PyTorch {torch.__version__} finds no {chosen.name} device on this machine. Use --device auto or cpu."
    )


def description() -> str:
    """What a row records."""
    import torch

    device = current()
    return f"cuda: {torch.cuda.get_device_name(device)}" if device.type == "cuda" else device.type


def start() -> None:
    """Pay for PyTorch's start, and make this worker's GPU the one that a user's `.to("cuda")` means."""
    import torch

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
    weights.detach().cpu()


def wait() -> None:
    """A GPU works behind the program's back. Return when it has finished."""
    if torch := sys.modules.get("torch"):
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        elif chosen.name != "cpu" and torch.backends.mps.is_available():
            torch.mps.synchronize()


def release() -> None:
    """Hand back the GPU memory that PyTorch keeps for reuse, since other workers may need it."""
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        torch.cuda.empty_cache()


def is_out_of_memory(error: BaseException) -> bool:
    """PyTorch has a class for only some of these errors."""
    signs = (
        "CUDA out of memory",
        "CUDA error: out of memory",
        "_STATUS_ALLOC_FAILED",
        "MPS backend out of memory",
    )
    return isinstance(error, RuntimeError) and any(sign in str(error) for sign in signs)
