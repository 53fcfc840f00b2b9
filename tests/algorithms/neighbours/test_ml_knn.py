import numpy as np
import pytest

from mlbench.algorithms.neighbours.ml_knn import ALGORITHMS, MLkNN
from tests.algorithms.splits import assert_matches_authors_rows, authors_scores, given_split

[ML_KNN] = ALGORITHMS


def test_a_training_row_is_not_its_own_neighbour():
    model = MLkNN(k=1, s=1).fit([[0], [1], [10], [11]], [[1], [0], [1], [0]])
    assert model.decision_function([[0.1]]).item() == pytest.approx(0.25)


def test_a_duplicate_of_a_training_row_is_its_neighbour():
    model = MLkNN(k=1, s=1).fit([[0], [0], [10], [10]], [[1], [1], [0], [0]])
    assert model.decision_function([[0.1]]).item() == pytest.approx(0.75)


def test_scores_match_the_authors(shared, named_set):
    scores, _ = given_split(named_set("emotions")).predict(MLkNN())
    np.testing.assert_allclose(scores, authors_scores(shared, "ml-knn"), atol=1e-6, rtol=0)


def test_figures_match_the_authors(shared, named_set):
    assert_matches_authors_rows(shared, named_set, ML_KNN, n_rows=4)


def test_yeast_figures(named_set):
    expected = [0.198006, 0.234460, 6.414395, 0.171501, 0.758461]
    assert given_split(named_set("yeast")).figures(MLkNN()) == pytest.approx(expected, abs=1e-6)


def test_a_score_of_one_half_is_predicted():
    model = MLkNN(k=1).fit([[0], [1], [10], [11], [20], [21], [30], [31]], np.c_[[1, 1, 0, 0, 1, 0, 0, 1]])
    scores, labels = model.predict_with_scores([[0]])
    assert (scores.item(), labels.item()) == (0.5, 1)


def test_without_smoothing_an_unseen_count_scores_the_prior():
    X, Y = [[0], [1], [2], [4], [20], [21], [22], [23]], np.c_[[0, 0, 0, 0, 1, 1, 1, 1], [0] * 8]
    assert MLkNN(k=2, s=0).fit(X, Y).decision_function([[12]]).tolist() == [[0.5, 0]]


def test_with_too_few_rows_all_others_are_neighbours():
    X, Y = np.arange(12.0).reshape(6, 2), np.eye(6, 3)
    np.testing.assert_array_equal(MLkNN(k=10).fit(X, Y).posterior_, MLkNN(k=5).fit(X, Y).posterior_)


def test_the_grid_keeps_only_the_k_that_fit():
    assert ML_KNN.usable_grid({"k": (8, 9, 10), "s": (1, 20)}, MLkNN(), 10) == {"k": [8, 9], "s": (1, 20)}
