import numpy as np
import pytest

from mlbench.algorithms.linear.plst import CPLST, PLST
from mlbench.errors import InputError
from tests.algorithms.reference_rows import canon_prediction, reference_cases
from tests.algorithms.splits import generated, given_split


def test_scores_and_decisions_match_the_authors(shared, named_set):
    scores, labels = given_split(named_set("emotions"), "minmax").predict(CPLST())
    expected_scores, expected_labels = canon_prediction(shared, "cplst")
    np.testing.assert_allclose(scores, expected_scores, rtol=1e-7)  # the file has eight digits
    np.testing.assert_array_equal(labels, expected_labels)


@pytest.mark.parametrize("name", ["plst", "cplst"])
def test_figures_match_the_authors(shared, named_set, name):
    cases = reference_cases(shared, named_set, name)
    assert len(cases) == 6
    for case in cases:
        case.assert_matched()


@pytest.mark.parametrize("d", [8, 30, 50])
@pytest.mark.parametrize("kind", [PLST, CPLST])
def test_follows_the_equations(kind, d):
    X, Y, X_test, _ = generated(n=30, d=d, q=5)
    means = (2.0 * Y - 1).mean(axis=0)
    Z, A = 2.0 * Y - 1 - means, np.column_stack([np.ones(30), X])
    hat = np.eye(30) if kind is PLST else X @ np.linalg.solve(X.T @ X + 2 * np.eye(d), X.T)
    V = np.linalg.svd(Z.T @ hat @ Z)[0][:, :3]
    W = np.linalg.solve(A.T @ A + 2 * np.eye(d + 1), A.T @ Z @ V)
    expected = (X_test @ W[1:] + W[0]) @ V.T + means
    np.testing.assert_allclose(kind(ridge=2).fit(X, Y).decision_function(X_test), expected, atol=1e-10)


@pytest.mark.parametrize(("M", "expected"), [(1, 1), (0.28, 7), (0.3, 8), (99, 25), ("all", 25)])
def test_directions_are_a_count_or_a_share(M, expected):
    X, Y, _, _ = generated(q=25)
    assert PLST(M=M).fit(X, Y).directions_.shape == (25, expected)


@pytest.mark.parametrize("M", [0, 1.0, 2.5, True, "half"])
def test_an_unclear_number_of_directions_is_refused(M):
    with pytest.raises(InputError, match="M must be a whole number from 1, a share below 1, or all"):
        PLST(M=M).check_parameters()
