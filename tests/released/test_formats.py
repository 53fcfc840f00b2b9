"""What each released format stored opens whole, and is not computed again."""

import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.io import loadmat, savemat

import mlbench
from mlbench.algorithms import MLkNN
from mlbench.store.database import Store
from mlbench.store.migration import upgraded
from mlbench.store.row import RowReader
from tests.toys import edit, made_up, parsed

FOLDER = Path(__file__).parent
N_TASKS = {1: 20, 2: 24}  # of study.toml
ONLY_1, ONLY_2 = (pytest.mark.parametrize("released", [number], indirect=True) for number in (1, 2))


@pytest.fixture(params=[1, 2])
def released(request, cli, inline, tmp_path):
    shutil.copytree(FOLDER / f"format{request.param}", tmp_path, dirs_exist_ok=True)
    return request.param


def figures_in(report):
    return re.findall(r"\d\.\d+ ± \d\.\d+", report)


def assert_reports_as_it_did(cli, *arguments, then="report.md"):
    figures = figures_in(cli("report", *arguments).stdout)
    assert figures
    assert figures == figures_in(Path(then).read_text(encoding="utf-8"))


def assert_exports_the_released_rows(cli):
    before, now = parsed(Path("rows.csv").read_text(encoding="utf-8")), parsed(cli("export").stdout)
    assert list(now[0])[: len(before[0])] == list(before[0])
    migrated = ("format", "updated", "method", "revision", "setup", "variant", "libraries")
    kept = [name for name in before[0] if name not in migrated]
    assert [[row[name] for name in kept] for row in now] == [[row[name] for name in kept] for row in before]


def test_the_store_is_read_without_being_changed(cli, released):
    files = {path: path.read_bytes() for path in Path("results").rglob("*.*")}
    assert_exports_the_released_rows(cli)
    assert_reports_as_it_did(cli, "study.toml")
    assert "Built-in object" in cli("report").stdout
    assert f"{N_TASKS[released]} already stored, 0 to run" in cli("run", "study.toml", "--dry-run").stdout
    assert "Mine" in cli("results", "list").stdout
    assert {path: path.read_bytes() for path in Path("results").rglob("*.*")} == files


def test_no_task_or_search_is_computed_again(cli, released):
    n_rows = len(Store().rows())
    run = ("run", "study.toml", "--measure", "f1")
    assert ", 0 to run" in cli(*run).stderr
    assert (len(Store().rows()), len(Store().searches())) == (n_rows, 4)
    assert_reports_as_it_did(cli, "study.toml")
    cli("import", "rows.csv", "--results", "other")
    assert_reports_as_it_did(cli, "study.toml", "--results", "other")
    assert ", 0 to run" in cli(*run, "--results", "other").stderr


def test_a_write_keeps_a_copy_and_loses_nothing(cli, released):
    content, before = (
        Store().path.read_bytes(),
        ({row.key: row.result for row in Store().rows()}, Store().searches()),
    )
    cli("run", "--algo", "prior", "--dataset", "own.csv", "--labels", -3, "--dry-run")
    assert Store().path.read_bytes() == content
    notice = cli("import", "rows.csv").stderr
    copy = Path("results", f"store-format{released}.sqlite")
    assert f"kept as {copy}" in notice
    assert ({row.key: row.result for row in Store().rows()}, Store().searches()) == before
    assert_exports_the_released_rows(cli)
    copy.replace(Store().path)
    assert Store().path.read_bytes()[60:64] == released.to_bytes(4)
    assert_exports_the_released_rows(cli)


def test_a_built_in_object_is_the_task_of_its_name(cli, released):
    assert (
        "0 to run"
        in cli("run", "--algo", "ml-knn[k=5]", "--dataset", "own.csv", "--labels", -3, "--cv", 3).stderr
    )


def test_the_users_edit_shows_in_the_report_of_a_file(cli, released):
    edit("mine.py", "def fit(self, X, Y):", "def fit(self, X, Y, unused=None):")
    assert "stale (mine.py has changed since it ran)" in cli("report", "study.toml", status=1).stdout


def test_a_co_author_needs_neither_the_code_nor_the_data(cli, released):
    for path in (*Path().glob("*.py"), Path("own.csv")):
        path.unlink()
    assert_reports_as_it_did(cli, "study.toml")


