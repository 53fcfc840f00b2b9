"""How a comparison is shown."""

from collections.abc import Mapping
from dataclasses import dataclass, field

USUAL_MEASURES = ("hamming_loss", "one_error", "coverage", "ranking_loss", "average_precision")


@dataclass(frozen=True)
class Style:
    """How a comparison is reported. None of it affects what is computed.

    Attributes
    ----------
    layout : "measures" for a table a measure, "datasets" for a table a data set, "stacked" for one table
        of all measures; None for the first, unless there is only one data set.
    ranks, std : whether each cell has its rank, and its standard deviation.
    bold : "best", or "tied" for the best and all that the paired test does not separate from it.
    diagrams : kinds of critical-difference diagram; None for all that apply.
    numbers : a paper's table or figure number for a measure, a data set, "friedman", "diagrams" or "times".
    prefix : what the names of its files start with; None for its title, where a report has several.
    latex : the LaTeX form of a column's title.
    missing : in the ranks, "drop" a data set on which an algorithm failed, or put that algorithm "last".
    keep_stale : whether a stale figure is shown, marked, in place of a dash.
    rope : the largest difference that the Bayesian tests count as none, for all measures or by a measure's
        name; None for no such tests.
    """

    measures: tuple[str, ...] = USUAL_MEASURES
    convention: str = "strict"
    control: str | None = None
    alpha: float = 0.05
    test: str = "corrected-t"
    layout: str | None = None
    bold: str = "best"
    digits: int = 3
    diagrams: tuple[str, ...] | None = None
    diagram_measures: tuple[str, ...] | None = None
    numbers: Mapping[str, str] = field(default_factory=dict)
    ranks: bool = False
    std: bool = True
    latex: Mapping[str, str] = field(default_factory=dict)
    missing: str = "drop"
    prefix: str | None = None
    keep_stale: bool = False
    rope: float | Mapping[str, float] | None = None
