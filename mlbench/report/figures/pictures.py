"""Figures as PDF, SVG and PNG, in one style and with the same bytes every time."""

import io
import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from mlbench.report.document import Figure

logger = logging.getLogger(__name__)

FORMATS = ("pdf", "svg", "png")

# The first of these that is installed supplies the characters that matplotlib's own font lacks.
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
_WITHOUT_DATES = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}


@contextmanager
def style() -> Iterator[None]:
    """Draw with the report's settings, whatever the user's matplotlibrc says."""
    import matplotlib.style
    from matplotlib.font_manager import fontManager

    installed = set(fontManager.get_font_names())
    settings = {
        "font.family": ["DejaVu Sans", *[font for font in _CJK_FONTS if font in installed][:1]],
        "font.size": 8,
        "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
        "svg.hashsalt": "mlbench",
    }
    # These remark on a fallback font's missing bold face and odd tables, which no user can act on.
    with (
        matplotlib.style.context(["default", settings]),
        _quiet("matplotlib.font_manager"),
        _quiet("fontTools"),
    ):
        yield


@contextmanager
def _quiet(name: str) -> Iterator[None]:
    log = logging.getLogger(name)
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)


def pictures(figure: Figure, formats: Sequence[str] = FORMATS) -> dict[str, bytes]:
    """Draw a figure once, and return its file in each format."""
    files = {}
    with style(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        drawing = figure.draw()
        for kind in formats:
            stream = io.BytesIO()
            drawing.savefig(stream, format=kind, dpi=200, metadata=_WITHOUT_DATES[kind])
            files[kind] = stream.getvalue()
    # matplotlib repeats a warning, such as that of a character which no font has, at every drawing.
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        logger.warning("Figure %s: %s", figure.name, message)
    return files
