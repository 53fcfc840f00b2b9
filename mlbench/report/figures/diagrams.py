"""Critical-difference diagrams. Rank 1 is at the right, and all lengths are in inches."""

import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from mlbench.report.figures.style import current_page, inches, small_size, style
from mlbench.report.page import Page
from mlbench.report.tables.table import wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SHORTEST_AXIS, _SHORTEST_RANK = 1.2, 0.09
_SHORTEST_PANEL_AXIS, _SHORTEST_PANEL_RANK = 0.9, 0.075
_MARGIN = 0.04
_OVERHANG = 0.32  # of a name's line past the axis; it carries the average rank
_LANE = 0.065  # between bars
_BAR_END = 0.025
_MANY_NAMES = 20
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
    latex : LaTeX forms of names. One that is only text and formulas is drawn in place of its name.
    """

    ranks: Mapping[str, float]
    groups: Sequence[Sequence[str]] = ()
    cd: float | None = None
    control: str | None = None
    note: str = ""
    latex: Mapping[str, str] = field(default_factory=dict)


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
    """Draw a diagram a column wide, or a page wide if it needs that."""
    with style():
        figure = _canvas()
        axes = figure.add_axes((0, 0, 1, 1))
        column, page = inches(current_page().figure), inches(current_page().width)
        for width, characters in ((column, 20), (column, 12), (page, 20)):
            names = _Names(axes, diagram, characters)
            if width - sum(names.margins) >= max(_SHORTEST_AXIS, _SHORTEST_RANK * len(diagram.ranks)):
                break
        width = max(width, sum(names.margins) + _SHORTEST_AXIS)
        figure.set_size_inches(width, _draw_diagram(axes, diagram, names, width))
    return figure


def paged(titled: Mapping[str, Diagram], page: Page) -> list[dict[str, Diagram]]:
    """Deal diagrams out to figures of at most three quarters of the page's height."""
    with style(page):
        n_across, characters = _across(list(titled.values()))
        height = max(_panel_height(diagram, characters) for diagram in titled.values())
    n, items = n_across * max(1, int(0.75 * inches(page.height) / height)), list(titled.items())
    return [dict(items[start : start + n]) for start in range(0, len(items), n)]


def draw_panels(titled: Mapping[str, Diagram]) -> "Figure":
    """Draw diagrams side by side under their titles, with as many in a row as have room."""
    with style():
        figure, page = _canvas(), inches(current_page().width)
        most, characters = _across(list(titled.values()))
        n_across = math.ceil(len(titled) / math.ceil(len(titled) / most))
        width = min(page / n_across, inches(current_page().figure) if most > 1 else page)
        panels = []
        for title, diagram in titled.items():
            axes = figure.add_axes((0, 0, 1, 1))
            names = _Names(axes, diagram, characters, is_compact=True)
            panels.append((axes, _draw_diagram(axes, diagram, names, width, title)))
        rows = [panels[start : start + n_across] for start in range(0, len(panels), n_across)]
        heights = [max(height for _, height in row) + _MARGIN for row in rows]
        whole_width, whole_height = n_across * width, sum(heights)
        figure.set_size_inches(whole_width, whole_height)
        for number, row in enumerate(rows):
            for place, (axes, height) in enumerate(row):
                x, y = (place + (n_across - len(row)) / 2) * width, sum(heights[number:]) - height
                axes.set_position(
                    (x / whole_width, y / whole_height, width / whole_width, height / whole_height)
                )
    return figure


def _across(diagrams: Sequence[Diagram]) -> tuple[int, int]:
    """How many panels fit the page's width, and at how many characters their names then wrap."""
    axes, fitting = _canvas().add_axes((0, 0, 1, 1)), []
    for characters in (20, 12):
        need = max(
            sum(_Names(axes, each, characters, is_compact=True).margins)
            + max(_SHORTEST_PANEL_AXIS, _SHORTEST_PANEL_RANK * len(each.ranks))
            for each in diagrams
        )
        fitting.append((max(1, int(inches(current_page().width) / need)), characters))
    return max(fitting)


def _panel_height(diagram: Diagram, characters: int) -> float:
    """Roughly, and rather too much."""
    n_lines = sum(math.ceil(len(name) / characters) for name in diagram.ranks)
    return 0.8 + 0.075 * n_lines + _LANE * len(diagram.groups)


def _canvas() -> "Figure":
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = Figure(dpi=200)
    FigureCanvasAgg(figure)
    return figure


def _draw_diagram(axes: "Axes", diagram: Diagram, names: "_Names", width: float, title: str = "") -> float:
    """Return its height. y grows downwards from the axis."""
    axes.set_axis_off()
    worst, (left, right) = max(len(diagram.ranks), 2), names.margins
    room = width - left - right
    # With few data sets the critical difference exceeds the whole range of ranks.
    ruler_share = max(1, (diagram.cd or 0) / (worst - 1))
    axis = _Axis(worst, left + room * (1 - 1 / ruler_share) / 2, room / ruler_share)
    _draw_axis(axes, axis)
    top = _draw_ruler(axes, left, diagram.cd * axis.unit, diagram.cd) if diagram.cd else -0.22
    if title:
        _text(axes, left + room / 2, top, title, ha="center", va="bottom", size=current_page().type_size)
        top -= 1.2 * current_page().type_size / 72
    y = _draw_bars(axes, axis, diagram)
    bottom = max(
        names.hang(axis, names.worse, y, left, -1), names.hang(axis, names.better, y, left + room, 1)
    )
    for line in textwrap.wrap(diagram.note, int(width * 17)):
        _text(axes, width / 2, bottom, line, ha="center", va="top", color=_ACCENT)
        bottom += 1.2 * small_size() / 72
    axes.set(xlim=(0, width), ylim=(bottom + _MARGIN, top - _MARGIN))
    return bottom - top + 2 * _MARGIN


