"""CLR, HOMER, pruned sets, RAkELd, stacking and COCOA, against Mulan and on cases small enough to follow."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from mlbench.algorithms import COCOA, HOMER, BinaryRelevance, DisjointRAkEL, PrunedSets
from mlbench.algorithms.registry import ALGORITHMS
from mlbench.algorithms.wrappers.cocoa import balanced
from mlbench.algorithms.wrappers.homer import balanced_clusters, label_tree, leaves
from mlbench.algorithms.wrappers.mbr import stratified_parts
from mlbench.algorithms.wrappers.rakel_d import random_groups
from mlbench.algorithms.wrappers.transformation import BASES
from mlbench.errors import InputError
from tests.algorithms.reference_rows import reference_cases
from tests.algorithms.splits import authors_scores, generated, given_split

WRAPPERS = ["clr", "homer", "ps", "eps", "rakel-d", "mbr", "cocoa"]
EXACT = LogisticRegression(tol=1e-10, solver="newton-cg")
DATA = generated(q=5)
pytestmark = pytest.mark.filterwarnings("error")


def create(name, **parameters):
    algorithm = ALGORITHMS.entry(name)
    return algorithm.create(**{**algorithm.test_settings, "random_state": 0, **parameters})


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("clr", {}),
        ("homer", {"scores": "mulan", "tree": [[2, 4], [1, 3], [0, 5]]}),
        ("ps", {}),
        ("cc", {"order": "file", "base": EXACT}),
        ("lp", {"base": EXACT}),
    ],
)
def test_scores_and_decisions_are_mulans(shared, named_set, name, parameters):
    scores, labels = given_split(named_set("emotions"), "minmax").predict(create(name, **parameters))
    expected = authors_scores(shared, f"canon-{name}")
    np.testing.assert_allclose(scores, expected[:, :6], atol=1e-5)
    np.testing.assert_array_equal(labels, expected[:, 6:])


@pytest.mark.parametrize(
    ("name", "n_cases"), [("br", 2), ("clr", 4), ("homer", 5), ("ps", 4), ("rakel-d", 7)]
)
def test_figures_are_mulans(shared, named_set, name, n_cases):
    cases = reference_cases(shared, named_set, name, without=("weka", "threshold", "resample"))
    assert len(cases) == n_cases
    for case in cases:
        case.assert_matched(2e-6)


@pytest.mark.parametrize(("name", "n_cases"), [("ecc", 1), ("eps", 1), ("mbr", 2), ("cocoa", 1)])
def test_random_wrappers_match_mulan_on_average(shared, named_set, name, n_cases):
    cases = reference_cases(shared, named_set, name, datasets=["emotions"])
    assert len(cases) == n_cases
    for case in cases:
        case.assert_matched_on_average(n_seeds=5)


@pytest.mark.parametrize("name", ["br", *WRAPPERS])
def test_our_solver_and_scikit_learns_give_the_same_model(name):
    ours, theirs = (DATA.predict(create(name, base=base, C=4)) for base in ("logistic", EXACT))
    np.testing.assert_allclose(ours.scores, theirs.scores, atol=2e-5)
    np.testing.assert_array_equal(ours.labels, theirs.labels)


@pytest.mark.parametrize("base", [name for name in BASES if name != "forest"])
@pytest.mark.parametrize("name", WRAPPERS)
def test_every_base_copes_with_a_label_of_one_row(name, base):
    Y = np.c_[DATA.Y[:, :2], np.arange(len(DATA.Y)) == 0]
    model = create(name, base=base).fit(sparse.csr_array(DATA.X), Y)
    scores, labels = model.predict_with_scores(sparse.csr_array(DATA.X_test))
    assert scores.min() >= 0
    assert scores.max() <= 1 + 1e-12
    assert (labels[:, :2] == DATA.Y_test[:, :2]).mean() > 0.55


def test_clr_gives_no_vote_between_equal_labels():
    model = create("clr").fit(DATA.X, DATA.Y[:, [0, 0, 1]])
    assert model.pairs_.tolist() == [[0, 2], [1, 2]]
    scores = model.decision_function(DATA.X_test)
    np.testing.assert_array_equal(scores[:, 0], scores[:, 1])


def test_homer_with_few_labels_is_binary_relevance():
    np.testing.assert_allclose(DATA.predict(HOMER(k=5)), DATA.predict(BinaryRelevance(base="logistic")))


def test_homers_score_is_the_product_along_the_path():
    X, Y, on = DATA.X, DATA.Y[:, :3], DATA.Y[:, :2].any(axis=1)
    group = EXACT.fit(X, on).predict_proba(X)[:, 1]
    within = EXACT.fit(X[on], Y[on, 0]).predict_proba(X)[:, 1]
    scores, labels = HOMER(tree=[[0, 1], 2]).fit(X, Y).predict_with_scores(X)
    np.testing.assert_allclose(scores[:, 0], group * within, atol=1e-5)
    np.testing.assert_array_equal(labels[:, 0], (group >= 0.5) & (within >= 0.5))


def test_homer_groups_like_labels_evenly():
    random = np.random.RandomState(0)
    Y = np.tile(random.rand(200, 3) < 0.4, 3).astype(int)
    assert sorted(label_tree(Y, 3, seed=0)) == [[0, 3, 6], [1, 4, 7], [2, 5, 8]]
    assert np.bincount(balanced_clusters(np.ones((10, 10)), 3, random)).max() == 4
    assert sorted(leaves(label_tree(random.rand(50, 40) < 0.1, 2, seed=0))) == list(range(40))


@pytest.mark.parametrize(("kind", "name"), [(HOMER, "tree"), (DisjointRAkEL, "groups")])
def test_given_label_numbers_count_the_constant_labels(kind, name):
    padded = DATA._replace(Y=np.c_[np.zeros((120, 2)), DATA.Y])
    scores = padded.predict(kind(**{name: [[0], [1, 2, 4], [3, 5, 6]]})).scores
    np.testing.assert_array_equal(scores[:, 2:], DATA.predict(kind(**{name: [[0, 2], [1, 3, 4]]})).scores)
    with pytest.raises(InputError, match="each label number from 0 to 4 once"):
        DATA.predict(kind(**{name: [[0, 1], [1, 2, 3]]}))


@pytest.mark.parametrize(
    ("strategy", "b", "copies"),
    [
        ("A", 1, ["110"]),
        ("A", 3, ["110", "100", "001"]),
        ("A", 9, ["110", "100", "001", "010"]),
        ("B", 1, ["110"]),
    ],
)
def test_a_rare_label_set_is_replaced_by_its_best_frequent_subsets(strategy, b, copies):
    sets = ["111", *2 * ["000", "010", "001", "110"], *3 * ["100"]]
    Y = np.array([list(map(int, each)) for each in sets])
    label_sets, (rows, classes) = PrunedSets(p=1, strategy=strategy, b=b)._pruned(Y, np.arange(len(Y)))
    assert ["".join(map(str, each)) for each in label_sets[classes]] == copies + sets[1:]
    assert rows.tolist() == [0] * len(copies) + list(range(1, len(Y)))


@pytest.mark.parametrize("name", ["ps", "eps"])
def test_pruned_sets_are_refused_where_no_label_set_repeats(name):
    with pytest.raises(InputError, match="no label set is shared by more than p="):
        create(name).fit(DATA.X[:20], np.eye(20))


@pytest.mark.parametrize(
    ("n_labels", "k", "sizes"), [(7, 3, [3, 4]), (8, 3, [3, 3, 2]), (2, 3, [2]), (1, 3, [1]), (2, 1, [1, 1])]
)
def test_disjoint_groups(n_labels, k, sizes):
    groups = random_groups(n_labels, k, np.random.RandomState(0))
    assert list(map(len, groups)) == sizes
    assert sorted(leaves(groups)) == list(range(n_labels))


def test_stackings_folds_are_stratified_on_each_label():
    for label, folds in zip(
        DATA.Y.T, stratified_parts(DATA.Y, 7, None, np.random.RandomState(0)), strict=True
    ):
        assert np.ptp([len(fold.held_out) for fold in folds]) <= 1
        assert np.ptp([label[fold.held_out].sum() for fold in folds]) <= 1


def test_stacking_learns_nothing_from_a_first_level_that_knows_its_own_rows():
    noise = DATA._replace(Y=np.random.default_rng(0).integers(2, size=(120, 2)))
    # In-sample, a tree's probabilities are the labels, and the second level would only pass them on.
    stacked = create("mbr", base="tree", features="no").fit(noise.X, noise.Y).decision_function(noise.X)
    assert np.abs(stacked - 0.5).mean() < 0.2


def test_cocoa_balances_the_classes_that_exist():
    rows, classes = balanced(np.repeat([1, 2], [3, 10]), np.random.RandomState(0))
    assert classes.tolist() == [1, 1, 1, 2, 2, 2]
    assert len(set(rows)) == 6


def test_cocoas_thresholds_are_the_best_for_training_f1():
    model, thresholds = COCOA(random_state=0).fit(DATA.X, DATA.Y), np.arange(1, 20) / 20
    f1 = [f1_score(DATA.Y, model.decision_function(DATA.X) >= t, average=None) for t in thresholds]
    np.testing.assert_array_equal(model.thresholds_, thresholds[np.argmax(f1, axis=0)])


def test_rakel_casts_mulans_votes(shared, named_set, monkeypatch):
    case = reference_cases(shared, named_set, "rakel", datasets=["emotions"])[0]
    monkeypatch.setattr(
        "mlbench.algorithms.wrappers.powerset.covering_subsets", lambda *_: case.parameters["subsets"]
    )
    labels = given_split(named_set("emotions"), "minmax").predict(create("rakel", base=EXACT)).labels
    shares = authors_scores(shared, "canon-rakel")[:, :6]
    np.testing.assert_array_equal(labels, shares > 0.5)
