"""The committed results follow from their rows, and the rows from the code."""

import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from mlbench.experiment.assembly import Options, assemble
from mlbench.report.analysis import comparison as analysis
from mlbench.report.analysis.published import Published, Standing
from mlbench.report.document import stem
from mlbench.report.page import PAGES
from mlbench.report.render import to_markdown
from mlbench.report.render.to_latex import Latex
from mlbench.report.reproduction import reproduction_report
from mlbench.resources import BUNDLED, PAPERS
from mlbench.runner.plan import make_plan
from mlbench.store.database import Store
from mlbench.store.exchange import read_csv
from mlbench.studies.reproduction import Reproduction
from tests.toys import parsed


def committed(paper):
    return read_csv(BUNDLED / "results" / paper / "folds.csv")


@cache
def outcome_of(paper):
    return Reproduction.of(paper, Options()).outcome(committed(paper))


@pytest.mark.parametrize("paper", PAPERS)
def test_the_committed_report_is_what_its_rows_give(paper):
    """If this fails: mlbench reproduce PAPER --report-only."""
    folder, document = BUNDLED / "results" / paper, reproduction_report(outcome_of(paper))
    assert to_markdown.document(document) == (folder / "README.md").read_text(encoding="utf-8")
    own = [path for path in folder.glob("*/*") if not path.stem.startswith("paper-")]
    tables = {path.stem: path.read_text(encoding="utf-8") for path in own if path.suffix == ".tex"}
    sources = Latex(document, PAGES["a4"]).tables
    assert {stem(table.name): sources[table.name] for table in document.tables} == tables
    drawn = {path.stem for path in own if path.parent.name == "figures"}
    assert {stem(figure.name) for figure in document.figures} == drawn


def test_lsffsl_is_near_its_paper_and_the_paper_has_its_own_counts():
    outcome = outcome_of("lsffsl")
    published = Published.of(outcome.paper, outcome.parts)
    ranked = [label for label in published.rankings["LSFFSL"] if label != "MLNB"]
    assert (published.differences.loc["average_precision", ranked].abs() <= 0.02).to_numpy().sum() >= 50
    # As its authors count them: first on all four measures, and 10 of 20 comparisons won.
    assert published.standing("LSFFSL", own=False, rerun_rivals=False) == Standing(4, 220, 20, 10)
    assert "cause is not known" not in (BUNDLED / "results/lsffsl/README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("column", "first", "average_precision", "ranking_loss"),
    [("LIFT", "computers", 0.003, 0.008), ("LLSF-DL", "arts", 0.005, 0.004)],
)
def test_two_published_columns_are_as_near_plain_ridge_as_the_report_says(
    column, first, average_precision, ranking_loss
):
    outcome = outcome_of("lsffsl")
    theirs, results = Published.of(outcome.paper, outcome.parts).theirs[column], outcome.parts[2]
    names = results.datasets[results.datasets.index(first) :]
    for measure, most in (("average_precision", average_precision), ("ranking_loss", ranking_loss)):
        ours = analysis.means(results, measure).loc[names, "Ridge, penalty 0.1"]
        assert round((ours - theirs[measure][names]).abs().max(), 3) == most


def test_equal_weights_outside_the_ranking_have_the_eta_that_omkmc_chose():
    for results in outcome_of("omkmc").parts[-2:]:
        for name in results.datasets:
            omkmc, equal = (results.rows(name, each)[0].result.parameters for each in results.algorithms[:2])
            assert equal == omkmc | {"alpha": 0, "random_state": equal["random_state"]}


@pytest.mark.parametrize("paper", PAPERS)
def test_the_committed_report_is_whole(paper):
    assert outcome_of(paper).cautions == []


@pytest.mark.parametrize(
    ("paper", "dataset", "algorithms", "within"),
    [
        ("lsffsl", "yeast", ["ML-kNN", "MLFC", "MLNB", "LLSF-DL", "Ridge, penalty 0.1"], 1e-9),
        ("ml-gal", "yeast", ["BR", "ML-kNN"], 1e-9),
        # Single precision and k-means follow the processor's rounding, which can move a few decisions.
        # tests/algorithms/test_revisions.py is the close guard.
        ("lsffsl", "yeast", ["LSFFSL", "LSFFSL-kernel", "LIFT", "Ridge", "Kernel ridge"], 0.005),
        ("ml-gal", "yeast", ["ML-GAL", "ML-LOC", "GLOCAL"], 0.01),
        ("omkmc", "yeast", ["OMKMC-GK", "FALT-GK", "CLML"], 0.005),
        ("omkmc", "enron", ["OMKMC-IK", "CMLL"], 0.005),
    ],
)
@pytest.mark.slow
def test_committed_rows_can_be_computed_again(tmp_path, named_set, paper, dataset, algorithms, within):
    named_set(dataset)
    experiment = assemble(paper, Options())
    comparisons = [
        replace(each, datasets=tuple(data for data in each.datasets if data.name == dataset))
        for each in experiment.comparisons
    ]
    tasks = make_plan(replace(experiment, comparisons=comparisons, sweeps=()), Store(tmp_path)).tasks
    rows = {row.key: row for row in committed(paper)}
    for algorithm in algorithms:
        task = next(task for task in tasks if task.row.request.label == algorithm)
        row = rows[task.row.key]
        measures = task.fit_job(row, keep_predictions=False).execute(task.cell.data.dataset).value.measures
        for name in ("hamming_loss", "ranking_loss", "average_precision_zhang"):
            assert measures[name] == pytest.approx(row.result.measures[name], abs=within), (algorithm, name)
        if algorithm == "LLSF-DL":
            assert task.search_job().execute(task.cell.data.dataset).value.chosen == row.search.chosen


@pytest.mark.slow
def test_reuse_runs_only_the_new_method_and_is_never_silent(cli, inline, monkeypatch, tmp_path):
    monkeypatch.setenv("MLBENCH_DATA", str(tmp_path))  # so only the bundled yeast can be had
    shutil.copy(BUNDLED / "examples" / "my_method.py", ".")
    result = cli("reproduce", "omkmc", "--reuse", "--algo", "my_method.py:MyMethod", "--figures", "svg")
    assert "180 tasks: 0 already stored, 160 reused, 20 to run" in result.stderr
    assert "emotions is not run" in result.stderr
    report = Path("results/omkmc-custom/README.md").read_text(encoding="utf-8")
    assert "not computed here: OMKMC-GK (20)" in report
    assert "| MyMethod" in report
    assert not Path("results/omkmc").exists()
    computed = {row["algorithm"] for row in parsed(cli("export").stdout) if row["reused"] == "false"}
    assert computed == {"MyMethod"}
    assert "are reused from" in cli("report").stdout
    assert "0 already stored, 160 to run" in cli("reproduce", "omkmc", "--dry-run").stdout
    cli("init", "omkmc")
    first_comparison = "[[comparisons]]".join(Path("omkmc.toml").read_text().split("[[comparisons]]")[:2])
    Path("omkmc.toml").write_text(first_comparison.replace("datasets = [", 'datasets = ["yeast"] #'))
    assert "100 reused, 0 to run" in cli("run", "omkmc.toml", "--reuse", "--results", "fresh").stderr
