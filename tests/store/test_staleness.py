"""Old figures are never served as new, and a store that has been cut short heals."""

import shutil
import sqlite3
from pathlib import Path

import pytest

import mlbench
from mlbench import machine
from mlbench.store.database import Store
from mlbench.store.predictions import Predictions
from tests.toys import RIDGE, edit, figures, fits, parsed, write_data

DATA = ("--dataset", "a.npz", "--cv", 2)
RUN = ("run", "--algo", "mine.py:Ridge", *DATA)
READ = "json.loads(Path(__file__).with_name('config.json').read_text())['gain']"
READING = {
    "on import": RIDGE.replace("class Ridge", f"GAIN = {READ}\nclass Ridge"),
    "in the constructor": RIDGE.replace(
        "        self.alpha, self.act", f"        global GAIN; GAIN = {READ}\n        self.alpha, self.act"
    ),
    "in fit": RIDGE.replace("        time.sleep", f"        GAIN = {READ}\n        time.sleep"),
}

pytestmark = pytest.mark.usefixtures("project", "inline")


def write_reader(folder, gain, when="in fit"):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "mine.py").write_text(
        "import json\n" + READING[when].replace("self.alpha * np", "GAIN * self.alpha * np")
    )
    Path(folder, "config.json").write_text(f'{{"gain": {gain}}}')


def write_experiment(algorithms='["mine.py:Ridge", "prior"]', more=""):
    Path("e.toml").write_text(f'datasets = ["a.npz"]\ncv = 2\nalgorithms = {algorithms}\n{more}')


@pytest.mark.parametrize("when", READING)
def test_a_file_that_the_code_reads_is_tracked_like_its_source(cli, monkeypatch, when):
    from mlbench.user_code import loading

    def run():
        loading._SCOPES.clear()  # as in a new process
        monkeypatch.setattr("mlbench.model.estimators._check_point", lambda *_: None)
        return cli(*RUN, "--grid", "alpha=1,2").stderr

    write_reader(".", 1, when)
    run()
    before = figures(cli)
    assert "0 to run" in run()
    write_reader(".", 1000, when)
    assert "stale (config.json has changed since it ran)" in cli("report").stdout
    assert "2 to run (2 searches" in run()
    assert figures(cli) != before
    assert "stale" not in cli("report").stdout


def test_the_same_code_elsewhere_reads_its_own_files(cli):
    write_reader("a", 1)
    write_reader("b", 1000)
    assert (
        "Rename one" in cli("run", "--algo", "A=a/mine.py:Ridge", "B=b/mine.py:Ridge", *DATA, status=2).stderr
    )
    cli("run", "--algo", "a/mine.py:Ridge", *DATA)
    assert "2 to run" in cli("run", "--algo", "b/mine.py:Ridge", *DATA).stderr


@pytest.mark.parametrize(
    ("change", "file"),
    [(lambda: edit("mine.py", "0.05", "0.06"), "mine.py"), (lambda: write_data("a.npz", rows=61), "a.npz")],
)
def test_a_stale_figure_is_shown_only_on_request_and_then_marked(cli, change, file):
    cli(*RUN)
    change()
    for form in ("latex", "markdown"):
        assert "0." not in cli("report", "--format", form).stdout.partition("Algorithm")[2].replace(
            "0.05", ""
        )
        assert "(stale)" in cli("report", "--format", form, "--keep-stale").stdout
    assert f"{file} has changed" in cli("report").stdout
    assert mlbench.load_results().empty
    assert list(mlbench.load_results(keep_stale=True).stale) == [f"{file} has changed since it ran"] * 2
    assert not parsed(cli("export").stdout)
    with pytest.raises(mlbench.InputError, match="stale"):
        mlbench.load_predictions("Ridge", "a")


def test_a_report_of_a_file_runs_none_of_its_code(cli):
    measure = "def hits(truth, scores, predicted):\n    return 0.25\nhits.higher_is_better = True\n"
    Path("mine.py").write_text(f"open('ran', 'w').close()\n{RIDGE}\n{measure}")
    write_experiment(
        '{ M = { use = "mine.py:Ridge", select = "mine.py:hits", grid.Alpha = [1, 2] } }',
        'measures = ["mine.py:hits"]',
    )
    cli("run", "e.toml")
    Path("ran").unlink()
    assert "0.250" in cli("report", "e.toml").stdout
    edit("mine.py", "0.25", "0.75")
    assert "0.250" not in cli("report", "e.toml", status=1).stdout
    Path("mine.py").unlink()
    assert "0.250" in cli("report", "e.toml").stdout
    assert not Path("ran").exists()


