import numpy as np
import pytest
from scipy import sparse

from mlbench.algorithms.trees.adaboost_mh import AdaBoostMH
from tests.algorithms.reference_rows import canon_prediction, reference_cases
from tests.algorithms.splits import generated, given_split


def test_scores_and_decisions_match_icsiboost(shared, named_set):
    scores, labels = given_split(named_set("emotions"), "minmax").predict(AdaBoostMH(rounds=50))
    expected_scores, expected_labels = canon_prediction(shared, "adaboost-mh")
    np.testing.assert_allclose(scores, expected_scores, atol=1e-8, rtol=1e-7)  # the file has eight digits
    np.testing.assert_array_equal(labels, expected_labels)


def test_figures_match_icsiboost(shared, named_set):
    cases = reference_cases(shared, named_set, "adaboost-mh", ["emotions"])
    cases += reference_cases(shared, named_set, "adaboost-mh", ["yeast"], without=["rounds=300"])
    assert len(cases) == 3
    for case in cases:
        case.assert_matched()


def literal_stumps(X, Y, rounds):
    y, weights, stumps = 2.0 * Y - 1, np.full(Y.shape, 1 / Y.size), []
    cuts = [(f, cut) for f, x in enumerate(X.T) for cut in np.unique(x)[1:] - np.diff(np.unique(x)) / 2]

    def sums(feature, cut):
        sides = np.array([X[:, feature] < cut, X[:, feature] >= cut])
        return sides @ (weights * (y > 0)), sides @ (weights * (y < 0))

    for _ in range(rounds):
        merits = np.array([np.sqrt(np.multiply(*sums(*stump))).sum() for stump in cuts])
        feature, cut = cuts[np.argmax(merits <= merits.min() + 1e-8)]
        plus, minus = sums(feature, cut)
        h = np.log((plus + 0.5 / Y.size) / (minus + 0.5 / Y.size)) / 2
        weights = weights * np.exp(-y * h[(X[:, feature] >= cut).astype(int)])
        weights /= weights.sum()
        stumps.append((feature, cut, h))
    return zip(*stumps, strict=True)


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
@pytest.mark.parametrize("shift", [0, 1])
def test_follows_the_equations_with_repeated_values_and_features(container, shift):
    X, Y, _, _ = generated(n=40, d=4)
    X = np.floor(4 * np.column_stack([np.zeros(40), X, X])) - shift
    model = AdaBoostMH(rounds=30).fit(container(X), Y)
    features, cuts, outputs = literal_stumps(X, Y, 30)
    assert (tuple(model.features_), tuple(model.cuts_)) == (features, cuts)
    np.testing.assert_allclose(model.outputs_, outputs, atol=1e-10)
    assert model.objective_[-1] == pytest.approx(np.exp((1 - 2.0 * Y) * model.decision_function(X)).mean())
    assert (np.diff(model.objective_) < 0).all()


def test_a_cut_parts_neighbouring_floats():
    X, Y = [[1.0], [np.nextafter(1, 2)]], [[0], [1]]
    assert AdaBoostMH(rounds=1).fit(X, Y).predict(X).tolist() == Y


def test_without_a_varying_feature_it_learns_the_log_odds():
    scores = AdaBoostMH().fit(np.ones((4, 2)), [[1], [1], [1], [0]]).decision_function([[5, -5]])
    assert scores.item() == pytest.approx(np.log(3) / 2)
