import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression

from mlbench.algorithms.neighbours.iblr_ml import IBLRML
from tests.algorithms.reference_rows import canon_prediction, reference_cases, training_split
from tests.algorithms.splits import generated


def test_scores_and_decisions_match_mulan(shared, named_set):
    scores, labels = training_split(named_set("emotions")).predict(IBLRML(ridge=1e-8))
    expected_scores, expected_labels = canon_prediction(shared, "iblr-ml")
    np.testing.assert_allclose(scores, expected_scores, atol=1e-5, rtol=0)
    np.testing.assert_array_equal(labels, expected_labels)


def test_figures_match_mulan(shared, named_set):
    cases = reference_cases(shared, named_set, "iblr-ml", without=["features=yes"])
    assert len(cases) == 2
    for case in cases:
        case.assert_matched()


@pytest.mark.parametrize("settings", [{"k": 4, "C": 2}, {"k": 99, "C": 2}, {"k": 4, "ridge": 0.25}])
def test_follows_the_equations(settings):
    X, Y, X_test, _ = generated(n=40)
    X[1] = X[0]  # a copy is a neighbour; the row itself is not
    k, own = min(settings["k"], 39), np.diag(np.full(40, np.inf))
    shares, test_shares = (
        Y[distances.argsort(kind="stable")[:, :k]].mean(axis=1)
        for distances in (cdist(X, X) + own, cdist(X_test, X))
    )
    unit = shares.std(axis=0, ddof=1) if "ridge" in settings else 1
    models = [LogisticRegression(C=2, tol=1e-10).fit(shares / unit, label) for label in Y.T]
    expected = np.column_stack([model.predict_proba(test_shares / unit)[:, 1] for model in models])
    scores = IBLRML(**settings, preprocess="none").fit(X, Y).decision_function(X_test)
    np.testing.assert_allclose(scores, expected, atol=1e-3)
