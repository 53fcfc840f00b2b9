import json
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import label_ranking_average_precision_score, make_scorer
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import mlbench
from mlbench.algorithms import MLGAL, MLkNN
from mlbench.digests import shuffled
from mlbench.experiment.method import Method
from mlbench.model.search import search
from mlbench.model.strategies import FAST_POINTS, best_by_descent
from mlbench.studies.quick import generated
from tests.toys import fits, parsed

AXES = [(1, 0, 0), (0, 1, 0), (0, 0, 1)]


def searching(text, kind="grid", **grid):
    return replace(method := Method.parse(text), search=kind, own_grid=method.names.axes(grid))


def test_grid_search_chooses_what_scikit_learn_does_on_the_same_inner_folds():
    dataset = generated("d", 150, 5, 4)
    train = np.flatnonzero(dataset.Y.any(axis=1))
    ks = [1, 2, 4, 8, 16, 32]
    reference = GridSearchCV(
        make_pipeline(MinMaxScaler(), MLkNN()),
        {"mlknn__k": ks},
        cv=PredefinedSplit(shuffled(len(train), "inner folds", 7) % 5),
        scoring=make_scorer(label_ranking_average_precision_score, response_method="decision_function"),
    ).fit(dataset.X[train], dataset.Y[train])
    choice = search(searching("ml-knn", k=ks), dataset.take(train), "minmax", seed=7)
    assert (choice.parameters, choice.n_fits) == ({"k": reference.best_params_["mlknn__k"]}, 30)


@pytest.mark.parametrize("kind", ["grid", "fast"])
@pytest.mark.parametrize(("text", "n_seeds"), [("ml-gal", 5), ("ml-gal[random_state=3]", 1)])
def test_each_inner_fold_has_its_own_seed_for_all_points(monkeypatch, kind, text, n_seeds):
    seeds = defaultdict(set)
    fit = MLGAL._fit

    def recording_fit(self, X, Y, memo):
        seeds[X.tobytes()].add(self.random_state)
        fit(self, X, Y, memo)

    monkeypatch.setattr(MLGAL, "_fit", recording_fit)
    method = searching(text, kind, k=list(range(1, 27)), max_iter=[1])
    assert search(method, generated("d", 40, 3, 3), "none", 0).ran == kind
    assert [len(of_fold) for of_fold in seeds.values()] == [1] * 5
    assert len(set.union(*seeds.values())) == n_seeds


@pytest.mark.parametrize("peak", [(8, 2, 5), (0, 10, 5), (5, 5, 5)])
def test_descent_finds_a_peak_within_its_budget_and_drops_losers_early(peak):
    calls = []

    def merits(points, fold):
        calls.extend(points)
        return [fold - float(np.square(np.subtract(point, peak)).sum()) for point in points]

    assert best_by_descent(merits, 5, (11, 11, 11), (5, 5, 5), AXES) == peak
    assert len(set(calls)) <= FAST_POINTS
    assert len(calls) < 4 * len(set(calls))


def test_descent_follows_a_ridge_that_no_single_parameter_climbs():
    def merits(points, fold):
        return [a + b - 5.0 * abs(a - b) for a, b in points]

    assert best_by_descent(merits, 5, (9, 9), (2, 2), [(1, 0), (0, 1)]) == (2, 2)
    assert best_by_descent(merits, 5, (9, 9), (2, 2), [(1, 1), (0, 1)]) == (8, 8)


@pytest.mark.parametrize(("select", "best"), [("hamming_loss", 0.01), ("macro_auc", 0.01)])
def test_the_measures_direction_is_respected(select, best):
    method = replace(searching("llsf", beta=[0.01, 1e6]), select=select)
    assert search(method, generated("d", 90, 5, 3), "none", 0).parameters == {"beta": best}


def test_a_point_that_fails_loses_and_all_failing_raises():
    dataset = generated("d", 30, 3, 3)
    with pytest.warns(UserWarning, match=r"\[p=500\]"):
        assert search(searching("ps", p=[0, 500]), dataset, "none", 0).parameters == {"p": 0}
    with pytest.raises(ValueError, match="rows"):
        search(searching("ps", p=[400, 500]), dataset, "none", 0)


