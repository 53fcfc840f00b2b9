"""The look of every figure: the paper's column and type size, and series that differ without colour.

A figure is drawn inside `style(page)`, which the renderers enter. It then needs only `new_figure`, `series`
and `legend`. No text may be smaller than `small_size()`.
"""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeAlias

from mlbench.report.page import ANY_PAGE, POINTS_PER_INCH, Page

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Drawing: TypeAlias = "Figure"  # matplotlib is imported only when something is drawn

# Okabe and Ito's palette for colour-blind readers, without its pale yellow; dark and light take turns.
COLOURS = ("#000000", "#E69F00", "#0072B2", "#56B4E9", "#D55E00", "#CC79A7", "#009E73")
_MARKERS = "os^Dv<>PXph"
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
_LEAST_SIZE = 7
_TALLEST = 2.6  # inches, for a plot of the usual shape
# The first of these that is installed supplies the characters that matplotlib's own fonts lack.
_CJK_FONTS = (
    "Microsoft YaHei",
    "SimHei",
    "PingFang SC",
    "Arial Unicode MS",
    "WenQuanYi Zen Hei",
    "AR PL SungtiL GB",
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
)
_PAGE: ContextVar[Page] = ContextVar("page", default=ANY_PAGE)


@contextmanager
def style(page: Page | None = None) -> Iterator[None]:
    """Draw for this page, or for the one already chosen, whatever the user's matplotlibrc says."""
    import matplotlib.style
    from matplotlib.font_manager import fontManager

    token = _PAGE.set(page or _PAGE.get())
    size, installed = _PAGE.get().type_size, set(fontManager.get_font_names())
    settings = {
        "font.family": [
            "STIXGeneral",
            "DejaVu Sans",
            *[font for font in _CJK_FONTS if font in installed][:1],
        ],
        "mathtext.fontset": "stix",
        "font.size": size,
        "axes.titlesize": size,
        **dict.fromkeys(("xtick.labelsize", "ytick.labelsize", "legend.fontsize"), small_size()),
        **dict.fromkeys(("axes.linewidth", "xtick.major.width", "ytick.major.width"), 0.6),
        **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon"), False),
        "axes.formatter.useoffset": False,
        "lines.linewidth": 1,
        "lines.markersize": 3.5,
        "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
        "svg.hashsalt": "mlbench",
    }
    try:
        # These remark on a fallback font's missing bold face and odd tables, which no user can act on.
        with (
            matplotlib.style.context(["default", settings]),
            _quiet("matplotlib.font_manager"),
            _quiet("fontTools"),
        ):
            yield
    finally:
        _PAGE.reset(token)


def current_page() -> Page:
    return _PAGE.get()


def small_size() -> float:
    """The size of ticks, legends and figures within a plot."""
    return max(_LEAST_SIZE, current_page().type_size - 1)


def inches(points: float) -> float:
    """Rounded down, so that a figure is never wider than its column."""
    return math.floor(100 * points / POINTS_PER_INCH) / 100


def new_figure(aspect: float | None = None, *, wide: bool = False) -> "Figure":
    """An empty figure as wide as a column, or as the page. `aspect` is its height over its width."""
    from matplotlib.figure import Figure

    width = inches(current_page().width if wide else current_page().figure)
    height = width * aspect if aspect else min(0.72 * width, _TALLEST)
    return Figure(figsize=(width, height), layout="constrained")


def series(index: int) -> dict[str, Any]:
    """Arguments of `plot` for the series of this number. No two of the first 55 are alike in grey."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": _MARKERS[index % len(_MARKERS)],
        "linestyle": _DASHES[index % len(_DASHES)],
        "markerfacecolor": "white" if index % 2 else COLOURS[index % len(COLOURS)],
        "markeredgewidth": 0.8,
    }


def legend(figure: "Figure") -> None:
    """Name the first plot's series below the figure, in as many columns as fit. The figure grows for it."""
    axes = figure.axes[0]
    handles = [each for each in (*axes.lines, *axes.collections) if _is_labelled(each)]
    labels = [str(handle.get_label()) for handle in handles]
    entry = (max(map(len, labels), default=0) * 0.5 + 4) * small_size() / 72
    n_rows = math.ceil(len(labels) / max(1, int(figure.get_figwidth() / entry)))
    n_columns = math.ceil(len(labels) / max(1, n_rows))
    drawn = figure.legend(
        handles,
        labels,
        loc="outside lower center",
        ncols=max(1, n_columns),
        columnspacing=1,
        handlelength=2.6,
    )
    for text in drawn.get_texts():
        text.set_parse_math(False)
    figure.set_figheight(figure.get_figheight() + n_rows * 1.5 * small_size() / 72)


def write_in_cell(plot: "Axes", x: float, y: float, text: str, is_dark: bool) -> None:
    plot.text(
        x, y, text, ha="center", va="center", fontsize=small_size(), color="white" if is_dark else "black"
    )


def _is_labelled(artist: Any) -> bool:
    label = artist.get_label()  # that of an axis is a Text
    return isinstance(label, str) and bool(label) and not label.startswith(("_child", "_nolegend"))


@contextmanager
def _quiet(name: str) -> Iterator[None]:
    log = logging.getLogger(name)
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)