class _Names:
    """The algorithms' names, wrapped to so many characters a line. Compact ones go without their ranks."""

    def __init__(self, axes: "Axes", diagram: Diagram, characters: int, is_compact: bool = False) -> None:
        self._axes, self._diagram, self._is_compact = axes, diagram, is_compact
        self._overhang = _MARGIN if is_compact else _OVERHANG
        self._size = (
            small_size() if is_compact or len(diagram.ranks) > _MANY_NAMES else current_page().type_size
        )
        self._formulas = {name: form for name, form in diagram.latex.items() if _is_drawable(form)}
        self._lines = {
            name: wrapped(name, lambda line: len(line.rstrip()) <= characters) for name in diagram.ranks
        }
        self._lines |= {name: [form] for name, form in self._formulas.items()}
        order, half = list(diagram.ranks), (len(diagram.ranks) + 1) // 2
        self.better, self.worse = order[:half], order[half:][::-1]
        self.margins = self._side_width(self.worse), self._side_width(self.better)

    def _side_width(self, names: Sequence[str]) -> float:
        widest = 0.0
        for name in names:
            text = self._draw(0, 0, name)
            widest = max(widest, text.get_window_extent().width / self._axes.figure.dpi)
            text.remove()
        return widest + 2 * _MARGIN + self._overhang

    def hang(self, axis: _Axis, names: Sequence[str], y: float, edge: float, outward: int) -> float:
        """Hang one side's names from the axis, the outermost first so that no lines cross. Return y below."""
        inner, outer = ("left", "right")[::outward]
        end = edge + outward * self._overhang
        for name in names:
            height, rank = (
                1.15 * self._size / 72 * len(self._lines[name]) + (0.01 if self._is_compact else 0.03),
                self._diagram.ranks[name],
            )
            middle = y + height / 2
            _line(self._axes, [axis.x(rank), axis.x(rank), end], [0, middle, middle])
            if not self._is_compact:
                _text(self._axes, end, middle - 0.02, f"{rank:.2f}", ha=outer, va="baseline")
            self._draw(end + outward * _MARGIN, middle, name, ha=inner, va="center")
            y += height
        return y

    def _draw(self, x: float, y: float, name: str, **properties: Any) -> Any:
        return _text(
            self._axes,
            x,
            y,
            "\n".join(self._lines[name]),
            size=self._size,
            linespacing=1,
            weight="bold" if name == self._diagram.control else "normal",
            parse_math=name in self._formulas,
            **properties,
        )


def _is_drawable(form: str) -> bool:
    """matplotlib knows most of TeX's formulas, and none of its commands for text."""
    from matplotlib.mathtext import MathTextParser

    if not form or re.search(r"[\\{}~]", re.sub(r"\$[^$]*\$", "", form)):
        return False
    try:
        MathTextParser("path").parse(form)
    except ValueError:
        return False
    return True


def _text(axes: "Axes", x: float, y: float, text: str, **properties: Any) -> Any:
    return axes.text(x, y, text, **{"parse_math": False, "size": small_size(), **properties})


def _line(axes: "Axes", x: Sequence[float], y: Sequence[float], **properties: Any) -> None:
    axes.plot(x, y, **{"color": "black", "linewidth": 0.6, "clip_on": False, **properties})


def _draw_axis(axes: "Axes", axis: _Axis) -> None:
    _line(axes, [axis.x(axis.worst), axis.x(1)], [0, 0], linewidth=0.9)
    step = math.ceil((0.12 if axis.worst < 10 else 0.18) / axis.unit)
    for rank in range(1, axis.worst + 1):
        is_labelled = (rank - 1) % step == 0
        _line(axes, [axis.x(rank)] * 2, [0, -0.06 if is_labelled else -0.035])
        if is_labelled:
            _text(axes, axis.x(rank), -0.08, str(rank), ha="center", va="bottom")


def _draw_ruler(axes: "Axes", left: float, length: float, cd: float) -> float:
    y = -0.29
    _line(axes, [left, left + length], [y, y], linewidth=0.9, marker="|", markersize=4, gid="ruler")
    _text(axes, left + length / 2, y - 0.04, f"CD = {cd:.3f}", ha="center", va="bottom")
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
    end = min(_BAR_END, axis.unit / 5)
    spans = [(min(xs) - end, max(xs) + end) for xs in positions]
    chosen = lanes(spans, gap=0.06)
    for number, (span, lane) in enumerate(zip(spans, chosen, strict=True)):
        _line(axes, span, [0.1 + lane * _LANE] * 2, gid=f"bar-{number}", **bar)
        # Dots show the members where the lines of close ranks crowd a bar's end.
        xs = positions[number]
        _line(axes, xs, [0.1 + lane * _LANE] * len(xs), gid=f"members-{number}", **_DOTS)
    return 0.1 + _LANE * (max(chosen, default=-1) + 1)
