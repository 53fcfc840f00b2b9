import numpy as np
import pytest
from sklearn.svm import SVC

from mlbench.algorithms._numerics.kmeans import k_means
from mlbench.algorithms.kernel.ml_loc import MLLOC, best_codes
from tests.algorithms import plain
from tests.algorithms.splits import generated, given_split


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("lambda2", [100, 0.05])
def test_given_the_same_clusters_and_folds_scores_match_scikit_learn(lambda2, seed):
    split, random = generated(n=153), np.random.RandomState(seed)
    prototypes, clusters = k_means(2.0 * split.Y - 1, 4, random)
    model = MLLOC(m=4, lambda2=lambda2, random_state=seed)
    scores = split.predict(model).scores
    expected = plain.ml_loc_from_clusters(
        *split[:3], prototypes, clusters, random, lambda2, model.code_settings_
    )
    np.testing.assert_allclose(scores, expected, atol=0.02)
    kept_cluster = (model.codes_ == np.eye(4)[clusters]).all(axis=1)
    assert (kept_cluster.mean() > 0.95) == (lambda2 == 100)


def test_with_its_own_clusters_it_is_close_to_the_plain_form():
    split = generated(n=60, q=2)
    # Four label sets give four clusters whatever the start, so only the regressions' folds differ.
    difference = split.predict(MLLOC(random_state=0)).scores - plain.plain_ml_loc(*split[:3], seed=0)
    assert np.abs(difference).mean() < 0.1


def test_codes_solve_their_linear_programs():
    random = np.random.default_rng(0)
    T, H = random.choice([-1.0, 1.0], (40, 5)), random.normal(size=(40, 5))
    U, costs = random.normal(size=(3, 5)), 6 * random.random((40, 3))
    codes, values = best_codes(T, H, U, costs)
    expected = np.array([plain.best_code(t, h, U, cost) for t, h, cost in zip(T, H, costs, strict=True)])
    np.testing.assert_allclose(codes, expected, atol=1e-8)
    assert 0 < (codes.max(axis=1) < 1).sum() < 40
    assert (values <= np.maximum(1 - T * (H + U[0]), 0).sum(axis=1) + costs[:, 0] + 1e-9).all()


@pytest.mark.parametrize(
    ("kernel", "svc"), [("linear", SVC(C=2, kernel="linear")), ("gaussian", SVC(C=2, gamma=2))]
)
def test_one_prototype_gives_plain_svms(kernel, svc):
    X, Y, X_test, _ = split = generated()
    expected = np.column_stack([svc.fit(X, y).decision_function(X_test) for y in Y.T])
    scores, _ = split.predict(MLLOC(m=1, lambda1=2, rounds=3, kernel=kernel, sigma=0.5, random_state=0))
    np.testing.assert_allclose(scores, expected, atol=0.01)


def test_labels_with_one_class_rank_last_or_first():
    split = generated()
    split.Y[:, :2] = [0, 1]
    scores, labels = split.predict(MLLOC(random_state=0))
    assert (scores.argmin(axis=1) == 0).all()
    assert (scores.argmax(axis=1) == 1).all()
    assert (labels[:, :2] == [0, 1]).all()


@pytest.mark.parametrize(
    ("name", "n_seeds", "authors", "within"),
    [
        ("emotions", 10, [0.2193, 0.1785, 0.7897], [0.015, 0.015, 0.02]),
        ("yeast", 3, [0.1991, 0.1918, 0.7484], [0.006, 0.02, 0.012]),
    ],
)
def test_the_mean_over_seeds_is_near_the_authors_mean(named_set, name, n_seeds, authors, within):
    # One seed's ranking loss has a standard deviation of 0.008 on emotions and 0.006 on yeast, and the
    # authors' means are of five runs and of three. Single seeds miss them by up to 0.025.
    split = given_split(named_set(name))
    figures = np.mean([split.figures(MLLOC(random_state=seed)) for seed in range(n_seeds)], axis=0)
    np.testing.assert_array_less(np.abs(figures[[0, 3, 4]] - authors), within)
