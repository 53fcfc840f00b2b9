"""The figures that only a paper has: a report's diagrams, curves and heat maps as panels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from mlbench.grouping import grouped, unique
from mlbench.measures import find_measure
from mlbench.report.analysis.sweeps import Surface
from mlbench.report.document import Figure
from mlbench.report.figures import diagrams
from mlbench.report.figures.curves import Curves, as_exponents, draw_curves, in_figures
from mlbench.report.figures.ranks import diagram, how_to_read
from mlbench.report.page import Page
from mlbench.report.sweeps import heat_maps
from mlbench.report.tables.captions import with_arrow
from mlbench.stats import RankTests

Lines: TypeAlias = Mapping[str, Any]  # each algorithm's means along the axis

_USUAL_PANELS = 10
_MOST_HEAT_MAPS = 6


def diagram_figures(
    by_measure: Mapping[str, RankTests], test: str, name: str, latex: Mapping[str, str], page: Page
) -> list[Figure]:
    titled = {
        find_measure(measure).title: replace(diagram(ranks, test), latex=latex)
        for measure, ranks in by_measure.items()
    }
    caption = f"Average ranks, the best at the right. {how_to_read(next(iter(by_measure.values())), test)}"
    return _numbered(
        name, caption, [partial(diagrams.draw_panels, each) for each in diagrams.paged(titled, page)]
    )


def curve_figures(
    lines: Mapping[str, Mapping[str, Lines]],
    x_title: str,
    values: Sequence[Any],
    name: str,
    caption: str,
    lone: Surface | None = None,
) -> list[Figure]:
    """`lines` is by measure and data set. The first figure holds as many measures as have room."""
    x_title, values = as_exponents(x_title, values)
    algorithms = unique(
        name for by_dataset in lines.values() for each in by_dataset.values() for name in each
    )
    if len(algorithms) == 1:  # then the data sets share a panel
        groups = [
            [
                Curves(
                    with_arrow(measure),
                    "",
                    {name: each[algorithms[0]] for name, each in by_dataset.items()},
                    lone and lone.spreads(measure),
                )
                for measure, by_dataset in lines.items()
            ]
        ]
    else:
        by_measure = [
            [Curves(dataset, with_arrow(measure), each) for dataset, each in by_dataset.items()]
            for measure, by_dataset in lines.items()
        ]
        groups = list(_joined(by_measure, _USUAL_PANELS))
    drawn = ([each for each in group if not each.is_empty] for group in groups)
    draws = [partial(draw_curves, plots, x_title, values) for group in drawn for plots in in_figures(group)]
    return _numbered(name, caption, draws)


def heat_map_figures(
    surfaces: Sequence[Surface], measures: Sequence[str], name: str, caption: str
) -> list[Figure]:
    """A figure has one method's maps, of as many measures as have room."""
    figures = []
    for number, (method, its) in enumerate(grouped(surfaces, lambda surface: surface.method).items()):
        by_measure = [[(each, m) for each in its if not np.isnan(each.means(m)).all()] for m in measures]
        draws = [
            partial(heat_maps, maps)
            for group in _joined(by_measure, _MOST_HEAT_MAPS)
            for maps in in_figures(group, _MOST_HEAT_MAPS)
        ]
        own = f"{name}_{number + 1}" if number else name
        figures += _numbered(own, f"{method}: {caption} Darker is better.", draws)
    return figures


def _joined(rows: Sequence[list[Any]], most: int) -> Iterator[list[Any]]:
    """Whole rows of panels, joined to groups of at most so many."""
    step = max(1, most // max(1, *map(len, rows)))
    for start in range(0, len(rows), step):
        yield [panel for row in rows[start : start + step] for panel in row]


def _numbered(name: str, caption: str, draws: Sequence[Any]) -> list[Figure]:
    return [Figure(f"{name}-{n}" if n > 1 else name, caption, draw) for n, draw in enumerate(draws, 1)]
