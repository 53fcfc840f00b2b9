"""Thresholds and resampling where labels are rare."""

import numpy as np
import pytest
from scipy import sparse

from mlbench.data import Dataset
from mlbench.experiment.method import Method
from mlbench.measures import evaluate
from mlbench.model.model import Model
from mlbench.scaling import ColumnScaler
from mlbench.steps.mlsmote import MLSMOTE
from mlbench.steps.rcut import RCut
from mlbench.steps.scut import SCut
from tests.algorithms.splits import given_split


def test_a_label_of_one_row_is_not_given_to_every_row(named_set):
    X, Y, X_test, Y_test = given_split(named_set("medical"))
    prediction = (
        Model(Method.parse("br[base=logistic]+scut"), "none", 0).fit(Dataset("d", X, Y)).predict(X_test)
    )
    assert prediction.labels[:, Y.sum(axis=0) == 1].mean() < 0.01
    assert evaluate(Y_test, *prediction)["micro_f1"] > 0.75


def test_a_label_that_a_fold_lacks_is_tuned_on_all_folds():
    Y = np.c_[np.arange(40) < 10, np.arange(40) % 2]
    scores = np.where(Y, [0.25, 1], [0, 0.5])
    assert SCut().fit(Y, [(Y[:20], scores[:20]), (Y[20:], scores[20:])]).thresholds_.tolist() == [0.125, 0.75]


def test_rcut_predicts_a_label_where_most_rows_have_none():
    Y = np.eye(10, 3, dtype=int)
    assert RCut().fit(Y, []).decide(np.array([[0.1, 0.3, 0.2]])).tolist() == [[0, 1, 0]]


@pytest.mark.parametrize("scaling", ["none", "minmax", "standard"])
@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_each_synthetic_row_has_one_category_of_each_feature(scaling, storage):
    random = np.random.default_rng(0)
    X = np.c_[random.random(90), np.eye(5)[random.integers(5, size=90)], np.eye(3)[np.arange(90) % 3]]
    X = np.c_[X, random.dirichlet([1, 1], 90)]
    X[:4, 1:6] = X[4:, 1:6].mean(axis=0)  # as a missing category is filled
    X = ColumnScaler.fit(X, scaling)(X)
    resampled, _ = MLSMOTE(random_state=0).fit_resample(storage(X), np.c_[np.ones(90), np.arange(90) < 15])
    made = sparse.csr_array(resampled).toarray()[90:]
    is_high, is_low = made == X.max(axis=0), made == X.min(axis=0)
    assert len(made) == 15
    assert (is_high | is_low)[:, 1:9].all()
    assert (is_high[:, 1:6].sum(axis=1) == 1).all()
    assert (is_high[:, 6:9].sum(axis=1) == 1).all()
    assert not (is_high | is_low)[:, 9:].any()
