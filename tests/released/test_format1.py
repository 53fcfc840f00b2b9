"""What 79096f1 stored opens whole, and is not computed again."""

import re
import shutil
import sys
from pathlib import Path

import pytest

import mlbench
from mlbench.store.database import Store
from tests.toys import parsed

FOLDER = Path(__file__).with_name("format1")


@pytest.fixture
def released(cli, inline, tmp_path):
    shutil.copytree(FOLDER, tmp_path, dirs_exist_ok=True)


def figures_in(report):
    return re.findall(r"\d\.\d+ ± \d\.\d+", report)


def assert_exports_the_released_rows(cli):
    before, now = parsed(Path("rows.csv").read_text(encoding="utf-8")), parsed(cli("export").stdout)
    assert list(now[0])[: len(before[0])] == list(before[0])
    kept = [name for name in before[0] if name not in ("format", "updated")]
    assert [[row[name] for name in kept] for row in now] == [[row[name] for name in kept] for row in before]


def test_the_store_is_read_without_being_changed(cli, released):
    assert_exports_the_released_rows(cli)
    assert figures_in(cli("report", "study.toml").stdout) == figures_in(
        Path("report.md").read_text(encoding="utf-8")
    )
    assert "Object" in cli("report").stdout
    assert "20 already stored, 0 to run" in cli("run", "study.toml", "--dry-run").stdout
    assert "Mine" in cli("results", "list").stdout
    assert Store().path.read_bytes() == (FOLDER / "results/store.sqlite").read_bytes()


@pytest.mark.parametrize("source", ["store", "export"])
def test_no_task_or_search_is_computed_again(cli, released, source):
    if source == "export":
        shutil.rmtree("results")
        cli("import", "rows.csv")
    assert "20 already stored, 0 to run" in cli("run", "study.toml").stderr
    assert len(Store().searches()) == 4
    assert figures_in(cli("report", "study.toml").stdout) == figures_in(
        Path("report.md").read_text(encoding="utf-8")
    )
    assert len(Store().rows()) == 26


def test_a_write_brings_the_store_up_to_date_and_loses_nothing(cli, released):
    before = Store().rows(), Store().searches()
    Store().save_search("another", {})
    assert (Store().rows(), Store().searches()) == (before[0], before[1] | {"another": {}})
    assert_exports_the_released_rows(cli)


def test_objects_from_python_are_found(released, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    from mine import Ridge

    monkeypatch.setitem(sys.modules, "mine", sys.modules.pop("mine"))
    monkeypatch.setattr("mlbench.runner.execution.Resources.pool", None)
    rows = mlbench.run({"Object": Ridge(alpha=2)}, "own.csv", labels=-3, cv=3)
    assert len(rows) == 3


@pytest.mark.parametrize("algorithm", ["ml-knn[k=4,s=1]", "ml-knn[k=3,s=1.0]"])
def test_either_spelling_of_a_whole_number_finds_the_other(cli, released, algorithm):
    assert "0 to run" in cli("run", "--algo", algorithm, "--dataset", "yeast", "--cv", 2).stderr


def test_rows_without_predictions_show_a_dash_until_just_they_run_again(cli, released):
    report = cli("report", "study.toml", "--measure", "ndcg@2", "--dataset", "Own").stdout
    assert "mlbench run --measure ndcg@2 computes just those tasks again" in report
    assert not figures_in(report)
    run = (
        "run",
        "--algo",
        "Prior=prior",
        "--dataset",
        "own.csv",
        "--labels",
        -3,
        "--cv",
        2,
        "--measure",
        "ndcg@2",
    )
    assert "2 to run" in cli(*run).stderr
    assert "0 to run" in cli(*run).stderr
    assert len(figures_in(cli("report", "study.toml", "--measure", "ndcg@2", "--dataset", "Own").stdout)) == 1


def test_the_splits_are_scored_and_pair_with_a_run(cli, released):
    cli("score", "splits", "--name", "Perfect")
    report = cli(
        "report", "--algo", "Perfect", "Object", "--control", "Perfect", "--measure", "hamming_loss"
    ).stdout
    assert "**0.000 ± 0.000**" in report
    assert "other splits" not in report
    assert all((task.truth == task.predicted).all() for task in mlbench.load_predictions("Perfect", "own"))


def test_every_import_of_the_released_manual_works():
    from mlbench.data import Dataset, describe, load, read_matrix  # noqa: F401
    from mlbench.measures import evaluate
    from mlbench.report.ranks import compare
    from mlbench.stats import friedman, holm, wilcoxon  # noqa: F401

    assert (compare, evaluate, load) == (mlbench.compare, mlbench.evaluate, mlbench.load)
