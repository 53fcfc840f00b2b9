"""The self-tuning models: closed forms against refitting, the stack against a general optimiser."""

import numpy as np
import pytest
from scipy import optimize, sparse
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge

from mlbench.algorithms import Auto, AutoKernelRidge, AutoRidge
from mlbench.algorithms.auto import members, ridges
from mlbench.algorithms.auto.sample import Sample
from mlbench.algorithms.auto.stack import THRESHOLDS, fit_stack, soft_logit, thresholds
from mlbench.algorithms.views import Views
from mlbench.measures import evaluate
from tests.algorithms.splits import generated, given_split

pytestmark = pytest.mark.filterwarnings("error")


GROUPS = [None, np.arange(40) // 2, np.repeat([0, 1, 2, 3, 4, 0], [7, 1, 2, 3, 17, 10])]


def with_copies(groups, d=6, text=False):
    """Forty rows, of which the last ten repeat earlier features with labels of their own."""
    X, Y, X_test, _ = generated(40, d)
    X[30:] = X[[0, 0, 0, 1, 2, 3, 4, 5, 5, 6]]
    return Sample(X * (X > 0.85) if text else X, Y, groups), X_test


def without_each_group(sample, predict):
    scores = np.empty(sample.Y.shape)
    groups = sample.copy_of if sample.groups is None else sample.groups[sample.copy_of]
    for group in np.unique(groups):
        out = groups == group
        scores[out] = predict(~out, out)
    return scores


def test_views_of_numbers():
    views = Views(np.array([[1.0, 7], [2, 7], [2, 7], [5, 7]]))
    new = np.array([[2.0, 9], [90, 0]])
    np.testing.assert_allclose(views.bounded(new), [[0.25, 0], [22.25, 0]])
    np.testing.assert_allclose(views.ranked(new), [[0.5, 0], [1, 0]])
    np.testing.assert_allclose(views.standard(new), [[-1 / 3, 0], [5, 0]])


def test_views_of_text_stay_sparse_and_drop_negative_entries():
    X = np.zeros((7, 4))
    X[0, :2], X[1, 0] = (4, 2), 1
    views, new = Views(X), np.array([[16.0, 9, -3, 0]])
    weighted = np.array([4 * (1 + np.log(8 / 3)), 3 * (1 + np.log(8 / 2)), 0, 0])
    np.testing.assert_allclose(views.bounded(new).toarray(), [[4, 4.5, 0, 0]])
    np.testing.assert_allclose(views.ranked(new).toarray(), [[0.8, 0.6, 0, 0]])
    np.testing.assert_allclose(views.standard(new).toarray()[0], weighted / np.linalg.norm(weighted))


@pytest.mark.parametrize(("d", "text"), [(6, False), (60, False), (20, True), (90, True)])
@pytest.mark.parametrize("groups", GROUPS)
def test_the_ridge_is_the_best_of_refitting_without_each_group(groups, d, text):
    sample, X_test = with_copies(groups, d, text)
    X, X_new = (sparse.csr_array(sample.views.ranked(each)).toarray() for each in (sample.X, X_test))
    Y = sample.Y.astype(float)
    trials = {
        alpha: without_each_group(sample, lambda a, b, c=alpha: Ridge(c).fit(X[a], Y[a]).predict(X[b]))
        for alpha in X.var(axis=0).sum() * 4.0 ** np.arange(-1, 4)
    }
    best = min(trials, key=lambda alpha: np.square(trials[alpha] - Y).sum())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ridges, "LINEAR_PENALTIES", 4.0 ** np.arange(-1, 4))
        member, out_of_fold = ridges.linear_ridge(sample, np.random.RandomState(0))(sample)
    np.testing.assert_allclose(out_of_fold, trials[best], atol=1e-8)
    np.testing.assert_allclose(member.scores(X_test), Ridge(best).fit(X, Y).predict(X_new), atol=1e-8)


@pytest.mark.parametrize("exact_up_to", [6000, 0])
@pytest.mark.parametrize("groups", GROUPS)
def test_kernel_ridges_are_refitting_without_each_group(groups, exact_up_to, monkeypatch):
    """With every row as a landmark, the approximation is exact."""
    monkeypatch.setattr(ridges, "_EXACT_UP_TO", exact_up_to)
    (sample, X_test), random = with_copies(groups), np.random.RandomState(0)
    mean = sample.Y.mean(axis=0)
    kernels = ridges.tuned_kernels(sample, random)
    for tuned, metric in zip(kernels, ["sqeuclidean", "cityblock", "cityblock"], strict=True):
        X = tuned.view(sample.X)
        K, K_test = (np.exp(-tuned.kernel.gamma * cdist(A, X, metric)) for A in (X, tuned.view(X_test)))
        plain = KernelRidge(tuned.penalty, kernel="precomputed")
        expected = mean + without_each_group(
            sample, lambda a, b, K=K, m=plain: m.fit(K[a][:, a], (sample.Y - mean)[a]).predict(K[b][:, a])
        )
        member, out_of_fold = ridges.kernel_ridge(sample, tuned, random)
        np.testing.assert_allclose(out_of_fold, expected, atol=1e-4)
        new = plain.fit(K, sample.Y - mean).predict(K_test) + mean
        np.testing.assert_allclose(member.scores(X_test), new, atol=1e-4)
        error = np.square(sample.mean_labels[sample.copy_of] - expected).sum() / sample.mean_labels.size
        assert tuned.error == pytest.approx(error, rel=1e-3)


