"""What comes back from a job."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # a worker starts before its caller has imported NumPy
    from mlbench.store.row import Origin

_STOPPED = "stopped at the time limit of {} s"


@dataclass(frozen=True)
class Outcome:
    """What a job made, with any packed predictions, or the cause of its failure.

    `measure_error` is that of a user's measure, which costs the task nothing else. `unconverged` has those
    of `warnings` that say that a fit did not converge, and `log` what the job printed.
    """

    value: Any = None
    predictions: bytes = b""
    origin: "Origin | None" = None
    error: str = ""
    traceback: str = ""
    warnings: tuple[str, ...] = ()
    unconverged: tuple[str, ...] = ()
    log: str = ""
    worker_died: bool = False
    measure_error: str = ""


def stopped_at(seconds: float) -> Outcome:
    return Outcome(error=_STOPPED.format(f"{seconds:g}"))


def limit_reached(error: str) -> float | None:
    """The time limit that a stored error tells of, to the six digits that it was written with.

    >>> limit_reached(stopped_at(0.5).error), limit_reached("ValueError: no rows")
    (0.5, None)
    """
    found = re.search(_STOPPED.format(r"(\d[\d.]*(?:e[+-]\d+)?)") + "$", error)
    return float(found[1]) if found else None
