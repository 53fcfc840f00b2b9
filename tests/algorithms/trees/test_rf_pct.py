import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import RandomForestRegressor

from mlbench.algorithms._numerics.forest import Tree, mean_frequencies
from mlbench.algorithms.trees.rf_pct import RFPCT
from tests.algorithms.reference_rows import reference_cases
from tests.algorithms.splits import generated


def test_figures_match_clus(shared, named_set):
    cases = reference_cases(shared, named_set, "rf-pct", ["emotions"])
    assert len(cases) == 2
    for case in cases:
        case.assert_matched_on_average(5)
    (case,) = reference_cases(shared, named_set, "rf-pct", ["yeast"], without=["entropy"])
    case.assert_matched_on_average(1)


def test_the_small_trees_predict_what_scikit_learns_do():
    X, Y, X_test, _ = generated()
    forest = RandomForestRegressor(5, min_samples_leaf=3, random_state=0).fit(X, Y)
    trees = [
        Tree.of(tree, X, sparse.csr_array(Y), np.bincount(drawn, minlength=len(X)))
        for tree, drawn in zip(forest.estimators_, forest.estimators_samples_, strict=True)
    ]
    np.testing.assert_allclose(mean_frequencies(trees, X_test), forest.predict(X_test), atol=1e-12)


def test_a_rare_label_weighs_as_much_as_a_common_one():
    # The first feature tells most of a common label, and the second all of a rare one.
    rows = np.arange(400)
    X, Y = np.column_stack([rows < 130, rows >= 380]), np.column_stack([rows < 200, rows >= 380])
    model = RFPCT(trees=5, features=2, random_state=0).fit(X, Y)
    assert [tree.features[0] for tree in model.trees_] == [1] * 5


@pytest.mark.parametrize(
    ("features", "expected"), [(0.1, 11), (0.29, 30), ("sqrt", 11), ("log2", 7), (1, 1), (500, 100)]
)
def test_features_are_counted_as_in_clus(features, expected):
    assert RFPCT(features=features)._n_drawn(100) == expected


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("labels", [[0], [0, 1], [0, 1, 2]])
def test_entropy_copes_with_constant_labels(labels):
    X, Y, X_test, _ = generated()
    Y[:, 0], Y[:, 1] = 1, 0
    scores = RFPCT(trees=2, impurity="entropy").fit(X, Y[:, labels]).decision_function(X_test)
    assert (scores[:, :2] == Y[0, labels[:2]]).all()
