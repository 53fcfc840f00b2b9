"""Algorithms that take NaN in Y learn from the known cells alone."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

from mlbench.algorithms import GLOCAL, LSML, AutoRidge, BinaryRelevance, MLkNN
from mlbench.algorithms.auto import ridges
from mlbench.algorithms.auto.sample import Sample
from mlbench.algorithms.auto.stack import fit_stack, thresholds
from mlbench.algorithms.registry import ALGORITHMS

TAKERS = ["auto", "br", "glocal", "kernel-ridge", "lsml", "prior", "ridge"]


def table(n_rows=60, share=0.3, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 4))
    Y = (X[:, :3] + 0.3 * random.normal(size=(n_rows, 3)) > 0).astype(float)
    return X, np.where(random.random(Y.shape) < share, np.nan, Y), Y


def created(name):
    entry = ALGORITHMS.entry(name)
    estimator = entry.create(**entry.test_settings)
    return estimator.set_params(random_state=0) if "random_state" in estimator.get_params() else estimator


@pytest.mark.parametrize("name", [name for name in TAKERS if name != "prior"])
def test_unknown_is_not_taken_for_false(name):
    X, _, Y = table(240)
    X = np.column_stack([X, -X])  # GLOCAL has no intercept
    gappy, unmeasured = Y.copy(), X[:, 0] > 0.5  # nearly all of these rows have the first label
    gappy[unmeasured, 0] = np.nan
    found = [created(name).fit(X, each).predict(X[unmeasured])[:, 0].mean() for each in (gappy, gappy == 1)]
    assert found[0] > found[1] + 0.3


@pytest.mark.parametrize("name", TAKERS)
@pytest.mark.parametrize("groups", [None, np.arange(60) // 5])
def test_labels_that_are_hardly_known_get_finite_scores(name, groups):
    X, Y, _ = table()
    X[1] = X[0]
    rare = np.full((60, 4), np.nan)
    rare[:2, 1], rare[2:4, 2], rare[5, 3] = (0, 1), (0, 1), 1  # in copies, in one group, and once
    Y = np.hstack([Y, rare])
    Y[-1] = np.nan
    assert np.isfinite(created(name).fit(X, Y, groups).decision_function(X)).all()


def test_any_other_algorithm_refuses():
    with pytest.raises(ValueError, match="cannot learn from unknown labels"):
        MLkNN().fit(*table()[:2])


def test_br_is_one_classifier_on_each_labels_known_rows():
    X, Y, _ = table()
    known = ~np.isnan(Y.T)
    expected = [
        LogisticRegression().fit(X[rows], y[rows]).predict_proba(X)[:, 1]
        for rows, y in zip(known, Y.T, strict=True)
    ]
    for base in ("logistic", LogisticRegression()):
        scores = BinaryRelevance(base=base).fit(X, Y).decision_function(X)
        np.testing.assert_allclose(scores.T, expected, atol=2e-3)


@pytest.mark.parametrize("groups", [None, np.arange(30) // 3])
def test_linear_ridge_and_its_left_out_scores_equal_plain_fits(groups, monkeypatch):
    X, Y, _ = table(30)
    X[1] = X[0]
    Y[:2, 0], Y[:2, 1] = (1, np.nan), (0, 1)
    monkeypatch.setattr(ridges, "LINEAR_PENALTIES", (1.0,))
    sample = Sample(X, Y, groups)
    member, out_of_fold = ridges.linear_ridge(sample, np.random.RandomState(0))(sample)
    view, units = sample.views.ranked(X), sample.copy_of if groups is None else groups
    ridge = Ridge(ridges.total_variance(view, np.ones(30)))
    for label, y in enumerate(Y.T):
        known = ~np.isnan(y)
        np.testing.assert_allclose(member.scores(X)[:, label], ridge.fit(view[known], y[known]).predict(view))
        for row in np.flatnonzero(known)[:5]:
            seen = known & (units != units[row])
            assert out_of_fold[row, label] == pytest.approx(
                ridge.fit(view[seen], y[seen]).predict(view[[row]])[0]
            )


@pytest.mark.parametrize("exact_up_to", [6000, 10])
def test_kernel_ridge_and_its_left_out_scores_equal_plain_fits(exact_up_to, monkeypatch):
    monkeypatch.setattr(ridges, "_EXACT_UP_TO", exact_up_to)
    X, Y, _ = table(30)
    sample, random = Sample(X, Y), np.random.RandomState(0)
    tuned = ridges.tuned_kernels(sample, random)[0]._replace(penalty=0.5)
    member, out_of_fold = ridges.kernel_ridge(sample, tuned, random)
    K = tuned.kernel(tuned.view(X), tuned.view(X))

    def plain(y, rows):
        mean = np.nanmean(y)
        return mean + K[:, rows] @ np.linalg.solve(
            K[np.ix_(rows, rows)] + 0.5 * np.eye(len(rows)), y[rows] - mean
        )

    for label, y in enumerate(Y.T):
        rows = np.flatnonzero(~np.isnan(y))
        np.testing.assert_allclose(member.scores(X)[:, label], plain(y, rows), atol=1e-4)
        assert out_of_fold[rows[0], label] == pytest.approx(plain(y, rows[1:])[rows[0]], abs=1e-4)


def test_the_stack_and_its_threshold_read_no_score_of_an_unknown_cell():
    X, Y, _ = table()
    inputs = np.stack([X[:, :3], X[:, 1:]])
    first, second = fit_stack(inputs, Y), fit_stack(np.where(np.isnan(Y), 9, inputs), Y)
    np.testing.assert_allclose(
        [*first.weights, *first.offsets], [*second.weights, *second.offsets], atol=1e-9
    )
    P = first.probabilities(inputs)
    np.testing.assert_equal(thresholds(P, Y), thresholds(np.where(np.isnan(Y), 0.3, P), Y))


@pytest.mark.parametrize("estimator", [AutoRidge(random_state=0), LSML(threshold=0.5)])
def test_rows_without_a_known_label_teach_nothing(estimator):
    X, _, Y = table()
    alone = estimator.fit(X[:-1], Y[:-1]).decision_function(X)
    Y[-1] = np.nan
    np.testing.assert_allclose(estimator.fit(X, Y).decision_function(X), alone, atol=1e-3)


def test_glocal_with_every_cell_marked_as_known_is_the_plain_one(monkeypatch):
    X, _, Y = table()
    monkeypatch.setattr("mlbench.algorithms._numerics.descent._MAX_STEPS", 3)  # more steps magnify rounding
    plain = GLOCAL(k=2, max_iter=2, random_state=0).fit(X, Y).coef_
    monkeypatch.setattr("mlbench.algorithms.linear.glocal.has_unknown", lambda Y: True)
    np.testing.assert_allclose(GLOCAL(k=2, max_iter=2, random_state=0).fit(X, Y).coef_, plain, atol=1e-6)
