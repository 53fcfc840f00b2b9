from pathlib import Path

import numpy as np
import pytest

from mlbench.experiment.method import Method
from tests.toys import RIDGE, fits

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


def edit(name, old, new):
    assert old in Path(name).read_text()
    Path(name).write_text(Path(name).read_text().replace(old, new))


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
    with method.active():
        assert method.create().fit([[0.0], [1.0]], np.eye(2)).W_.shape == (2, 2)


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
