"""Reports in the publishers' own classes."""

import re
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from mlbench.report.page import PAGES
from mlbench.report.render import write_document
from mlbench.report.render.latex_table import floats as latex
from mlbench.report.render.latex_text import Typesetter
from mlbench.report.tables.measures import measure_table, stacked_table
from mlbench.resources import BUNDLED
from tests.report import made_up
from tests.report.tex import CLASSES, box_warnings, compiled, output_of, paper, require_class, sizes_of


@cache
def all_sizes():
    """4, 9 and 45 algorithms on 4 and 27 data sets, and the widest cells in the longest table."""
    parts = [
        made_up.results(k, n, diagrams=("nemenyi",) if n == 27 else ()) for k in (4, 9, 45) for n in (4, 27)
    ]
    measures = ("f1", "hamming_loss", "macro_f1")
    parts.append(made_up.results(9, 27, layout="stacked", ranks=True, measures=measures, diagrams=()))
    parts.append(made_up.results(45, 1, measures=(*measures, "average_precision", "subset_accuracy")))
    return made_up.document(*(replace(part, title=f"Part {n}") for n, part in enumerate(parts)))


@pytest.mark.parametrize("template", CLASSES)
@pytest.mark.slow
def test_all_stays_within_the_margins_at_seven_points_or_more(template, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lengths = r"\typeout{LENGTHS \the\columnwidth\space\the\textwidth\space\the\textheight}"
    Path("paper.tex").write_text(
        paper(template, rf"Text.\par{lengths}\input{{report/experiments}}\input{{report/appendix}}")
    )
    write_document(all_sizes(), "report", template, ["pdf"])
    log = compiled("paper.tex")
    page, measured = PAGES[template], re.search(r"LENGTHS (.*)pt (.*)pt (.*)pt", log).groups()
    assert list(map(float, measured)) == pytest.approx([page.column, page.width, page.height], abs=0.2)
    assert box_warnings(log) == []
    sizes = sizes_of(r"\d\.\d\d", "paper.pdf")
    assert min(sizes) >= 7
    assert (
        output_of("pdftotext", "paper.pdf", "-").count("±") >= (4 + 9 + 45) * (4 + 27) + 9 * 27 * 3 + 45 * 5
    )
    for figure in Path("report/figures").iterdir():
        [fonts] = re.findall(r"^-+ .*?\n(.*)", output_of("pdffonts", figure), re.DOTALL | re.MULTILINE)
        assert figure.suffix == ".pdf"
        assert all(re.search(r"TrueType +\S+ +yes", line) for line in fonts.splitlines())


def test_a_table_takes_a_column_then_the_page_then_panels():
    def shape(n_algorithms, **style):
        source = latex(
            measure_table(made_up.results(n_algorithms, 4, **style), "f1", "f1"), Typesetter(PAGES["ieee"])
        )
        return re.match(r"\\begin\{(.*)\}", source)[1], source.count(r"\toprule"), source.count(r"\label")

    assert shape(3) == shape(4, std=False) == ("table", 1, 1)
    assert shape(9) == ("table*", 1, 1)
    assert shape(12) == ("table*", 2, 1)


def test_a_long_stacked_table_breaks_between_measures():
    results = made_up.results(4, 27, measures=("f1", "hamming_loss", "macro_f1"))
    floats = latex(stacked_table(results, "all"), Typesetter(PAGES["lncs"])).split(r"\end{table}")[:-1]
    assert [(each.count(r"\itshape"), each.count("Average rank")) for each in floats] == [(1, 1)] * 3
    assert ["(continued)" in each for each in floats] == [False, True, True]


def test_the_example_paper_is_what_one_report_gives_and_compiles_without_a_warning(cli):
    """If the files differ, run the commands at the head of examples/paper/paper.tex."""
    require_class("IEEEtran")
    example = BUNDLED / "examples" / "paper"
    shutil.copy(example / "paper.tex", ".")
    cli("import", BUNDLED / "results" / "lsffsl" / "folds.csv")
    cli("report", example / "experiment.toml", "--paper", "ieee", "--figures", "pdf", "--out", "report")
    for name in (
        "experiments.tex",
        "setup.tex",
        "references.bib",
        "appendix.tex",
        "tables/paper-results.tex",
        "tables/parameters.tex",
    ):
        assert Path("report", name).read_text("utf-8") == (example / "report" / name).read_text("utf-8")
    compiled("paper.tex")
    assert "Warning" not in output_of("bibtex", "paper")
    compiled("paper.tex")
    assert re.findall(".*(?:Warning|erfull).*", compiled("paper.tex")) == []
    assert "Type 3" not in output_of("pdffonts", "paper.pdf")
