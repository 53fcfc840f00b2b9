import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from mlbench.algorithms.neural.ml_rbf import MLRBF
from tests.algorithms.reference_rows import reference_cases
from tests.algorithms.splits import generated


def test_figures_match_the_authors(shared, named_set):
    cases = reference_cases(shared, named_set, "ml-rbf")
    assert len(cases) == 3
    for case in cases:
        case.assert_matched_on_average(5)


def test_follows_the_equations_with_a_repeated_centre_and_an_empty_label():
    X, Y, X_test, _ = generated()
    Y = np.column_stack([Y, np.arange(120) < 5, np.arange(120) < 5, np.zeros(120)])
    model = MLRBF(ratio=0.05, width=0.5, random_state=0).fit(X, Y)
    assert len(model.centres_) == np.ceil(Y.sum(axis=0) / 20).sum()
    np.testing.assert_allclose(model.centres_[-2:], [X[:5].mean(axis=0)] * 2)
    s = pdist(model.centres_).mean() / 2

    def described(rows):
        return np.column_stack([np.ones(len(rows)), np.exp(-(cdist(rows, model.centres_) ** 2) / (2 * s**2))])

    expected = described(X_test) @ np.linalg.pinv(described(X), 1e-12) @ (2 * Y - 1)
    np.testing.assert_allclose(model.decision_function(X_test), expected, atol=1e-6)


def test_centres_that_differ_by_rounding_count_as_one():
    assert MLRBF(random_state=0).fit(np.full((120, 3), 0.1), generated().Y).spread_ == 1


def test_too_many_centres_are_refused():
    with pytest.raises(MemoryError, match="ML-RBF on 2,000,000 rows with 2,000,000 centres"):
        MLRBF(ratio=1).fit(np.zeros((2_000_000, 1)), np.ones((2_000_000, 1)))
