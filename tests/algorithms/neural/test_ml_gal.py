import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.special import expit

from mlbench.algorithms.neural import ml_gal
from mlbench.algorithms.neural.ml_gal import MLGAL, Objective
from tests.algorithms.splits import generated, given_split

NETWORKS = [{}, {"activation": "sigmoid"}, {"depth": 2}, {"depth": 3, "activation": "sigmoid"}]


def neighbour_lists(X, k):
    return np.argsort(cdist(X, X) + np.diag(np.full(len(X), np.inf)), axis=1, kind="stable")[:, :k]


def papers_objective(model, X, Y):
    def cross_entropy(a, b):
        return -np.sum(a * np.log(b) + (1 - a) * np.log(1 - b))

    P = expit(model.decision_function(X))
    disagreement = sum(
        cross_entropy(P[i], P[j]) for i, row in enumerate(neighbour_lists(X, model.k)) for j in row
    )
    penalty = sum(np.sum(weights**2) for weights in model.coefs_) / 2
    return penalty + model.lambda1 * cross_entropy(Y, P) + model.lambda2 * disagreement


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_the_gradient_agrees_with_finite_differences(network, storage):
    X, Y, _, _ = generated(n=25, d=4, q=3)
    graph = np.zeros((25, 25))
    np.put_along_axis(graph, neighbour_lists(X, 3), 1, axis=1)
    model = MLGAL(lambda1=0.7, lambda2=0.3, width=5, **network)
    objective = Objective(model, storage(X), Y, sparse.csr_array(graph))
    x = np.random.default_rng(0).normal(size=objective.size)
    gradient, unused = np.empty_like(x), np.empty_like(x)
    objective(x, gradient)
    differences = [
        (objective(x + h, unused) - objective(x - h, unused)) / 2e-6 for h in 1e-6 * np.eye(len(x))
    ]
    np.testing.assert_allclose(gradient, differences, atol=1e-6)


@pytest.mark.parametrize("network", NETWORKS)
def test_the_loss_is_the_papers_objective_at_the_fitted_weights(network):
    X, Y, _, _ = generated()
    X[:, 2] = 0
    model = MLGAL(lambda1=2, lambda2=0.1, k=3, width=6, max_iter=5, random_state=0, **network).fit(X, Y)
    assert model.loss_ == pytest.approx(papers_objective(model, X, Y), rel=1e-5)
    assert model.n_iter_ == 5 < model.n_evaluations_


def test_leaving_out_zero_columns_changes_no_weight(monkeypatch):
    X, Y, _, _ = generated()
    X[:, ::2] = 0
    short_cut = MLGAL(max_iter=8, random_state=0).fit(X, Y)
    monkeypatch.setattr(ml_gal, "used_columns", lambda X: np.ones(X.shape[1], dtype=bool))
    plain = MLGAL(max_iter=8, random_state=0).fit(X, Y)
    assert np.abs(plain.coefs_[0][::2]).max() > 0.01
    np.testing.assert_allclose(short_cut.coefs_[0], plain.coefs_[0], atol=1e-4)


def test_features_in_the_millions_give_finite_scores():
    X, Y, X_test, _ = generated()
    assert np.isfinite(MLGAL(random_state=0).fit(1e7 * X, Y).decision_function(1e7 * X_test)).all()


@pytest.mark.parametrize(
    ("name", "k", "expected", "tolerance"),
    [
        ("emotions", 3, [0.198, 0.142, 0.821], 0.015),
        ("yeast", 10, [0.194, 0.170, 0.758], 0.005),
        ("scene", 10, [0.091, 0.070, 0.876], 0.015),
        ("medical", 1, [0.014, 0.029, 0.869], 0.005),
    ],
)
def test_figures_are_near_those_of_an_independent_implementation(named_set, name, k, expected, tolerance):
    figures = given_split(named_set(name)).figures(MLGAL(k=k, random_state=0))
    assert figures[[0, 3, 4]] == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("seed", range(3))
def test_the_neighbour_term_helps_on_yeast(named_set, seed):
    split = given_split(named_set("yeast"))
    with_it, without = (split.figures(MLGAL(k=10, lambda2=each, random_state=seed)) for each in (2**-5, 0))
    assert with_it[4] > without[4] + 0.005
    assert without[4] == pytest.approx(0.741, abs=0.008)
