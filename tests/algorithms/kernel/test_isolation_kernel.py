import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from mlbench.algorithms.kernel.isolation_kernel import IsolationKernel, psi_series
from mlbench.errors import InputError
from tests.algorithms.splits import generated


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("psi", [(1, 8, 256, 257, 512, 1024), (1024, 300), 900])
@pytest.mark.parametrize("kind", ["real", "binary, full of ties"])
def test_the_cell_is_that_of_the_nearest_centre_and_of_the_first_drawn_among_equals(storage, psi, kind):
    rows = np.random.default_rng(0).random((1400, 30))
    if kind != "real":
        rows = (rows < 0.1).astype(float)
    X, queries = rows[:1300], rows[1200:]
    kernel = IsolationKernel(psi=psi, t=7, random_state=0).fit(storage(X))
    distances, random = cdist(queries, X, "sqeuclidean"), np.random.RandomState(0)
    expected = [distances[:, random.permutation(1300)[:size]].argmin(axis=1) for size in np.repeat(psi, 7)]
    np.testing.assert_array_equal(kernel.cells(storage(queries)), np.transpose(expected))


def test_dot_products_are_shares_of_partitions():
    X, _, X_test, _ = generated()
    kernel = IsolationKernel(psi=(4, 16), t=25, random_state=0).fit(X)
    features, cells = kernel.transform(X_test), kernel.cells(X_test)
    assert features.shape == (40, 25 * 20)
    np.testing.assert_allclose((features @ features.T).toarray(), (cells[:, None] == cells).mean(axis=2))


def test_it_feeds_scikit_learns_solvers():
    X = np.random.default_rng(0).normal(size=(400, 2))
    is_inside = np.linalg.norm(X, axis=1) < 1.2
    pipeline = make_pipeline(IsolationKernel(psi=16, random_state=0), LinearSVC(random_state=0))
    assert pipeline.fit(X[:300], is_inside[:300]).score(X[300:], is_inside[300:]) > 0.9


@pytest.mark.parametrize(
    "parameters", [{"psi": 0}, {"psi": 11}, {"psi": 2.5}, {"psi": ()}, {"psi": 2, "t": 0}]
)
def test_impossible_settings_are_refused(parameters):
    with pytest.raises(InputError, match="must be"):
        IsolationKernel(**parameters).fit(np.eye(10))


@pytest.mark.parametrize(
    ("n", "expected"), [(1, (1,)), (3, (2,)), (15, (4,)), (16, (8,)), (63, (8, 16)), (64, (8, 16, 32))]
)
def test_the_series_of_psi_ends_at_half_the_rows(n, expected):
    assert psi_series(n) == expected
