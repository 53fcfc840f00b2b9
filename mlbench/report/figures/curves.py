"""Curves in panels, one panel a data set: for levels of a condition, sweeps and convergence alike."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from mlbench.report.figures.style import current_page, inches, legend, new_figure, series
from mlbench.spec.notation import format_value

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

Plot = TypeVar("Plot")

_NARROWEST_PANEL = 1.38  # inches
_PANEL_HEIGHT = 1.5
_MOST_TICKS = _MOST_PANELS = 12


@dataclass(frozen=True)
class Curves:
    """One panel. A line has a value for each place along the axis, or a single one, which is drawn level."""

    title: str
    y_title: str
    lines: Mapping[str, ArrayLike]
    spread: Any = None  # of a lone line, which would otherwise fill its panel however little it moves

    @property
    def is_empty(self) -> bool:
        return all(np.isnan(line).all() for line in self.lines.values())


def draw_curves(plotted: Sequence[Curves], x_title: str, values: Sequence[Any]) -> "Figure":
    """The panels have the same lines, and share one legend."""
    run = [each.y_title for each in plotted].count(plotted[0].y_title)
    figure, plots = panels([each.title for each in plotted], x_title, "", run=run)
    for number, (plot, curves) in enumerate(zip(plots, plotted, strict=True)):
        if plot.get_subplotspec().is_first_col() or curves.y_title != plotted[number - 1].y_title:  # type: ignore[union-attr]
            plot.set_ylabel(curves.y_title, parse_math=False)
        places = place_values(plot.xaxis, values, room=26 if plotted[1:] else 40)
        for index, (name, line) in enumerate(curves.lines.items()):
            look: dict[str, Any] = series(index) | ({} if np.ndim(line) else {"marker": ""})
            plot.plot(places, np.broadcast_to(line, len(places)), label=name, **look)
            if curves.spread is not None:
                plot.fill_between(
                    places, line - curves.spread, line + curves.spread, color="0.87", label="± std"
                )
    legend(figure)
    return figure


def as_exponents(title: str, values: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    """An axis of powers as one of their exponents, which a small panel can print at full size.

    >>> as_exponents("C", [2**-6, 0.25, 4]), as_exponents("k", [1, 2, 4])
    (('log₂ C', [-6, -2, 2]), ('k', [1, 2, 4]))
    """
    if not all(label.startswith("$") for label in tick_labels(values)) or not _are_numbers(values):
        return title, values
    base = _base_of(values)
    return f"log{'₂' if base == 2 else '₁₀'} {title}", [
        round(math.log(value, base or 10)) for value in values
    ]


def in_figures(plots: Sequence[Plot], most: int = _MOST_PANELS) -> list[Sequence[Plot]]:
    """Deal panels out to as many figures as they need."""
    return [plots[start : start + most] for start in range(0, len(plots), most)]


def panels(
    titles: Sequence[str], x_title: str, y_title: str, narrowest: float = _NARROWEST_PANEL, run: int = 0
) -> tuple["Figure", list["Axes"]]:
    """A titled plot for each title. Several take the page's width, in rows that are as full as can be.

    Plots that belong together in runs of `run` share their rows, where that can be done.
    """
    width, n = inches(current_page().width), len(titles)
    most = max(1, int(width / narrowest))
    aligned = [k for k in range(2, min(most, n) + 1) if 1 < run < n and not (k % run and run % k)]
    n_columns = max(aligned, default=math.ceil(n / math.ceil(n / most)))
    n_rows = math.ceil(n / n_columns)
    height = min(n_rows * _PANEL_HEIGHT, 0.7 * inches(current_page().height)) + 0.15
    figure = new_figure(height / width, wide=True) if n > 1 else new_figure()
    plots = [figure.add_subplot(n_rows, n_columns, number + 1) for number in range(n)]
    for number, (plot, title) in enumerate(zip(plots, titles, strict=True)):
        plot.set_title(title, parse_math=False)
        plot.set_xlabel(x_title if number + n_columns >= n else "", parse_math=False)
        plot.set_ylabel("" if number % n_columns else y_title, parse_math=False)
        plot.locator_params(nbins=5)
    return figure, plots


def place_values(axis: "Axis", values: Sequence[Any], room: int = 40, to_scale: bool = True) -> list[float]:
    """Tick the values, and return where they stand. `room` is how many characters fit along the axis.

    Numbers stand to scale if their ticks then keep apart. Powers and words stand at equal steps.
    """
    labels, places = tick_labels(values), [float(number) for number in range(len(values))]
    if to_scale and _are_numbers(values) and not _base_of(values) and len(values) > 1:
        gaps = [after - before for before, after in pairwise(values)]
        if min(gaps) >= max(gaps) / 4:
            places = [float(value) for value in values]
    longest = max(len(label.strip("$").replace("^{", "").replace("}", "")) for label in labels)
    is_numeric = _are_numbers(values)
    step = math.ceil(
        len(values) / (min(_MOST_TICKS, max(2, room // (longest + 1))) if is_numeric else _MOST_TICKS)
    )
    upright = axis.axis_name == "x" and not is_numeric and len(labels[::step]) * longest > room  # type: ignore[attr-defined]
    labels = [label.replace("-", "−") if is_numeric and "$" not in label else label for label in labels]
    axis.set_ticks(places[::step], labels[::step], parse_math=is_numeric, rotation=90 if upright else 0)
    return places


def tick_labels(values: Sequence[Any]) -> list[str]:
    """One style for the whole axis: all powers of one base, or all plain numbers.

    >>> tick_labels([2**-6, 0.25, 4]), tick_labels([0, 2**-6, 0.3]), tick_labels([1, 10, 100])
    (['$2^{-6}$', '$2^{-2}$', '$2^{2}$'], ['0', '0.015625', '0.3'], ['1', '10', '100'])
    """
    if not _are_numbers(values):
        return list(map(format_value, values))
    plain = [f"{value:.12f}".rstrip("0").rstrip(".") for value in values]
    if (base := _base_of(values)) and max(map(len, plain)) > 3:
        return [f"${base}^{{{round(math.log(value, base))}}}$" if value else "0" for value in values]
    return plain if max(map(len, plain)) < 10 else [f"{value:.2e}" for value in values]


def _are_numbers(values: Sequence[Any]) -> bool:
    return all(isinstance(value, Real) and not isinstance(value, bool) for value in values)


def _base_of(values: Sequence[float]) -> int | None:
    """2 or 10, if all values but 0 are whole powers of it."""
    positive = [value for value in values if value]
    if len(positive) < 2 or min(positive) < 0:
        return None
    return next(
        (base for base in (2, 10) if all(round(math.log(each, base), 9).is_integer() for each in positive)),
        None,
    )
