"""Extra trees, the MLP and XGBoost, against the libraries called by hand."""

import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier

from mlbench.algorithms import MLP, ExtraTrees, XGBoost
from mlbench.algorithms.entry import is_installed
from mlbench.algorithms.registry import ALGORITHMS
from mlbench.measures import evaluate
from tests.algorithms.splits import generated, given_split

DATA = generated()
needs_xgboost = pytest.mark.skipif(not is_installed("xgboost"), reason="needs the extra xgboost")


@pytest.mark.parametrize("zero_below", [0, 0.85])
def test_extra_trees_are_scikit_learns(zero_below):
    X, X_test = (sparse.csr_array(A * (zero_below < A)) if zero_below else A for A in (DATA.X, DATA.X_test))
    forest = ExtraTreesRegressor(10, max_features=0.3, min_samples_leaf=2, random_state=0).fit(X, DATA.Y)
    model = ExtraTrees(n_estimators=10, random_state=0).fit(X, DATA.Y)
    np.testing.assert_allclose(model.predict_proba(X_test), forest.predict(X_test))


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
def test_the_mlp_is_scikit_learns_on_centred_features():
    network = MLPClassifier(
        128, alpha=0.1, learning_rate_init=0.003, batch_size=64, max_iter=50, random_state=0
    )
    centre, model = DATA.X.mean(axis=0), MLP(random_state=0).fit(DATA.X, DATA.Y)
    expected = network.fit(DATA.X - centre, DATA.Y).predict_proba(DATA.X_test - centre)
    np.testing.assert_allclose(model.predict_proba(DATA.X_test), expected, atol=5e-3)
    np.testing.assert_allclose(model.objective_, network.loss_curve_, rtol=1e-3)


def test_the_mlp_learns_more_than_256_labels():
    Y = np.zeros((120, 300))
    Y[0], Y[1:100, 280:] = 1, 1
    predicted = MLP(random_state=0).fit(DATA.X, Y).predict(DATA.X)
    assert np.flatnonzero(predicted.mean(axis=0) > 0.5).tolist() == list(range(280, 300))


def test_ctrl_c_stops_the_mlp(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(MLPClassifier, "_backprop", interrupt)
    with pytest.raises(KeyboardInterrupt):
        MLP().fit(DATA.X, DATA.Y)


@needs_xgboost
def test_xgboosts_objective_is_the_training_log_loss():
    model = XGBoost(n_estimators=7, random_state=0).fit(DATA.X, DATA.Y)
    assert len(model.objective_) == 7
    assert model.objective_[-1] == pytest.approx(
        log_loss(DATA.Y.ravel(), model.predict_proba(DATA.X).ravel())
    )


def test_without_xgboost_a_run_says_what_to_install(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    refusal = cli("run", "--algo", "xgboost", "--dataset", "yeast", status=2)
    assert 'pip install "mlbench[xgboost]"' in refusal.output


@pytest.mark.parametrize(
    ("name", "dataset", "precision", "hamming_loss"),
    [
        ("extra-trees", "emotions", 0.823, 0.196),
        ("extra-trees", "medical", 0.871, 0.011),
        ("mlp", "emotions", 0.818, 0.201),
        ("mlp", "medical", 0.878, 0.014),
        pytest.param("xgboost", "emotions", 0.812, 0.203, marks=needs_xgboost),
        pytest.param("xgboost", "medical", 0.887, 0.010, marks=needs_xgboost),
    ],
)
def test_figures_are_those_of_the_libraries_called_directly(
    named_set, name, dataset, precision, hamming_loss
):
    split = given_split(named_set(dataset), "minmax")
    figures = evaluate(split.Y_test, *split.predict(ALGORITHMS.entry(name).create(random_state=0)))
    assert figures["average_precision"] == pytest.approx(precision, abs=0.015)
    assert figures["hamming_loss"] == pytest.approx(hamming_loss, rel=0.1)
