"""Figures take their paper's width and type size, and do not rely on colour."""

import pytest
from matplotlib.text import Text

from mlbench.report.figures import diagrams
from mlbench.report.figures.style import legend, new_figure, series, style
from mlbench.report.page import PAGES, POINTS_PER_INCH
from tests.report.made_up import ALGORITHMS


def curves():
    figure = new_figure()
    axes = figure.add_subplot(xlabel="x", title="y")
    for index, name in enumerate(["_mine $5", *ALGORITHMS[:8]]):
        axes.plot([index, 0], label=name, **series(index))
    legend(figure)
    return figure


def diagram(names, **more):
    return diagrams.draw(diagrams.Diagram({name: rank for rank, name in enumerate(names, 1)}, cd=1, **more))


@pytest.mark.parametrize("template", ["article", "ieee", "acm", "lncs"])
def test_figures_fill_a_column_or_the_page_and_no_text_is_small_or_cut(template):
    page = PAGES[template]
    with style(page):
        drawn = [
            (curves(), page.column),
            (diagram(ALGORITHMS[:3]), page.column),
            (diagram(ALGORITHMS), page.width),
        ]
        for figure, width in drawn:
            figure.draw_without_rendering()
            assert width - 1 < figure.get_figwidth() * POINTS_PER_INCH <= width
            sizes = {
                text.get_fontsize() for text in figure.findobj(Text) if text.get_text() and text.get_visible()
            }
            assert 7 <= min(sizes) <= max(sizes) <= page.type_size
        [key] = drawn[0][0].legends
        assert key.get_texts()[0].get_text() == "_mine $5"
        assert key.get_window_extent().width <= drawn[0][0].bbox.width


def test_series_differ_without_their_colours():
    looks = [(each["marker"], each["linestyle"]) for each in map(series, range(55))]
    assert len(set(looks)) == 55
    assert len({marker for marker, _ in looks[:11]}) == 11


def test_a_diagram_draws_a_latex_form_only_if_it_can():
    forms = {"A": r"Ours ($\lambda = 0$)", "B": r"\textsc{B}", "C": r"$\nosuchsymbol$"}
    texts = {text.get_text() for text in diagram("ABC", latex=forms).axes[0].texts}
    assert {forms["A"], "B", "C"} <= texts
