"""The picture that opens a reproduction: ours against the published figures, or wins against each rival."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from mlbench.report.analysis import comparison as analysis
from mlbench.report.analysis.published import NEAR, Published
from mlbench.report.analysis.results import Results
from mlbench.report.document import Figure
from mlbench.report.figures.style import Drawing, legend, new_figure, series, small_size
from mlbench.report.tables.captions import with_arrow

_OUTCOMES = {
    "significantly better": {"color": "#0072B2"},
    "not separated": {"color": "#E4E4E4"},
    "significantly worse": {"color": "#E69F00"},
}


def published_figure(published: Published) -> Figure:
    labels = published.ranked or list(published.columns)
    by_column = published.differences[labels].notna().T.groupby(dict(published.columns)).any()
    caption = (
        f"Our means against the {by_column.to_numpy().sum()} published ones, with a point for each algorithm "
        f"and data set. The grey band reaches {NEAR} to each side of equality."
    )
    return Figure("published", caption, partial(_scatter, published, labels))


def records_figure(parts: Sequence[Results]) -> Figure:
    caption = (
        "How the method fares against each rival by the paired test, counted over data sets and measures."
    )
    return Figure("records", caption, partial(_bars, parts))


def _scatter(published: Published, labels: Sequence[str]) -> Drawing:
    n_columns = min(2, len(published.measures))
    n_rows = math.ceil(len(published.measures) / n_columns)
    figure = new_figure(0.8 * n_rows / n_columns, wide=True)
    for position, measure in enumerate(published.measures, 1):
        axes = figure.add_subplot(n_rows, n_columns, position)
        ours, theirs = published.ours.loc[measure], published.theirs.loc[measure]
        for index, label in enumerate(labels):
            axes.plot(theirs[label], ours[label], label=label, **series(index))[0].set_linestyle("")
        ends = np.array([min(*axes.get_xlim(), *axes.get_ylim()), max(*axes.get_xlim(), *axes.get_ylim())])
        axes.fill_between(ends, ends - NEAR, ends + NEAR, color="0.9", linewidth=0, zorder=0)
        axes.plot(ends, ends, color="0.6", linewidth=0.5, zorder=1)
        axes.set(xlim=ends, ylim=ends, xlabel="published", ylabel="ours")
        axes.set_title(with_arrow(measure), parse_math=False)
    legend(figure)
    return figure


def _bars(parts: Sequence[Results]) -> Drawing:
    heights = [len(analysis.rivals(results)) for results in parts]
    figure = new_figure(wide=True)
    figure.set_figheight(0.3 + sum(0.45 + 0.2 * height for height in heights))
    grid = figure.subplots(len(parts), squeeze=False, height_ratios=heights)
    for [axes], results in zip(grid, parts, strict=True):
        rivals = analysis.rivals(results)
        counts = np.array([analysis.record(results, rival, results.style.measures) for rival in rivals])
        starts = counts.cumsum(axis=1) - counts
        for index, (outcome, look) in enumerate(_OUTCOMES.items()):
            bars = axes.barh(
                range(len(rivals)), counts[:, index], left=starts[:, index], label=outcome, **look
            )
            texts = [str(count or "") for count in counts[:, index]]
            axes.bar_label(bars, texts, label_type="center", size=small_size(), color="k" if index else "w")
        axes.set_yticks(range(len(rivals)), rivals, parse_math=False)
        axes.set(xticks=[], ylim=(len(rivals) - 0.5, -0.5), xlim=(0, max(1, counts.sum(axis=1).max())))
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
        subject = f"{results.title}: {results.style.control}" if results.title else results.style.control
        axes.set_title(f"{subject} against", loc="left", parse_math=False)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
