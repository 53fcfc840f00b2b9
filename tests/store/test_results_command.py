"""`mlbench results`, and what a damaged or misnamed store gets."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from mlbench.cli import main
from mlbench.store.database import Store
from tests.toys import changed, edit, fits, line

RUN = (
    "run",
    "--algo",
    "mine.py:Ridge",
    "prior",
    "--dataset",
    "a.npz",
    "b.npz",
    "--cv",
    2,
    "--grid",
    "alpha=1,2",
)


@pytest.fixture(autouse=True)
def _stored(cli, project, inline):
    cli(*RUN)


def names():
    return {(row.request.label, row.request.dataset) for row in Store().rows()}


def n_files():
    return len(list(Path("results/predictions").rglob("*.*")))


def test_list_and_failures(cli):
    assert "no failures" in cli("results", "failures").stdout
    errors = cli(
        "run", "--algo", "Bad=mine.py:Ridge[act=raise]", "--dataset", "b.npz", "--cv", "2x2", status=1
    ).stderr
    assert "Bad failed on b, repeat 1, fold " in errors
    assert "--debug --fold " in errors
    listing = cli("results", "list").stdout
    assert line(listing, "Bad") == ["b", "cv 2x2, minmax", "4", "4", "current", "none"]
    assert line(listing, "Prior")[:5] == ["a", "cv 2, minmax", "2", "0", "current"]
    assert "Prior" not in cli("results", "list", "--algo", "Ridge", "--dataset", "a.npz").stdout
    failures = cli("results", "failures").stdout
    assert line(failures, "Bad")[2:] == ["1", "1", "RuntimeError: my own bug"]
    assert failures.count("my own bug") == 4


@pytest.mark.parametrize(("answer", "status", "n_left"), [("y\n", 0, 3), ("n\n", 0, 4), ("", 2, 4)])
def test_remove_shows_and_asks(answer, status, n_left):
    result = CliRunner().invoke(
        main, ["results", "remove", "--algo", "prior", "--dataset", "a"], input=answer
    )
    assert (result.exit_code, len(names())) == (status, n_left)
    assert line(result.stdout, "Prior")[0] == "a"


def test_what_is_removed_is_computed_again_with_its_searches(cli):
    n_fits = fits()
    cli("results", "remove", "--algo", "mine.py:Ridge", "--yes")
    assert names() == {("prior", "a"), ("prior", "b")}
    cli(*RUN)
    assert fits() == 2 * n_fits
    cli("results", "remove", "--yes")
    assert (names(), n_files(), Store().searches()) == (set(), 0, {})
    cli("results", "remove", "--algo", "absent", "--yes", status=2)


def test_remove_follows_a_renamed_column_and_spares_a_twin(cli):
    cli("run", "--algo", "New=prior", "--dataset", "a.npz", "--cv", 2)
    cli("results", "remove", "--algo", "New", "--yes")
    assert names() == {("Ridge", "a"), ("Ridge", "b")}
    cli("run", "--algo", "A=prior", "B=prior", "--dataset", "a.npz", "--cv", 2)
    cli("results", "remove", "--algo", "A", "--yes")
    assert "±" in line(cli("report", "--algo", "B", "--measure", "ndcg@1").stdout, "B")[0]


def test_stale_rows_and_predictions_go_alone(cli):
    assert "nothing to remove" in cli("results", "remove", "--stale", "--yes").stdout
    edit("mine.py", "0.05", "0.06")
    cli(*RUN)
    before = cli("export").stdout
    assert "Removed 4 rows" in cli("results", "remove", "--stale", "--yes").stdout
    assert cli("export", "--all").stdout == before
    cli("results", "remove", "--predictions", "--yes")
    assert (cli("export").stdout, n_files()) == (before, 0)


def test_a_damaged_row_is_named_and_can_be_removed(cli):
    key = Store().rows()[0].key
    with closing(sqlite3.connect(Store().path)) as connection, connection:
        connection.execute("UPDATE results SET result = substr(result, 1, 50) WHERE key = ?", [key])
    for command in (["report"], ["export"], RUN):
        assert f"store.sqlite: the row {key} (" in cli(*command, status=2).stderr
    cli("results", "remove", "--damaged", "--yes")
    assert "7 already stored, 1 to run" in cli(*RUN).stderr


def test_export_never_replaces_a_store_and_writes_through_a_link(cli):
    Path("target.csv").touch()
    try:
        Path("link.csv").symlink_to("target.csv")
        Path("trap.csv").symlink_to(Store().path)
    except OSError:
        pytest.skip("needs symbolic links")
    for out in ("results/store.sqlite", "results/store.sqlite-journal", "trap.csv"):
        assert "result store" in cli("export", "--out", out, status=2).stderr
    cli("export", "--out", "link.csv")
    assert Path("link.csv").is_symlink()
    assert Path("target.csv").read_text(encoding="utf-8") == cli("export").stdout


def test_debug_runs_here_stops_at_a_failure_and_stores_nothing(cli):
    before, n_fits = Store().path.read_bytes(), fits()
    debug = ("--dataset", "a.npz", "--cv", 2, "--debug")
    shown = cli("run", "--algo", "mine.py:Ridge", *debug, "--fold", 2).stdout
    assert line(shown, "a, fold 2")[0] == "Ridge"
    with pytest.raises(RuntimeError, match="my own bug") as caught:
        cli("run", "--algo", "mine.py:Ridge[act=raise]", *debug)
    assert "failed on a, fold 1" in caught.value.__notes__[0]
    assert (Store().path.read_bytes(), fits()) == (before, n_fits + 2)
    assert "no fold 3" in cli("run", "--algo", "prior", *debug, "--fold", 3, status=2).stderr


@pytest.mark.slow
def test_a_task_at_its_time_limit_waits_again_only_for_longer_or_on_request(cli):
    rows = [row for row in Store().rows() if row.request.label == "prior"]
    Store().remove(rows)
    Store().save(
        changed(row, measures={}, predictions="", error="stopped at the time limit of 5 s") for row in rows
    )
    for more, n_tasks in (
        (["--timeout", 5], 0),
        (["--timeout", 2], 0),
        (["--timeout", 6], 4),
        ([], 4),
        (["--timeout", 5, "--fresh"], 8),
    ):
        assert f", {n_tasks} to run" in cli(*RUN, *more, "--dry-run").stdout
    assert "only with a higher one" in cli(*RUN, "--timeout", 5, status=1).stderr


def test_ctrl_c_before_the_first_task_exits_with_130(cli, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("mlbench.experiment.assembly.assemble", interrupted)
    cli(*RUN, status=130)


def test_a_row_may_lack_a_measure_or_a_field(cli):
    cli("results", "remove", "--predictions", "--yes")
    with closing(sqlite3.connect(Store().path)) as connection, connection:
        lacking = "'$.measures.f1', '$.data_summary', '$.parameters', '$.machine'"
        connection.execute(f"UPDATE results SET result = json_remove(result, {lacking})")
    report = cli("report", "--measure", "f1", "recall", "--times", "--dataset", "a").stdout
    assert ["±" in cell for cell in line(report, "Prior")] == [False, True]
    assert len(cli("export").stdout.splitlines()) == 1 + 8
    assert "8 to run" in cli(*RUN, "--measure", "f1").stderr
