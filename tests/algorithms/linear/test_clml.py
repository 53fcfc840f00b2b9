import csv

import numpy as np
import pytest

from mlbench.algorithms.linear.clml import CLML
from tests.algorithms.splits import FIVE_MEASURES, authors_scores, generated, given_split


def test_scores_and_threshold_match_the_authors(shared, named_set):
    model = CLML()
    scores, _ = given_split(named_set("emotions"), "none").predict(model)
    np.testing.assert_allclose(scores, authors_scores(shared, "clml"), atol=1e-6, rtol=0)
    assert model.threshold_ == pytest.approx(0.398441, abs=1e-6)


def test_figures_match_the_authors(shared, named_set):
    def number(text):
        return 2.0 ** int(text[2:]) if text.startswith("2^") else int(text) if text.isdigit() else float(text)

    with shared("reference/authors-b.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["method"] == "clml"]
    assert len(rows) == 5
    for row in rows:
        pairs = (pair.split("=") for pair in row["params"].removesuffix(";threshold=tuned").split(";"))
        model = CLML(preprocess="none" if row["preprocessing"] == "none" else "minmax")
        model.set_params(**{name: number(value) for name, value in pairs})
        figures = given_split(named_set(row["dataset"]), "none").figures(model)
        assert figures == pytest.approx([float(row[name]) for name in FIVE_MEASURES], abs=1e-6)


def test_yeast_figures(named_set):
    split = given_split(named_set("yeast"))
    assert split.figures(CLML()) == pytest.approx(
        [0.222698, 0.242094, 6.480916, 0.174762, 0.755034], abs=1e-6
    )
    assert split.figures(CLML(threshold=0.5))[0] == pytest.approx(0.1989, abs=1e-4)


def test_a_constant_feature_leaves_the_step_size_alone():
    X, Y, _, _ = generated()
    padded = CLML().fit(np.insert(X, 3, 7, axis=1), Y)
    np.testing.assert_allclose(padded.coef_, np.insert(CLML().fit(X, Y).coef_, 3, 0, axis=0), atol=1e-12)


def test_steps_end_when_the_loss_settles():
    X, Y, _, _ = generated()
    assert CLML(max_iter=5000).fit(X, Y).n_iter_ < CLML(max_iter=5000, tol=1e-9).fit(X, Y).n_iter_ < 5000


def test_without_a_positive_score_the_threshold_is_zero():
    X, Y, _, _ = generated()
    assert CLML(beta=1e6).fit(X, Y).threshold_ == 0
