"""The benchmark's two pictures."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mlbench.analysis.leaderboard import Leaderboard
from mlbench.measures import in_words
from mlbench.report.figures.style import COLOURS, new_figure, small_size

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

_SHORTEST = 1e-3  # seconds, since the axis is logarithmic
_AROUND = ((-1, 1), (1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, -1))


def rank_against_time(board: Leaderboard) -> "Figure":
    ranks, front = board.ranks[board.measures[0]].average_ranks, board.pareto_front()
    points = {
        name: (max(board.cpu_seconds[name], _SHORTEST), ranks[name])
        for name in board.order
        if name in board.cpu_seconds
    }
    figure = new_figure(0.66, wide=True)
    plot = figure.add_subplot(
        xscale="log", xlabel="Median CPU seconds", ylabel=f"Average rank on {in_words(board.measures[0])}"
    )
    plot.plot(*zip(*points.values(), strict=True), "o", color="0.55", markerfacecolor="white")
    [line] = plot.plot(
        *zip(*(points[name] for name in front), strict=True), "o-", color="black", drawstyle="steps-post"
    )
    for name in board.own:
        if name in points:
            plot.plot(*points[name], "*", color=COLOURS[4], markersize=9)
        else:  # timed on another machine
            plot.axhline(ranks[name], color=COLOURS[4], linestyle="--")
            plot.annotate(
                name, (0.01, ranks[name]), xycoords=("axes fraction", "data"), va="bottom", parse_math=False
            )
    plot.invert_yaxis()
    plot.margins(x=0.1)
    plot.xaxis.set_major_formatter("{x:g}")
    _name_points(plot, {name: points[name] for name in (*board.own, *front, *points) if name in points}, line)
    return figure


def _name_points(plot: "Axes", points: dict[str, tuple[float, float]], line: "Line2D") -> None:
    """Each name takes the first free place around its point. The last ones may find none."""
    from matplotlib.transforms import Bbox

    plot.figure.draw_without_rendering()  # type: ignore[union-attr]
    radius = 2 * plot.figure.dpi / 72
    taken = [
        Bbox([centre - radius, centre + radius]) for centre in plot.transData.transform(list(points.values()))
    ]
    front = line.get_transform().transform_path(line.get_path())
    for name, point in points.items():
        for right, up in _AROUND:
            alignment = {"ha": ("center", "left", "right")[right], "va": ("center", "bottom", "top")[up]}
            text = plot.annotate(
                name,
                point,
                (3 * right, 3 * up),
                textcoords="offset points",
                fontsize=small_size(),
                parse_math=False,
            )
            text.set(**alignment, in_layout=False)
            box = text.get_window_extent()
            is_free = not box.count_overlaps(taken) and not front.intersects_bbox(box, filled=False)
            if is_free and plot.bbox.contains(*box.min) and plot.bbox.contains(*box.max):
                taken.append(box)
                break
            text.remove()


def win_rates(board: Leaderboard, names: Sequence[str]) -> "Figure":
    rates = np.array(
        [
            [100 * board.win_rate(row, column) if row != column else np.nan for column in names]
            for row in names
        ]
    )
    figure = new_figure(min(0.85, 0.25 + 0.035 * len(names)), wide=True)
    plot = figure.add_subplot()
    plot.pcolormesh(np.ma.masked_invalid(rates), cmap="Blues", vmin=0, vmax=100)
    for (row, column), rate in np.ndenumerate(rates if len(names) <= 25 else rates[:0]):
        if row != column:
            colour = "white" if rate > 60 else "black"
            plot.text(
                column + 0.5,
                row + 0.5,
                f"{rate:.0f}",
                ha="center",
                va="center",
                fontsize=small_size(),
                color=colour,
            )
    centres = np.arange(len(names)) + 0.5
    plot.set_xticks(centres, names, rotation=45, ha="right", rotation_mode="anchor", parse_math=False)
    plot.set_yticks(centres, names, parse_math=False)
    plot.invert_yaxis()
    plot.spines[:].set_visible(False)
    return figure
