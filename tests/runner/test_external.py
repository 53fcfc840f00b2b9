import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy.io import loadmat, savemat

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
        (folder / "Y_test.csv").write_text("saved over")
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
    cli(*SPLITS)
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
