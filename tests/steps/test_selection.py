import csv

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_selection import chi2
from sklearn.metrics import mutual_info_score
from sklearn.pipeline import make_pipeline

from mlbench.algorithms import MLkNN
from mlbench.data import Dataset
from mlbench.experiment.method import Method
from mlbench.measures import evaluate
from mlbench.model.model import Model
from mlbench.spec.notation import parse_value
from mlbench.steps.chi2 import Chi2
from mlbench.steps.grro import GRRO
from mlbench.steps.mdfs import MDFS, _laplacian, _Sylvester
from mlbench.steps.mutual_info import MutualInfo
from mlbench.steps.registry import STEPS, Kind
from mlbench.studies.quick import generated
from tests.algorithms.splits import FIVE_MEASURES, given_split

SELECTIONS = [step.estimator for step in STEPS.entries().values() if step.family == Kind.SELECTION]
DATA = generated("d", 80, 8, 4)


@pytest.mark.parametrize("name", ["mdfs", "grro", "grro-ls"])
def test_the_authors_figures_are_matched(shared, named_set, name):
    with shared("reference/recent.csv").open(encoding="utf-8") as file:
        rows = [
            row for row in csv.DictReader(file) if row["method"] == name and row["deterministic"] == "yes"
        ]
    assert rows
    for row in rows:
        given = dict(pair.split("=") for pair in row["params"].split(";"))
        given["keep"] = given["features"]
        parameters = {
            f"{name}.{key}": parse_value(given[key]) for key in STEPS.entry(name).estimator.parameter_table()
        }
        X, Y, X_test, Y_test = given_split(named_set(row["dataset"]))
        prediction = (
            Model(Method.parse(f"{name}+ml-knn"), "none", 0, parameters)
            .fit(Dataset("d", X, Y))
            .predict(X_test)
        )
        measures = evaluate(Y_test, *prediction, convention="zhang")
        assert [measures[each] for each in FIVE_MEASURES] == pytest.approx(
            [float(row[each]) for each in FIVE_MEASURES], abs=1e-6
        ), row


@pytest.mark.parametrize(
    ("kind", "top_ten"),
    [(MDFS, [56, 60, 22, 57, 23, 49, 78, 48, 59, 50]), (GRRO, [87, 62, 95, 65, 21, 59, 102, 91, 78, 23])],
)
def test_the_authors_ranking_of_yeast(named_set, kind, top_ten):
    X, Y, *_ = given_split(named_set("yeast"))
    assert kind().fit(X, Y).ranking_[:10].tolist() == top_ten


@pytest.mark.parametrize("kind", [MDFS, GRRO])
def test_the_authors_scores_on_emotions(shared, named_set, kind):
    X, Y, X_test, _ = given_split(named_set("emotions"))
    scores = make_pipeline(kind(keep=20), MLkNN()).fit(X, Y).decision_function(X_test)
    path = shared(f"reference/scores/{kind.__name__.lower()}-emotions.csv")
    np.testing.assert_allclose(scores, np.loadtxt(path, delimiter=","), atol=1e-6)


def test_mdfs_solves_its_matrix_equation_where_labels_are_equal():
    Y = np.c_[DATA.Y, DATA.Y[:, 0], np.zeros((80, 2))]
    L, B = _laplacian(DATA.X, 6), 0.7 * _laplacian(Y.T.copy(), 6).toarray()
    F = _Sylvester(L, 2, B).solve(Y)
    np.testing.assert_allclose(L @ F + 2 * (F - F.mean(axis=0)) + 2 * F + F @ B, Y, atol=1e-10)


def test_the_filters_equal_scikit_learns_figures():
    X, Y = DATA.X - [0.5, 0, 0, 0, 0, 0, 0, 0], DATA.Y
    counts = X - np.minimum(X.min(axis=0), 0)
    expected = np.max([chi2(counts, y)[0] for y in Y.T], axis=0)
    np.testing.assert_allclose(Chi2(combine="max")._merits(X, Y, None), expected)
    X = np.c_[X[:, 1] > 0.1, X[:, 2] > 0.9, np.argsort(np.argsort(X[:, 3]))].astype(float)
    parts = np.c_[X[:, :2], X[:, 2] // 16].astype(int)
    expected = [np.mean([mutual_info_score(column, y) for y in Y.T]) / np.log(2) for column in parts.T]
    np.testing.assert_allclose(MutualInfo()._merits(X, Y, None), expected)


@pytest.mark.parametrize("kind", SELECTIONS)
@pytest.mark.filterwarnings("error")
def test_sparse_data_constants_and_tiny_data(kind):
    X, Y = np.c_[np.ones(80), DATA.X * (DATA.X > 0.3)], np.c_[DATA.Y, np.zeros(80)]
    assert (
        kind(keep=3).fit(X, Y).ranking_.tolist() == kind(keep=3).fit(sparse.csr_array(X), Y).ranking_.tolist()
    )
    assert [kind(keep=keep).fit_transform(X, Y).shape[1] for keep in (1, 9, 0.5, 0.001)] == [1, 9, 4, 1]
    assert kind(keep=1).fit_transform(X[:2, :1], Y[:2, :1]).shape == (2, 1)


def test_one_ranking_serves_every_keep_and_its_time_still_counts(monkeypatch):
    calls, merits = [], MDFS._merits
    monkeypatch.setattr(MDFS, "_merits", lambda *arguments: calls.append(1) or merits(*arguments))
    X = DATA.X + 1
    assert [MDFS(keep=keep).fit(X, DATA.Y).spared_seconds_ > 0 for keep in (2, 3)] == [False, True]
    assert len(calls) == 1
    MDFS(keep=2, gamma=1).fit(X, DATA.Y)
    MDFS(keep=2).fit(X, 1 - DATA.Y)
    assert len(calls) == 3
