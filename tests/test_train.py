"""`mlbench train`, `mlbench predict MODEL`, and the same from Python."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_recall_fscore_support

import mlbench
from mlbench.runner import training
from tests.toys import RIDGE, fits, write_table

TRAIN = ("train", "--dataset", "t.csv", "--labels", "x,y,z")
QUICK = "br[base=logistic,C=10]"


@pytest.fixture(autouse=True)
def _quick(cli, inline, monkeypatch):
    monkeypatch.setattr("mlbench.stats.estimate.DRAWS", 20)


def table(rows=80, seed=0):
    random = np.random.default_rng(seed)
    size, kind = random.normal(size=rows), random.choice(["a", "b", "c"], rows)
    note = random.choice(["the chain slips", "a dark lamp", "chain and lamp"], rows)
    labels = {"x": size > 0, "y": kind == "a", "z": np.char.find(note, "lamp") >= 0}
    return pd.DataFrame(
        {"ticket_id": 7 + 3 * np.arange(rows), "size": size, "kind": kind, "note": note, **labels}
    )


def test_files_frames_and_predict_algo_agree(cli):
    table().to_csv("t.csv", index=False)
    new = table(9, seed=1)[["note", "kind", "ticket_id", "size"]].replace({"kind": {"c": "unheard of"}})
    new.to_csv("new.csv", index=False)
    given = (*TRAIN[1:], "--text", "note", "--algo", "ridge")
    summary = json.loads(cli("train", *given, "--out", "m", "--json").stdout)
    printed = cli("predict", "m", "--on", "new.csv").stdout
    assert printed == cli("predict", *given, "--on", "new.csv").stdout
    assert summary["columns"] == {
        "labels": ["x", "y", "z"],
        "numbers": ["size"],
        "categories": ["kind"],
        "text": ["note"],
        "groups": [],
        "left_out": ["ticket_id"],
    }
    assert summary["better_than_prior"]
    assert (summary["prior"]["macro_auc"], summary["estimate"]["macro_auc"] > 0.95) == (0.5, True)

    model = mlbench.train(table(), ["x", "y", "z"], text="note", algorithms="ridge")
    assert model.summary | {"data": "t"} == summary == mlbench.load_model("m").summary
    expected = pd.read_csv(io.StringIO(printed), keep_default_na=False)
    for source in (new, "new.csv"):
        pd.testing.assert_frame_equal(model.predict(source), expected)
    assert list(model.predict(new.iloc[[5, 2]]).index) == [5, 2]
    with pytest.raises(mlbench.InputError, match="no column 'kind'"):
        model.predict(new.drop(columns="kind"))


def test_batches_change_nothing(cli, monkeypatch):
    table().to_csv("t.csv", index=False)
    cli(*TRAIN, "--text", "note", "--algo", QUICK, "--out", "m")
    table(25, seed=1).assign(kind=["a", "new"] * 12 + ["b"]).to_csv("new.csv", index=False)
    whole = cli("predict", "m", "--on", "new.csv")
    monkeypatch.setattr("mlbench.data.columns.coding._BATCH_ROWS", (10, 10))
    batched = cli("predict", "m", "--on", "new.csv")
    pd.testing.assert_frame_equal(*(pd.read_csv(io.StringIO(each.stdout)) for each in (whole, batched)))
    assert batched.stderr.count("lacks ('new')") == 1
    Path("new.csv").write_text("size,kind,note\n" + "1,a,lamp\n" * 24 + "big,a,lamp\n")
    assert not cli("predict", "m", "--on", "new.csv", status=2).stdout


def test_each_labels_figures_come_from_held_out_rows():
    write_table("t.csv", rows=80)
    cells = training.candidates(training.Options([QUICK], ["t.csv"], {"labels": -3}))
    model, held_out, predicted = training.train(cells, training.Resources())
    expected = precision_recall_fscore_support(held_out.truth, predicted.labels)
    np.testing.assert_allclose(model.per_label[["precision", "recall", "f1", "support"]].T, expected)
    assert list(model.per_label.threshold) == [0.5] * 3
    run = mlbench.run(QUICK, "t.csv", labels=-3, cv=5, stratify=True)
    sizes = np.bincount(held_out.splits)
    assert model.estimate["hamming_loss"] == pytest.approx(np.average(run.hamming_loss, weights=sizes))


@pytest.mark.parametrize("algorithm", ["ridge", "br", "br+scut", "br+pcut", "ml-knn"])
def test_the_printed_threshold_is_the_one_that_decides(algorithm):
    write_table("t.csv", rows=60)
    model = mlbench.train("t.csv", -3, algorithms=algorithm, search="none", cv=2)
    labelled, thresholds = model.predict("t.csv"), model.per_label.threshold.to_numpy()
    np.testing.assert_array_equal(labelled[["x", "y", "z"]], labelled.filter(like="score_") > thresholds)


def test_a_rare_label_is_found_and_one_that_is_noise_is_not_given_to_all():
    random = np.random.default_rng(0)
    size = random.normal(size=1000)
    rare = random.random(1000) < np.where(size > 1, 0.25, 0.005)
    data = pd.DataFrame({"size": size, "rare": rare, "noise": random.random(1000) < 0.2, "common": size > 0})
    found, missed = (
        mlbench.train(data, -3, algorithms=name, cv=2).per_label
        for name in ("ridge", "ridge[decide=balanced]")
    )
    assert found.recall["rare"] > 0.4 > 0.1 > missed.recall["rare"]
    assert found.recall["noise"] < 0.5


def test_rows_of_one_patient_are_not_tested_against_each_other(cli):
    random = np.random.default_rng(0)
    patients = pd.DataFrame(random.normal(size=(30, 4)), columns=list("abcd")).assign(patient=range(30))
    patients[["x", "y", "z"]] = random.random((30, 3)) < 0.5
    visits = patients.loc[random.permutation(np.repeat(range(30), 4))]
    visits.assign(a=visits.a + random.normal(0, 0.01, 120)).to_csv("t.csv", index=False)
    honest = cli(*TRAIN, "--algo", "brknn[k=1]").stdout
    assert "no better than prior" in honest
    assert "Only 30 groups" in honest
    assert "It beats prior" in cli(*TRAIN, "--algo", "brknn[k=1]", "--groups", "none").stdout


def test_the_best_is_chosen_and_a_failure_is_reported(cli):
    write_table("t.csv", rows=60)
    Path("mine.py").write_text(RIDGE)
    algorithms = (
        "--algo",
        "prior",
        "mine.py:Ridge[act=raise]",
        QUICK,
        "Loud=mine.py:Ridge[act=print,alpha=1e9]",
    )
    result = cli(*TRAIN, *algorithms, "--json", "--out", "m", status=1)
    summary = json.loads(result.stdout)
    assert (summary["algorithm"], list(summary["candidates"])) == (QUICK, ["prior", QUICK, "Loud"])
    assert "my own bug" in summary["failed"]["Ridge[act=raise]"]
    assert mlbench.load_model("m").algorithm == QUICK
    assert "NaN" in cli(*TRAIN, "--algo", "mine.py:Ridge[act=nan]", status=1).stderr


def test_select_may_serve_only_to_choose_and_a_class_needs_no_scores(cli):
    table().to_csv("t.csv", index=False)
    Path("mine.py").write_text(
        "from sklearn.tree import DecisionTreeClassifier as Tree\n"
        "class Mine:\n"
        "    def fit(self, X, Y): self.tree = Tree().fit(X, Y)\n"
        "    def predict(self, X): return self.tree.predict(X)\n"
    )
    alone = json.loads(cli(*TRAIN, "--algo", "mine.py:Mine", "--json").stdout)
    assert (alone["estimate"]["macro_auc"], alone["better_in"]) == (None, ["hamming_loss"])
    chosen = cli(*TRAIN, "--algo", "prior", "mine.py:Mine", "--select", "micro_f1", "--json")
    assert json.loads(chosen.stdout)["algorithm"] == "Mine"
    assert "no threshold" in cli(*TRAIN, "--algo", "mine.py:Mine", "--select", "micro_f1", status=2).stderr
    assert "one data set" in cli(*TRAIN, "--dataset", "t.csv", status=2).stderr


def test_workers_give_the_same_estimate(monkeypatch):
    write_table("t.csv")
    here = mlbench.train("t.csv", -3, algorithms=["br", "prior"], cv=2, search="none").summary
    monkeypatch.setattr(training, "_WORKERS_FROM_SECONDS", 0)
    assert mlbench.train("t.csv", -3, algorithms=["br", "prior"], cv=2, search="none").summary == here


def test_unknown_labels_count_nowhere():
    data = table(120).astype({"x": float, "y": float, "z": float})
    data.loc[data.index % 3 == 0, "x"] = np.nan
    model = mlbench.train(data, ["x", "y", "z"], algorithms=QUICK)
    x = model.per_label.loc["x"]
    assert (x.known, x.support) == (80, data.x.sum())
    assert min(x.precision, x.recall, x.auc) > 0.9
    with pytest.raises(mlbench.InputError, match="unknown"):
        mlbench.train(data, ["x", "y", "z"], algorithms="ml-knn")


def test_the_report_has_the_curves_and_names_rare_labels(cli):
    table().assign(z=lambda rows: rows.index < 3).to_csv("t.csv", index=False)
    result = cli(*TRAIN, "--algo", "ml-knn", "--search", "none", "--report", "report", "--out", "m")
    assert "Too rare to learn, with fewer than 10 rows each: z." in result.stdout
    assert "It holds training rows" in result.stderr
    for name in ("precision-recall", "calibration"):
        assert Path(f"report/figures/{name}.png").exists()
        assert name in Path("report/README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("out", [("--out", "t.csv"), ("--out", "mine.py"), ("--report", ".")])
def test_files_in_the_way_are_refused_before_training(cli, out):
    write_table("t.csv")
    Path("mine.py").write_text(RIDGE)
    Path("README.md").write_text("mine")
    cli(*TRAIN, "--algo", "mine.py:Ridge", *out, status=2)
    assert not fits()


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ((), "Name a model file"),
        (("m", "--labels", "x"), "--labels is for training"),
        (("m", "--algo", "br"), "only name your own class"),
        (("m",), "m: No such file"),
    ],
)
def test_wrong_calls_of_predict(cli, more, cause):
    assert cause in cli("predict", "--on", "new.csv", *more, status=2).stderr
