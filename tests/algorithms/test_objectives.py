"""`objective_` of the papers' methods, against their formulas at the fitted weights."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from mlbench.algorithms import FALT, LLSF, LSFFSL, MLFC, OMKMC, KernelLSFFSL
from mlbench.algorithms.registry import ALGORITHMS
from mlbench.experiment.method import Method
from mlbench.model.estimators import create
from tests.algorithms.splits import generated

X, Y, *_ = generated(n=60)
T = 2.0 * Y - 1


def lsffsl(model):
    B, misfit = model.B_, model.decision_function(X) - T
    squares = model.C * np.sum(misfit**2) + np.sum(B**2) + model.alpha * np.trace(B @ model.R_ @ B.T)
    return squares / 2 + model.lambda_ * np.abs(B).sum()


def lsffsl_kernel(model):
    B, K = model.B_, np.exp(-cdist(X, X, "sqeuclidean") / model.gamma)
    return np.sum(B * (K @ B / 2 - T + model.alpha * B @ model.R_ / 2)) + model.lambda_ * np.abs(B).sum()


def mlfc(model):
    squares = np.sum((np.c_[X, model.C_] @ model.W_ - Y) ** 2) + model.alpha * np.sum((model.C_ - Y) ** 2)
    return squares / 2 + model.beta * np.abs(model.W_).sum()


def llsf(model):
    W, R = model.W_, cdist(Y.T, Y.T, "cosine")
    return np.sum((X @ W - Y) ** 2) + model.alpha * np.trace(R @ W.T @ W) + model.beta * np.count_nonzero(W)


@pytest.mark.parametrize(
    ("model", "steps", "formula"),
    [
        (LSFFSL(L=30, alpha=0.5, precision="double", random_state=0), "max_iter", lsffsl),
        (KernelLSFFSL(alpha=0.5, gamma=1, precision="double"), "max_iter", lsffsl_kernel),
        (MLFC(), "outer", mlfc),
        (LLSF(tol=0), "max_iter", llsf),
    ],
)
def test_each_value_is_that_of_a_fit_stopped_there(model, steps, formula):
    values = model.set_params(preprocess="none", **{steps: 7}).fit(X, Y).objective_
    expected = [formula(model.set_params(**{steps: n}).fit(X, Y)) for n in range(1, 8)]
    assert values == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize(
    "model",
    [FALT(), *(OMKMC(kernel=kernel, t=5, alpha=0.5, warm_up=0) for kernel in ("gaussian", "isolation"))],
)
def test_an_online_pass_has_the_mean_loss_that_its_rows_met(model):
    def loss(row):
        margins = np.maximum(0, 1 - T[row] * model.decision_function(X[[row]])[0])
        return sum(margins[Y[row] == side].mean() for side in set(Y[row]))

    model.set_params(epochs=2, shuffle=False, random_state=0)
    second_pass = model.fit(X, Y).objective_[1]
    model.set_params(epochs=1).fit(X, Y)
    met = []
    for row in range(len(Y)):
        met.append(loss(row))
        model.partial_fit(X[[row]], Y[[row]])
    assert second_pass == pytest.approx(np.mean(met), rel=1e-5)
    assert model.objective_[1:] == pytest.approx(met, abs=1e-5)


@pytest.mark.parametrize("name", ["llsf-dl", "clml", "ml-gal", "glocal", "omkmc-gk", "omkmc-ik", "falt-m-ik"])
def test_the_objective_falls(name):
    model = create(Method.parse(name), seed=0).fit(X, Y)
    assert len(model.objective_) == getattr(model, "n_iter_", len(model.objective_)) > 1
    assert model.objective_[-1] < model.objective_[0]


def test_cmll_raises_its_trace_and_ml_loc_has_a_value_a_round():
    traces = ALGORITHMS.entry("cmll").create(mu=0.1, beta=1).fit(X, Y).objective_
    assert len(traces) > 2
    assert (np.diff(traces[1:]) > -1e-9).all()
    assert len(ALGORITHMS.entry("ml-loc").create(rounds=2, random_state=0).fit(X, Y).objective_) == 2
