"""What the registry knows about an algorithm."""

import importlib.util
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from mlbench.errors import InputError
from mlbench.machine import NUMERICAL
from mlbench.spec.definition import Grid
from mlbench.user_code.sources import versions_of

# The extras whose packages are imported under other names. The first shows that the extra is there.
_MODULES = {"boomer": ["mlrl"], "deep": ["torch", "tabm"]}


class Basis(StrEnum):
    """How far an implementation is known to be its authors' method."""

    CHECKED = "checked against the authors' program"
    MULAN = "checked against Mulan"
    PAPER = "built from the paper"
    RECONSTRUCTED = "reconstructed"
    LIBRARY = "a library's own model"
    OWN = "mlbench's own method"


class Family(StrEnum):
    """The headings of `mlbench algos`, in their order."""

    SELF_TUNING = "Self-tuning"
    TRANSFORMATION = "Wrappers around a base classifier"
    TREES = "Trees, rules and boosting"
    NEIGHBOURS = "Neighbours and Bayes' rule"
    NEURAL = "Neural networks"
    MARGIN = "Large-margin methods"
    SPECIFIC_FEATURES = "Label-specific features"
    CORRELATION = "Label correlations and embeddings"
    WEAK_LABELS = "Missing and false labels"
    ONLINE = "Online learning"
    OTHER = "Other"


@dataclass(frozen=True)
class Algorithm:
    """A named setting of an estimator class. Each module lists its own in `ALGORITHMS`.

    Attributes
    ----------
    title : what tables print when the user gives no label.
    settings : constructor arguments that make this variant.
    grid : the values that a search tries, in rising order.
    directions : the lines along which the fast search moves, in order; each gives the grid steps that its
        parameters take together. By default every parameter of the grid moves alone.
    whole_grid_is_cheap : the fast search tries every point, because they share nearly all their work.
    usable_grid : given the grid, the estimator and the number of rows in an inner fold's training part,
        drops the values that make no sense there.
    family : a heading of `mlbench algos`; for a step, its kind.
    revision : raised whenever the output changes, which makes stored rows stale.
    test_settings : constructor arguments that keep the shared checks quick.
    extra : the optional extra that it needs.
    """

    name: str
    title: str
    summary: str
    estimator: Callable[..., Any]
    citation: str
    basis: Basis
    settings: Mapping[str, Any] = field(default_factory=dict)
    grid: Grid = field(default_factory=dict)
    directions: Sequence[Mapping[str, int]] = ()
    whole_grid_is_cheap: bool = False
    usable_grid: Callable[[Grid, Any, int], Grid] | None = None
    revision: str = "1"
    test_settings: Mapping[str, Any] = field(default_factory=dict)
    family: str = Family.OTHER
    extra: str = ""

    def create(self, **parameters: Any) -> Any:
        """Return an unfitted estimator of this variant."""
        return self.estimator(**self.settings).set_params(**parameters)


def is_installed(extra: str) -> bool:
    return not extra or importlib.util.find_spec(_MODULES.get(extra, [extra])[0]) is not None


def libraries_of(extra: str) -> list[str]:
    """The distributions on whose versions a built-in algorithm's figures depend."""
    modules = _MODULES.get(extra, [extra]) if extra else []
    return [*NUMERICAL, *(name for module in modules for name in versions_of(module))]


def require_extra(extra: str, needed_by: str, module: str = "") -> None:
    """Say what to install. Called from `check_parameters`, this stops a run before any training."""
    if not (is_installed(extra) and is_installed(module)):
        raise InputError(f'{needed_by} needs an optional extra. Install it: pip install "mlbench[{extra}]"')