def test_an_incomplete_report_exits_1_and_spares_a_complete_one(cli):
    write_experiment()
    cli("run", "e.toml")
    report = ("report", "e.toml", "--figures", "svg", "--out")
    cli(*report, "paper")
    good = Path("paper/README.md").read_bytes()
    edit("mine.py", "0.05", "0.06")
    assert "stays as it is" in cli(*report, "paper", status=1).stderr
    with pytest.raises(mlbench.InputError, match="stays as it is"):
        mlbench.make_report("e.toml", out="paper")
    assert Path("paper/README.md").read_bytes() == good
    for _ in range(2):
        assert "Wrote" in cli(*report, "draft", status=1).stdout


def test_renaming_the_users_file_moves_no_figure(cli):
    cli(*RUN)
    shutil.move("mine.py", "final.py")
    cli("run", "--algo", "final.py:Ridge", *DATA, "--results", "other")
    shutil.move("final.py", "mine.py")
    assert figures(cli) == figures(cli, "--results", "other")


def test_two_versions_of_a_library_never_share_a_cell(cli, monkeypatch):
    run = ("run", "--algo", "prior", *DATA)
    cli(*run, "--fold", 1)
    cli(*run, "--fold", 1, "--results", "old")
    assert "scipy" in Store().rows()[0].origin.libraries
    version = machine._version
    monkeypatch.setattr(machine, "_version", lambda name: "99" if name == "scipy" else version(name))
    assert "2 to run" in cli(*run).stderr
    assert {row.origin.libraries["scipy"] for row in Store().rows()} == {"99"}
    cli(*run, "--fold", 2, "--results", "old")
    assert "stale (it mixes scipy " in cli("report", "--results", "old").stdout
    assert "1 to run" in cli(*run, "--results", "old").stderr


def test_a_plain_class_states_its_defaults_and_reused_rows_are_named(cli):
    edit("mine.py", "class Ridge(BaseEstimator)", "class Ridge")
    as_benchmark = ("--cv", 3, "--stratify", "--copies", "together", "--search", "light")
    cli("run", "--algo", "mine.py:Ridge", "prior", "--dataset", "yeast", *as_benchmark, "--reuse")
    cli("report", "--out", "paper", "--figures", "svg")
    assert "alpha" in Path("paper/tables/parameters.tex").read_text(encoding="utf-8")
    assert "The results of Prior are reused" in Path("paper/setup.tex").read_text(encoding="utf-8")


def test_an_import_that_was_cut_short_is_finished_by_the_next(cli, monkeypatch):
    cli(*RUN, "--results", "shard")
    write = Predictions._write

    def cut_short(self, path, content):
        if len(self._written) == 3:
            raise KeyboardInterrupt
        write(self, path, content)

    with monkeypatch.context() as patch:
        patch.setattr(Predictions, "_write", cut_short)
        cli("import", "shard", status=130)
    cli("import", "shard")
    assert len(mlbench.load_predictions("Ridge", "a")) == 2


def test_lost_true_labels_are_restored_by_a_run(cli):
    cli(*RUN)
    next(Path("results/predictions/truth").iterdir()).write_bytes(b"PK")
    assert "0 to run" in cli(*RUN, "--no-predictions").stderr
    assert "1 to run" in cli(*RUN).stderr
    assert len(mlbench.load_predictions("Ridge", "a")) == 2


@pytest.mark.parametrize("is_new", [True, False])
def test_a_store_that_cannot_be_written_is_refused_before_training(cli, monkeypatch, is_new):
    if is_new:
        Path("results").write_text("a file")
    else:
        cli("run", "--algo", "prior", *DATA)
        connect = sqlite3.connect
        monkeypatch.setattr(
            sqlite3, "connect", lambda path, **more: connect(f"file:{path}?mode=ro", uri=True, **more)
        )
    cli(*RUN, "--results", "results/." if is_new else "results", status=2)
    assert fits() == 0
