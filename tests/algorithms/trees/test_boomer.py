import numpy as np
import pytest
from scipy import sparse

from mlbench.algorithms.entry import is_installed
from mlbench.algorithms.trees.boomer import BOOMER
from mlbench.errors import InputError
from tests.algorithms.reference_rows import reference_cases, training_split
from tests.algorithms.splits import authors_scores, generated

needs_package = pytest.mark.skipif(not is_installed("boomer"), reason="needs the extra boomer")


def test_without_the_package_it_says_what_to_install(monkeypatch):
    monkeypatch.setattr("mlbench.algorithms.entry.is_installed", lambda extra: False)
    with pytest.raises(InputError, match=r'pip install "mlbench\[boomer\]"'):
        BOOMER().fit([[0], [1]], [[0], [1]])


@needs_package
def test_three_rules_on_all_features_match_the_package_run_alone(shared, named_set):
    scores, _ = training_split(named_set("emotions")).predict(BOOMER(rules=3, features="all"))
    np.testing.assert_allclose(scores, authors_scores(shared, "boomer"), atol=1e-4, rtol=0)


@needs_package
def test_figures_match_the_package_run_alone(shared, named_set):
    (case,) = reference_cases(shared, named_set, "boomer", ["emotions"], without=["features=all"])
    gaps = case.mean_figures(3) - case.runs.mean(axis=0)
    assert (abs(gaps) <= [0.015, 0.03, 0.15, 0.015, 0.015]).all(), gaps


@needs_package
@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
@pytest.mark.parametrize("n_constant", [0, 500])
def test_it_learns_from_one_feature_even_among_constant_ones(container, n_constant):
    X, Y = np.zeros((40, 1 + n_constant)), np.arange(40)[:, None] < [5, 6]
    X[:6, 0] = [1, 1, 1, 1, 1, 2]
    model = BOOMER(rules=200, l2=0.01, random_state=0).fit(container(X), Y)
    np.testing.assert_array_equal(model.predict(container(X)), Y)


@needs_package
@pytest.mark.parametrize("value", [0, 1])
def test_labels_that_are_all_alike_are_predicted(value):
    X, Y, X_test, _ = generated()
    assert (BOOMER().fit(X, 0 * Y + value).predict(X_test) == value).all()
