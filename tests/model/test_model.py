"""Reading chains, and the resampling and thresholds in them."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import mlbench
from mlbench.algorithms import MLkNN
from mlbench.data import Dataset
from mlbench.errors import InputError
from mlbench.experiment.method import Method
from mlbench.measures import evaluate
from mlbench.model.estimators import check, with_users_modules
from mlbench.model.model import Fold, Model
from mlbench.model.search import search
from mlbench.steps.ml_ros import MLROS
from mlbench.steps.mlsmote import MLSMOTE
from mlbench.steps.pcut import PCut
from mlbench.steps.registry import STEPS
from mlbench.steps.scut import SCut
from mlbench.studies.quick import generated
from tests.algorithms.splits import FIVE_MEASURES, given_split
from tests.toys import RIDGE

DATA = generated("d", 90, 6, 4)
THREE = ("hamming_loss", "micro_f1", "macro_f1")


def figures(text, split, names, seed=0):
    prediction = (
        Model(Method.parse(text), "none", seed, {}).fit(Dataset("d", split.X, split.Y)).predict(split.X_test)
    )
    measures = evaluate(split.Y_test, *prediction, convention="zhang")
    return [measures[name] for name in names]


@pytest.mark.parametrize(
    ("text", "label", "parameters"),
    [
        ("MDFS[Keep=20] + ML_kNN + SCut", "mdfs[keep=20]+ml-knn+scut", {"mdfs.keep": 20}),
        ("mdfs+ml-knn[keep=0.5,k=3]", "mdfs[keep=0.5]+ml-knn[k=3]", {"mdfs.keep": 0.5, "k": 3}),
        ("mlsmote[k=2]+ml-knn[k=3]", "mlsmote[k=2]+ml-knn[k=3]", {"mlsmote.k": 2, "k": 3}),
        ("A+B=br[C=1e+3]", "A+B", {"C": 1000}),
        ("chi2+br=llsf[preprocess=unit+bias]+rcut", "chi2+br", {"preprocess": "unit+bias"}),
        ("chi2+a+b.py:Ridge+pcut", "chi2+Ridge+pcut", {}),
        ("grro+mine.py:Ridge", "Ridge", {}),
    ],
)
def test_spellings(project, text, label, parameters):
    for name in ("a+b.py", "grro+mine.py"):
        Path(name).write_text(RIDGE)
    method = Method.parse(text)
    assert (method.label, method.parameters) == (label, parameters)
    check(method)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("scut+br", "scut .threshold. must come after"),
        ("br+mdfs", "must come before"),
        ("br+scut+pcut", "only one threshold"),
        ("chi2+chi2+br", "given twice"),
        ("mdfs", "needs an algorithm beside it"),
        ("mdfs+scut", "needs an algorithm beside it"),
        ("mdsf+br", "neither mdsf nor br is a step"),
        ("mdfs[keep=0]+br", "keep must be"),
        ("mdfs[keep=1.0]+br", "keep must be"),
        ("mdfs[kep=2]+br", "Did you mean mdfs.keep"),
        ("chi2+grro+br[keep=2]", "write chi2.keep or grro.keep"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(InputError, match=message):
        check(Method.parse(text))


def test_algos_lists_and_describes_the_steps(cli):
    listing = cli("algos").stdout
    for name, step in STEPS.entries().items():
        assert f"\n  {name} " in listing
        assert all(parameter in cli("algos", name).stdout for parameter in step.estimator().get_params())


@pytest.mark.parametrize(
    "text", ["ml-ros+chi2[keep=3]+ml-knn+scut", "mlsmote+mine.py:Ridge+pcut", "llsf+rcut"]
)
def test_a_searchs_candidates_predict_what_their_own_fits_do(project, text):
    method, name = Method.parse(text), "s" if "knn" in text else "alpha"
    X, Y, X_test, _ = given_split(DATA)
    Y[20:, 0] = 0
    candidates = [{name: 0.1}, {name: 5}]
    with with_users_modules(method, {}):
        shared = Model(method, "none", 1, {}).predict_candidates(candidates, Fold(X, Y, X_test), decide=True)
        for candidate, prediction in zip(candidates, shared, strict=True):
            np.testing.assert_allclose(
                prediction,
                Model(method, "none", 1, candidate).fit(Dataset("d", X, Y)).predict(X_test),
                atol=1e-9,
            )


def test_the_algorithm_behind_a_step_gets_all_candidates_at_once(monkeypatch):
    batches, shared = [], MLkNN.predict_candidates
    monkeypatch.setattr(
        MLkNN, "predict_candidates", lambda *given: batches.append(len(given[1])) or shared(*given)
    )
    method = replace(
        method := Method.parse("chi2+ml-knn+scut"),
        search="grid",
        own_grid=method.names.axes({"k": [2, 3, 4], "keep": [2, 3]}),
    )
    search(method, DATA, "none", 0)
    assert batches == [3] * 10


@pytest.mark.parametrize("threshold", ["rcut", "pcut", "scut"])
def test_a_threshold_changes_decisions_and_never_scores(threshold):
    X, Y, X_test, _ = given_split(DATA)
    plain, cut = (
        Model(Method.parse(text), "none", 0, {}).fit(Dataset("d", X, Y)).predict(X_test)
        for text in ("ecc", f"ecc+{threshold}")
    )
    np.testing.assert_array_equal(plain.scores, cut.scores)
    assert (plain.labels != cut.labels).any()


@pytest.mark.parametrize("dataset", ["emotions", "yeast"])
def test_thresholds_match_mulan(shared, named_set, dataset):
    split = given_split(named_set(dataset), "minmax")
    with shared("reference/canon.csv").open(encoding="utf-8") as file:
        rows = [
            row
            for row in csv.DictReader(file)
            if row["dataset"] == dataset and "threshold=" in row["params"] and row["method"] == "br"
        ]
    exact = "br[base=sklearn.linear_model:LogisticRegression,base__tol=1e-10,base__solver=newton-cholesky]"
    for row, step in zip(rows, ("rcut", "scut[shuffle=false]"), strict=True):
        expected = [float(row[name]) for name in FIVE_MEASURES]
        assert figures(f"{exact}+{step}", split, FIVE_MEASURES) == pytest.approx(expected, abs=1e-6)
    expected = {"emotions": [0.223, 0.659, 0.641], "yeast": [0.208, 0.654, 0.395]}[dataset]
    assert figures(f"{exact}+pcut[shuffle=false]", split, THREE) == pytest.approx(expected, abs=6e-4)


def test_thresholds_cope_with_ties_and_rare_labels():
    Y = np.array([[1, 0, 0], [0, 0, 0], [1, 1, 0], [0, 0, 0]])
    votes = np.array([[1.0, 0, 0], [0, 0, 0], [0, 1, 0], [0, 0, 0]])
    folds = [(Y[:2], votes[:2]), (Y[2:], votes[2:])]
    assert PCut().fit(Y, folds).threshold_ == 0.5
    assert SCut().fit(Y, folds).thresholds_.tolist() == [0.5, 0.5, np.inf]


@pytest.mark.parametrize(
    ("name", "dataset", "n_added", "macro_f1"),
    [
        ("ml-ros", "emotions", (29, 39), 0.578),
        ("ml-ros", "yeast", (150, 150), 0.360),
        ("mlsmote", "emotions", (355, 372), 0.619),
        ("mlsmote", "yeast", (119, 119), 0.354),
    ],
)
def test_resampling_matches_mulan(named_set, name, dataset, n_added, macro_f1):
    split = given_split(named_set(dataset), "minmax")
    sizes = [
        len(STEPS.entry(name).estimator(random_state=seed).fit_resample(split.X, split.Y)[1])
        for seed in range(5)
    ]
    assert n_added[0] <= np.mean(sizes) - len(split.Y) <= n_added[1]
    found = [figures(f"{name}+br[base=logistic]", split, ["macro_f1"], seed) for seed in range(5)]
    assert np.mean(found) == pytest.approx(macro_f1, abs=0.01)


@pytest.mark.parametrize("kind", [MLROS, MLSMOTE])
def test_resampling_keeps_the_rows_their_storage_and_their_two_valued_features(kind):
    X, Y = np.c_[DATA.X[:, :3], DATA.X[:, 3:] > 0.5], np.c_[DATA.Y, np.arange(90) < 6, np.zeros(90)]
    new_X, new_Y = kind(random_state=0).fit_resample(X, Y)
    np.testing.assert_array_equal(np.c_[new_X, new_Y][:90], np.c_[X, Y])
    assert new_Y[:, 4].sum() > 6
    assert set(new_X[:, 3:].ravel()) == {0, 1}
    np.testing.assert_array_equal(
        kind(random_state=0).fit_resample(sparse.csr_array(X), Y)[0].toarray(), new_X
    )
    assert len(kind().fit_resample(X, 0 * Y)[1]) == 90


@pytest.mark.parametrize("algorithm", ["lsffsl", "llsf", "ml-knn", "br+scut"])
def test_a_label_that_training_lacks_ranks_last_unless_a_paper_says_otherwise(tmp_path, inline, algorithm):
    data = generated("d", 60, 6, 3)
    Y = np.c_[data.Y, np.arange(len(data.Y)) == 0]
    dataset = Dataset("d", data.X, Y)
    mlbench.run(algorithm, dataset, cv=2, results=tmp_path, unseen="scored")
    scored = mlbench.load_predictions(algorithm, "d", tmp_path)
    rows = mlbench.run(algorithm, dataset, cv=2, results=tmp_path)
    for before, task, unseen in zip(
        scored, mlbench.load_predictions(algorithm, "d", tmp_path), rows.unseen, strict=True
    ):
        assert (unseen == "last") == (0 in task.rows)
        assert not unseen or (task.scores[:, -1] < task.scores[:, :-1].min(axis=1)).all()
        np.testing.assert_array_equal(before.scores[:, :-1], task.scores[:, :-1])
