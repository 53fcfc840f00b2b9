"""An algorithm's own folds keep groups together, and know which rows were made from others."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

from mlbench.algorithms import LIFT, MLLOC, MLNB, AutoRidge, MLkNN
from mlbench.algorithms.base import Holdout
from mlbench.algorithms.kernel import lift, ml_loc
from mlbench.algorithms.neighbours import mlnb
from mlbench.data import Dataset
from mlbench.data.folds import SYNTHETIC, cut_folds, parts
from mlbench.experiment.method import Method
from mlbench.model.estimators import with_users_modules
from mlbench.model.model import Model
from mlbench.steps.ml_ros import MLROS
from mlbench.steps.mlsmote import MLSMOTE

RANDOM = np.random.default_rng(0)
# Four near-equal visits of each patient, whose labels the features say nothing about.
PATIENT = np.arange(240) // 4
X = RANDOM.normal(size=(60, 20))[PATIENT] + RANDOM.normal(0, 0.2, (240, 20))
Y = RANDOM.integers(2, size=(60, 3))[PATIENT]
X_NEW = RANDOM.normal(size=(200, 20))


def fitted(method, X, Y, groups=None):
    return Model(method, "none", 0).fit(Dataset("d", X, Y, groups=groups))


def scores(text, X, Y, groups=None):
    return fitted(Method.parse(text), X, Y, groups).predict(X_NEW).scores


@pytest.mark.parametrize(
    "text",
    [
        "auto[partitions=2]",
        "kernel-ridge",
        "ridge",
        "mbr[base=tree,features=no]",
        "lift",
        "ml-knn",
        "iblr-ml",
    ],
)
def test_on_noise_no_probability_is_sure(text):
    parted, together = (np.abs(scores(text, X, Y, groups) - 0.5) for groups in (None, PATIENT))
    assert (together > 0.4).mean() < 0.01
    assert together.mean() < 0.75 * parted.mean()


@pytest.mark.parametrize("step", ["mlsmote", "ml-ros[share=1]"])
def test_added_rows_do_not_vouch_for_their_sources(step):
    random = np.random.default_rng(0)
    noise, labels = random.normal(size=(200, 20)), random.random((200, 4)) < [0.5, 0.5, 0.2, 0.2]
    assert scores(f"{step}+auto[partitions=2]", noise, labels).std(axis=0).mean() < 0.05


@pytest.mark.parametrize("folds", [3, 80, [10, 30, 200]])
def test_no_fold_parts_a_group_or_holds_a_synthetic_row(folds):
    groups = np.where(np.arange(240) % 7, PATIENT, SYNTHETIC)
    found = parts(np.random.default_rng(0).permutation(240), folds, groups, Y)
    assert sorted(np.concatenate([part.held_out for part in found])) == list(np.flatnonzero(groups >= 0))
    for held_out, unseen in found:
        assert not {SYNTHETIC, *groups[held_out]} & set(np.delete(groups, unseen))


@pytest.mark.parametrize(
    ("module", "function", "model"),
    [(lift, "parts", LIFT()), (ml_loc, "parts", MLLOC(m=2)), (mlnb, "cut_folds", MLNB(generations=2))],
)
def test_groups_reach_the_folds_in_a_fit_and_in_a_search(module, function, model, monkeypatch):
    seen, cut = [], {"parts": parts, "cut_folds": cut_folds}[function]
    monkeypatch.setattr(module, function, lambda *given: seen.append(given[2]) or cut(*given))
    groups, labels = np.r_[PATIENT[:12], SYNTHETIC, SYNTHETIC], np.eye(2)[np.arange(14) % 2]
    clone(model).fit(X[:14], labels, groups)
    n_in_fit = len(seen)
    next(model.predict_candidates([{}], Holdout(X[:14], labels, X_NEW, groups)))
    assert len(seen) == 2 * n_in_fit > 0
    assert all(np.array_equal(each, groups) for each in seen)


@pytest.mark.parametrize("model", [AutoRidge(), MLkNN(), LIFT(random_state=0)])
def test_groups_may_have_any_names_and_need_not_tie_rows(model):
    def fitted(groups):
        return model.fit(X, Y, groups).decision_function(X_NEW)

    np.testing.assert_array_equal(fitted([f"p{number:02}" for number in PATIENT]), fitted(PATIENT))
    for useless in (np.arange(240), np.zeros(240)):
        np.testing.assert_array_equal(fitted(useless), fitted(None))
    with pytest.raises(ValueError, match="groups must have shape"):
        fitted([1, 2])


def test_resampling_says_where_its_rows_came_from():
    labels, copier, maker = np.c_[Y, PATIENT < 3], MLROS(random_state=0), MLSMOTE(random_state=0)
    copied, _ = copier.fit_resample(np.c_[PATIENT, X], labels)
    assert len(copied) > 240
    np.testing.assert_array_equal(copier.resampled_groups(PATIENT), copied[:, 0])
    n_made = len(maker.fit_resample(X, labels)[1]) - 240
    assert maker.resampled_groups(PATIENT).tolist() == [*PATIENT, *[SYNTHETIC] * n_made]


def test_a_users_class_gets_groups_in_every_fit_if_it_takes_them(project):
    Path("asks.py").write_text(
        """
class Asks:
    def fit(self, X, Y, groups=None):
        assert (groups == X[:, 0]).all()

    def predict(self, X):
        return X[:, 1:4] > 0

    def decision_function(self, X):
        return X[:, 1:4]
"""
    )
    method = Method.parse("ml-ros+asks.py:Asks+pcut")
    with with_users_modules(method, {}):
        model = fitted(method, np.c_[PATIENT, X], Y, PATIENT)
    assert np.isfinite(model.threshold.threshold_)
