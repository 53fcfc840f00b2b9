"""Tables of our means beside those that a paper prints."""

from collections.abc import Sequence

import pandas as pd

from mlbench.report.analysis.published import DIGITS, NEAR, Published
from mlbench.report.tables.captions import with_arrow
from mlbench.report.tables.table import DASH, Row, Table


def agreement_table(published: Published, labels: Sequence[str], name: str) -> Table:
    def cell(column: pd.Series) -> str:
        return f"{column.mean():+z.3f} ({column.abs().mean():.3f})" if column.notna().any() else DASH

    rows = [
        [
            label,
            "{} of {}".format(*published.near(label)),
            *(cell(published.differences.loc[measure][label]) for measure in published.measures),
        ]
        for label in labels
    ]
    return Table(
        name,
        "Ours minus published",
        "The mean difference over the data sets, and in brackets the mean absolute difference.",
        ["Algorithm", f"Cells within {NEAR}", *map(with_arrow, published.measures)],
        rows,
        notes=_stand_ins(published, labels),
    )


def side_by_side_table(published: Published, measure: str) -> Table:
    ours, theirs = published.ours.loc[measure], published.theirs.loc[measure]
    rows = [
        [
            name,
            *(f"{_figure(a)} ({_figure(b)})" for a, b in zip(ours.loc[name], theirs.loc[name], strict=True)),
        ]
        for name in theirs.index
    ]
    return Table(
        f"published-{measure}",
        with_arrow(measure),
        "Our mean, and in brackets the published one.",
        ["Data set", *theirs.columns],
        rows,
        notes=_stand_ins(published, list(theirs.columns)),
    )


def standings_table(published: Published) -> Table:
    """The paper's own counts; then ours for the method alone; then ours for everything."""
    first, cells = published.methods[0], published.complete()
    n_measures, n_rivals = len(cells.unique("measure")), len(published.rivals(first))

    def line(method: str, own: bool, rerun: bool) -> Row:
        counts = vars(published.standing(method, own=own, rerun_rivals=rerun)).values()
        return [method if own else "published", "rerun" if rerun else "published", *map(str, counts)]

    return Table(
        "standings",
        f"{published.columns[first]} among its rivals",
        f"Means are rounded to {DIGITS} decimals, as the paper's are; a sign says which of two is better.",
        [
            "Its column",
            "Its rivals' columns",
            f"Best average rank, of {n_measures} measures",
            f"Signs as published, of {n_rivals * len(cells)}",
            f"Better on most data sets, of {n_rivals * n_measures}",
            f"Nemenyi wins, of {n_rivals * n_measures}",
        ],
        [
            line(first, False, False),
            *(line(method, True, rerun) for rerun in (False, True) for method in published.methods),
        ],
        keys=2,
    )


def _stand_ins(published: Published, labels: Sequence[str]) -> list[str]:
    pairs = [
        f"{label} beside {published.columns[label]}" for label in labels if published.columns[label] != label
    ]
    return [f"Variants stand beside a published column: {'; '.join(pairs)}."] if pairs else []


def _figure(value: float) -> str:
    return DASH if pd.isna(value) else f"{value:.{DIGITS}f}"
