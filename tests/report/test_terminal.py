import re

import click
import pytest
from rich.cells import cell_len

from mlbench.report.document import Document, Notice
from mlbench.report.render import for_stdout, standalone, to_terminal
from mlbench.report.tables.summary import summary_text
from mlbench.report.tables.table import Table
from tests.report import made_up

FIGURE = re.compile(r"\d\.\d{3} ?± ?\d\.\d{3}")


@pytest.fixture
def terminal(monkeypatch):
    def enter(columns):
        monkeypatch.setattr("sys.stdout.isatty", lambda: True)
        monkeypatch.setenv("COLUMNS", str(columns))

    return enter


@pytest.mark.parametrize("width", [40, 80, 200])
@pytest.mark.parametrize("layout", ["measures", "datasets", "stacked"])
def test_every_figure_is_there_whole_and_no_line_is_too_long(terminal, width, layout):
    document = made_up.document(made_up.results(9, 4, layout=layout, measures=("f1", "average_precision")))
    piped = for_stdout(document)
    assert piped == standalone(document)
    terminal(width)
    text = click.unstyle(for_stdout(document))
    assert max(map(cell_len, text.splitlines())) <= width
    assert "|" not in text
    assert "**" not in text
    assert sorted(FIGURE.findall(text.replace(" ± ", "±"))) == sorted(
        FIGURE.findall(piped.replace(" ± ", "±"))
    )
    assert for_stdout(document, "markdown") == piped


def test_a_runs_five_measures_fit_80_columns(terminal):
    measures = ("hamming_loss", "one_error", "coverage", "ranking_loss", "average_precision")
    results = made_up.results(3, 4, measures=measures).only(datasets=["yeast", "chd_49"])
    terminal(80)
    lines = [line for line in click.unstyle(summary_text([results])).splitlines() if FIGURE.search(line)]
    assert len(lines) == 6
    assert len({tuple(found.start() for found in FIGURE.finditer(line)) for line in lines}) == 1


def test_text_stays_text_and_wide_characters_line_up():
    table = Table("t", "", "", ["[bold]a", "b"], [["多标签", "x"], [":smile:\x1b[31m", "y"]])
    text = to_terminal.text(Document("", [table, Notice("[red]Mind.")]).blocks, 80)
    assert "\x1b[31m" not in text
    lines = click.unstyle(text).splitlines()
    assert all(any(part in line for line in lines) for part in ("[bold]a", ":smile:", "[red]Mind."))
    assert len({cell_len(line) for line in lines if line.endswith(("x", "y"))}) == 1
