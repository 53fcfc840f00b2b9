"""scikit-learn's own checks, on every estimator class. Most are made for classifiers of a single label."""

import unittest
from dataclasses import replace

import numpy as np
import pytest
from sklearn.utils.estimator_checks import estimator_checks_generator

from mlbench.algorithms.entry import is_installed
from mlbench.algorithms.registry import ALGORITHMS
from mlbench.experiment.method import Method
from mlbench.model.estimators import create
from mlbench.steps.registry import STEPS

pytestmark = pytest.mark.filterwarnings("ignore")

VECTOR = "it gives y as a vector of classes, but Y is a matrix with a column for each label"
ONE_AND_TWO = "it calls its two classes 1 and 2, but labels are 0 and 1"
TWO_COLUMNS = "it wants two probabilities for one label, no and yes, but `predict_proba` gives one a label"

# These are run on one class only: they fail in the base class, or ask what no multi-label method promises.
EXPECTED_OF_ALL = {
    "check_classifiers_one_label": VECTOR,
    "check_classifiers_classes": VECTOR,
    "check_classifiers_regression_target": VECTOR,
    "check_classifier_not_supporting_multiclass": VECTOR,
    "check_estimators_dtypes": ONE_AND_TWO,
    "check_classifier_data_not_an_array": ONE_AND_TWO,
    "check_fit2d_1feature": ONE_AND_TWO,
    "check_classifiers_train": "it wants a vector of predictions for one label, and gets a column",
    "check_classifier_multioutput": "it wants a yes exactly for scores above 0, but thresholds differ",
}
EXPECTED_WITH_PROBABILITIES = {
    "check_estimator_sparse_array": TWO_COLUMNS,
    "check_estimator_sparse_matrix": TWO_COLUMNS,
    "check_decision_proba_consistency": VECTOR,
}
EXPECTED_WITHOUT_COUNT = {
    "check_non_transformer_estimators_n_iter": "it wants `n_iter_` beside `max_iter`; these keep none",
}
WITHOUT_COUNT = {"FALT", "GLOCAL", "HOMI", "KernelLSFFSL", "LSFFSL", "LSML", "MLP", "OMKMC", "PMLNI"}
ONE_OF_EACH_CLASS = {each.estimator: each for each in reversed(ALGORITHMS.entries().values())}


def failures(estimator, leave_out=()):
    found = {}
    for instance, check in estimator_checks_generator(estimator):
        if (name := check.func.__name__) not in leave_out:
            try:
                check(instance)
            except unittest.SkipTest:
                continue
            except Exception as error:
                found[name] = error
    return found


@pytest.mark.parametrize("algorithm", ONE_OF_EACH_CLASS.values(), ids=lambda algorithm: algorithm.name)
@pytest.mark.slow
def test_only_the_expected_checks_fail(algorithm):
    if not is_installed(algorithm.extra):
        pytest.skip(f"needs the extra {algorithm.extra}")
    estimator = create(replace(Method.parse(algorithm.name), parameters=algorithm.test_settings), seed=0)
    expected = set(EXPECTED_WITH_PROBABILITIES if hasattr(estimator, "predict_proba") else ())
    expected |= set(EXPECTED_WITHOUT_COUNT if type(estimator).__name__ in WITHOUT_COUNT else ())
    found = failures(estimator, leave_out=EXPECTED_OF_ALL)
    assert found.keys() <= expected, found


def test_no_check_is_left_out_without_cause():
    assert failures(ALGORITHMS.entries()["ml-knn"].create()).keys() == EXPECTED_OF_ALL.keys()


@pytest.mark.parametrize(
    "name", [name for name, step in STEPS.entries().items() if hasattr(step.estimator, "transform")]
)
def test_selection_passes_once_classes_are_made_labels(name, monkeypatch):
    """Resampling and thresholds have no `fit(X, y)`, which the checks need."""
    monkeypatch.setattr(
        "mlbench.steps.base.checked_labels", lambda y, _: np.unique(np.asarray(y)) == np.c_[np.asarray(y)]
    )
    assert not failures(STEPS.entry(name).estimator())
