import numpy as np
import pytest
from sklearn.linear_model import Ridge

from mlbench.algorithms.linear.cmll import CMLL
from tests.algorithms.splits import generated, given_split


def literal_scores(X, Y, X_test, beta, p, m, rho):
    def leading(A, count):
        return np.linalg.svd(A)[0][:, :count]

    Xc, P, before = X - X.mean(axis=0), np.eye(X.shape[1]), np.inf
    for _ in range(50):
        both = np.hstack([np.sqrt(beta) * Xc @ P, Y])
        V = leading(both, m)
        P, objective = leading(Xc.T @ V, min(p, m)), np.sum((V.T @ both) ** 2)
        if p >= m or abs(objective - before) < 1e-5 * objective:
            break
        before = objective
    P = np.hstack([P, leading((Xc - Xc @ P @ P.T).T, p - P.shape[1])])
    return Ridge(rho).fit(X @ P, V).predict(X_test @ P) @ V.T @ Y


@pytest.mark.parametrize("n", [25, 120])
@pytest.mark.parametrize(("p", "m"), [(2, 7), (7, 7), (7, 3), (10, 4)])
def test_scores_equal_a_literal_versions(n, p, m):
    X, Y, X_test, _ = generated(n=n, d=10, q=10)
    model = CMLL(beta=0.5, mu=p / 10, nu=m / 10, rho=0.3, lambda_=0.25).fit(X, Y)
    expected = literal_scores(X, Y, X_test, 0.5, p, m, 0.3) / 1.25
    np.testing.assert_allclose(model.decision_function(X_test), expected, atol=1e-9)


def test_without_compression_it_is_ridge_regression():
    X, Y, X_test, _ = generated()
    Y[:, 1] = 0
    scores = CMLL(beta=0).fit(X, Y).decision_function(X_test)
    np.testing.assert_allclose(scores, Ridge(0.1).fit(X, Y).predict(X_test), atol=1e-12)
    assert not scores[:, 1].any()


@pytest.mark.parametrize(
    ("parameters", "name", "expected"),
    [
        ({}, "emotions", [0.7972, 0.2186]),
        ({}, "yeast", [0.7510, 0.2031]),
        ({"mu": 0.5, "nu": 0.8, "rho": 1}, "emotions", [0.7585, 0.2236]),
        ({"mu": 0.5, "nu": 0.8, "rho": 1}, "yeast", [0.7559, 0.1983]),
        ({"mu": 0.5, "nu": 0.8, "rho": 1, "kernel": "gaussian"}, "emotions", [0.8186, 0.1906]),
        ({"mu": 0.5, "nu": 0.8, "rho": 1, "kernel": "gaussian"}, "yeast", [0.7647, 0.1901]),
    ],
)
def test_figures_equal_those_of_an_independent_implementation(named_set, parameters, name, expected):
    assert given_split(named_set(name)).figures(CMLL(**parameters))[[4, 0]] == pytest.approx(
        expected, abs=1e-4
    )


@pytest.mark.parametrize("kernel", ["linear", "gaussian"])
def test_equal_rows_give_the_label_frequencies(kernel):
    _, Y, X_test, _ = generated()
    scores = CMLL(kernel=kernel, mu=0.5).fit(np.full((120, 8), 0.1), Y).decision_function(X_test)
    np.testing.assert_allclose(scores, np.tile(Y.mean(axis=0), (40, 1)), atol=1e-9)


def test_the_kernel_version_says_at_once_how_much_memory_it_would_need():
    with pytest.raises(MemoryError, match=r"k-CMLL on 1,000,000 rows needs about 64,000\.0 GB"):
        CMLL(kernel="gaussian").fit(np.zeros((10**6, 1)), np.zeros((10**6, 2)))
