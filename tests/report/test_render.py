import shutil
import subprocess
from html.parser import HTMLParser

import pytest

from mlbench.report.document import Bullets, Document, Figure, Heading, Paragraph
from mlbench.report.figures import diagrams
from mlbench.report.render import standalone, to_markdown, write_document
from mlbench.report.render.latex_table import floats
from mlbench.report.render.latex_text import Typesetter
from mlbench.report.tables.table import Cell, Table
from tests.report.tex import compiled

AWKWARD = ["[a]_b%&#|<\\", "*$x^2$~{y}", "<script>--&amp;", "多标签"]
SMALL = Table(
    "f1",
    "F1 ↑",
    "Mean ± std.",
    ["Data", "A", "n"],
    [["007", Cell("0.80 ± 0.01 ●", bold=True), "1.50"]],
    [["Rank", "1", "2"]],
    ["A note."],
    number="4",
)


def awkward_document():
    table = Table(
        "../多 a%b",
        AWKWARD[0],
        AWKWARD[1],
        AWKWARD,
        [AWKWARD[k:] + AWKWARD[:k] for k in range(4)],
        notes=AWKWARD,
    )
    figure = Figure("d", AWKWARD[0], lambda: diagrams.draw(diagrams.Diagram({AWKWARD[0]: 1, AWKWARD[1]: 2})))
    symbols = Paragraph('± ↑ ↓ ● ○ – — ≥ ≤ α λ Δ χ² 2⁻⁴ ∞ − × é š " ` \x07 Ж ☃')
    return Document(
        AWKWARD[2], [Heading(AWKWARD[0]), symbols, Bullets(AWKWARD), Bullets([]), table, figure, SMALL]
    )


def test_markdown_table():
    assert to_markdown.table(SMALL) == (
        "**Table 4. F1 ↑.** Mean ± std.\n\n"
        "| Data   | A                 |    n |\n"
        "|:-------|:------------------|-----:|\n"
        "| 007    | **0.80 ± 0.01 ●** | 1.50 |\n"
        "| Rank   | 1                 |    2 |\n\n"
        "A note.\n"
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("one_error br[C=1] p < 0.05 R&D #1", "one_error br[C=1] p < 0.05 R&D #1"),
        ("_a_ *b* `c` $d$ ~e~", r"\_a\_ \*b\* \`c\` \$d\$ \~e\~"),
        ("a|b\\\nc", r"a\|b\\ c"),
        ("<img src=x> &lt; [a](b)", r"\<img src=x> \&lt; [a\](b)"),
        ("# a", r"\# a"),
        ("1. a", r"1\. a"),
        ("- a", r"\- a"),
        ("0.5 a", "0.5 a"),
    ],
)
def test_markdown_keeps_text_as_text(text, expected):
    assert to_markdown.document(Document("T", [Paragraph(text)])) == f"# T\n\n{expected}\n"


def test_html_keeps_text_as_text_and_needs_no_other_file():
    texts, tags = [], []
    parser = HTMLParser()
    parser.handle_data = texts.append
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(standalone(awkward_document(), "html"))
    assert all(texts.count(text) >= 7 for text in AWKWARD)
    assert [(tag, attributes) for tag, attributes in tags if tag in ("script", "link")] == [("script", {})]
    assert [attributes["src"][:5] for tag, attributes in tags if tag == "img"] == ["data:"]
    assert "<td><b>0.80 ± 0.01 ●</b></td>" in standalone(Document("T", [SMALL]), "html")


def test_ragged_table_and_repeated_name_are_refused():
    with pytest.raises(ValueError, match="2 columns"):
        Table("t", "", "", ["a", "b"], [["a"]])
    with pytest.raises(ValueError, match="named 'f1'"):
        Document("", [SMALL, SMALL])


def test_same_document_gives_the_same_bytes(tmp_path, monkeypatch):
    def written(folder, clock):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", clock)
        write_document(awkward_document(), folder)
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}

    first = written(tmp_path / "first", "0")
    assert first == written(tmp_path / "second", "1000000")
    assert len(first) == 11
    assert {"README.md", "report.tex", "report.html", "tables/f1.tex", "tables/f1.md", "figures/d.svg"} < set(
        first
    )


@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
def test_document_compiles_and_fits_the_page(tmp_path, engine):
    wide = Table("wide", "Wide", "", ["Algorithm"] * 20, [["0.812 ± 0.010"] * 20])
    long = Table("long", "Long", "", ["n", "Claim"], [[str(n), "Some long text. " * 20] for n in range(60)])
    many = [Table(f"t{k}", "One of many", "", ["a"], [["b"]] * (k % 2)) for k in range(100)]
    write_document(Document("T", [*awkward_document().blocks, wide, long, *many]), tmp_path)
    log = compiled("report.tex", tmp_path, engine)
    assert "Overfull" not in log
    assert "too large" not in log
    if shutil.which("pdftotext"):
        text = subprocess.run(
            ["pdftotext", "-enc", "UTF-8", "report.pdf", "-"], cwd=tmp_path, capture_output=True
        ).stdout
        expected = [
            *AWKWARD[:3],
            "Table 4: F1",
            "(continued)",
            AWKWARD[3] if engine == "xelatex" else "(U+591A)",
        ]
        assert [part for part in expected if part not in text.decode()] == []


def test_a_paragraph_of_long_names_stays_within_the_margin(tmp_path):
    paragraphs = [Paragraph("On " * n + ", ".join(["3sources_bbc1000_by_topic"] * 12)) for n in range(12)]
    write_document(Document("T", paragraphs), tmp_path)
    assert "Overfull" not in compiled("report.tex", tmp_path)


def test_table_needs_only_booktabs_and_graphicx(tmp_path):
    table = Table("t", "χ² ↑", '"α" `', AWKWARD[:3], [AWKWARD[:3]] * 2, [AWKWARD[:3]], ["Note ●"])
    preamble = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text(
        preamble + floats(table, Typesetter()) + r"\end{document}", encoding="utf-8"
    )
    assert "Overfull" not in compiled("paper.tex", tmp_path)
