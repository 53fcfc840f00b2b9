"""Critical-difference diagrams. Rank 1 is at the right, and all lengths are in inches."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mlbench.report.figures.pictures import style
from mlbench.report.tables.table import one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

COLUMN_WIDTH = 3.4
_SHORTEST_AXIS = 1.5
_SHORTEST_RANK = 0.12
_MARGIN = 0.05
_OVERHANG = 0.33  # of a name's line past the axis; it carries the average rank
_LINE = 0.14  # of text
_LANE = 0.075  # between bars
_BAR_END = 0.025
_NAME_CHARACTERS = 18
_ACCENT = "#b2182b"
_DOTS = {
    "color": "white",
    "linestyle": "",
    "marker": "o",
    "markersize": 1.3,
    "markeredgewidth": 0,
    "zorder": 4,
}


@dataclass(frozen=True)
class Diagram:
    """What a diagram shows.

    Attributes
    ----------
    ranks : each algorithm's average rank, the best first.
    groups : the algorithms that each bar joins.
    cd : the length of the ruler, if the test has a critical difference.
    control : if given, one `cd` is marked to each side of this algorithm.
    note : a remark printed below.
    """

    ranks: Mapping[str, float]
    groups: Sequence[Sequence[str]] = ()
    cd: float | None = None
    control: str | None = None
    note: str = ""


@dataclass(frozen=True)
class _Axis:
    worst: int
    left: float
    length: float

    @property
    def unit(self) -> float:
        return self.length / (self.worst - 1)

    def x(self, rank: float) -> float:
        return self.left + (self.worst - rank) * self.unit


def lanes(spans: Sequence[tuple[float, float]], gap: float) -> list[int]:
    """Put each (left, right) span in the first lane where it keeps `gap` from the others.

    >>> lanes([(0, 2), (1, 3), (4, 5)], gap=0.5)
    [0, 1, 0]
    """
    chosen: list[int] = []
    for left, right in spans:
        earlier = zip(spans, chosen, strict=False)
        taken = {lane for (start, end), lane in earlier if left < end + gap and start < right + gap}
        chosen.append(min(set(range(len(taken) + 1)) - taken))
    return chosen


def draw(diagram: Diagram) -> "Figure":
    """Draw a diagram one column wide, or as much wider as its names need. y grows downwards from the axis."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    with style():
        figure = Figure(dpi=200)
        FigureCanvasAgg(figure)
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set_axis_off()
        names = list(diagram.ranks)
        better, worse = names[: (len(names) + 1) // 2], names[(len(names) + 1) // 2 :][::-1]
        left, right = (_side_width(axes, side, diagram.control) for side in (worse, better))
        worst = max(len(names), 2)
        # With few data sets the critical difference exceeds the whole range of ranks.
        ruler_share = max(1, (diagram.cd or 0) / (worst - 1))
        room = max(COLUMN_WIDTH - left - right, _SHORTEST_AXIS, _SHORTEST_RANK * worst)
        axis = _Axis(worst, left + room * (1 - 1 / ruler_share) / 2, room / ruler_share)
        width = left + room + right

        _draw_axis(axes, axis)
        top = _draw_ruler(axes, left, diagram.cd * axis.unit, diagram.cd) if diagram.cd else -0.22
        y = _draw_bars(axes, axis, diagram)
        bottom = max(
            _draw_names(axes, axis, diagram, worse, y, left - _OVERHANG, -1),
            _draw_names(axes, axis, diagram, better, y, left + room + _OVERHANG, 1),
        )
        for line in textwrap.wrap(diagram.note, int(width * 15)):
            _text(axes, width / 2, bottom + _LINE / 2, line, size=7, ha="center", va="center", color=_ACCENT)
            bottom += _LINE
        axes.set(xlim=(0, width), ylim=(bottom + _MARGIN, top - _MARGIN))
        figure.set_size_inches(width, bottom - top + 2 * _MARGIN)
    return figure


def _text(axes: "Axes", x: float, y: float, text: str, **properties: Any) -> Any:
    return axes.text(x, y, text, parse_math=False, **properties)


def _line(axes: "Axes", x: Sequence[float], y: Sequence[float], **properties: Any) -> None:
    axes.plot(x, y, **{"color": "black", "linewidth": 0.6, "clip_on": False, **properties})


def _name(axes: "Axes", x: float, y: float, name: str, control: str | None, **properties: Any) -> Any:
    return _text(
        axes, x, y, "\n".join(_wrapped(name)), weight="bold" if name == control else "normal", **properties
    )


def _wrapped(name: str) -> list[str]:
    return textwrap.wrap(one_line(name), _NAME_CHARACTERS, break_long_words=False) or [""]


def _side_width(axes: "Axes", names: Sequence[str], control: str | None) -> float:
    widest = 0.0
    for name in names:
        text = _name(axes, 0, 0, name, control)
        widest = max(widest, text.get_window_extent().width / axes.figure.dpi)
        text.remove()
    return widest + 2 * _MARGIN + _OVERHANG


def _draw_axis(axes: "Axes", axis: _Axis) -> None:
    _line(axes, [axis.x(axis.worst), axis.x(1)], [0, 0], linewidth=0.9)
    step = math.ceil((0.12 if axis.worst < 10 else 0.18) / axis.unit)
    for rank in range(1, axis.worst + 1):
        is_labelled = (rank - 1) % step == 0
        _line(axes, [axis.x(rank)] * 2, [0, -0.06 if is_labelled else -0.035])
        if is_labelled:
            _text(axes, axis.x(rank), -0.08, str(rank), size=7, ha="center", va="bottom")


def _draw_ruler(axes: "Axes", left: float, length: float, cd: float) -> float:
    y = -0.29
    _line(axes, [left, left + length], [y, y], linewidth=0.9, marker="|", markersize=4, gid="ruler")
    _text(axes, left + length / 2, y - 0.04, f"CD = {cd:.3f}", size=7, ha="center", va="bottom")
    return y - 0.16


def _draw_bars(axes: "Axes", axis: _Axis, diagram: Diagram) -> float:
    """Draw the control's interval and the groups' bars, and return the y below them."""
    bar = {"color": _ACCENT, "linewidth": 2.5, "solid_capstyle": "butt", "zorder": 3}
    if diagram.control is not None and diagram.cd:
        rank = diagram.ranks[diagram.control]
        ends = [axis.x(min(axis.worst, rank + diagram.cd)), axis.x(max(1, rank - diagram.cd))]
        _line(axes, ends, [0.1, 0.1], gid="interval", **bar)
        _line(axes, [axis.x(rank)], [0.1], marker="o", markersize=4, zorder=4)
        return 0.18
    positions = [[axis.x(diagram.ranks[name]) for name in group] for group in diagram.groups]
    spans = [(min(xs) - _BAR_END, max(xs) + _BAR_END) for xs in positions]
    chosen = lanes(spans, gap=0.06)
    for number, (span, lane) in enumerate(zip(spans, chosen, strict=True)):
        _line(axes, span, [0.1 + lane * _LANE] * 2, gid=f"bar-{number}", **bar)
        # Dots show the members where the lines of close ranks crowd a bar's end.
        xs = positions[number]
        _line(axes, xs, [0.1 + lane * _LANE] * len(xs), gid=f"members-{number}", **_DOTS)
    return 0.1 + _LANE * (max(chosen, default=-1) + 1)


def _draw_names(
    axes: "Axes", axis: _Axis, diagram: Diagram, names: Sequence[str], y: float, end: float, outward: int
) -> float:
    """Hang one side's names from the axis, the outermost first so that no lines cross. Return the y below."""
    inner, outer = ("left", "right")[::outward]
    for name in names:
        height = _LINE * len(_wrapped(name)) + 0.03
        middle, x = y + height / 2, axis.x(diagram.ranks[name])
        _line(axes, [x, x, end], [0, middle, middle])
        _text(axes, end, middle - 0.005, f"{diagram.ranks[name]:.2f}", size=6.5, ha=outer, va="bottom")
        _name(axes, end + outward * _MARGIN, middle, name, diagram.control, ha=inner, va="center")
        y += height
    return y
