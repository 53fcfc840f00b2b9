"""Names for the points of a crowded plot, placed so that none can be taken for another point's."""

import itertools
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from mlbench.arrays import Array
from mlbench.report.figures.style import small_size

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.transforms import Bbox

# In points. A name beyond the first distance gets a line to its marker.
_DISTANCES = (3.5, 9, 15, 22, 30, 40)
_MARKER, _CLEARANCE = 2, 6
_ANGLES = np.radians([0, 180, 90, 270, 45, 135, 315, 225, 20, 160, 340, 200, 70, 110, 290, 250])


def name_points(plot: "Axes", points: Mapping[str, tuple[float, float]], *drawn: Array) -> None:
    """Each name, in turn, takes the nearest free place. One that finds none is left out.

    Each of `drawn` has the corners of a line that no name may cross.
    """
    from matplotlib.path import Path
    from matplotlib.transforms import Bbox

    plot.figure.draw_without_rendering()  # type: ignore[union-attr]
    unit = plot.figure.dpi / 72
    centres = dict(zip(points, plot.transData.transform(list(points.values())) / unit, strict=True))
    frame = Bbox(plot.bbox.get_points() / unit)
    lines = [Path(plot.transData.transform(line) / unit) for line in drawn]
    names: list[Bbox] = []
    for name, centre in centres.items():
        text = plot.annotate(name, points[name], (0, 0), textcoords="offset points", parse_math=False)
        text.set(fontsize=small_size(), ha="center", va="center", in_layout=False)
        others = [each for other, each in centres.items() if other != name]
        near, markers = ([Bbox([each - pad, each + pad]) for each in others] for pad in (_CLEARANCE, _MARKER))
        for step, box in _places(centre, np.divide(text.get_window_extent().size, unit)):
            is_beside = np.hypot(*step) < _DISTANCES[1] - 1
            leader = Path([centre + step * _MARKER / np.hypot(*step), centre + step])
            if (
                frame.contains(*box.min)
                and frame.contains(*box.max)
                and not box.padded(1.5, 0.3).count_overlaps(names)
                and not box.count_overlaps(near if is_beside else markers)
                and not any(each.intersects_bbox(box, filled=False) for each in lines)
                and (is_beside or not any(map(leader.intersects_bbox, (*names, *markers))))
            ):
                text.set_position(tuple(box.get_points().mean(axis=0) - centre))
                names.append(box)
                if not is_beside:
                    lines.append(leader)
                    ends = plot.transData.inverted().transform(np.asarray(leader.vertices) * unit)
                    plot.plot(*ends.T, color="0.55", linewidth=0.4, zorder=1, scalex=False, scaley=False)
                break
        else:
            text.remove()


def _places(centre: Array, size: Array) -> Iterator[tuple[Array, "Bbox"]]:
    """Steps away from a point, nearest first, each with the box that begins there."""
    from matplotlib.transforms import Bbox

    for distance, angle in itertools.product(_DISTANCES, _ANGLES):
        direction = np.array([np.cos(angle), np.sin(angle)])
        middle = centre + distance * direction + np.sign(direction.round(1)) * size / 2
        yield distance * direction, Bbox([middle - size / 2, middle + size / 2])
