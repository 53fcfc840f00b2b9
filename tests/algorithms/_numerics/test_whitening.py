import numpy as np

from mlbench.algorithms._numerics.whitening import Whitener


def test_whitening_drops_constant_and_collinear_columns():
    X = np.random.default_rng(0).random((30, 3))
    X = np.column_stack([X, X[:, 0] + X[:, 1], np.full(30, 0.1)])
    white = Whitener.fit(X)(X)
    np.testing.assert_allclose(white.T @ white / 30, np.eye(3), atol=1e-12)
    np.testing.assert_allclose(white.mean(axis=0), 0, atol=1e-12)


def test_whitening_makes_nothing_of_constant_features():
    X = np.full((30, 2), 0.1)
    assert not Whitener.fit(X)(X + 1).any()
