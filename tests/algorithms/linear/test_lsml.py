import numpy as np
import pytest

from mlbench.algorithms.linear.lsml import LSML
from tests.algorithms.reference_rows import reference_cases
from tests.algorithms.splits import authors_scores, generated, given_split


def test_scores_and_threshold_match_the_authors(shared, named_set):
    model = LSML()
    scores, _ = given_split(named_set("emotions"), "minmax").predict(model)
    np.testing.assert_allclose(scores, authors_scores(shared, "lsml"), atol=1e-6, rtol=0)
    assert model.threshold_ == pytest.approx(0.368226, abs=1e-6)


def test_figures_match_the_authors(shared, named_set):
    cases = reference_cases(shared, named_set, "lsml")
    assert len(cases) == 7
    for case in cases:
        case.assert_matched()


def test_the_objective_is_the_loss_of_the_stopping_rule():
    X, Y, _, _ = generated()
    settings = {"lambda1": 2, "lambda2": 0.1, "lambda3": 0.2, "lambda4": 3, "tol": 0, "preprocess": "none"}
    before, model = (LSML(**settings, max_iter=steps).fit(X, Y) for steps in (4, 5))
    W, C, laplacian = model.coef_, model.correlations_, np.diag(before.correlations_.sum(axis=1))
    expected = np.sum((X @ W - Y @ C) ** 2) + 2 * np.sum((Y @ C - Y) ** 2)
    expected += 0.1 * np.count_nonzero(W) + 0.2 * np.count_nonzero(C)
    expected += 3 * np.trace(W @ (laplacian - before.correlations_) @ W.T)
    assert model.objective_ == pytest.approx([*before.objective_, expected])


def test_backtracking_keeps_a_heavy_coupling_from_diverging():
    X, Y, _, _ = generated()
    assert np.abs(LSML(lambda1=1, lambda4=1e5, tol=0).fit(X, Y).coef_).max() < 1e3
