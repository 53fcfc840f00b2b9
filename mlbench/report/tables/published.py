"""Our means beside those that a paper prints."""

from collections.abc import Mapping, Sequence

import pandas as pd

from mlbench.analysis import comparison as analysis
from mlbench.analysis.paper import Paper
from mlbench.analysis.results import Results
from mlbench.measures import find_measure
from mlbench.report.document import Block, Bullets, Heading, Paragraph
from mlbench.report.tables.captions import with_arrow
from mlbench.report.tables.measures import DASH
from mlbench.report.tables.table import Table
from mlbench.words import listed

FAR_OFF = 0.02


def published_blocks(paper: Paper, parts: Sequence[Results]) -> list[Block]:
    """The file has the columns measure and dataset, then one for each algorithm."""
    if paper.published is None:
        return []
    published = pd.read_csv(paper.published, comment="#", index_col=["measure", "dataset"])
    published = published.rename(index=dict(paper.stand_ins), level="dataset")
    for label, column in paper.published_as.items():
        published[label] = published[column]
    ours, theirs = {}, {}
    for measure in published.index.unique("measure"):
        theirs[measure] = published.loc[measure]
        means = pd.concat([analysis.means(results, measure) for results in parts], axis=1)
        ours[measure] = means.loc[:, ~means.columns.duplicated()].reindex_like(theirs[measure])
    differences = {measure: ours[measure] - theirs[measure] for measure in ours}
    notes = [
        f"{label} stands beside the published column of {column}."
        for label, column in paper.published_as.items()
    ]
    return [
        Heading("Beside the published figures"),
        _summary(differences, notes),
        *_far_off(differences.get("average_precision"), paper.differences),
        *(_side_by_side(measure, ours[measure], theirs[measure], notes) for measure in ours),
    ]


def _side_by_side(measure: str, ours: pd.DataFrame, theirs: pd.DataFrame, notes: list[str]) -> Table:
    rows = [
        [
            dataset,
            *(
                f"{_figure(a)} ({_figure(b)})"
                for a, b in zip(ours.loc[dataset], theirs.loc[dataset], strict=True)
            ),
        ]
        for dataset in theirs.index
    ]
    caption = "Our mean, and in brackets the published one. The paper's folds are not known."
    return Table(
        f"published-{measure}", with_arrow(measure), caption, ["Data set", *theirs.columns], rows, notes=notes
    )


def _summary(differences: Mapping[str, pd.DataFrame], notes: list[str]) -> Table:
    def cell(column: pd.Series) -> str:
        return f"{column.mean():+.3f} ({column.abs().mean():.3f})" if column.notna().any() else DASH

    algorithms = next(iter(differences.values())).columns
    return Table(
        "published-summary",
        "Ours minus published",
        "The mean difference over the data sets, and in brackets the mean absolute difference.",
        ["Algorithm", *map(with_arrow, differences)],
        [
            [algorithm, *(cell(frame[algorithm]) for frame in differences.values())]
            for algorithm in algorithms
        ],
        notes=notes,
    )


def _far_off(differences: pd.DataFrame | None, causes: Mapping[str, str]) -> list[Block]:
    items = []
    for algorithm, column in () if differences is None else differences.items():
        far = column[column.abs() > FAR_OFF]
        if len(far):
            where = listed(f"{dataset} ({difference:+.3f})" for dataset, difference in far.items())
            items.append(f"{algorithm}, on {where}. {causes.get(algorithm, 'The cause is not known.')}")
    title = find_measure("average_precision").title
    return (
        [Paragraph(f"{title} is more than {FAR_OFF} from the published figure for:"), Bullets(items)]
        if items
        else []
    )


def _figure(value: float) -> str:
    return DASH if pd.isna(value) else f"{value:.3f}"
