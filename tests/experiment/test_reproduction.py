"""`mlbench reproduce` on a small paper of the tests' own."""

import shutil
from pathlib import Path
from statistics import fmean

import pytest

from mlbench.studies.reproduction import merged
from tests.toys import fits, made_up, parsed, write_data

# In the words of mlbench 0.1.
PAPER = """
title = "Toy"
datasets = ["a.npz", "b.npz", "yeast"]
cv = 2
measures = ["f1"]
control = "Mine"
diagrams = []

[algorithms]
Mine = "mine.py:Ridge"
Prior = "prior"

[paper]
citation = "A toy."
published = "published.csv"

[[paper.claims]]
text = "It is best."
check = "best_average_rank"
measures = ["f1"]
"""
pytestmark = pytest.mark.usefixtures("project", "inline")


@pytest.fixture
def reproduce(cli, project, monkeypatch):
    Path("toy.toml").write_text(PAPER)
    Path("published.csv").write_text("measure,dataset,Mine,Prior\nf1,a,0.9,0\nf1,b,0.9,0\n")
    return lambda *more, **status: cli("reproduce", "toy.toml", "--figures", "svg", *more, **status)


def rows_of(folder="results/toy"):
    return parsed(Path(folder, "folds.csv").read_text(encoding="utf-8"))


def report_of(folder="results/toy"):
    return Path(folder, "README.md").read_text(encoding="utf-8")


def forget_the_store():
    for path in Path("results").iterdir():
        if path.name != "toy":
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def interrupt_after(n_jobs, monkeypatch):
    from tests.conftest import InlinePool

    submit, left = InlinePool.submit, iter(range(n_jobs))

    def submit_some(*arguments):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return submit(*arguments)

    monkeypatch.setattr(InlinePool, "submit", submit_some)


def test_the_report_answers_three_questions_and_ends_with_the_machine(reproduce):
    assert "1. HOLDS: It is best." in reproduce().stdout
    lines = ["measure,dataset,Mine,Prior"]
    for name, off in (("a", 0.019), ("b", -0.019), ("yeast", 0.021)):
        mean = fmean(
            float(row["f1"]) for row in rows_of() if (row["dataset"], row["algorithm"]) == (name, "Prior")
        )
        lines.append(f"f1,{name},0.9,{mean + off}")
    Path("published.csv").write_text("\n".join(lines))
    reproduce("--report-only")
    report = report_of()
    headings = [line for line in report.splitlines() if line.startswith("#")]
    assert headings[0] == "# Reproduction of Toy"
    assert [heading[:5] for heading in headings[1:4]] == ["## 1.", "## 2.", "## 3."]
    assert "machines" in headings[-1]
    assert "Prior is within 0.02 of the paper in 2 of 3 cells" in report
    assert report.index("figures/published.svg") < report.index("## 1.")


def test_only_runs_and_reports_those_data_sets_and_dataset_still_adds(reproduce):
    write_data("c.npz")
    output = reproduce("--only", "a", "B", "--dataset", "c.npz").stdout
    assert {row["dataset"] for row in rows_of("results/toy-custom")} == {"a", "b", "c"}
    assert "PARTIAL: it has no results for yeast" in report_of("results/toy-custom")
    assert "NOT TESTED" in output
    assert "So far, on 2 data sets" in output
    assert not Path("results/toy").exists()
    assert "Did you mean yeast" in reproduce("--only", "yeats", status=2).stderr


def test_what_is_finished_can_be_reported_without_training(reproduce, monkeypatch):
    assert "Nothing of this experiment is finished" in reproduce("--report-only", status=2).stderr
    interrupt_after(9, monkeypatch)
    assert "--report-only" in reproduce(status=130).stderr
    n_fits = fits()
    reproduce("--report-only")
    assert report_of().startswith("# Partial reproduction of Toy")
    assert (fits(), len(rows_of())) == (n_fits, 9)


def test_an_interrupted_run_loses_no_row_and_a_report_is_rebuilt_from_the_file_alone(reproduce, monkeypatch):
    reproduce()
    forget_the_store()
    monkeypatch.setattr("mlbench.studies.reproduction._SECONDS_BETWEEN_WRITES", -1)
    interrupt_after(3, monkeypatch)
    reproduce(status=130)
    assert len(rows_of()) == 12
    forget_the_store()
    reproduce("--report-only")
    assert report_of().startswith("# Reproduction of Toy")


def test_a_data_set_that_cannot_be_had_keeps_its_rows(reproduce, monkeypatch):
    from mlbench.data import DataUnavailable, load

    def offline(source, *arguments, **options):
        if source == "yeast":
            raise DataUnavailable("It is not here.")
        return load(source, *arguments, **options)

    reproduce()
    before = rows_of()
    monkeypatch.setattr("mlbench.experiment.source.load", offline)
    assert "4 rows (yeast) were not computed now" in reproduce().stderr
    assert rows_of() == before


def test_a_newer_result_replaces_its_own_cell_alone_and_a_failure_replaces_nothing():
    old = [*made_up("x", "A", [0.1, 0.2]), *made_up("x", "B", [0.3, 0.4])]
    revised, failed = made_up("x", "A", [0.5, 0.6], revision="2"), made_up("x", "B", [0, 0], error="it broke")
    assert merged(old, [revised[0], *failed]) == [*old[1:], revised[0]]
    assert merged(failed, old[2:]) == old[2:]
    assert merged(failed, failed) == failed


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("results/toy/README.md", "Mine.", "in the way"),
        ("results/toy/folds.csv", "a,b\n1,2\n", "folds.csv"),
        ("published.csv", "measure,Mine\nf1,0.9\n", "columns measure and dataset"),
        ("published.csv", "measure,dataset,Mine\nf1,a,high\n", "high"),
        ("toy.toml", PAPER.replace("best_average_rank", "best_rank"), "Unknown check"),
    ],
)
def test_a_mistake_is_refused_before_any_training(reproduce, name, content, message):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(content)
    assert message in reproduce(status=2).stderr
    assert (fits(), Path(name).read_text()) == (0, content)
