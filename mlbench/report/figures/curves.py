"""Curves in panels, one panel a data set: for levels of a condition, sweeps and convergence alike."""

import math
from collections.abc import Sequence
from itertools import pairwise
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeVar

from mlbench.report.figures.style import current_page, inches, new_figure
from mlbench.spec.notation import format_value

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

Plot = TypeVar("Plot")

_NARROWEST_PANEL = 1.55  # inches
_TALLEST_PANEL = 1.9
_MOST_TICKS = _MOST_PANELS = 12


def in_figures(plots: Sequence[Plot]) -> list[Sequence[Plot]]:
    """Deal panels out to as many figures as they need."""
    return [plots[start : start + _MOST_PANELS] for start in range(0, len(plots), _MOST_PANELS)]


def panels(titles: Sequence[str], x_title: str, y_title: str) -> tuple["Figure", list["Axes"]]:
    """A titled plot for each title. Several take the page's width, in rows that are as full as can be."""
    width, n = inches(current_page().width), len(titles)
    n_rows = math.ceil(n / max(1, int(width / _NARROWEST_PANEL)))
    n_columns = math.ceil(n / n_rows)
    height = n_rows * min(0.85 * width / n_columns, _TALLEST_PANEL) + 0.15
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
