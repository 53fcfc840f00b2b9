import numpy as np
import pytest
from scipy.spatial.distance import cdist

from mlbench.algorithms.base import Holdout
from mlbench.algorithms.neighbours.brknn import BRkNN
from tests.algorithms.reference_rows import canon_prediction, reference_cases, training_split


def test_scores_and_decisions_match_mulan(shared, named_set):
    scores, labels = training_split(named_set("emotions")).predict(BRkNN())
    expected_scores, expected_labels = canon_prediction(shared, "brknn")
    np.testing.assert_allclose(scores, expected_scores, atol=1e-8, rtol=0)
    np.testing.assert_array_equal(labels, expected_labels)


def test_figures_match_mulan(shared, named_set):
    cases = reference_cases(shared, named_set, "brknn")
    assert len(cases) == 6
    for case in cases:
        # Mulan's variants choose among tied labels at random.
        case.assert_matched([0.01 if "variant" in case.parameters else 1e-6, 1e-6, 1e-6, 1e-6, 1e-6])


def test_every_tied_row_counts_for_every_k_of_a_search():
    random = np.random.default_rng(0)
    X, Y = random.integers(2, size=(70, 5)).astype(float), random.integers(2, size=(50, 3))
    sizes, distances = (1, 7, 30, 40, 99), cdist(X[50:], X[:50])
    predictions = BRkNN().predict_candidates([{"k": k} for k in sizes], Holdout(X[:50], Y, X[50:]))
    for k, (scores, _) in zip(sizes, predictions, strict=True):
        near = distances <= np.sort(distances)[:, [min(k, 50) - 1]]
        np.testing.assert_allclose(scores, (near @ Y + 1 / 50) / (near.sum(axis=1, keepdims=True) + 3 / 50))


@pytest.mark.parametrize(
    ("variant", "expected"), [(None, [0, 0, 0, 0]), ("a", [1, 0, 0, 0]), ("b", [1, 1, 0, 0])]
)
def test_half_is_not_enough_and_the_earlier_of_tied_labels_goes_first(variant, expected):
    Y = [[1, 1, 0, 0], [0, 1, 1, 0], [0, 0, 1, 1], [1, 0, 0, 1]]
    model = BRkNN(k=4, variant=variant).fit([[0], [1], [2], [3]], Y)
    assert model.predict([[0]]).tolist() == [expected]


def test_variant_b_predicts_nothing_where_the_neighbours_have_next_to_nothing():
    assert not BRkNN(variant="b").fit([[0], [1], [2]], [[1, 0], [0, 0], [0, 0]]).predict([[0]]).any()
