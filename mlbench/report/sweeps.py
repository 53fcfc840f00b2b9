"""How a measure moves with one parameter (curves) or two (heat maps)."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mlbench.grouping import grouped
from mlbench.measures import file_name, find_measure, in_words
from mlbench.report.analysis.sweeps import Surface, SweepResults
from mlbench.report.document import Block, Figure, Notice
from mlbench.report.figures.curves import Curves, as_exponents, draw_curves, panels, place_values
from mlbench.report.figures.style import Drawing, legend, series, write_in_cell
from mlbench.report.tables.captions import mean_over, with_arrow
from mlbench.report.tables.measures import cells, gap_notes, gaps
from mlbench.report.tables.table import DASH, Table
from mlbench.spec.notation import format_parameters, format_value, public_name
from mlbench.words import listed

_MOST_LABELLED_CELLS = 64
_NARROWEST_MAP = 2.2  # inches


def sweep_blocks(sweep: SweepResults, prefix: str, numbers: Iterator[str]) -> Iterator[Block]:
    """The curves of several methods share a plot. Each method's own is then written, but not shown."""
    yield Notice("A sweep's figures are test figures: they show sensitivity, and must not choose parameters.")
    for dataset, surfaces in grouped(sweep.surfaces, lambda surface: surface.dataset).items():
        is_shared = len(surfaces) > 1 and all(len(surface.axes) < 2 for surface in surfaces)
        for measure in sweep.style.measures if is_shared else ():
            yield from _figure(surfaces, measure, prefix + dataset, next(numbers))
        for surface in surfaces:
            name = prefix + dataset + (f"-{surface.method}" if len(surfaces) > 1 else "")
            yield _table(surface, name)
            for measure in sweep.style.measures if surface.axes else ():
                own = _figure([surface], measure, name, "" if is_shared else next(numbers))
                yield from (replace(figure, shown=not is_shared) for figure in own)


def _figure(surfaces: Sequence[Surface], measure: str, name: str, number: str) -> list[Figure]:
    """None where there is nothing to draw."""
    first = surfaces[0]
    if all(np.isnan(surface.means(measure)).all() for surface in surfaces):
        return []
    if len(surfaces) > 1:
        draw = partial(_shared_curves, surfaces, measure)
    elif len(first.axes) == 2:
        draw = partial(heat_maps, [(first, measure)])
    else:
        draw = partial(_curve, first, measure)
    methods = listed(surface.method for surface in surfaces)
    caption = f"{methods} on {first.dataset}: {in_words(measure)} on {first.results.protocol.description}."
    return [Figure(f"{name}-{file_name(measure)}", caption, draw, number)]


def _table(surface: Surface, name: str) -> Table:
    results, measures = surface.results, surface.results.style.measures
    [dataset] = results.datasets
    points = [list(map(format_value, point)) for point in itertools.product(*surface.axes.values())]
    columns = [cells(results, dataset, measure) for measure in measures]
    chosen = {format_parameters(row.search.chosen) for row in results.rows()}
    caption = f"{mean_over(results, results.protocol.description)}."
    if any(chosen) and len(chosen) == 1:
        caption += f" The search chose {chosen.pop()[1:-1].replace(',', ', ')}."
    elif any(chosen):
        caption += " The other parameters were tuned on each training part."
    return Table(
        name,
        f"{surface.method} on {dataset}",
        caption,
        [*map(public_name, surface.axes), *map(with_arrow, measures)],
        [[*point, *line] for point, *line in zip(points, *columns, strict=True)],
        notes=gap_notes(results, measures),
        warnings=gaps(results, measures),
        keys=len(surface.axes),
    )


def axis_title(name: str, values: Sequence[Any]) -> str:
    if name.endswith(".keep") and (min(values) >= 1 or max(values) < 1):
        return f"{'Share' if max(values) < 1 else 'Number'} of features"
    return public_name(name.rpartition(".")[2])


def _curve(surface: Surface, measure: str) -> Drawing:
    [(name, values)], results = surface.axes.items(), surface.results
    figure, [plot] = panels([surface.dataset], axis_title(name, values), with_arrow(measure))
    places, means = place_values(plot.xaxis, values), surface.means(measure)
    plot.plot(places, means, label="mean", **series(0))
    if results.protocol.n_splits > 1:
        spread = surface.spreads(measure)
        plot.fill_between(places, means - spread, means + spread, color="0.87", label="± std")
        legend(figure)
    return figure


def _shared_curves(surfaces: Sequence[Surface], measure: str) -> Drawing:
    [(name, values)] = next(surface for surface in surfaces if surface.axes).axes.items()
    lines = {surface.method: surface.means(measure) for surface in surfaces}
    return draw_curves(
        [Curves(surfaces[0].dataset, with_arrow(measure), lines)], axis_title(name, values), values
    )


def heat_maps(maps: Sequence[tuple[Surface, str]]) -> Drawing:
    """A panel for each surface and measure. The surfaces have the same axes."""
    titles = [f"{surface.dataset}: {with_arrow(measure)}" for surface, measure in maps]
    axes = list(maps[0][0].axes.items())
    if maps[1:]:
        axes = [as_exponents(public_name(name), values) for name, values in axes]
    figure, plots = panels(titles, public_name(axes[0][0]), public_name(axes[1][0]), _NARROWEST_MAP)
    for plot, (surface, measure) in zip(plots, maps, strict=True):
        means = surface.means(measure).T.round(4)  # figures that print alike get one colour
        better_is_darker = "Blues" if find_measure(measure).higher_is_better else "Blues_r"
        edges = (np.arange(size + 1) - 0.5 for size in means.shape[::-1])
        mesh = plot.pcolormesh(*edges, np.ma.masked_invalid(means), cmap=better_is_darker)
        for axis, (_, values) in zip((plot.xaxis, plot.yaxis), axes, strict=True):
            place_values(axis, values, to_scale=False)
        if means.size > _MOST_LABELLED_CELLS or means.shape[1] > (4 if maps[1:] else 6):
            figure.colorbar(mesh)
            continue
        for (row, column), mean in np.ndenumerate(means):
            dark = not np.isnan(mean) and sum(mesh.to_rgba(mean)[:3]) < 1.6
            write_in_cell(plot, column, row, DASH if np.isnan(mean) else f"{mean:.4f}", dark)
    return figure
