"""The posteriors of the Bayesian tests: a simplex over many data sets, and a density on one."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from mlbench.report.figures.curves import panels
from mlbench.report.figures.style import COLOURS, Drawing, small_size
from mlbench.report.tables.table import wrapped
from mlbench.stats import Chances, CorrelatedT, SignedRank

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HEIGHT = math.sqrt(3) / 2
_CORNERS = np.array([(1, 0), (0.5, _HEIGHT), (0, 0)])  # better, equal and worse


def posteriors(pairs: Mapping[tuple[str, str], Chances], rope: float) -> Drawing:
    titles = ["\n".join(wrapped(f"{a} against {b}", lambda line: len(line) <= 28)) for a, b in pairs]
    is_density = isinstance(next(iter(pairs.values())), CorrelatedT)
    figure, plots = panels(titles, "Mean lead" if is_density else "", "")
    for plot, chances in zip(plots, pairs.values(), strict=True):
        if isinstance(chances, CorrelatedT):
            _density(plot, chances, rope)
        elif isinstance(chances, SignedRank):
            _simplex(plot, chances)
    return figure


def _simplex(plot: "Axes", test: SignedRank) -> None:
    x, y = (test.draws @ _CORNERS).T
    plot.plot(x, y, ".", color=COLOURS[2], markersize=1.5, markeredgewidth=0, alpha=0.3, rasterized=True)
    plot.fill(*_CORNERS.T, fill=False, linewidth=0.6)
    for middle in (_CORNERS + np.roll(_CORNERS, 1, axis=0)) / 2:
        plot.plot(*np.transpose([middle, _CORNERS.mean(axis=0)]), color="0.4", linewidth=0.5)
    plot.text(1.05, -0.04, f"better {test.better:.2f}", ha="right", va="top", size=small_size())
    plot.text(0.5, _HEIGHT + 0.02, f"equal {test.equal:.2f}", ha="center", va="bottom", size=small_size())
    plot.text(-0.05, -0.04, f"worse {test.worse:.2f}", ha="left", va="top", size=small_size())
    plot.set(xlim=(-0.06, 1.06), ylim=(-0.16, _HEIGHT + 0.13), aspect="equal")
    plot.set_axis_off()


def _density(plot: "Axes", test: CorrelatedT, rope: float) -> None:
    plot.axvspan(-rope, rope, color="0.87", linewidth=0)
    if test.scale:
        low, high = min(test.mean - 4 * test.scale, -1.5 * rope), max(test.mean + 4 * test.scale, 1.5 * rope)
        x = np.union1d(np.linspace(low, high, 100), test.mean + test.scale * np.linspace(-4, 4, 81))
        plot.plot(
            x, (1 + ((x - test.mean) / test.scale) ** 2 / test.df) ** (-(test.df + 1) / 2), color=COLOURS[2]
        )
    else:
        plot.plot([test.mean] * 2, [0, 1], color=COLOURS[2])
    chances = f"{test.worse:.2f} | {test.equal:.2f} | {test.better:.2f}"
    plot.text(0.5, 0.98, chances, ha="center", va="top", size=small_size(), transform=plot.transAxes)
    plot.set(ylim=(0, 1.2), yticks=[])
    plot.spines["left"].set_visible(False)
    plot.locator_params(axis="x", nbins=4)
