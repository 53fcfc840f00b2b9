import numpy as np
import pytest

from mlbench.algorithms.base import Holdout
from mlbench.algorithms.linear.nlr import NLR
from tests.algorithms.reference_rows import reference_cases, training_split, with_false_labels
from tests.algorithms.splits import authors_scores, generated


def test_scores_match_the_authors(shared, named_set):
    scores, _ = training_split(named_set("emotions"), "add2").predict(NLR())
    np.testing.assert_allclose(scores, authors_scores(shared, "nlr"), atol=1e-6, rtol=0)


def test_figures_match_the_authors(shared, named_set):
    cases = reference_cases(shared, named_set, "nlr")
    assert len(cases) == 7
    for case in cases:
        case.assert_matched()


@pytest.mark.parametrize("d", [8, 50])
def test_follows_the_equations(d):
    X, Y, _, _ = generated(n=30, d=d, q=8)
    Y = with_false_labels(Y).astype(float)
    G, N, W2 = X.T @ X, np.zeros_like(Y), np.zeros((d, 8))
    A = np.linalg.inv(3 * G + 10 * np.eye(d))
    for _ in range(20):
        W1 = A @ (X.T @ (Y - N + 2) - 2 * G @ W2)
        W2 = A @ (X.T @ (1 - Y + N + 2) - 2 * G @ W1)
        N = Y * (X @ (W2 - W1) > 1.3 / 2 - 1)
    squares = [np.sum(part**2) for part in (Y - N - X @ W1, 1 - Y + N - X @ W2, X @ (W1 + W2) - 1, W1, W2)]
    model = NLR(lambda_=1.3, beta=2, rounds=20, preprocess="none").fit(X, Y)
    assert N.any()
    np.testing.assert_array_equal(model.removed_.toarray(), N)
    np.testing.assert_allclose(model.coef_, W1, atol=1e-10)
    assert model.objective_[-1] == pytest.approx(np.dot(squares, [1, 1, 2, 10, 10]) + 1.3 * N.sum())


def test_removing_every_candidate_warns_and_gives_equal_scores(named_set):
    split = training_split(named_set("emotions"), "add2")
    with pytest.warns(UserWarning, match="removed every candidate"):
        scores, labels = split.predict(NLR(lambda_=1.3, beta=0.1, preprocess="minmax+bias"))
    assert not scores.any()
    assert not labels.any()


@pytest.mark.filterwarnings("error")
def test_a_point_of_a_search_that_removes_every_candidate_does_not_warn():
    X, Y, X_test, _ = generated(n=30)
    with pytest.warns(UserWarning, match="removed every candidate"):
        alone = NLR(lambda_=0).fit(X, Y)
    ((scores, _),) = NLR().predict_candidates([{"lambda_": 0}], Holdout(X, Y, X_test))
    np.testing.assert_array_equal(scores, alone.decision_function(X_test))
