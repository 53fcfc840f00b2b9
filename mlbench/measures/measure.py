"""What is known about a measure."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Measure:
    """A measure's name in options and files, its title in tables, and which way is better.

    `compute` takes `Cells` and the convention; in a family such as `precision@K`, it takes `k` too.
    """

    name: str
    title: str
    higher_is_better: bool
    compute: Callable[..., float] | None = field(default=None, compare=False, repr=False)
    has_conventions: bool = False
    reads_decisions: bool = True
    reads_training: bool = False
