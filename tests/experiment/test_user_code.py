import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import mlbench
from mlbench.experiment.method import Method
from mlbench.model.estimators import create, with_users_modules
from tests.toys import RIDGE, edit, figures, fits, parsed

RUN = ("run", "--algo", "mine.py:Ridge", "--dataset", "a.npz", "--cv", 2)


@pytest.fixture
def layered(project):
    """The algorithm imports a package that imports a module relatively, inside a function."""
    Path("tools").mkdir()
    Path("tools/__init__.py").write_text("def gain():\n    from .deep import GAIN\n    return GAIN\n")
    Path("tools/deep.py").write_text("GAIN = 1\n")
    Path("mine.py").write_text(
        "import tools\n" + RIDGE.replace("self.alpha * np", "tools.gain() * self.alpha * np")
    )


def test_comments_and_layout_keep_rows_and_code_makes_them_stale(cli, layered, inline):
    cli(*RUN)
    first = cli("report").stdout
    edit("mine.py", "        return self\n", "\n        return self  # a comment\n")
    edit("mine.py", "Least squares.", "Another docstring.")
    cli(*RUN)
    assert fits() == 2
    edit("tools/deep.py", "1", "1000")
    cli(*RUN)
    assert fits() == 4
    assert cli("report").stdout != first
    assert len(cli("export").stdout.splitlines()) == 1 + 2
    assert len(cli("export", "--all").stdout.splitlines()) == 1 + 4
    edit("tools/deep.py", "1000", "1")
    cli(*RUN)
    assert (fits(), cli("report").stdout) == (4, first)


def test_what_runs_is_the_code_as_it_was_read(layered):
    method = Method.parse("mine.py:Ridge")
    Path("tools/deep.py").unlink()
    Path("mine.py").write_text("broken(")
    with with_users_modules(method, {}):
        assert create(method).fit([[0.0], [1.0]], np.eye(2)).W_.shape == (2, 2)


def test_a_module_in_the_current_folder_is_local_too(layered):
    assert Method.parse("mine:Ridge").revision({}) == Method.parse("mine.py:Ridge").revision({})


def test_files_of_one_name_in_two_folders_stay_apart(cli, project, inline):
    Path("v2").mkdir()
    Path("v2/mine.py").write_text(RIDGE.replace("2 * Y - 1", "1 - 2 * Y"))
    cli(*RUN, "--algo", "Worse=v2/mine.py:Ridge")
    report = cli("report", "--measure", "macro_auc").stdout
    assert "| Ridge       | **0." in report
    assert "| Worse       | 0.0" in report or "| Worse       | 0.1" in report


def test_an_error_shows_the_users_traceback(cli, project, inline):
    error = cli("run", "--algo", "mine.py:Ridge[act=raise]", "--dataset", "a.npz", status=1).stderr
    assert error.count('raise RuntimeError("my own bug")') == 1
    assert "jobs.py" not in error


@pytest.mark.parametrize(
    ("code", "shown"), [("def f(:", "SyntaxError"), ("import absent_module", "import absent_module")]
)
def test_code_that_cannot_be_imported_is_refused_before_training(cli, project, code, shown):
    Path("mine.py").write_text(code)
    assert shown in cli(*RUN, status=2).stderr


GAINED = RIDGE.replace("self.alpha * np", "util.GAIN * self.alpha * np")


