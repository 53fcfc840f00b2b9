"""experiments.tex holds what fits a paper, and appendix.tex the rest."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from mlbench.report.analysis.results import Entry
from mlbench.report.analysis.sweeps import Surface, SweepResults
from mlbench.report.document import Document, Findings, plain_text
from mlbench.report.figures.style import style
from mlbench.report.findings import of_ablation
from mlbench.report.page import PAGES
from mlbench.report.paper.figures import curve_figures
from mlbench.report.paper.manuscript import manuscript
from mlbench.report.render import write_document
from mlbench.report.tables.table import Table, as_cell
from mlbench.spec.style import USUAL_MEASURES
from tests.report import made_up
from tests.report.tex import box_warnings, compiled, output_of, paper, sizes_of


def study():
    """11 methods on 8 data sets, with one ablation and one sweep."""
    main = replace(made_up.results(11, 8, measures=USUAL_MEASURES), title="Main results")
    ablation = replace(main.only(algorithms=made_up.ALGORITHMS[:3]), title="Ablation")
    axes, points = {"alpha": [2**-6, 2**-4, 2**-2]}, ablation.with_control(None)
    surfaces = [Surface("Ours", axes, points.only([name])) for name in main.datasets]
    return [main, ablation], [SweepResults("", main.style, surfaces)]


def tables(blocks):
    return {block.name: block for block in blocks if isinstance(block, Table)}


def texts(rows):
    return [[as_cell(cell).text for cell in row] for row in rows]


def test_a_usual_study_fits_four_ieee_pages_and_needs_no_appendix(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("paper.tex").write_text(paper("ieee", r"\section{Experiments}\input{report/experiments}"))
    write_document(
        Document("", [], manuscript=partial(manuscript, *study(), None)), "report", "ieee", ["pdf"]
    )
    compiled("paper.tex")
    log = compiled("paper.tex")
    assert (box_warnings(log), "Warning: Reference" in log) == ([], False)
    assert int(re.search(r"\((\d+) pages", log)[1]) <= 4
    assert min(sizes_of(r"[\da-z]", "paper.pdf")) >= 7  # the class sets captions in small capitals
    text = output_of("pdftotext", "paper.pdf", "-")
    assert text.count("±") > 11 * 8 * 5
    assert "appendix" not in text
    section = Path("report/experiments.tex").read_text("utf-8")
    assert (section.count("tables/paper-"), section.count(r"\includegraphics")) == (4, 2)

    Path("paper.tex").write_text(paper("ieee", r"\input{report/experiments}\input{report/appendix}"))
    compiled("paper.tex")
    assert not re.search("Warning: Reference|multiply", compiled("paper.tex"))
    assert "appendix" in output_of("pdftotext", "paper.pdf", "-")


def test_what_the_section_has_no_room_for_is_in_the_appendix():
    found = manuscript(
        [made_up.results(14, 12, measures=USUAL_MEASURES, control=None, diagrams=())], [], None, PAGES["lncs"]
    )
    shown = [section.title for section in tables(found.section)["results"].sections]
    assert "Average precision ↑" in shown
    assert len(shown) < len(tables(found.appendix)["stacked"].sections) == 5


def test_the_tables_of_tests_and_ablations_have_the_right_figures():
    """By hand: A, B and C score 0.9, 0.6 and 0.3 everywhere, and CD = 2.241 * sqrt(3 * 4 / (6 * 6))."""
    results = made_up.results(3, 6, measures=("f1", "hamming_loss"), control="A")
    entries = {
        (dataset, name): made_up.entry_of(made_up.made_up(dataset, name, [value] * 3))
        for dataset in results.datasets
        for name, value in {"A": 0.9, "B": 0.6, "C": 0.3}.items()
    }
    parts = [replace(results, entries=entries, title=title) for title in ("Main", "Ablation")]
    found = manuscript(parts, [], None, PAGES["ieee"]).section
    assert texts(tables(found)["main-tests"].all_rows) == [
        ["A", "1.00", "3.00", ""],
        ["B", "2.00", "2.00", "6/0/6"],
        ["C", "3.00 ●", "1.00 ○", "6/0/6"],
        ["Friedman F", "∞", "∞", ""],
        ["p", "<0.001", "<0.001", ""],
        ["CD", "1.29", "1.29", ""],
    ]
    rows = tables(found)["ablation-results"].all_rows
    assert texts(rows)[2] == ["C", "0.300", "0.300", "6/0/6"]
    assert [[cell.bold for cell in row[1:3]] for row in rows] == [
        [True, False],
        [False, False],
        [False, True],
    ]
    said = [plain_text(each) for block in found if isinstance(block, Findings) for each in block.sentences]
    assert (
        "By the Bonferroni-Dunn test, A is significantly better than C on F1; worse than C on Hamming loss."
        in said
    )


def test_a_variant_without_results_is_not_called_equal():
    results = made_up.results(3, 2)
    unrun = {cell: Entry() for cell in results.entries if cell[1] == "ML-kNN"}
    said = " ".join(map(plain_text, of_ablation(replace(results, entries=results.entries | unrun), [])))
    assert "OMKMC-GK-EW" in said
    assert "ML-kNN" not in said


def test_the_experiment_file_moves_parts_and_whole_comparisons(cli, project, inline):
    text = """
        datasets = ["a.npz", "b.npz"]
        cv = 2
        measures = ["f1"]
        algorithms = ["ml-knn", "prior"]
        place = { parameters = "section", diagrams = "appendix" }
        [[comparisons]]
        title = "Main"
        [[comparisons]]
        title = "Aside"
        condition = "hide=0,0.5"
        place = "appendix"
        """
    Path("paper.toml").write_text(text)
    cli("run", "paper.toml")
    cli("report", "paper.toml", "--out", "out", "--figures", "pdf")
    section, appendix = (Path("out", name).read_text("utf-8") for name in ("experiments.tex", "appendix.tex"))
    assert re.findall(r"tables/paper-([\w-]+)", section) == [
        "data-sets",
        "parameters",
        "main-results",
        "main-tests",
    ]
    assert re.findall(r"\\subsection\{(.*)\}", section + appendix) == ["Setup", "Main", "Aside"]
    assert (r"\includegraphics" in section, "Aside" in section) == (False, False)
    assert {"fig:paper-main-nemenyi", "fig:paper-aside-curves"} <= set(
        re.findall(r"\\label\{(.*)\}", appendix)
    )
    Path("out/supplement.tex").write_text(paper("lncs", r"\input{appendix}"))
    compiled("supplement.tex", "out")
    assert "Warning: Reference" not in compiled("supplement.tex", "out")


@pytest.mark.parametrize("place", ['"annex"', '{ diagram_s_x = "appendix" }', "true"])
def test_an_unknown_part_or_place_is_refused(cli, place):
    Path("paper.toml").write_text(f'datasets = ["yeast"]\nalgorithms = ["br"]\nplace = {place}')
    assert "place" in cli("run", "paper.toml", status=2).stderr


def test_a_lone_curve_has_its_band_so_that_noise_does_not_look_like_a_peak():
    [surface, *_] = study()[1][0].surfaces
    means, spreads = surface.means("hamming_loss"), surface.spreads("hamming_loss")
    lines = {"hamming_loss": {surface.dataset: {"Ours": means}}}
    [figure] = curve_figures(lines, "alpha", [1, 2, 3], "curves", "", surface)
    with style(PAGES["ieee"]):
        low, high = figure.draw().axes[0].get_ylim()
    assert low < (means - spreads).min() < means.min() < (means + spreads).max() < high
