"""Figures as PDF, SVG and PNG, with the same bytes every time."""

import io
import logging
import warnings
from collections.abc import Iterable
from dataclasses import dataclass

from mlbench.report.document import Figure
from mlbench.report.figures.style import style
from mlbench.report.page import ANY_PAGE, POINTS_PER_INCH, Page

logger = logging.getLogger(__name__)

FORMATS = ("pdf", "svg", "png")
_WITHOUT_DATES = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}


@dataclass(frozen=True)
class Pictures:
    """A figure's file in each format, and its size in points."""

    files: dict[str, bytes]
    width: float
    height: float


def pictures(figure: Figure, formats: Iterable[str] = FORMATS, page: Page = ANY_PAGE) -> Pictures:
    """Draw a figure once, and save it in each format."""
    files = {}
    with style(page), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        drawing = figure.draw()
        for kind in sorted(formats):
            stream = io.BytesIO()
            drawing.savefig(stream, format=kind, dpi=200, metadata=_WITHOUT_DATES[kind])
            files[kind] = stream.getvalue()
    # matplotlib repeats a warning, such as that of a character which no font has, at every drawing.
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        logger.warning("Figure %s: %s", figure.name, message)
    width, height = drawing.get_size_inches() * POINTS_PER_INCH
    return Pictures(files, width, height)
