import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy.io import loadmat, savemat

import mlbench
from mlbench.resources import BUNDLED
from tests.toys import RIDGE, figures

SPLITS = ("splits", "--dataset", "a.npz", "--cv", 3, "--out", "splits")


def folders():
    return sorted(Path("splits").glob("*/*"))


def ridge(X, Y, X_test):
    X, X_test = (np.c_[A, np.ones(len(A))] for A in (X, X_test))
    return X_test @ np.linalg.solve(X.T @ X + np.eye(X.shape[1]), X.T @ (2 * Y - 1))


def assert_pairs_with_our_run(cli):
    Path("mine.py").write_text(RIDGE.replace("normal(0, 0.05,", "normal(0, 0,"))
    cli("run", "--algo", "mine.py:Ridge", "--dataset", "a.npz", "--cv", 3)
    cli("score", "splits", "--name", "MINE")
    rows = figures(cli)
    assert all(rows["a", "MINE", "1", fold] == rows["a", "Ridge", "1", fold] for fold in "123")
    assert "0/5/0" in cli("report", "--control", "MINE").stdout


@pytest.mark.skipif(not shutil.which("octave"), reason="needs Octave")
def test_round_trip_through_octave(cli, project, inline):
    cli(*SPLITS)
    subprocess.run(["octave", "--no-gui", "--quiet", BUNDLED / "examples" / "ridge_on_splits.m"], check=True)
    assert_pairs_with_our_run(cli)


def test_round_trip_through_csv_with_labels_as_rows_and_signs_as_predictions(cli, project, inline):
    cli(*SPLITS, "--format", "csv")
    for folder in folders():
        scores = ridge(
            *(np.loadtxt(folder / f"{name}.csv", delimiter=",") for name in ("X_train", "Y_train", "X_test"))
        )
        np.savetxt(folder / "scores.csv", scores.T, delimiter=";")
        np.savetxt(folder / "predictions.csv", np.sign(scores), delimiter=",", header="a,b,c", comments="")
        assert not (folder / "Y_test.csv").exists()
    assert_pairs_with_our_run(cli)
    assert "holds answers" in cli(*SPLITS, status=2).stderr


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda s, p: {"scores": s[1:], "predictions": p}, "expected 20 rows and 3 labels, not 19 x 3"),
        (lambda s, p: {"scores": s * np.nan, "predictions": p}, "test row 1, label 1 is nan"),
        (lambda s, p: {"scores": s, "predictions": p + 0.5}, "predictions are 0/1 or -1/+1"),
        (lambda s, p: {"scores": s}, "predictions"),
        (None, "neither result.mat nor scores.csv"),
    ],
)
def test_a_wrong_answer_is_named_and_nothing_is_stored(cli, project, spoil, message):
    cli(*SPLITS, "--with-test-labels")
    for folder in folders():
        truth = loadmat(folder / "data.mat")["Y_test"]
        if folder.name != "repeat01-fold03":
            savemat(folder / "result.mat", {"scores": truth, "predictions": truth})
        elif spoil:
            savemat(folder / "result.mat", spoil(truth, truth))
    [line] = cli("score", "splits", "--name", "MINE", status=2).stderr.splitlines()
    assert "repeat01-fold03" in line
    assert message in line
    assert not Path("results").exists()


def answer_perfectly(pattern="*/*"):
    for folder in Path("splits").glob(pattern):
        for name in ("scores", "predictions"):
            shutil.copy(folder / "Y_test.csv", folder / f"{name}.csv")


def test_new_splits_leave_no_old_file_and_spare_other_data_sets(cli, project):
    cli(*SPLITS, "--format", "csv")
    Path("splits/a/notes.txt").write_text("mine")
    cli(*SPLITS, "--seed", 1, "--cv", 2)
    assert sorted(path.name for path in Path("splits/a").rglob("*.*")) == [
        "data.mat",
        "data.mat",
        "notes.txt",
    ]
    for name in ("a.npz", "b.npz"):
        cli(
            "splits", "--dataset", name, "--cv", 2, "--format", "csv", "--with-test-labels", "--out", "splits"
        )
        answer_perfectly(f"{name[0]}/r*")
    cli("score", "splits", "--name", "P")
    assert {(dataset, values[0]) for (dataset, *_), values in figures(cli).items()} == {
        ("a", "0.0"),
        ("b", "0.0"),
    }


def test_test_labels_are_written_only_when_asked_for(cli, project):
    for more, expected in ((["--with-test-labels"], {"Y_test"}), ([], set())):
        cli(*SPLITS, *more)
        names = {name for name in loadmat(folders()[0] / "data.mat") if not name.startswith("_")}
        assert names == {"X_train", "Y_train", "X_test"} | expected


def test_splits_of_an_earlier_release_are_replaced_and_edited_ones_are_kept(cli, project):
    cli(*SPLITS, "--format", "csv", "--with-test-labels")
    Path("splits/.mlbench-manifest.json").unlink()
    cli(*SPLITS)
    (folders()[0] / "data.mat").write_text("saved over")
    cli(*SPLITS)
    assert sorted(path.name for path in folders()[0].iterdir()) == ["data.mat", "data.mat.edited"]


def test_splits_stay_inside_their_folder(cli, project):
    shutil.copy("a.npz", "...npz")
    cli("splits", "--dataset", "...npz", "--cv", 2, "--out", "o/s")
    assert [path.name for path in Path("o").iterdir()] == ["s"]


def test_splits_under_a_condition_pair_with_a_run_under_it(cli, project, inline):
    levels = ("--condition", "hide=0.3,0.6")
    cli(*SPLITS, *levels)
    for folder in folders():
        data = loadmat(folder / "data.mat")
        scores = ridge(data["X_train"], data["Y_train"], data["X_test"])
        savemat(folder / "result.mat", {"scores": scores, "predictions": scores > 0})
    Path("mine.py").write_text(RIDGE.replace("normal(0, 0.05,", "normal(0, 0,"))
    cli("run", "--algo", "mine.py:Ridge", "--dataset", "a.npz", "--cv", 3, *levels)
    cli("score", "splits", "--name", "Outside")
    rows = mlbench.load_results(measures="ndcg@2").pivot(
        index=["condition", "fold"], columns="algorithm", values=["f1", "ndcg@2"]
    )
    assert len(rows) == 6
    assert rows.xs("Outside", axis=1, level=1).equals(rows.xs("Ridge", axis=1, level=1))
