"""Data and figures for the tests that compare a method with its authors' program."""

import csv
from typing import NamedTuple

import numpy as np

from mlbench.measures import evaluate
from mlbench.scaling import ColumnScaler

FIVE_MEASURES = ("hamming_loss", "one_error", "coverage", "ranking_loss", "average_precision")
_STEPS = {"minmax_train": "minmax", "l2rows": "unit"}


class Split(NamedTuple):
    X: object
    Y: np.ndarray
    X_test: object
    Y_test: np.ndarray

    def predict(self, model):
        return model.fit(self.X, self.Y).predict_with_scores(self.X_test)

    def figures(self, model):
        """The five measures on the test rows, in Zhang's convention."""
        measures = evaluate(self.Y_test, *self.predict(model), convention="zhang")
        return np.array([measures[name] for name in FIVE_MEASURES])


def given_split(dataset, scaling=None):
    train, test = dataset.given_split
    scale = ColumnScaler.fit(dataset.X[train], scaling or dataset.scaling)
    return Split(scale(dataset.X[train]), dataset.Y[train], scale(dataset.X[test]), dataset.Y[test])


def generated(n=120, d=8, q=4, seed=0):
    """Noisy linear labels on features in (0, 1), with 40 test rows."""
    random = np.random.default_rng(seed)
    X = random.random((n + 40, d))
    Y = ((X - 0.5) @ random.normal(size=(d, q)) + random.normal(-0.1, 0.3, (n + 40, q)) > 0).astype(np.uint8)
    return Split(X[:n], Y[:n], X[n:], Y[n:])


def authors_scores(shared, name):
    return np.loadtxt(shared(f"reference/scores/{name}-emotions.csv"), delimiter=",")


def assert_matches_authors_rows(shared, named_set, algorithm, n_rows):
    """Check every row of a deterministic method that was measured in Zhang's way and without test data."""
    with shared("reference/authors-a.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["method"] == algorithm.name]
    rows = [row for row in rows if "mulan" not in row["params"] and "train_and_test" not in row["params"]]
    assert len(rows) == n_rows
    for row in rows:
        stated = dict(pair.split("=") for pair in row["params"].split(";"))
        stated.pop("pca_fit", None)
        defaults = algorithm.create().get_params()
        parameters = {name: type(defaults[name])(value.split()[0]) for name, value in stated.items()}
        steps = "+".join(_STEPS.get(step, step) for step in row["preprocessing"].split("+"))
        split = given_split(named_set(row["dataset"]), "none")
        figures = split.figures(algorithm.create(**parameters, preprocess=steps))
        expected = [float(row[name]) for name in FIVE_MEASURES]
        np.testing.assert_allclose(figures, expected, atol=1e-6, rtol=0, err_msg=str(row))
