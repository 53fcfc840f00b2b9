import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import euclidean_distances

from mlbench.algorithms._numerics import svm
from mlbench.algorithms.kernel import lift
from mlbench.algorithms.kernel.lift import LIFT
from tests.algorithms import plain
from tests.algorithms.splits import generated, given_split


class RecordedShuffles(np.random.RandomState):
    def permutation(self, n):
        self.orders.append(super().permutation(n))
        return self.orders[-1]


def test_given_the_same_centres_and_folds_scores_match_scikit_learn():
    split, random = generated(n=200), RecordedShuffles(0)
    random.orders = []
    split.Y[:, 0] = np.arange(200) == 3
    model = LIFT(r=0.2, random_state=random)
    scores, _ = split.predict(model)
    for label, y in enumerate(split.Y.T == 1):
        centres = model.models_[label].centres
        assert len(centres) == 2 * np.ceil(0.2 * min(y.sum(), (~y).sum()))
        features, test_features = (euclidean_distances(X, centres) for X in (split.X, split.X_test))
        expected = plain.calibrated_svm(features, y, test_features, np.split(random.orders[label], 5))
        np.testing.assert_allclose(scores[:, label], expected, atol=2e-3)


def test_with_its_own_clusters_it_is_close_to_the_plain_form():
    split = generated(n=200)
    ours = np.mean([split.predict(LIFT(r=0.2, random_state=seed)).scores for seed in range(3)], axis=0)
    theirs = np.mean([plain.plain_lift(*split[:3], 0.2, seed) for seed in range(3)], axis=0)
    assert np.abs(ours - theirs).mean() < 0.02


@pytest.mark.parametrize(
    ("r", "authors_mean"),
    [(0.1, [0.2026, 0.2713, 1.8644, 0.1597, 0.8074]), (0.2, [0.1987, 0.2663, 1.8446, 0.1562, 0.8107])],
)
def test_emotions_lands_within_the_authors_spread(named_set, r, authors_mean):
    split = given_split(named_set("emotions"))
    figures = np.mean([split.figures(LIFT(r=r, random_state=seed)) for seed in range(10)], axis=0)
    assert (np.abs(figures - authors_mean) <= [0.004, 0.01, 0.02, 0.003, 0.004]).all(), figures


def test_yeast_figures(named_set):
    figures = given_split(named_set("yeast")).figures(LIFT(r=0.2, random_state=0))
    assert figures[[0, 3, 4]] == pytest.approx([0.1936, 0.1686, 0.7613], abs=0.003)


def test_labels_with_one_class_score_zero_or_one():
    split = generated()
    split.Y[:, :2] = [0, 1]
    scores, labels = split.predict(LIFT(random_state=0))
    assert (scores[:, :2] == [0, 1]).all()
    assert (labels[:, :2] == [0, 1]).all()
    assert ((scores[:, 2:] > 0) & (scores[:, 2:] < 1)).all()


def test_blocks_of_test_rows_change_nothing(monkeypatch):
    X, Y, X_test, _ = generated()
    model = LIFT(random_state=0).fit(X, Y)
    whole = model.decision_function(X_test)
    monkeypatch.setattr(lift, "_BLOCK_ROWS", 7)
    np.testing.assert_allclose(model.decision_function(X_test), whole)


def test_unfinished_svms_get_one_warning(monkeypatch):
    monkeypatch.setattr(svm, "_MAX_STEPS", 3)
    with pytest.warns(ConvergenceWarning, match="stopped short") as caught:
        generated().predict(LIFT(random_state=0))
    assert len(caught) == 1
