"""The benchmark's two pictures."""

from collections.abc import Sequence

import numpy as np

from mlbench.measures import in_words
from mlbench.report.analysis.leaderboard import Leaderboard
from mlbench.report.figures.point_names import name_points
from mlbench.report.figures.style import COLOURS, Drawing, new_figure, write_in_cell

_SHORTEST = 1e-3  # seconds, since the axis is logarithmic


def rank_against_time(board: Leaderboard) -> Drawing:
    ranks, front = board.ranks[board.measures[0]].average_ranks, board.pareto_front()
    points = {
        name: (max(board.cpu_seconds[name], _SHORTEST), ranks[name])
        for name in board.order
        if name in board.cpu_seconds
    }
    figure = new_figure(0.7, wide=True)
    plot = figure.add_subplot(
        xscale="log", xlabel="Median CPU seconds", ylabel=f"Average rank on {in_words(board.measures[0])}"
    )
    plot.plot(*zip(*points.values(), strict=True), "o", color="0.55", markerfacecolor="white")
    best = np.array([points[name] for name in front])
    stairs = np.column_stack([best[:, 0].repeat(2)[1:], best[:, 1].repeat(2)[:-1]])
    plot.plot(*stairs.T, "o-", color="black", markevery=2)
    plot.margins(x=0.1)
    lines = [stairs]
    for name in board.own:
        if name in points:
            plot.plot(*points[name], "*", color=COLOURS[4], markersize=9)
        else:  # timed on another machine
            plot.axhline(ranks[name], color=COLOURS[4], linestyle="--")
            plot.annotate(
                name, (0.01, ranks[name]), xycoords=("axes fraction", "data"), va="bottom", parse_math=False
            )
            lines.append(np.array([(x, ranks[name]) for x in plot.get_xlim()]))
    plot.invert_yaxis()
    plot.xaxis.set_major_formatter("{x:g}")
    named = {name: points[name] for name in (*board.own, *front, *points) if name in points}
    name_points(plot, named, *lines)
    return figure


def win_rates(board: Leaderboard, names: Sequence[str]) -> Drawing:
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
            write_in_cell(plot, column + 0.5, row + 0.5, f"{rate:.0f}", is_dark=rate > 60)
    centres = np.arange(len(names)) + 0.5
    plot.set_xticks(centres, names, rotation=45, ha="right", rotation_mode="anchor", parse_math=False)
    plot.set_yticks(centres, names, parse_math=False)
    plot.invert_yaxis()
    plot.spines[:].set_visible(False)
    return figure