@ONLY_1
def test_objects_from_python_are_found(released, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    from mine import Ridge

    monkeypatch.setitem(sys.modules, "mine", sys.modules.pop("mine"))
    monkeypatch.setattr("mlbench.runner.execution.Resources.pool", None)
    rows = mlbench.run({"Object": Ridge(alpha=2), "Built-in object": MLkNN(k=5)}, "own.csv", labels=-3, cv=3)
    assert len(rows) == 6


@ONLY_1
@pytest.mark.parametrize("algorithm", ["ml-knn[k=4,s=1]", "ml-knn[k=4,s=1.0]", "ml-knn[k=3,s=1.0]"])
def test_either_spelling_of_a_whole_number_finds_the_other(cli, released, algorithm):
    assert "0 to run" in cli("run", "--algo", algorithm, "--dataset", "yeast", "--cv", 2).stderr


@ONLY_1
def test_rows_without_predictions_show_a_dash_until_just_they_run_again(cli, released):
    report = ("report", "study.toml", "--measure", "ndcg@2", "--dataset", "Own")
    assert "mlbench run --measure ndcg@2 computes just those tasks again" in cli(*report).stdout
    assert not figures_in(cli(*report).stdout)
    run = ("run", "--algo", "Prior=prior", "--dataset", "own.csv", "--labels", -3, "--cv", 2)
    assert "2 to run" in cli(*run, "--measure", "ndcg@2").stderr
    assert "0 to run" in cli(*run, "--measure", "ndcg@2").stderr
    assert len(figures_in(cli(*report).stdout)) == 1


@ONLY_2
def test_the_report_of_the_store_and_the_predictions_stay(cli, released):
    assert_reports_as_it_did(cli, then="store-report.md")
    for label, dataset in (
        ("SVM", "Own"),
        ("Outside", "Own"),
        ("Built-in object", "own"),
    ):  # all have new keys
        assert sum(len(task.rows) for task in mlbench.load_predictions(label, dataset)) == 30


def test_the_splits_are_scored_and_pair_with_a_run(cli, released):
    for path in Path("splits").rglob("data.mat"):
        truth = loadmat(path)["Y_test"]
        savemat(path.with_name("result.mat"), {"scores": truth, "predictions": truth})
    cli("score", "splits", "--name", "Perfect")
    shown = ("--algo", "Perfect", "Built-in object", "--control", "Perfect", "--measure", "hamming_loss")
    report = cli("report", *shown).stdout
    assert "**0.000 ± 0.000**" in report
    assert "other splits" not in report
    assert all(
        np.array_equal(task.truth, task.predicted) for task in mlbench.load_predictions("Perfect", "own")
    )


@pytest.mark.parametrize(
    ("fields", "is_stale"),
    [
        ({"method": "sklearn.multiclass:OneVsRestClassifier"}, True),
        ({"method": "m.py:Sub", "parameters": {"k": 3, "preprocess": "none"}}, True),
        ({"method": "cc", "parameters": {"base": "m.py:Base"}}, True),
        ({"method": "mbr", "groups": "some"}, True),
        ({"method": "clr", "parameters": {"base": "svm"}}, False),
        ({"method": "m.py:Own", "parameters": {"alpha": 1}}, False),
        ({"method": "m.py:Sub", "parameters": {"preprocess": "none"}, "code_files": {"m.py": "x"}}, False),
    ],
)
def test_rows_that_an_earlier_release_got_wrong_are_stale(cli, fields, is_stale):

    Store().save(RowReader()(upgraded(row.flat(), 1)) for row in made_up("x", "A", [0.5, 0.6], **fields))
    assert ("0.550" not in cli("report").stdout) == is_stale
    assert "0.550" in cli("report", "--keep-stale").stdout


def test_every_import_of_the_released_manual_works():
    from mlbench.algorithms.base import MultiLabelClassifier  # noqa: F401
    from mlbench.api import load_predictions, load_results, make_report, run  # noqa: F401
    from mlbench.data import Dataset, DataUnavailable, describe, load, read_matrix  # noqa: F401
    from mlbench.errors import InputError  # noqa: F401
    from mlbench.measures import evaluate
    from mlbench.report.ranks import compare
    from mlbench.stats import friedman, holm, wilcoxon  # noqa: F401
    from mlbench.steps.grro import GRRO  # noqa: F401

    assert (compare, evaluate, load) == (mlbench.compare, mlbench.evaluate, mlbench.load)
