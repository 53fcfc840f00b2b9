import numpy as np

from mlbench.algorithms._numerics.ridge import ridge_solution


def test_a_penalty_lost_in_rounding_gives_the_shortest_least_squares_solution():
    X, Y = 1e9 * np.array([[1.0, 1.0], [2.0, 2.0]]), np.array([[2e9], [4e9]])
    np.testing.assert_allclose(ridge_solution(X.T @ X, X.T @ Y, 1e-9), [[1], [1]])
