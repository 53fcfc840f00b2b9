"""The checks that every registered algorithm passes."""

import pickle
import tracemalloc
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler

import mlbench.algorithms
from mlbench.algorithms import PrunedSets
from mlbench.algorithms.base import Holdout
from mlbench.algorithms.entry import is_installed
from mlbench.algorithms.registry import ALGORITHMS, generated_stub
from mlbench.errors import InputError
from mlbench.experiment.method import Method
from mlbench.measures import evaluate
from mlbench.model.estimators import check, create
from mlbench.model.features import prepared_features
from mlbench.model.search import usable_grid
from mlbench.steps.registry import STEPS

pytestmark = pytest.mark.filterwarnings("error", "ignore:The network stopped at its last epoch")


@pytest.fixture(params=ALGORITHMS.entries())
def algorithm(request):
    algorithm = ALGORITHMS.entries()[request.param]
    if not is_installed(algorithm.extra):
        pytest.skip(f"needs the extra {algorithm.extra}")
    return algorithm


@pytest.fixture
def estimator(algorithm):
    return create(replace(Method.parse(algorithm.name), parameters=algorithm.test_settings), seed=0)


@pytest.fixture
def data():
    random = np.random.default_rng(0)
    X = random.random((130, 12)) * (random.random((130, 12)) < 0.6)
    signal = X[:, :4] + X[:, 4:8] - X[:, 8:]
    Y = (signal > np.quantile(signal, 0.6, axis=0)).astype(int)
    X[3] = 0
    return X[:90], Y[:90], X[90:], Y[90:]


def assert_well_formed(model, X, n_labels):
    scores, labels = model.decision_function(X), model.predict(X)
    assert scores.shape == labels.shape == (X.shape[0], n_labels)
    assert np.isfinite(scores).all()
    assert set(np.unique(labels)) <= {0, 1}


def test_every_named_algorithm_is_registered():
    names = """lsffsl ml-knn br lsffsl-kernel mlnb lift llsf llsf-dl mlfc ml-gal ml-loc glocal omkmc-gk
    omkmc-ik omkmc-gk-ew omkmc-ik-ew falt falt-gk falt-ik falt-m-ik clml cmll k-cmll cc ecc lp rakel prior"""
    assert set(ALGORITHMS.entries()) >= set(names.split())


def test_the_index_is_up_to_date():
    for registry in (ALGORITHMS, STEPS):
        assert registry.path.read_text(encoding="utf-8") == registry.generated_index(), "run: make index"
    assert ALGORITHMS.path.with_name("__init__.pyi").read_text(encoding="utf-8") == generated_stub()


def test_two_algorithms_of_one_name_are_refused(monkeypatch):
    twin = replace(ALGORITHMS.entries()["br"], name="ML_kNN")
    monkeypatch.setattr("mlbench.algorithms.prior.ALGORITHMS", [twin])
    with pytest.raises(ValueError, match="Two algorithms are called ml-knn"):
        ALGORITHMS.generated_index()


def test_is_described_and_exported(algorithm, estimator):
    assert getattr(mlbench.algorithms, type(estimator).__name__) is type(estimator)
    assert set(estimator.parameter_table()) == set(estimator.get_params(deep=False))
    check(Method.parse(algorithm.name), algorithm.grid)


def test_learns_more_than_the_prior(algorithm, data):
    X, Y, X_test, Y_test = data
    shorter = {**algorithm.test_settings, "epochs": 12} if algorithm.extra == "deep" else {}
    model = create(Method.parse(algorithm.name), shorter, seed=0).fit(X, Y)
    auc = evaluate(Y_test, *model.predict_with_scores(X_test))["macro_auc"]
    assert auc == 0.5 if algorithm.name == "prior" else auc > 0.6


def test_same_seed_same_result_and_survives_pickling(estimator, data):
    X, Y, X_test, _ = data
    first = clone(estimator).fit(X, Y)
    scores = first.decision_function(X_test)
    refitted = estimator.fit(X[::2, :5], Y[::2, :2]).fit(X, Y)
    np.testing.assert_array_equal(refitted.decision_function(X_test), scores)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(first)).decision_function(X_test), scores)


def test_a_rows_scores_depend_on_no_other_test_row(estimator, data):
    X, Y, X_test, _ = data
    estimator.fit(X, Y)
    together = estimator.decision_function(X_test)
    estimator.predict(100 * X_test)
    np.testing.assert_allclose(estimator.decision_function(X_test[:1]), together[:1], atol=1e-4)


@pytest.mark.parametrize("container", [sparse.csr_array, sparse.csc_matrix])
def test_sparse_equals_dense_and_input_is_untouched(estimator, data, container):
    X, Y, X_test, _ = data
    inputs = [X, Y, X_test, container(X), container(X_test)]
    before = pickle.dumps([each.toarray() if sparse.issparse(each) else each for each in inputs])
    expected = clone(estimator).fit(X, Y).decision_function(X_test)
    actual = estimator.fit(inputs[3], sparse.csr_array(Y)).decision_function(inputs[4])
    np.testing.assert_allclose(actual, expected, atol=1e-3)
    assert pickle.dumps([each.toarray() if sparse.issparse(each) else each for each in inputs]) == before


