import numpy as np
import pytest

from mlbench.algorithms.linear.pml_ni import PMLNI
from tests.algorithms.reference_rows import reference_cases, training_split
from tests.algorithms.splits import authors_scores, generated


def test_scores_match_the_authors(shared, named_set):
    model = PMLNI()
    scores, _ = training_split(named_set("emotions"), "add2").predict(model)
    np.testing.assert_allclose(scores, authors_scores(shared, "pml-ni"), atol=1e-6, rtol=0)
    assert 139 <= len(model.objective_) <= 200


def test_figures_match_the_authors(shared, named_set):
    cases = reference_cases(shared, named_set, "pml-ni")
    assert len(cases) == 6
    for case in cases:
        case.assert_matched()


@pytest.mark.parametrize("d", [8, 50])
def test_without_the_two_norms_it_is_ridge_regression(d):
    X, Y, _, _ = generated(n=30, d=d)
    model = PMLNI(beta=0, gamma=1e6, preprocess="none").fit(X, Y)
    A = np.column_stack([X, np.ones(30)])
    H = np.linalg.solve(A.T @ A + 10 * np.eye(d + 1), A.T @ Y)
    np.testing.assert_allclose(np.vstack([model.coef_, model.intercept_]), H, atol=1e-6)
    assert model.objective_[-1] == pytest.approx(np.sum((Y - A @ H) ** 2) / 2 + 5 * np.sum(H**2))
