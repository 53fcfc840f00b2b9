import numpy as np
import pytest
from scipy import linalg
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from mlbench.algorithms.kernel.rank_svm import RankSVM
from tests.algorithms.reference_rows import reference_cases
from tests.algorithms.splits import generated, given_split


def hinge_objective(model, X, Y):
    rows = zip(model.decision_function(X), Y == 1, strict=True)
    losses = [np.maximum(1 - f[y, None] + f[~y], 0).mean() for f, y in rows if 0 < y.sum() < len(y)]
    return np.sum(model.coef_**2) / 2 + model.C * sum(losses)


def test_figures_match_zhangs_program(shared, named_set):
    (case,) = reference_cases(shared, named_set, "rank-svm")
    tolerances = [0.01, 0.01, 0.05, 0.01, 0.01]  # coverage counts labels, of which there are six
    case.assert_matched(tolerances)
    case._replace(parameters={"preprocess": "minmax"}).assert_matched(tolerances)


def test_it_ends_nearer_to_the_minimum_than_that_program(named_set):
    X, Y, _, _ = given_split(named_set("emotions"), "minmax")
    # The program stops at 139.0, and the dual problem bounds the minimum by 132.7.
    assert 132.7 < hinge_objective(RankSVM().fit(X, Y), X, Y) < 133.7


def test_the_objective_falls_to_just_below_that_of_the_sharp_hinge():
    X, Y, _, _ = generated()
    model = RankSVM(C=2).fit(X, Y)
    assert (np.diff(model.objective_) < 0).all()
    assert 0 < hinge_objective(model, X, Y) - model.objective_[-1] < 2 * len(X) * 0.005


@pytest.mark.parametrize(("kernel", "its_name"), [("linear", "linear"), ("gaussian", "rbf")])
def test_with_two_opposite_labels_it_is_a_plain_svm(kernel, its_name):
    X, Y, X_test, _ = generated()
    model = RankSVM(kernel=kernel, sigma=0.5, tol=1e-8).fit(X, np.column_stack([Y[:, 0], 1 - Y[:, 0]]))
    expected = SVC(kernel=its_name, gamma=0.5, C=2).fit(X, Y[:, 0]).decision_function(X_test)
    np.testing.assert_allclose(model.decision_function(X_test) @ [1, -1], expected, atol=0.05)


def test_the_kernel_model_is_the_linear_one_on_the_kernels_root():
    X, Y, _, _ = generated(n=40)
    root = linalg.cholesky(rbf_kernel(X), lower=True)
    expected = RankSVM(tol=0).fit(root, Y).decision_function(root)
    np.testing.assert_allclose(
        RankSVM(kernel="gaussian", tol=0).fit(X, Y).decision_function(X), expected, atol=1e-4
    )


def test_rows_with_no_labels_or_all_change_nothing():
    X, Y, X_test, _ = generated()
    more = RankSVM().fit(np.vstack([X, X_test]), np.vstack([Y, np.tile(np.arange(40)[:, None] % 2, 4)]))
    np.testing.assert_array_equal(more.predict_with_scores(X), RankSVM().fit(X, Y).predict_with_scores(X))


def test_a_kernel_too_large_for_memory_is_refused():
    with pytest.raises(MemoryError, match=r"Rank-SVM \(gaussian\) on 2,000,000 rows"):
        RankSVM(kernel="gaussian").fit(np.zeros((2_000_000, 1)), np.zeros((2_000_000, 1)))
