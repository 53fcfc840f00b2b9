"""Logs, the dry run's estimate, warnings of convergence, and what a method's time leaves out."""

import time
from pathlib import Path

import numba

from mlbench import clock
from mlbench.runner import logs
from mlbench.store.database import Store
from mlbench.user_code import UserCode
from tests.toys import changed

TALKER = r"""
import os, sys, warnings
from pathlib import Path
from sklearn.exceptions import ConvergenceWarning

class Talker:
    def __init__(self, act=""):
        self.act = act

    def fit(self, X, Y):
        from scipy import signal
        if self.act == "warn" and len(Y) == 52:
            warnings.warn(f"Gave up at {X.sum()}.", ConvergenceWarning)
        if self.act == "talk":
            print("é", len(Y), "rows")
            os.write(2, b"10%\r100%\r\n")
            print("live:", "rows" in next(Path("results").glob("running-*.log")).read_text("utf-8"))
        if self.act == "crash":
            print("last words")
            os._exit(3)
        if self.act == "raise":
            raise RuntimeError("my own bug")

    def predict(self, X):
        return X[:, :3] > 0
"""
RUN = ("run", "--dataset", "a.npz", "--algo")


def test_what_a_task_prints_is_kept_with_its_row_even_after_a_crash(cli, project):
    Path("t.py").write_text(TALKER, encoding="utf-8")
    methods = [f"{act}=t.py:Talker[act={act}]" for act in ("talk", "raise", "crash")]
    ran = cli(*RUN, *methods, "--cv", 0.5, "--jobs", 1, status=1)
    assert ran.stderr.count("`mlbench results log`") == 1 and not logs.running(Path("results"))
    cli("import", "results", "--results", "copy")
    talk, raised, crash = (
        cli("results", "log", "--algo", label, "--fold", 1, "--results", "copy").stdout.splitlines()
        for label in ("talk", "raise", "crash")
    )
    assert talk[0].startswith("== talk on a") and talk[1:] == ["é 30 rows", "100%", "live: True"]
    assert (raised[-1], crash[-1]) == ("RuntimeError: my own bug", "last words")
    cli("results", "remove", "--algo", "talk", "--yes")
    assert len(Store().logs()) == 2


def test_a_running_log_is_shown_and_a_long_one_keeps_both_ends(cli, monkeypatch):
    monkeypatch.setattr(logs, "_KEPT_BYTES", 5)
    with logs.new_file(logs.stem_in(Path(), "a/b: fold 2")) as path:
        path.write_bytes(b"start" + b"x" * 1000 + b"\xff end")
        title, *lines = cli("results", "log", "--running", "--results", ".").stdout.splitlines()
    assert "running-a-b-fold-2" in title and lines == ["start", "[1,000 bytes left out]", "\ufffd end"]


def test_fits_that_did_not_converge_are_counted_in_one_notice(cli, project, inline):
    Path("t.py").write_text(TALKER, encoding="utf-8")
    errors = cli(*RUN, "T=t.py:Talker[act=warn]", "--cv", 7).stderr  # three folds have 52 training rows
    assert errors.count("Gave up") == 1 and "T did not converge in 3 of 7 fits: Gave up at" in errors
    assert cli("results", "log").stdout.count("Warning: Gave up") == 3


def test_a_dry_run_estimates_from_stored_rows_and_names_what_it_cannot(cli, project, inline):
    mine = (*RUN, "mine.py:Ridge", "--cv", 4)
    assert "no estimate of the time" in cli(*mine, "--dry-run").stdout
    cli(*mine, "--fold", 1)
    Store().save(changed(row, fit_seconds=100.0, predict_seconds=20.0) for row in Store().rows())
    lines = cli(*mine, "--dataset", "b.npz", "--jobs", 2, "--dry-run").stdout.splitlines()
    assert lines[1:] == [
        "By earlier rows, that takes about 6 min on one worker, or 3 min on 2.",
        "This leaves out tasks whose algorithm has no row on their data yet (Ridge: 4).",
    ]
    searching = cli(*mine, "--grid", "alpha=1,2", "--search", "grid", "--fold", 1, "--dry-run").stdout
    assert "at most 11 fits" in searching and "about 22 min on one worker." in searching


def test_a_dry_run_estimates_from_shipped_rows(cli):
    assert "By earlier rows" in cli("run", "--algo", "ml-knn", "--dataset", "yeast", "--dry-run").stdout


def test_the_libraries_that_fit_imports_are_known_beforehand(project):
    Path("t.py").write_text(TALKER, encoding="utf-8")
    assert UserCode.find("t.py:Talker", Path()).imported_in_fit() == ["scipy", "scipy.signal"]


def test_the_clock_stands_still_while_numba_compiles(monkeypatch):
    seconds = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: seconds[0])
    monkeypatch.setattr(clock, "_paused", clock.Seconds(0, 0))
    start = clock.now()
    with numba.core.compiler_lock.global_compiler_lock, numba.core.compiler_lock.global_compiler_lock:
        seconds[0] += 100
    seconds[0] += 1
    assert clock.since(start).wall == 1
