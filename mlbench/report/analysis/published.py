"""Our means beside those that a paper prints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from mlbench import stats
from mlbench.errors import InputError
from mlbench.grouping import unique
from mlbench.measures import find_measure
from mlbench.report.analysis import comparison as analysis
from mlbench.report.analysis.results import Results
from mlbench.spec.paper import Paper

NEAR = 0.02
DIGITS = 3


@dataclass(frozen=True)
class Standing:
    """How a method stands among its rivals, in the counts that papers give. All are over all measures."""

    best_ranks: int
    signs_as_published: int
    better_on_most: int
    nemenyi_wins: int


@dataclass(frozen=True)
class Published:
    """`ours` and `theirs` have a row for each measure and data set, and a column for each of our labels.

    Attributes
    ----------
    columns : for each of our labels, the published column that it stands beside.
    rankings : for each method, the labels of the comparison that repeats the paper's with it as the control.
    """

    ours: pd.DataFrame
    theirs: pd.DataFrame
    columns: Mapping[str, str]
    rankings: Mapping[str, Sequence[str]]

    @classmethod
    def of(cls, paper: Paper, parts: Sequence[Results]) -> Self:
        table = _read(paper).rename(index=dict(paper.stand_ins), level="dataset")
        columns = {name: name for name in table.columns} | dict(paper.published_as)
        if unknown := set(columns.values()) - set(table.columns):
            raise InputError(f"published_as names {min(unknown)}, which is no column of {paper.published}.")
        table = table[table.index.isin({name for each in parts for name in each.datasets}, level="dataset")]
        theirs = pd.DataFrame({label: table[column] for label, column in columns.items()})
        ours = pd.DataFrame(np.nan, theirs.index, theirs.columns)
        for results in parts:
            for measure in theirs.index.unique("measure"):
                means = pd.concat({measure: analysis.means(results, measure)}, names=theirs.index.names)
                ours = ours.fillna(means.reindex_like(ours))
        rankings = {
            str(results.style.control): labels
            for results in reversed(parts)
            if results.style.control in (labels := [each for each in results.algorithms if each in columns])
            and sorted(map(columns.__getitem__, labels)) == sorted(table.columns)
        }
        return cls(ours, theirs, columns, dict(reversed(rankings.items())))

    @property
    def measures(self) -> list[str]:
        return list(self.theirs.index.unique("measure"))

    @property
    def differences(self) -> pd.DataFrame:
        return self.ours - self.theirs

    @property
    def methods(self) -> list[str]:
        """The paper's method, and its variants that are ranked in its place."""
        return list(self.rankings)

    @property
    def baselines(self) -> list[str]:
        return [label for label in self.columns if label not in self.rankings]

    @property
    def ranked(self) -> list[str]:
        return unique(label for labels in self.rankings.values() for label in labels)

    def near(self, label: str) -> tuple[int, int]:
        """How many of an algorithm's cells are near the published ones, and how many there are."""
        differences = self.differences[label].dropna()
        return int((differences.abs() <= NEAR).sum()), len(differences)

    def rivals(self, method: str) -> list[str]:
        return [label for label in self.rankings[method] if label != method]

    def complete(self) -> pd.Index:
        """The cells that every ranked column has."""
        return self.differences[self.ranked].dropna().index

    def standing(self, method: str, *, own: bool, rerun_rivals: bool) -> Standing:
        """With our column for the method, or the published one; likewise for its rivals."""
        rivals, cells = self.rivals(method), self.complete()
        table = (self.ours if rerun_rivals else self.theirs).loc[cells, rivals]
        table[method] = (self.ours if own else self.theirs)[method]
        counts = np.zeros(4, int)
        for measure in cells.unique("measure"):
            sign = 1 if find_measure(measure).higher_is_better else -1
            merits, printed = (
                sign * each.loc[cells].loc[measure].round(DIGITS) for each in (table, self.theirs)
            )
            signs, published = (
                np.sign(each[rivals].rsub(each[method], axis=0)) for each in (merits, printed)
            )
            ranks = stats.compare(merits, higher_is_better=True)
            counts += [
                ranks.place(method) == 1,
                np.sum(np.asarray(signs == published)),
                (2 * (signs > 0).sum() > len(signs)).sum(),
                sum(ranks.beats(method, rival) for rival in rivals),
            ]
        return Standing(*counts.tolist())


def _read(paper: Paper) -> pd.DataFrame:
    try:
        table = pd.read_csv(str(paper.published), comment="#", dtype={"measure": str, "dataset": str})
        if table.duplicated(["measure", "dataset"]).any():
            raise ValueError("a pair occurs twice")
        return table.set_index(["measure", "dataset"]).astype(float)
    except (ValueError, KeyError) as error:
        raise InputError(
            f"{paper.published} must have the columns measure and dataset, each pair once, and then figures: "
            f"{' '.join(str(error).split())}"
        ) from None
