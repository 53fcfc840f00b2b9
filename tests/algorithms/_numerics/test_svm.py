import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, SVR

from mlbench.algorithms._numerics.svm import TOLERANCE, LinearKernel, Problem, StoredKernel, solve
from mlbench.algorithms._numerics.svr_sweeps import rough_coefficients

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(700, 6))
X[600:] = X[:100]  # duplicates give pairs without curvature
TARGETS = np.tanh(X[:, 0] * X[:, 1] + X[:, 2]) + RANDOM.normal(0, 0.3, 700)
GAUSSIAN = rbf_kernel(X, gamma=0.3)
HELD_OUT, REST = np.arange(0, 700, 5), np.flatnonzero(np.arange(700) % 5)


def assert_optimal(K, problem, solution):
    b, epsilon = solution.coefficients, problem.epsilon
    assert solution.converged
    assert abs(b.sum()) < 1e-9
    assert ((problem.lower <= b) & (b <= problem.upper)).all()
    np.testing.assert_allclose(solution.outputs, K @ b + solution.bias, atol=2e-5)
    residuals = problem.targets - K @ b
    gain = (residuals - np.where(b >= 0, epsilon, -epsilon))[b < problem.upper]
    loss = (residuals - np.where(b > 0, epsilon, -epsilon))[b > problem.lower]
    assert gain.max() - loss.min() < 1.05 * TOLERANCE


@pytest.mark.parametrize(("C", "cut"), [(1, 0), (0.01, 0), (5, 1.2)])
@pytest.mark.parametrize("linear", [True, False])
def test_classification_matches_libsvm_cold_and_warm(C, cut, linear):
    K, kernel = (X @ X.T, LinearKernel(X)) if linear else (GAUSSIAN, StoredKernel(GAUSSIAN))
    y, svc = cut < TARGETS, SVC(C=C, kernel="precomputed")
    problem = Problem.classification(y, C)
    whole = solve(kernel, problem)
    assert_optimal(K, problem, whole)
    np.testing.assert_allclose(whole.outputs, svc.fit(K, y).decision_function(K), atol=0.01)
    part = solve(kernel, problem.without(HELD_OUT), whole.coefficients)
    assert_optimal(K, problem.without(HELD_OUT), part)
    expected = svc.fit(K[REST][:, REST], y[REST]).decision_function(K[:, REST])
    np.testing.assert_allclose(part.outputs, expected, atol=0.01)


@pytest.mark.parametrize("epsilon", [0.01, 0.5, 10])
def test_regression_matches_libsvm_from_any_start(epsilon):
    kernel, problem = StoredKernel(GAUSSIAN), Problem.regression(TARGETS, 1, epsilon).without(HELD_OUT)
    svr = SVR(kernel="precomputed", epsilon=epsilon).fit(GAUSSIAN[REST][:, REST], TARGETS[REST])
    for start in (None, rough_coefficients(kernel, [problem])[0], 3 * X[:, 5] + 1):
        solution = solve(kernel, problem, start)
        assert_optimal(GAUSSIAN, problem, solution)
        np.testing.assert_allclose(solution.outputs, svr.predict(GAUSSIAN[:, REST]), atol=0.01)


def test_rough_coefficients_come_near_the_solutions():
    kernel = StoredKernel(rbf_kernel(X[:600], gamma=3))
    problems = [Problem.regression(TARGETS[:600], 1, epsilon) for epsilon in (0.01, 10, 0.3)]
    exact = [solve(kernel, problem).coefficients for problem in problems]
    np.testing.assert_allclose(rough_coefficients(kernel, problems), exact, atol=0.02)
