"""The light search: its draws, its scalings, its number of trials and its thresholds."""

import itertools
import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import f1_score

import mlbench
from mlbench.algorithms import MLkNN
from mlbench.data.folds import inner_folds
from mlbench.experiment.method import Method
from mlbench.measures.thresholds import best_thresholds
from mlbench.model.evaluator import Evaluator
from mlbench.model.search import search
from mlbench.model.strategies import spread_points
from mlbench.studies.quick import generated
from tests.toys import parsed


def light(text, **settings):
    return replace(Method.parse(text), search="light", **settings)


def tried(monkeypatch, method, seed=0):
    points = []

    def merits(self, batch, fold):
        points.extend(map(self.parameters, batch if fold == 0 else ()))
        return [0.0] * len(batch)

    monkeypatch.setattr(Evaluator, "merits", merits)
    return points, search(method, generated("d", 60, 3, 3), "none", seed)


def with_a_loud_column(n_rows=150):
    """Only a scaling lets the neighbours see the column that matters."""
    random = np.random.default_rng(0)
    X = random.random((n_rows, 2)) * [1, 1e4]
    return X, np.c_[X[:, 0] < 0.3, (X[:, 0] >= 0.3) & (X[:, 0] < 0.6), X[:, 0] >= 0.6].astype(int)


@pytest.mark.parametrize("shape", [(1,), (5,), (2, 2), (3, 4), (2, 3, 4)])
def test_the_draws_are_every_other_point_once(shape):
    first = (0,) * len(shape)
    assert sorted([first, *spread_points(shape, first, 3)]) == list(itertools.product(*map(range, shape)))


@pytest.mark.parametrize("seed", range(5))
def test_the_values_of_each_axis_get_equal_turns(seed):
    shape, first = (21, 7, 4), (3, 3, 0)
    points = [first, *itertools.islice(spread_points(shape, first, seed), 19)]
    for size, values in zip(shape, zip(*points, strict=True), strict=True):
        turns = [Counter(values)[value] for value in range(size)]
        assert max(turns) - min(turns) <= 1


def test_the_defaults_go_first_and_a_longer_search_begins_with_the_shorter(monkeypatch):
    short, choice = tried(monkeypatch, light("plst", trials=6))
    long, _ = tried(monkeypatch, light("plst"))
    # The default ridge of 0.1 is not on its axis, and is left as it is.
    assert choice.parameters == short[0] == {"M": 0.5, "features.scaling": "own"}
    assert (len(short), len(long), long[:6]) == (6, 20, short)
    assert Counter(each["features.scaling"] for each in long) == dict.fromkeys(
        ["own", "bounded", "ranked", "standardised"], 5
    )
    assert tried(monkeypatch, light("plst"), seed=1)[0] != long


@pytest.mark.parametrize(("n_rows", "n_fits"), [(1000, 15), (1001, 5)])
def test_it_holds_out_a_third_of_many_rows(n_rows, n_fits):
    choice = search(light("llsf", trials=5), generated("d", n_rows, 3, 2), "none", 0)
    assert (choice.ran, choice.trials, choice.n_fits) == ("light", 5, n_fits)


def test_a_users_class_without_a_grid_is_offered_the_scalings(cli, project, inline):
    X, Y = with_a_loud_column()
    np.savez("loud.npz", X=X, Y=Y)
    run = ("run", "--algo", "sklearn.neighbors:KNeighborsClassifier", "--dataset", "loud.npz", "--cv", 2)
    run += ("--scale", "none")
    cli(*run, "--search", "light")
    cli(*run, "--search", "light", "--no-rescale", "--results", "plain")
    for row in parsed(cli("export").stdout):
        assert json.loads(row["chosen"])["features.scaling"] != "own"
        assert (row["trials"], float(row["average_precision"]) > 0.85) == ("4", True)
    for row in parsed(cli("export", "--results", "plain").stdout):
        assert (row["trials"], float(row["average_precision"]) < 0.75) == ("1", True)


def test_a_saved_model_keeps_the_scaling_that_was_chosen(cli, project, inline):
    X, Y = with_a_loud_column()
    table = np.c_[X, Y]
    np.savetxt("loud.csv", table, "%.8g", ",", header="x,noise,a,b,c", comments="")
    options = ("--labels", "a,b,c", "--algo", "ml-knn", "--search", "light", "--scale", "none")
    cli("train", "--dataset", "loud.csv", *options, "--out", "m")
    predicted = parsed(cli("predict", "m", "--on", "loud.csv").stdout)
    assert np.mean([row["a"] == str(truth) for row, truth in zip(predicted, Y[:, 0], strict=True)]) > 0.9


