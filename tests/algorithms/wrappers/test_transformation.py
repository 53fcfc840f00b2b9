"""BR, chains, label powerset and RAkEL, against scikit-learn's parts put together by hand."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC

from mlbench.algorithms import BinaryRelevance, ClassifierChains, LabelPowerset
from mlbench.algorithms.base import Holdout
from mlbench.algorithms.registry import ALGORITHMS
from mlbench.algorithms.wrappers.powerset import covering_subsets
from mlbench.algorithms.wrappers.transformation import BASES, Transformation
from mlbench.studies.quick import generated

DATA = generated("d", 120, 5, 4)
X, Y, X_TEST = DATA.X[:90], DATA.Y[:90], DATA.X[90:]


@pytest.mark.parametrize(
    ("base", "reference", "output"),
    [
        ("svm", LinearSVC(C=2), "decision_function"),
        ("logistic", LogisticRegression(C=2, tol=1e-10), "predict_proba"),
    ],
)
def test_br_is_one_against_the_rest(base, reference, output):
    model, reference = BinaryRelevance(base=base, C=2).fit(X, Y), OneVsRestClassifier(reference).fit(X, Y)
    np.testing.assert_allclose(model.decision_function(X_TEST), getattr(reference, output)(X_TEST), atol=1e-5)
    np.testing.assert_array_equal(model.predict(X_TEST), reference.predict(X_TEST))


def test_a_chain_learns_from_true_labels_and_predicts_from_its_own():
    model = ClassifierChains(random_state=0).fit(X, Y)
    order = model.chains_[0][0].order
    features, scores = X_TEST, np.empty((30, 4))
    for position, label in enumerate(order):
        link = LinearSVC(tol=1e-10).fit(np.c_[X, Y[:, order[:position]]], Y[:, label])
        scores[:, label] = link.decision_function(features)
        features = np.c_[features, link.predict(features)]
    np.testing.assert_allclose(model.decision_function(X_TEST), scores, atol=1e-4)


def test_an_ensemble_needs_more_than_half_of_its_chains():
    model = ClassifierChains(chains=4, bootstrap=True, random_state=0).fit(X, Y)
    votes = sum(chain.prediction(X_TEST).labels for chain, *_ in model.chains_)
    assert (votes == 2).any()
    np.testing.assert_array_equal(model.predict(X_TEST), votes >= 3)


def test_a_powerset_sums_the_probabilities_of_the_sets_that_hold_a_label():
    reference = LogisticRegression(tol=1e-10, solver="newton-cg").fit(X, Y @ [8, 4, 2, 1])
    label_sets = reference.classes_[:, None] // [8, 4, 2, 1] % 2
    model = LabelPowerset().fit(X, Y)
    np.testing.assert_allclose(
        model.decision_function(X_TEST), reference.predict_proba(X_TEST) @ label_sets, atol=1e-4
    )
    np.testing.assert_array_equal(model.predict(X_TEST) @ [8, 4, 2, 1], reference.predict(X_TEST))


def test_rakel_on_three_labels_is_the_powerset():
    rakel, powerset = (LabelPowerset(k=k).fit(X, Y[:, :3]).decision_function(X_TEST) for k in (3, None))
    np.testing.assert_array_equal(rakel, powerset)


@pytest.mark.parametrize(("n_labels", "wanted", "expected"), [(4, 8, 4), (14, 28, 28), (100, 1, 34)])
def test_subsets_are_distinct_and_cover_every_label(n_labels, wanted, expected):
    subsets = covering_subsets(n_labels, 3, wanted, np.random.RandomState(0))
    assert len(set(map(tuple, subsets))) == len(subsets) == expected
    assert {len(subset) for subset in subsets} == {3}
    assert set().union(*subsets) == set(range(n_labels))


@pytest.mark.parametrize("base", BASES)
@pytest.mark.parametrize("method", [BinaryRelevance, ClassifierChains, LabelPowerset])
def test_constant_labels_rank_last_and_first_with_every_base(method, base):
    labels = np.c_[np.zeros(90), Y[:, :2], np.ones(90)]
    scores, predicted = method(base=base, random_state=0).fit(X, labels).predict_with_scores(X_TEST)
    assert (scores[:, :1] < scores[:, 1:3]).all()
    assert (scores[:, 3:] > scores[:, 1:3]).all()
    assert (predicted[:, [0, 3]] == [0, 1]).all()


def test_logistic_br_hands_out_scikit_learns_classifiers():
    model = BinaryRelevance(base="logistic").fit(X, Y)
    scores = np.column_stack([each.predict_proba(X_TEST)[:, 1] for each in model.classifiers_])
    np.testing.assert_allclose(scores, model.decision_function(X_TEST))


def test_a_chain_follows_the_files_order():
    model = ClassifierChains(order="file", random_state=0).fit(X, Y)
    assert list(model.chains_[0][0].order) == [0, 1, 2, 3]


class Spoiler(RidgeClassifier):
    def fit(self, X, y):
        super().fit(X, y)
        X[:] = y[:] = 0
        return self

    def decision_function(self, X):
        values = super().decision_function(X)
        X[:] = 0
        return values


@pytest.mark.parametrize(
    "name",
    [name for name, each in ALGORITHMS.entries().items() if issubclass(each.estimator, Transformation)],
)
def test_a_base_may_change_its_input(name):
    model = ALGORITHMS.entries()[name].create(base=RidgeClassifier(), random_state=0)
    expected = model.fit(X, Y).predict_with_scores(X_TEST)
    holdout = Holdout(X.copy(), Y.copy(), X_TEST.copy())
    for actual in model.set_params(base=Spoiler()).predict_candidates([{}, {}], holdout):
        np.testing.assert_allclose(actual, expected)


def test_what_a_users_base_learned_can_be_read():
    model = BinaryRelevance(base=RidgeClassifier()).fit(X, Y)
    np.testing.assert_array_equal(model.classifiers_[1].coef_, RidgeClassifier().fit(X, Y[:, 1]).coef_)
