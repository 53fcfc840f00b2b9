import numpy as np
import pytest
from scipy import linalg

from mlbench.algorithms.linear.homi import HOMI
from tests.algorithms.reference_rows import reference_cases, training_split
from tests.algorithms.splits import authors_scores, generated


def test_scores_match_the_authors(shared, named_set):
    scores, _ = training_split(named_set("emotions")).predict(HOMI(random_state=0))
    np.testing.assert_allclose(scores, authors_scores(shared, "homi"), atol=0.005, rtol=0)


def test_figures_match_the_authors(shared, named_set):
    cases = reference_cases(shared, named_set, "homi")
    assert len(cases) == 3
    for case in cases:
        case.assert_matched([0.005, 0.005, 0.01, 0.005, 0.005])


def test_follows_the_equations(monkeypatch):
    monkeypatch.setattr("mlbench.algorithms.linear.homi._BLOCK_ENTRIES", 600)  # three blocks of the graph
    X, Y, _, _ = generated(n=40)
    Y, norm = Y.astype(float), np.linalg.norm
    S = np.corrcoef(X) - np.eye(40)
    S = np.where(np.sort(S)[:, [-10]] <= S, S, 0)
    M = X.T @ (np.diag((S + S.T).sum(axis=1)) - S - S.T) @ X / 2
    random, ridge = np.random.RandomState(0), X.T @ X + 3 * np.eye(8)
    t, z, B = random.rand(4), random.rand(4), random.rand(4, 4)
    for _ in range(3):
        W = linalg.solve_sylvester(linalg.solve(M, ridge), B @ B.T / 2, linalg.solve(M, X.T @ (Y - z)))
        z = (Y - X @ W).sum(axis=0) / 43
        B = linalg.solve(2 * Y.T @ Y + 3 * np.eye(4) + W.T @ M @ W / 2, 2 * Y.T @ (Y - t))
        t = 2 * (Y - Y @ B).sum(axis=0) / 83
    loss = norm(Y - X @ W - z) + 2 * norm(Y - Y @ B - t) + np.trace(B.T @ W.T @ M @ W @ B) / 2
    model = HOMI(lambda_=3, gamma=0.5, max_iter=3, preprocess="none", random_state=0).fit(X, Y)
    np.testing.assert_allclose(model.decision_function(X), (X @ W + z) @ B + t, atol=1e-9)
    assert model.objective_[-1] == pytest.approx(loss + 3 * sum(map(norm, (W, B, z, t))))


def test_fewer_rows_than_neighbours_or_features():
    X, Y, X_test, _ = generated(n=5)
    assert np.isfinite(HOMI(random_state=0).fit(X, Y).decision_function(X_test)).all()