def test_the_forms_for_large_data_stay_close(monkeypatch):
    split = generated(300)
    exact = [split.predict(model(random_state=0)).scores for model in (AutoRidge, AutoKernelRidge)]
    for name, value in {"_EIGENVECTORS_UP_TO": 2, "_EXACT_UP_TO": 100, "_LANDMARKS": 150}.items():
        monkeypatch.setattr(ridges, name, value)
    for model, expected in zip((AutoRidge, AutoKernelRidge), exact, strict=True):
        assert 0 < np.abs(split.predict(model(random_state=0)).scores - expected).mean() < 0.03


def test_neighbours_are_weighted_by_rank():
    X, Y, X_test, _ = generated(40)
    sample, weights = Sample(X, Y), 1 / np.arange(3, 23)
    nearest = cdist(sample.views.standard(X_test), sample.views.standard(X)).argsort()[:, :20]
    scores = members.neighbours(sample).member.scores(X_test)
    np.testing.assert_allclose(scores, weights @ Y[nearest] / weights.sum())


def test_no_member_reads_a_rows_labels_off_its_copy():
    random = np.random.default_rng(0)
    X, Y = np.tile(random.random((60, 30)), (3, 1)), np.tile(random.random((60, 3)) < 0.5, (3, 1))
    sample = Sample(X, Y.astype(np.uint8))
    for recipe in Auto()._members(sample, np.random.RandomState(0)):
        member, out_of_fold = recipe(sample)
        assert np.corrcoef(out_of_fold.ravel(), Y.ravel())[0, 1] < 0.3, member


def test_a_feature_with_two_values_is_not_taken_for_copies():
    X = np.arange(60.0)[:, None] % 2
    P = AutoRidge().fit(X, X).predict_proba([[0], [1]])
    assert P[0, 0] < 0.1 < 0.9 < P[1, 0]


def test_the_stack_reaches_the_least_of_its_objective():
    random = np.random.default_rng(0)
    Y = (random.random((80, 3)) < [0.1, 0.4, 0.7]).astype(np.uint8)
    scores = np.array([Y, Y, 1 - Y]) + random.normal(0, 0.7, (3, 80, 3))

    def s(x):
        return x + np.sqrt(x**2 + 0.0016)

    def probabilities(point):
        return expit(np.tensordot(point[:3], np.log(s(scores) / s(1 - scores)), 1) + point[3] + point[4:])

    def objective(point):
        P = probabilities(point)
        return -np.log(np.where(Y, P, 1 - P)).sum() + [5, 5, 5, 0, 2, 2, 2] @ point**2

    bounds = [(0, None)] * 3 + [(None, None)] * 4
    best = optimize.minimize(objective, np.zeros(7), bounds=bounds, tol=1e-12).x
    stack = fit_stack(soft_logit(scores), Y)
    assert stack.weights[2] == 0
    np.testing.assert_allclose(stack.probabilities(soft_logit(scores)), probabilities(best), atol=1e-4)


def test_thresholds_follow_their_definitions():
    random = np.random.default_rng(0)
    P = random.beta(0.5, 1.5, (300, 4)).round(2)
    Y = random.random(P.shape) < P
    errors = {t: np.where(t < P, 1 - P, P).sum() for t in THRESHOLDS}
    found = thresholds(P, Y)
    for p, y, own in zip(P.T, Y.T, found.pop("per-label"), strict=True):
        best = max(np.unique(p)[:0:-1], key=lambda t: (y & (p >= t)).sum() / (y.sum() + (p >= t).sum()))
        np.testing.assert_array_equal(p > own, (p >= best) | (p > found["balanced"]))
    assert found == {
        "balanced": min(t for t in errors if t >= 0.35 and errors[t] <= 1.01 * errors[0.5]),
        "f1": max(THRESHOLDS, key=lambda t: evaluate(Y, P, t < P)["micro_f1"]),
        "half": 0.5,
    }


def test_constant_labels_have_probabilities_0_and_1():
    X, Y, X_test, _ = generated()
    P = AutoRidge().fit(X, np.c_[np.zeros(len(Y)), Y, np.ones(len(Y))]).predict_proba(X_test)
    assert (P[:, [0, -1]] == [0, 1]).all()
    np.testing.assert_array_equal(P[:, 1:-1], AutoRidge().fit(X, Y).predict_proba(X_test))


@pytest.mark.parametrize(
    ("dataset", "expected"), [("emotions", (0.789, 0.820, 0.820)), ("medical", (0.897, 0.901, 0.904))]
)
def test_average_precision_is_near_the_recipes_trial(named_set, dataset, expected):
    """The trial's figures are means over this split and two random ones, hence the tolerance."""
    split = given_split(named_set(dataset))
    for model, figure in zip((AutoRidge, AutoKernelRidge, Auto), expected, strict=True):
        measures = evaluate(split.Y_test, *split.predict(model(random_state=0)))
        assert measures["average_precision"] == pytest.approx(figure, abs=0.015)
