"""setup.tex, the table of parameters and references.bib say what the rows say."""

import re
from pathlib import Path

import pytest

from mlbench.algorithms.registry import index
from mlbench.data import catalogue
from mlbench.report import references
from mlbench.store.database import Store
from tests.report.tex import compiled, output_of, paper
from tests.toys import made_up

YEAST = {"rows": 2417, "features": 103, "labels": 14, "cardinality": 4.2}
SEARCHED = {"search": "fast", "select": "f1", "chosen": {"k": 1}, "on_edge": ["k"], "search_key": "s"}


def written(name):
    return Path("out", name).read_text(encoding="utf-8")


@pytest.fixture
def report(cli):
    for dataset, more in (("yeast", {"data_summary": YEAST}), ("emotions", {"scaling": "minmax"})):
        more |= {"stratify": True, "versions": "mlbench 9.9, Python 3"}
        knn = made_up(dataset, "ml-knn", [0.5, 0.6], parameters={"k": 1, "s": 2**-6}, **SEARCHED, **more)
        Store("results").save([*knn, *made_up(dataset, "My_own", [0.6, 0.8], **more)])
    return lambda *more: cli("report", "--measure", "f1", "--out", "out", "--figures", "pdf", *more)


def test_the_setup_states_what_was_used_and_cites_no_more(report):
    report("--control", "My_own", "--test", "corrected-t", "--alpha", 0.1)
    setup = written("setup.tex")
    for words in (
        r"ML-kNN~\cite{mlbench:zhang2007mlknn} and My\_own on 2 data sets",
        r"emotions and yeast~\cite{mlbench:elisseeff2001kernel}",  # this emotions is not the catalogue's
        "min-max scaled for emotions, and otherwise not scaled",
        "stratified 2-fold cross-validation (seed 0)",
        "ML-kNN is tuned for F1 by a search of at most 25 grid points",
        "Nadeau and Bengio's corrected t-test",
        "~=~0.1",
        "mlbench 9.9",
    ):
        assert words in setup
    cited = {key for keys in re.findall(r"\\cite\{(.*?)\}", setup) for key in keys.split(",")}
    assert cited == set(re.findall(r"@\w+\{(.*),", written("references.bib")))
    report("--dataset", "yeast")
    assert not re.search("t-test|Friedman|min-max", written("setup.tex") + written("references.bib"))


def test_warnings_reach_the_terminal_and_the_page_but_not_latex(report):
    Store("results").save(
        made_up("emotions", "Broken", [0, 0], error="it broke", stratify=True, scaling="minmax")
    )
    stderr = report("--control", "My_own").stderr
    typeset = "".join(path.read_text(encoding="utf-8") for path in Path("out").rglob("*.tex"))
    for words in ("edge of the grid", "it broke", "Rank tests need"):
        assert words in stderr
        assert words in written("report.html")
        assert words not in typeset
    captions = re.findall(r"\\caption\{(.*)\}", typeset)
    assert max(len(re.findall(r"\.(?: |$)", caption)) for caption in captions) == 2


def test_every_citation_gives_an_entry_of_its_own_that_bibtex_takes(tmp_path):
    citations = [each.citation for each in (*index().values(), *catalogue.entries().values())]
    works = [work for citation in citations for work in references.parsed(citation)]
    by_key = {work.key: work for work in works}
    assert all(by_key[work.key] == work for work in works)
    assert [work.fields for work in works if "author" not in work.fields] == []
    (tmp_path / "all.bib").write_text(references.bibliography(by_key.values()), encoding="ascii")
    (tmp_path / "paper.tex").write_text(paper("ieee", r"Text.\nocite{*}\bibliography{all}"))
    compiled("paper.tex", tmp_path)
    assert "Warning" not in output_of("bibtex", "paper", folder=tmp_path)
    compiled("paper.tex", tmp_path)


def test_a_citation_of_another_form_stands_whole():
    [work] = references.parsed("Ames & Bor, notes of 1999")
    assert r"note = {Ames \& Bor, notes of 1999}" in references.bibliography([work])
    assert references.parsed("none; it is mlbench's own") == []