def test_trials_fall_in_proportion_to_the_size_of_the_data(cli, project, inline):
    for name, n_rows in {"small": 40, "double": 80, "huge": 1000}.items():
        data = generated(name, n_rows, 3, 3)
        np.savez(f"{name}.npz", X=data.X, Y=data.Y)
    Path("e.toml").write_text(
        'cv = 2\ntrials = 8\nalgorithms = ["plst", "llsf"]\n'
        'datasets = ["small.npz", "double.npz", "huge.npz"]\nall_trials_up_to = { plst = 120 }\n'
    )
    cli("run", "e.toml")
    trials = {(row["algorithm"], row["dataset"]): int(row["trials"]) for row in parsed(cli("export").stdout)}
    assert [trials["plst", name] for name in ("small", "double", "huge")] == [8, 4, 1]
    assert trials["llsf", "huge"] == 8
    cli("report", "e.toml", "--out", "r")
    setup = " ".join(Path("r/setup.tex").read_text(encoding="utf-8").split())
    assert "at most 8 grid points, which may also rescale the features" in setup


def test_trials_are_refused_for_another_search(cli, project):
    done = cli("run", "--algo", "plst", "--dataset", "a.npz", "--search", "fast", "--trials", 3, status=2)
    assert "Only the light search has a number of trials" in done.stderr


def test_thresholds_come_from_the_held_out_training_scores():
    data = generated("d", 90, 4, 3)
    choice = search(light("ml-knn", trials=1), data, "none", 7)
    fold_of, scores = inner_folds(90, None, 3, "inner folds", 7), np.empty(data.Y.shape)
    for held_out in (fold_of == fold for fold in range(3)):
        scores[held_out] = (
            MLkNN().fit(data.X[~held_out], data.Y[~held_out]).decision_function(data.X[held_out])
        )
    assert choice.thresholds == pytest.approx(best_thresholds(data.Y, scores))
    best = max(f1_score(data.Y, scores > each, average="micro") for each in np.unique(scores))
    assert f1_score(data.Y, scores > choice.thresholds["micro_f1"], average="micro") > best - 0.01


def test_test_rows_move_no_threshold_and_rows_hold_the_figures_at_them(cli, project, inline):
    data = generated("d", 120, 4, 3)
    np.savez("train.npz", X=data.X[:80], Y=data.Y[:80])
    rows = []
    for name, truth in {"one": data.Y[80:], "other": 1 - data.Y[80:]}.items():
        np.savez(f"{name}.npz", X=data.X[80:] * (1 if name == "one" else 50), Y=truth)
        cli(
            "run",
            "--algo",
            "plst",
            "--dataset",
            f"train.npz,{name}.npz",
            "--cv",
            "given",
            "--trials",
            3,
            "--results",
            name,
        )
        rows += parsed(cli("export", "--results", name).stdout)
    assert (rows[0]["chosen"], rows[0]["thresholds"]) == (rows[1]["chosen"], rows[1]["thresholds"])
    [kept] = mlbench.load_predictions("plst", rows[0]["dataset"], results="one")
    decided = kept.scores > json.loads(rows[0]["thresholds"])["macro_f1"]
    assert json.loads(rows[0]["other_measures"])["macro_f1_at_threshold"] == pytest.approx(
        f1_score(kept.truth, decided, average="macro")
    )


def test_a_file_whose_search_has_changed_keeps_its_figures_as_stale(cli, project, inline):
    text = 'cv = 2\nsearch = "fast"\ndatasets = ["a.npz"]\n[algorithms.Near]\nuse = "ml-knn"\n'
    Path("e.toml").write_text(text + "grid = { k = [8, 9, 10] }")
    cli("run", "e.toml")
    mean = np.mean([float(row["hamming_loss"]) for row in parsed(cli("export").stdout)])
    Path("e.toml").write_text(text)
    assert f"{mean:.3f}" in cli("report", "e.toml", "--keep-stale").stdout
    assert "its search has changed" in cli("report", "e.toml", status=1).output