@pytest.mark.parametrize("kind", ["fast", "grid"])
def test_test_rows_change_no_chosen_parameter_and_no_seed(inline, tmp_path, kind):
    dataset = generated("d", 90, 5, 4)
    test = dataset.given_split[1]
    X, Y = dataset.X.copy(), dataset.Y.copy()
    X[test], Y[test] = 1000 * X[test] - 300, 1 - Y[test]
    grid = {"C": [2.0**power for power in range(-4, 5)], "s": [0.1, 1, 10]}
    honest, spoiled = (
        mlbench.run(
            "lsffsl[L=10]", data, cv="given", scale="standard", search=kind, grid=grid, results=tmp_path
        ).iloc[0]
        for data in (dataset, replace(dataset, X=X, Y=Y))
    )
    assert honest.search == kind
    assert honest.search_key != spoiled.search_key
    assert (honest.parameters, honest.search_fits) == (spoiled.parameters, spoiled.search_fits)
    assert honest.hamming_loss != spoiled.hamming_loss


def test_one_search_serves_every_training_order(cli, project, inline):
    arguments = ["run", "--algo", "mine.py:Ridge", "--dataset", "a.npz,b.npz", "--grid", "alpha=0.1,1,10"]
    assert "(1 searches, at most 19 fits)" in cli(*arguments, "--cv", "4xgiven", "--dry-run").stdout
    assert fits() == 0
    cli(*arguments, "--cv", "4xgiven")
    assert fits() == 15 + 4
    cli(*arguments, "--cv", "given")
    assert fits() == 15 + 4 + 1


def test_a_fixed_parameter_is_not_searched(cli, project, inline):
    cli("run", "--algo", "llsf[alpha=0.5,rho=1]", "--dataset", "a.npz", "--cv", 2, "--search", "fast")
    for row in parsed(cli("export").stdout):
        assert list(json.loads(row["chosen"])) == ["beta"]
        assert json.loads(row["parameters"])["alpha"] == 0.5
        assert float(row["search_seconds"]) > 0


def test_the_report_warns_of_choices_on_the_edge(cli, project, inline):
    cli("run", "--algo", "llsf", "--dataset", "a.npz", "--cv", 3, "--grid", "beta=0.01,1e5,1e6")
    report = cli("report").stdout
    assert "0.01 (3/3)" in report
    assert "edge of the grid for beta on a" in report
    assert "LLSF is tuned for average precision by grid search" in report


def test_llsf_dl_is_not_stopped_by_a_dip_in_the_middle_of_rho(monkeypatch):
    def merits(self, points, fold):
        return [{0.1: 0.75, 1: 0.74, 10: 0.78}[self.parameters(point)["rho"]] for point in points]

    monkeypatch.setattr("mlbench.model.evaluator.Evaluator.merits", merits)
    method = searching("llsf-dl", "fast", gamma=[1, 4, 16], beta=[1, 2, 4], rho=[0.1, 1, 10])
    assert search(method, generated("d", 30, 3, 3), "none", 0).parameters["rho"] == 10


@pytest.mark.parametrize(
    ("text", "grid", "best", "on_edge"),
    [
        ("llsf", {"beta": [0, 1, 2]}, 0, []),
        ("llsf", {"beta": [0.5, 1, 2]}, 0.5, ["beta"]),
        ("llsf", {"beta": [0, 1, 2]}, 2, ["beta"]),
        ("ml-knn", {"k": [1, 2, 3]}, 1, []),
        ("ml-knn", {"k": [2, 3, 4]}, 2, ["k"]),
        ("lift", {"r": [0.1, 0.5, 1.0]}, 1, []),
        ("lift", {"r": [0.1, 0.5, 1]}, 1, []),
    ],
)
def test_an_end_is_an_edge_only_if_a_value_lies_beyond_it(monkeypatch, text, grid, best, on_edge):
    def merits(self, points, fold):
        return [float(best in self.parameters(point).values()) for point in points]

    monkeypatch.setattr("mlbench.model.evaluator.Evaluator.merits", merits)
    assert search(searching(text, **grid), generated("d", 30, 3, 3), "none", 0).on_edge == on_edge
