import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

from mlbench.algorithms._numerics import descent
from mlbench.algorithms.linear.glocal import GLOCAL
from tests.algorithms.splits import generated, given_split


def literal_descent(x, cost, direction, n_steps, project=np.asarray):
    fall = None
    for _ in range(n_steps):
        D, before = direction(x), cost(x)
        length = np.linalg.norm(D)
        step = 1 / length if fall is None else 4 * fall / length**2
        for _ in range(24):
            if before - cost(project(x - step * D)) >= 1e-4 * step * length**2:
                break
            step /= 2
        fall = before - cost(project(x - step * D))
        if fall < 0:
            break
        x = project(x - step * D)
    return x


def literal_coefficients(X, Y, k, g, local, overall, n_rounds, n_steps):
    """GLOCAL at lambda = 1 and rho = 1/8 with every matrix written out, and no stopping rules."""
    (n, d), q, Y, random = X.shape, Y.shape[1], 2.0 * Y - 1, np.random.RandomState(0)
    groups = KMeans(g, n_init=1, random_state=random.randint(2**31 - 1)).fit_predict(X)
    parts = [X[groups == m] for m in range(g)]
    B = [overall * q / n * len(part) / n * X.T @ X + local * q * g**2 / n * part.T @ part for part in parts]
    a, rV, rU, rW = q / k, q / k / 8, n / k / 8, n * q / (d * k) / 8
    U, V, Z = (random.uniform(size=shape) for shape in [(q, k), (n, k), (g, q, k)])
    W = np.zeros((d, k))

    def square(A, spectral=False):
        return np.linalg.norm(A, 2 if spectral else None) ** 2

    def trace(U, W):
        return sum(np.trace(U @ W.T @ B[m] @ W @ U.T @ Z[m] @ Z[m].T) for m in range(g))

    def new_U(main):
        return literal_descent(
            U,
            lambda U: (square(Y - V @ U.T, main) + rU * square(U, main) + main * trace(U, W)) / (2 - main),
            lambda U: (
                (U @ V.T - Y.T) @ V
                + rU * U
                + main * sum(Z[m] @ Z[m].T @ U @ W.T @ B[m] @ W for m in range(g))
            ),
            n_steps,
        )

    def new_V():
        return literal_descent(
            V,
            lambda V: (square(Y - V @ U.T) + a * square(V - X @ W) + rV * square(V)) / 2,
            lambda V: (V @ U.T - Y) @ U + a * (V - X @ W) + rV * V,
            n_steps,
        )

    def new_W(main):
        return literal_descent(
            W,
            lambda W: (a * square(V - X @ W, main) + rW * square(W, main) + main * trace(U, W)) / (2 - main),
            lambda W: (
                a * X.T @ (X @ W - V)
                + rW * W
                + main * sum(B[m] @ W @ U.T @ Z[m] @ Z[m].T @ U for m in range(g))
            ),
            n_steps,
        )

    def new_Z(m):
        S = U @ W.T @ B[m] @ W @ U.T
        return literal_descent(Z[m], lambda Z: np.trace(S @ Z @ Z.T) / 2, lambda Z: S @ Z, n_steps, normalize)

    for _ in range(n_rounds):
        U = new_U(False)
        V = new_V()
        W = new_W(False)
    for _ in range(n_rounds):
        Z = [new_Z(m) for m in range(g)]
        V = new_V()
        U = new_U(True)
        W = new_W(True)
    return W @ U.T


@pytest.mark.parametrize("density", [1, 0.15])
def test_a_short_run_equals_a_literal_versions(monkeypatch, density):
    """Only a short one can: the step rule magnifies rounding."""
    _, Y, _, _ = generated(n=60)
    X = sparse.random_array((60, 12), density=density, rng=0).toarray()
    X[:, 5] = 0
    monkeypatch.setattr(descent, "_MAX_STEPS", 4)
    model = GLOCAL(k=3, lambda_local=0.05, lambda_global=0.5, max_iter=2, preprocess="none", random_state=0)
    np.testing.assert_allclose(
        model.fit(X, Y).coef_, literal_coefficients(X, Y, 3, 3, 0.05, 0.5, 2, 4), atol=1e-7
    )


@pytest.mark.parametrize(
    ("name", "preprocess", "expected", "tolerance"),
    [
        ("emotions", "minmax", [0.2211, 0.7806], 0.01),
        ("yeast", "minmax", [0.1974, 0.7544], 0.003),
        ("yeast", "none", [0.4249, 0.5958], 0.003),
    ],
)
def test_hamming_loss_and_average_precision_are_near_the_authors(
    named_set, name, preprocess, expected, tolerance
):
    figures = given_split(named_set(name), "none").figures(GLOCAL(preprocess=preprocess, random_state=0))
    assert figures[[0, 4]] == pytest.approx(expected, abs=tolerance)


@pytest.mark.filterwarnings("error")
def test_more_groups_than_distinct_rows_are_no_trouble():
    X = np.repeat(np.eye(2), 10, axis=0)
    np.testing.assert_array_equal(GLOCAL(g=5, max_iter=3, random_state=0).fit(X, X).predict(X), X)