@pytest.fixture
def elsewhere(project, monkeypatch):
    """A folder on the path, as PYTHONPATH would give."""
    Path("lib").mkdir()
    Path("lib/util.py").write_text("from deeper import GAIN\n")
    Path("lib/deeper.py").write_text("GAIN = 1\n")
    monkeypatch.syspath_prepend(Path("lib").resolve())
    yield
    for name in ("util", "deeper"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    "code",
    [
        "import util\n" + GAINED,
        "import importlib\nutil = importlib.import_module('ut' + 'il')\n" + GAINED,
        GAINED.replace("        time.sleep", "        import util\n        time.sleep"),
    ],
    ids=["at the top", "by name", "within fit"],
)
def test_an_edited_module_from_elsewhere_makes_rows_and_searches_stale(cli, elsewhere, inline, code):
    Path("mine.py").write_text(code)
    Path("e.toml").write_text(
        'datasets = ["a.npz"]\ncv = 2\nalgorithms.M = { use = "mine.py:Ridge", grid.alpha = [1, 2] }'
    )
    cli("run", "e.toml")
    before, n_fits = figures(cli), fits()
    assert "0 to run" in cli("run", "e.toml").stderr
    edit("lib/deeper.py", "1", "1000")
    assert "stale (lib/deeper.py has changed since it ran)" in cli("report", "e.toml", status=1).stdout
    assert "stale (lib/deeper.py has changed" in cli("report").stdout
    cli("run", "e.toml")
    assert fits() == 2 * n_fits
    assert figures(cli) != before
    assert "stale" not in cli("report").stdout


def test_rows_from_before_and_after_such_an_edit_are_not_mixed(cli, elsewhere, inline):
    Path("mine.py").write_text("import util\n" + GAINED)
    cli(*RUN)
    edit("lib/deeper.py", "1", "1000")
    cli(*RUN[:4], "b.npz", "--cv", 2)
    assert {row["dataset"] for row in parsed(cli("export").stdout)} == {"b"}


def test_an_upgraded_library_gets_a_notice_and_fresh_computes_again(cli, project, inline, monkeypatch):
    cli(*RUN)
    monkeypatch.setattr("mlbench.machine._version", lambda name: "99.0")
    assert f"computed with numpy {np.__version__}, and 99.0 is installed now" in cli(*RUN).stderr
    assert fits() == 2
    cli(*RUN, "--fresh")
    assert fits() == 4
    assert "99.0" not in cli(*RUN).stderr


@pytest.mark.parametrize("placed", ["insert(0, ", "append("])
def test_two_methods_each_get_their_own_module_of_one_name(cli, project, inline, placed):
    for name, gain in (("a", 1), ("b", 1000)):
        Path(name, "lib").mkdir(parents=True)
        Path(name, "lib/util.py").write_text(f"GAIN = {gain}\n")
        head = (
            f"import sys, os\nsys.path.{placed}os.path.join(os.path.dirname(__file__), 'lib'))\nimport util\n"
        )
        Path(name, f"{name}m.py").write_text(head + GAINED)
    common, path = ("--dataset", "a.npz", "--cv", 2), sys.path[:]
    cli("run", "--algo", "A=a/am.py:Ridge", "B=b/bm.py:Ridge", *common)
    for algorithm in ("B=b/bm.py:Ridge", "A=a/am.py:Ridge"):
        cli("run", "--algo", algorithm, *common, "--results", "alone")
    assert figures(cli) == figures(cli, "--results", "alone")
    assert (sys.path, "util" in sys.modules) == (path, False)
    Path("b/bm.py").rename("b/am.py")
    cli("run", "--algo", "A=a/am.py:Ridge", "B=b/am.py:Ridge", *common, "--results", "alike")
    assert figures(cli) == figures(cli, "--results", "alike")


@pytest.mark.parametrize(
    ("change", "notice"),
    [
        (lambda path: path.write_text("raise SystemExit('a report ran me')"), "mine.py has changed"),
        (lambda path: path.write_text("broken("), "mine.py has changed"),
    ],
)
def test_a_plain_report_marks_rows_whose_file_has_changed(cli, project, inline, change, notice):
    cli(*RUN)
    edit("mine.py", "Least squares.", "Only a docstring.")
    assert "stale" not in cli("report").stdout
    change(Path("mine.py"))
    assert f"stale ({notice}" in cli("report").stdout
    assert notice in cli("export").stderr


def test_a_project_can_move(cli, project, inline, monkeypatch, tmp_path_factory):
    cli(*RUN)
    moved = shutil.copytree(project, tmp_path_factory.mktemp("moved") / "project")
    Path("mine.py").unlink()
    monkeypatch.chdir(moved.parent)
    assert "stale" not in cli("report", "--results", "project/results", "--dataset", "project/a.npz").stdout


