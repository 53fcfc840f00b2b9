"""setup.tex, the table of parameters and references.bib say what the rows say."""

import re
from pathlib import Path

import pytest

from mlbench import references
from mlbench.algorithms.entry import Basis
from mlbench.algorithms.registry import ALGORITHMS
from mlbench.data import catalogue
from mlbench.steps.registry import STEPS
from mlbench.store.database import Store
from tests.report.tex import compiled, output_of, paper
from tests.toys import made_up

SEARCHED = {
    "search": "fast",
    "select": "f1",
    "chosen": {"k": 1},
    "on_edge": ["k"],
    "search_key": "s",
    "grid": {"k": [1, 2, 3, 4, 5]},
}


def written(name):
    return Path("out", name).read_text(encoding="utf-8")


@pytest.fixture
def report(cli):
    for dataset, more in (
        ("yeast", {"data": catalogue.find("yeast").fingerprint}),
        ("emotions", {"scaling": "minmax"}),
    ):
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
    assert "| ML-kNN      | s = 2⁻⁶ | k ∈ {1, 2, …, 5} |" in written("tables/parameters.md")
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


def test_every_published_method_and_every_data_set_has_a_citation():
    published = [
        each for name, each in ALGORITHMS.index.items() if each.basis != Basis.OWN and name != "prior"
    ]
    for each in (*published, *STEPS.entries().values(), *catalogue.entries().values()):
        assert each.citation, each
        assert not set("{}\\") & set(references.in_sentences(each.citation))
    assert "S. Džeroski" in references.in_sentences(ALGORITHMS.index["rf-pct"].citation)


def test_a_catalogue_set_without_a_fingerprint_is_cited(cli):
    sizes = {"rows": 43907, "features": 120, "labels": 101, "cardinality": 4.4}
    Store("results").save(made_up("Video", "A", [0.5, 0.6], data_summary=sizes))
    cli("report", "--measure", "f1", "--out", "out")
    assert r"Video~\cite{mlbench:snoek2006challenge}" in written("setup.tex")


def test_bibtex_takes_every_entry(tmp_path):
    text = Path(references.__file__).with_suffix(".bib").read_text(encoding="ascii")
    assert len(references.entries()) == text.count("@")
    (tmp_path / "all.bib").write_text(text)
    (tmp_path / "paper.tex").write_text(paper("ieee", r"Text.\nocite{*}\bibliography{all}"))
    compiled("paper.tex", tmp_path)
    assert "Warning" not in output_of("bibtex", "paper", folder=tmp_path)
    compiled("paper.tex", tmp_path)


def test_steps_levels_ablations_and_latex_forms(cli, project, inline):
    Path("paper.toml").write_text(
        r"""
        datasets = ["a.npz", "b.npz"]
        cv = 2
        measures = ["f1"]
        condition = "hide=0,0.5"
        control = "Ours"
        [algorithms]
        Ours = { use = "ml-knn+rcut", grid = { k = [1, 3] }, latex = '\textsc{Ours} ($\lambda = 0$)' }
        "Ours, $s$" = { use = "ml-knn[s=2]+rcut", tuned_as = "Ours" }
        """
    )
    cli("run", "paper.toml")
    cli("report", "paper.toml", "--out", "out", "--figures", "pdf")
    setup, form = written("setup.tex"), r"{\textsc{Ours} ($\lambda = 0$)}"
    assert setup.count("We use") == 1
    assert "with 0\\% and 50\\% of the training labels hidden" in setup
    assert rf"Ours, \$s\$ takes the parameters chosen for {form}" in setup
    assert "yang2001study" in setup
    assert rf"& {form} & Ours, \$s\$ \\" in written("tables/f1.tex")
    assert "textsc" not in written("README.md")
    compiled("report.tex", "out")


@pytest.mark.parametrize("form", [r"'$\lambda'", r"'\textbf{a'", "'50%'", "'}{'", r'"\textbf{a}"'])
def test_a_latex_form_that_would_break_the_paper_is_refused(cli, form):
    Path("paper.toml").write_text(f'datasets = ["yeast"]\n[algorithms]\nA = {{ use = "br", latex = {form} }}')
    assert "latex" in cli("run", "paper.toml", status=2).stderr
