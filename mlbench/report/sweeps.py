"""How a measure moves with one parameter (curves) or two (heat maps)."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from mlbench.analysis.sweeps import Surface, SweepResults
from mlbench.measures import find_measure, in_words
from mlbench.notation import format_parameters, format_value, public_name
from mlbench.report.document import Block, Figure
from mlbench.report.tables.captions import method_sentences, with_arrow
from mlbench.report.tables.measures import cells, gaps
from mlbench.report.tables.table import Table

if TYPE_CHECKING:
    import matplotlib.axes
    import matplotlib.figure

_MOST_TICKS = 12
_MOST_LABELLED_CELLS = 64


def sweep_blocks(sweep: SweepResults, prefix: str, numbers: Iterator[str]) -> list[Block]:
    blocks: list[Block] = []
    for surface in sweep.surfaces:
        [dataset] = surface.results.datasets
        name = f"{prefix}{dataset}" + (
            f"-{surface.method}" if len({each.method for each in sweep.surfaces}) > 1 else ""
        )
        blocks.append(_table(surface, name))
        for measure in sweep.style.measures:
            number = next(numbers)
            if not np.isnan(surface.means(measure)).all():
                draw = partial(_heat_map if len(surface.axes) == 2 else _curve, surface, measure)
                protocol = surface.results.protocol
                caption = f"{surface.method} on {dataset}: {in_words(measure)} on {protocol.description}."
                blocks.append(Figure(f"{name}-{measure}", caption, draw, number))
    return blocks


def _table(surface: Surface, name: str) -> Table:
    results, measures = surface.results, surface.results.style.measures
    [dataset] = results.datasets
    points = [list(map(format_value, point)) for point in itertools.product(*surface.axes.values())]
    columns = [cells(results, dataset, measure) for measure in measures]
    first = next((entry for entry in results.entries.values() if not entry.problem), None)
    as_one = replace(results, entries={(dataset, "The other parameters"): first} if first else {})
    chosen = {format_parameters(row.chosen) for row in as_one.rows()}
    caption = method_sentences(as_one, measures)
    if len(chosen) == 1 and any(chosen):
        caption += f" It chose {chosen.pop()[1:-1].replace(',', ', ')}."
    return Table(
        name,
        f"{surface.method} on {dataset}",
        f"{caption} These are test figures: they show sensitivity, and must not choose parameters.",
        [*map(public_name, surface.axes), *map(with_arrow, measures)],
        [[*point, *line] for point, *line in zip(points, *columns, strict=True)],
        notes=gaps(results, measures),
    )


def _canvas(surface: Surface, measure: str) -> tuple["matplotlib.figure.Figure", "matplotlib.axes.Axes"]:
    import matplotlib.figure

    figure = matplotlib.figure.Figure(figsize=(3.4, 2.5), layout="constrained")
    axes = figure.add_subplot()
    axes.set_title(f"{surface.results.datasets[0]}: {with_arrow(measure)}", parse_math=False)
    return figure, axes


def _label_axis(axis: Any, name: str, values: Sequence[Any]) -> None:
    """Values stand at equal steps, which suits the powers that are usually swept."""
    shown = range(0, len(values), -(-len(values) // _MOST_TICKS))
    labels = [format_value(values[index]) for index in shown]
    crowded = axis.axis_name == "x" and len(labels) * max(map(len, labels)) > 40
    axis.set_ticks(shown, labels, parse_math=False, rotation=90 if crowded else 0)
    axis.set_label_text(public_name(name), parse_math=False)


def _curve(surface: Surface, measure: str) -> "matplotlib.figure.Figure":
    figure, axes = _canvas(surface, measure)
    [(name, values)], results = surface.axes.items(), surface.results
    means = surface.means(measure)
    axes.plot(means, marker="o", markersize=3, color="black", linewidth=1, label="mean")
    if results.protocol.n_splits > 1:
        samples = (results.values(results.datasets[0], point, measure) for point in results.algorithms)
        spread = np.array([sample.std(ddof=1) if len(sample) > 1 else 0 for sample in samples])
        axes.fill_between(range(len(means)), means - spread, means + spread, color="0.87", label="± std")
        figure.legend(loc="outside lower center", ncols=2, frameon=False)
    _label_axis(axes.xaxis, name, values)
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def _heat_map(surface: Surface, measure: str) -> "matplotlib.figure.Figure":
    figure, axes = _canvas(surface, measure)
    means = surface.means(measure).T
    better_is_darker = "Blues" if find_measure(measure).higher_is_better else "Blues_r"
    edges = (np.arange(size + 1) - 0.5 for size in means.shape[::-1])
    mesh = axes.pcolormesh(*edges, np.ma.masked_invalid(means), cmap=better_is_darker)
    for axis, (name, values) in zip((axes.xaxis, axes.yaxis), surface.axes.items(), strict=True):
        _label_axis(axis, name, values)
    if means.size > _MOST_LABELLED_CELLS or means.shape[1] > 6:
        figure.colorbar(mesh)
        return figure
    for (row, column), mean in np.ndenumerate(means):
        dark = not np.isnan(mean) and sum(mesh.to_rgba(mean)[:3]) < 1.6
        text = "–" if np.isnan(mean) else f"{mean:.4f}"
        axes.text(column, row, text, ha="center", va="center", fontsize=7, color="white" if dark else "black")
    return figure
