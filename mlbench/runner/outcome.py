"""What comes back from a job."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Outcome:
    """Fields for a job's row and its packed predictions, or the cause of its failure.

    `measure_error` is that of a user's measure, which costs the task nothing else.
    """

    fields: dict[str, Any] = field(default_factory=dict)
    predictions: bytes = b""
    error: str = ""
    traceback: str = ""
    warnings: tuple[str, ...] = ()
    worker_died: bool = False
    measure_error: str = ""
