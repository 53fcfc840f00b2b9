"""`mlbench predict`, and text columns in a run."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mlbench
from tests.toys import parsed, write_table

# Its scores are its input, which shows how new rows were coded.
MIRROR = """
import numpy as np

class Mirror:
    def fit(self, X, Y):
        self.n_labels = Y.shape[1]
        return self

    def decision_function(self, X):
        X = X.toarray() if hasattr(X, "toarray") else X
        return np.hstack([X, np.zeros((len(X), self.n_labels))])[:, : self.n_labels]

    def predict(self, X):
        return (self.decision_function(X) > 0.5).astype(int)
"""
TRAIN = "key,size,kind,ok,tags\n" + "".join(
    f"k{row},{10 + 10 * (row % 2)},{['a', 'b', 'c'][row % 3]},{['no', 'yes'][row % 2]},"
    f"{'p|q|r|s|t' if row % 5 else ''}\n"
    for row in range(12)
)
FAULTS = {"chain slips": "drive", "lamp flickers": "lights", "chain slips and lamp flickers": "drive|lights"}


@pytest.fixture
def predict(cli):
    Path("mirror.py").write_text(MIRROR)

    def run(train, new, *more, suffix="csv", status=0):
        Path(f"train.{suffix}").write_text(train)
        Path(f"new.{suffix}").write_text(new)
        files = ("--dataset", f"train.{suffix}", "--on", f"new.{suffix}")
        result = cli("predict", "--algo", "mirror.py:Mirror", *files, *more, status=status)
        frame = None if status else pd.read_csv(io.StringIO(result.stdout), dtype={"key": str})
        return frame, result.stderr

    return run


def tickets():
    rows = (
        f"the {fault} {when},{tags}\n" for when in ("today", "again") * 4 for fault, tags in FAULTS.items()
    )
    return "message,parts\n" + "".join(rows)


def test_new_rows_are_coded_as_in_training(predict):
    new = "OK,other,Kind,size,key\nTRUE,x,B,30,007\nno,y,z,,=1+1\n"
    frame, notices = predict(TRAIN, new, "--labels", "tags")
    assert list(frame.columns[:3]) == ["key", "labels", "p"]
    assert list(frame["key"]) == ["007", "'=1+1"]
    np.testing.assert_allclose(frame.filter(like="score_"), [[2, 0, 1, 0, 1], [0.5, 0, 0, 0, 0]])
    assert frame["labels"][0] == "p|r|t"
    assert "'Kind' has levels that the training data lacks ('z')" in notices


@pytest.mark.parametrize(
    ("new", "more", "cause"),
    [
        ("kind,ok\na,no\n", (), "no column 'size'"),
        ("size,kind,ok\nbig,a,no\n", (), "line 2, column 'size': 'big' is not a number"),
        ("1,2\n", (), "matched by position"),
        (TRAIN, ("--out", "new.csv"), "one of the inputs"),
        (TRAIN, ("--id", "name"), "which --id names"),
    ],
)
def test_refusals(predict, new, more, cause):
    assert cause in predict(TRAIN, new, "--labels", "tags", *more, status=2)[1]


@pytest.mark.parametrize(
    ("train", "new", "suffix"),
    [("0,1 0:1 2:1\n1 1:1\n", "1:1\n", "svm"), ("1,1,1,0,1\n0,1,0,1,0\n", "0,1,0\n", "csv")],
)
def test_columns_without_names(predict, train, new, suffix):
    frame, _ = predict(train, new, "--labels", "2", suffix=suffix)
    np.testing.assert_array_equal(frame.filter(like="score_"), [[0, 1]])


def test_failure_of_the_algorithm(predict):
    Path("mirror.py").write_text(MIRROR.replace("return self\n", "raise KeyError('oops')\n"))
    assert "KeyError: 'oops'" in predict(TRAIN, TRAIN, "--labels", "tags", status=1)[1]


def test_text_is_tuned_on_and_labelled(cli):
    Path("tickets.csv").write_text(tickets())
    Path("new.csv").write_text("message\nmy lamp flickers\nthe chain slips; zebras\n")
    data = ("--dataset", "tickets.csv", "--text", "message", "--labels", "parts")
    result = cli("predict", "--algo", "br", *data, "--on", "new.csv", "--out", "labelled.tsv")
    frame = pd.read_csv("labelled.tsv", sep="\t")
    assert (list(frame["row"]), list(frame["labels"])) == ([1, 2], ["lights", "drive"])
    assert "The search chose" in result.stderr


def test_a_word_of_the_test_rows_alone_has_no_effect(cli, inline):
    Path("train.csv").write_text(tickets())
    scores = []
    for more in ("", " aardvark zebra"):
        Path("test.csv").write_text(f"message,parts\nchain today{more},drive\nlamp{more},lights|drive\n")
        given = {"labels": "parts", "text": "message", "cv": "given", "grid": {"n_estimators": [2, 3]}}
        mlbench.run("extra-trees", "train.csv,test.csv", **given, results=f"r{len(more)}")
        scores.append(
            mlbench.load_predictions("extra-trees", "train.csv,test.csv", f"r{len(more)}")[0].scores
        )
    np.testing.assert_array_equal(*scores)


def test_tied_points_go_to_the_one_nearest_the_defaults(cli):
    Path("orders.csv").write_text(
        "text,parts\n" + "chain rusty,drive\ntyre flat,wheel\nlamp dark tyre,light|wheel\n" * 10
    )
    Path("new.csv").write_text("text\nchain rusty\n")
    done = cli(
        "predict",
        "--algo",
        "br",
        "--dataset",
        "orders.csv",
        "--text",
        "text",
        "--labels",
        "parts",
        "--on",
        "new.csv",
    )
    assert "C=1]" in done.stderr
    assert parsed(done.stdout)[0]["labels"] == "drive"


@pytest.mark.parametrize(
    ("select", "alike"),
    [("micro_f1", "ridge[decide=f1]"), ("macro_f1", "ridge+scut"), ("hamming_loss", "ridge[decide=half]")],
)
def test_without_a_search_select_sets_the_threshold(cli, select, alike):
    write_table("t.csv", rows=80)
    predict = ("predict", "--dataset", "t.csv", "--labels", -3, "--on", "t.csv", "--algo")
    selected = cli(*predict, "ridge", "--select", select).stdout
    assert selected == cli(*predict, alike, "--search", "none").stdout != cli(*predict, "ridge").stdout