def test_constant_labels(estimator, data):
    X, Y, X_test, _ = data
    Y[:, 0], Y[:, 1] = 0, 1
    assert_well_formed(estimator.fit(X, Y), X_test, 4)
    scores = estimator.decision_function(X_test)
    assert scores[:, 0].mean() < scores[:, 1].mean()


DEGENERATE = {
    "one label": lambda X, Y: (X, Y[:, :1]),
    "no label at all": lambda X, Y: (X, 0 * Y),
    "constant features": lambda X, Y: (np.ones_like(X), Y),
    "only zero rows": lambda X, Y: (sparse.csr_array(X[:20].shape), Y[:20]),
    "one feature": lambda X, Y: (X[:, :1], Y),
    "few rows": lambda X, Y: (X[:12], Y[:12]),
    "fewer rows than neighbours": lambda X, Y: (X[:5], Y[:5]),
    "two rows": lambda X, Y: (X[:2], np.eye(2, 4)),
    "one row": lambda X, Y: (X[:1], np.eye(1, 4)),
}


@pytest.mark.parametrize("case", DEGENERATE)
def test_degenerate_data(algorithm, estimator, data, case):
    X, Y = DEGENERATE[case](*data[:2])
    if "k" in algorithm.test_settings:
        estimator.set_params(k=algorithm.create().k)
    if isinstance(estimator, PrunedSets) and len(Y) <= 20:
        estimator.set_params(p=0)  # or no label set is frequent, which it rightly refuses
    estimator.fit(X, Y)
    assert_well_formed(estimator, X, Y.shape[1])
    assert_well_formed(estimator, np.zeros((1, X.shape[1])), Y.shape[1])


@pytest.mark.parametrize(("n_rows", "n_features"), [(40, 6000), (4000, 4)], ids=["wide", "tall"])
@pytest.mark.slow
def test_stays_within_memory_or_says_how_much_it_needs(estimator, data, monkeypatch, n_rows, n_features):
    """The machine has 100 MB: too little for a square matrix of the longer side."""
    estimator.fit(sparse.csr_array(data[0]), data[1])  # imports and compiles
    X = sparse.random_array(
        (n_rows, n_features), density=max(0.01, 4 / n_features), random_state=0, format="csr"
    )
    Y = X @ np.eye(n_features, 2) > 0.5 if n_rows > n_features else np.indices((n_rows, 2)).sum(axis=0) % 2
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=100e6))
    tracemalloc.start()
    try:
        estimator.fit(X, Y).predict(X[:10])
    except MemoryError as refusal:
        assert "this machine has 0.1 GB" in str(refusal)
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 100e6


def test_shared_work_changes_no_prediction(algorithm, estimator, data):
    X, Y, X_test, _ = data
    grid = usable_grid(
        replace(Method.parse(algorithm.name), parameters=algorithm.test_settings, search="grid"), len(X)
    )
    candidates = [
        {},
        *({name: values[index]} for name, values in grid.items() for index in (0, len(values) // 2)),
    ]
    holdout = Holdout(X, Y, X_test)
    for batch in (candidates, candidates[::-1]):
        for candidate, shared in zip(batch, estimator.predict_candidates(batch, holdout), strict=True):
            alone = clone(estimator).set_params(**candidate).fit(X, Y).decision_function(X_test)
            np.testing.assert_allclose(shared.scores, alone, atol=2e-3, err_msg=str(candidate))


def test_misuse_is_refused(estimator, data):
    X, Y, *_ = data
    with pytest.raises(NotFittedError):
        estimator.predict(X)
    with pytest.raises(ValueError, match="only 0 and 1"):
        estimator.fit(X, 2 * Y - 1)
    with pytest.raises(ValueError, match="features"):
        estimator.fit(X, Y).predict(X[:, 1:])
    with pytest.raises(InputError, match="preprocess must be"):
        estimator.set_params(preprocess="tidy").fit(X, Y)


def test_works_in_a_pipeline_and_a_grid_search(estimator, data):
    X, Y, X_test, _ = data
    pipeline = make_pipeline(MaxAbsScaler(), estimator)
    grid = {f"{pipeline.steps[-1][0]}__preprocess": ["none", "unit"]}
    scoring = {"labels": "f1_micro", "scores": "roc_auc"}
    search = GridSearchCV(pipeline, grid, cv=2, scoring=scoring, refit="scores", error_score="raise").fit(
        X, Y
    )
    assert_well_formed(search, X_test, 4)


@pytest.mark.parametrize("name", ["flags", "medical", "genbase", "birds"])
def test_runs_on_awkward_real_data(estimator, named_set, name):
    dataset = named_set(name)
    train, test = (rows[:150] for rows in dataset.given_split)
    X_train, X_test = prepared_features(dataset.X[train], dataset.X[test], dataset.scaling)
    assert_well_formed(estimator.fit(X_train, dataset.Y[train]), X_test, dataset.Y.shape[1])
