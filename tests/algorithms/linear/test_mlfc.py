import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity

from mlbench.algorithms.linear.mlfc import ALGORITHMS, MLFC
from tests.algorithms.splits import assert_matches_authors_rows, authors_scores, generated, given_split


def test_scores_match_the_reference_reconstruction(shared, named_set):
    scores, _ = given_split(named_set("emotions"), "none").predict(MLFC())
    np.testing.assert_allclose(scores, authors_scores(shared, "mlfc"), atol=1e-6, rtol=0)


def test_figures_match_the_reference_reconstruction(shared, named_set):
    assert_matches_authors_rows(shared, named_set, ALGORITHMS[0], n_rows=2)


def test_yeast_figures(named_set):
    expected = [0.202991, 0.237732, 6.528899, 0.175457, 0.760079]
    assert given_split(named_set("yeast")).figures(MLFC()) == pytest.approx(expected, abs=1e-6)


def test_neighbours_go_by_cosine_and_a_zero_row_is_like_no_other():
    X, Y, X_test, _ = generated(n=14, d=3)
    X, X_test = X - 0.5, X_test - 0.5
    X[[5, 12]] = X_test[0] = 0
    model = MLFC(k=7, preprocess="none").fit(X, Y)
    neighbours = np.argsort(-cosine_similarity(X_test, X), axis=1, kind="stable")[:, :7]
    expected = np.hstack([X_test, model.C_[neighbours].mean(axis=1)]) @ model.W_
    np.testing.assert_allclose(model.decision_function(X_test), expected, atol=1e-12)


def test_a_label_that_never_occurs_scores_zero():
    split = generated()
    split.Y[:, 1] = 0
    assert not split.predict(MLFC()).scores[:, 1].any()


def test_with_a_cluster_for_each_label_set_the_extra_features_start_as_the_labels():
    X, Y, _, _ = generated()
    model = MLFC(m=1000, beta=0, gamma=1e-9, outer=1, random_state=0).fit(X, Y)
    np.testing.assert_allclose(model.W_, np.vstack([np.zeros((8, 4)), np.eye(4)]), atol=1e-6)