def test_the_file_of_a_function_within_an_object_is_tracked(elsewhere, inline):
    from sklearn.linear_model import RidgeClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    def run(body):
        Path("lib/util.py").write_text(f"def f(X):\n    return {body}\n")
        sys.modules.pop("util", None)
        model = make_pipeline(FunctionTransformer(__import__("util").f), RidgeClassifier())
        return mlbench.run(model, "a.npz", cv=2).hamming_loss.tolist()

    assert run("X") != run("0 * X")


DRAWING = """
import numpy as np, random
from sklearn.dummy import DummyClassifier

class InInit:
    def __init__(self):
        self.w = np.random.rand() + random.random()
    def fit(self, X, Y):
        return self
    def decision_function(self, X):
        return np.sin(99 * self.w * X[:, :3])
    def predict(self, X):
        return self.decision_function(X) > 0

class Base(DummyClassifier):
    def fit(self, X, y):
        self.w_ = np.random.rand()
        return super().fit(X, y)
    def predict_proba(self, X):
        p = np.sin(99 * self.w_ * X[:, 0]) ** 2
        return np.c_[1 - p, p]
"""


def test_whatever_draws_from_the_global_generators_repeats(cli, project, inline):
    Path("d.py").write_text(DRAWING)
    for store in ("one", "two"):
        np.random.seed(None)  # noqa: NPY002
        cli(
            "run",
            "--algo",
            "d.py:InInit",
            "br[base=d.py:Base]",
            "--dataset",
            "a.npz",
            "--cv",
            2,
            "--results",
            store,
        )
    assert figures(cli, "--results", "one") == figures(cli, "--results", "two")


def test_a_users_base_gives_way_to_a_sweeps_point_and_can_be_searched(cli, project, inline):
    Path("d.py").write_text(DRAWING)
    common = ("--dataset", "a.npz", "--cv", 2)
    for algorithm, store in (("br[base=d.py:Base]", "own"), ("br", "plain")):
        rows = mlbench.run(algorithm, "a.npz", cv=2, vary={"base": ["knn", "tree"]}, results=store)
        assert rows.groupby("algorithm").hamming_loss.mean().nunique() == 2
    assert sorted(figures(cli, "--results", "own").values()) == sorted(
        figures(cli, "--results", "plain").values()
    )
    search = ("run", "--algo", "br", "--grid", "base=d.py:Base,svm", *common)
    assert "passed over" not in cli(*search).stderr
    assert {row["chosen"] for row in parsed(cli("export").stdout)} == {'{"base": "svm"}'}
    edit("d.py", "** 2", "** 4")
    assert "2 to run (2 searches" in cli(*search).stderr


def test_a_class_may_declare_its_grid(cli, project, inline):
    edit("mine.py", '"""Least squares."""', "grid = {'alpha': np.array([1e6, 0.1])}")
    cli(*RUN)
    assert fits() == 2
    cli(*RUN, "--search", "fast", "--select", "hamming_loss", "--results", "tuned")
    assert {row["chosen"] for row in parsed(cli("export", "--results", "tuned").stdout)} == {'{"alpha": 0.1}'}
    edit("mine.py", "'alpha'", "'alfa'")
    assert "Did you mean alpha" in cli(*RUN, "--search", "fast", status=2).stderr


@pytest.mark.filterwarnings("ignore:Label")
def test_one_vs_rest_ranks_a_label_that_training_lacks_last():
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.pipeline import make_pipeline

    from mlbench.algorithms import adapter

    X = np.random.default_rng(0).normal(size=(40, 2))
    Y = np.c_[np.zeros(40), X > 1, np.ones(40)]
    for model in (
        OneVsRestClassifier(LogisticRegression()),
        make_pipeline(OneVsRestClassifier(LogisticRegression())),
    ):
        adapter.fit(model, X, Y, 0)
        scores = adapter.predict(model, X, Y.mean(axis=0)).scores
        assert (set(scores.argmin(axis=1)), set(scores.argmax(axis=1))) == ({0}, {3})
        np.testing.assert_array_equal(scores[:, 1:3], model.decision_function(X)[:, 1:3])
