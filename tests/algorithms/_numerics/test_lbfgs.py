import numpy as np
import pytest
from scipy import optimize
from scipy.special import expit

from mlbench.algorithms._numerics.lbfgs import minimise


def rosenbrock(x, gradient):
    gradient[:] = optimize.rosen_der(x)
    return float(optimize.rosen(x))


def logistic(x, gradient):
    A = np.random.default_rng(0).normal(0.1, 1, (200, len(x))) * np.geomspace(0.1, 10, len(x))
    gradient[:] = A.T @ expit(A @ x) + x
    return float(np.logaddexp(0, A @ x).sum() + x @ x / 2)


def scipys(objective, start, max_iter):
    def with_gradient(x):
        gradient = np.empty_like(x)
        return objective(x, gradient), gradient

    options = {"maxiter": max_iter, "ftol": 0, "gtol": 1e-10}
    return optimize.minimize(with_gradient, start, jac=True, method="L-BFGS-B", options=options)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-5), (np.float32, 1e-2)])
@pytest.mark.parametrize("objective", [rosenbrock, logistic])
def test_it_finds_scipys_minimum_and_then_stops(objective, dtype, tolerance):
    start = np.zeros(20, dtype)
    ours = minimise(objective, start, 2000)
    assert ours.x.dtype == dtype
    assert ours.n_iterations < 2000
    assert not start.any()
    np.testing.assert_allclose(ours.x, scipys(objective, np.zeros(20), 2000).x, atol=tolerance)


def test_it_takes_scipys_steps_where_no_line_search_is_needed():
    curvatures = np.linspace(1, 1.9, 40)

    def bowl(x, gradient):
        gradient[:] = curvatures * x
        return float(x @ gradient / 2)

    start = np.full(40, 0.3)
    np.testing.assert_allclose(minimise(bowl, start, 12).x, scipys(bowl, start, 12).x, rtol=1e-4, atol=1e-16)


def test_a_cut_off_run_gets_as_far_as_scipys_for_as_many_evaluations():
    start = np.zeros(60)
    ours, theirs, best = (
        minimise(logistic, start, 50),
        scipys(logistic, start, 50),
        scipys(logistic, start, 2000),
    )
    assert ours.n_iterations == 50
    assert ours.n_evaluations <= 1.1 * theirs.nfev
    assert ours.value - best.fun < 1.5 * (theirs.fun - best.fun)


def test_it_backs_away_from_where_the_objective_is_not_finite():
    def barrier(x, gradient):
        gradient[:] = 50 - 1 / x
        return float(50 * x[0] - np.log(x[0])) if x[0] > 0 else np.nan

    assert minimise(barrier, np.array([0.5]), 100).x == pytest.approx(0.02)
