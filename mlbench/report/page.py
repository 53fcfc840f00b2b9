"""The pages that tables and figures are made for. Lengths are in TeX points, as each class reports them."""

from dataclasses import dataclass

from mlbench.errors import match_name

POINTS_PER_INCH = 72.27
_ABBREVIATED = ("Fig.", "Figs.")


@dataclass(frozen=True)
class Page:
    """One column's width, and the width and height of the text.

    Attributes
    ----------
    figure : the usual width of a figure.
    type_size : of the text in a figure, which follows the class's captions.
    is_times : the text is set in Times. Other fonts are taken to be no wider than Computer Modern.
    figure_words : how the text points to one figure, and to several.
    """

    column: float
    width: float
    height: float
    figure: float
    type_size: float
    is_times: bool = False
    figure_words: tuple[str, str] = ("Figure", "Figures")

    @property
    def has_columns(self) -> bool:
        return self.column < self.width


PAGES = {
    "article": Page(345, 345, 550, figure=345, type_size=9),
    "ieee": Page(252, 516, 672, figure=252, type_size=8, is_times=True, figure_words=_ABBREVIATED),
    "acm": Page(241.1, 506.2, 626, figure=241.1, type_size=8),
    "lncs": Page(347.1, 347.1, 549, figure=347.1, type_size=9, figure_words=_ABBREVIATED),
    # The page of report.tex, for a report that is read as it is.
    "a4": Page(483.6, 483.6, 731, figure=241.1, type_size=8),
}
# Without a template, tables fit an article's page, and figures the narrowest column.
ANY_PAGE = Page(345, 345, 550, figure=241.1, type_size=8)


def find_page(name: str | None) -> Page:
    return PAGES[match_name(name, PAGES, "paper")] if name else ANY_PAGE
