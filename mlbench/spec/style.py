"""How a comparison is shown."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

USUAL_MEASURES = ("hamming_loss", "one_error", "coverage", "ranking_loss", "average_precision")


class Part(NamedTuple):
    """A kind of table or figure in a paper: where it goes unless it is moved, and what the text calls it."""

    place: str
    words: str


PARTS = {
    "data-sets": Part("section", "the data sets"),
    "parameters": Part("appendix", "the parameters"),
    "results": Part("section", "the results"),
    "tests": Part("section", "the tests"),
    "bayesian": Part("section", "the Bayesian tests"),
    "diagrams": Part("section", "the diagrams"),
    "curves": Part("section", "the plots"),
    "full-results": Part("appendix", "the results in full"),
    "test-details": Part("appendix", "the details of the tests"),
    "other-diagrams": Part("appendix", "further diagrams"),
    "other-curves": Part("appendix", "further plots"),
    "posteriors": Part("appendix", "the posteriors"),
    "chosen": Part("appendix", "what the searches chose"),
    "times": Part("appendix", "the training times"),
    "per-label": Part("appendix", "each label's results"),
    "convergence": Part("appendix", "the convergence"),
}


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
    place : "section" or "appendix" for any of `PARTS` that is moved in a paper, or for "all".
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
    place: Mapping[str, str] = field(default_factory=dict)

    @property
    def leading(self) -> list[str]:
        """The measures in the order in which a paper finds room for them."""
        first = self.diagram_measures or (("average_precision",) if self.measures == USUAL_MEASURES else ())
        return [each for each in dict.fromkeys([*first, *self.measures]) if each in self.measures]
