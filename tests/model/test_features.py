import numpy as np
import pytest
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from mlbench.arrays import dense
from mlbench.data import Dataset
from mlbench.model.features import prepared_features

TRAIN, TEST = np.arange(20), np.arange(20, 30)


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    ("scaling", "scaler"), [("none", None), ("minmax", MinMaxScaler()), ("standard", StandardScaler())]
)
def test_equals_scikit_learn_fitted_on_the_training_rows(container, scaling, scaler):
    X = np.random.default_rng(0).integers(-2, 5, (30, 4)).astype(float)
    X[20:] *= 10
    X[:20, 1] = 0.1
    X[[2, 25], [0, 2]] = np.nan
    dataset = Dataset("d", container(X), np.ones((30, 1)))
    pipeline = make_pipeline(SimpleImputer(), scaler).fit(X[TRAIN])
    for actual, rows in zip(
        prepared_features(dataset.X[TRAIN], dataset.X[TEST], scaling), (TRAIN, TEST), strict=True
    ):
        expected = pipeline[0].transform(X[rows])
        np.testing.assert_allclose(
            dense(actual), scaler.transform(expected) if scaler else expected, atol=1e-12
        )
    np.testing.assert_array_equal(dense(dataset.X), X)


def test_sparse_data_stays_sparse_unless_a_column_is_shifted():
    dataset = Dataset("d", sparse.csr_array(3 * np.eye(30)), np.ones((30, 1)))
    assert sparse.issparse(prepared_features(dataset.X[TRAIN], dataset.X[TEST], "minmax")[0])
    assert not sparse.issparse(prepared_features(dataset.X[TRAIN], dataset.X[TEST], "standard")[0])


def test_a_dense_copy_that_cannot_fit_is_refused():
    with pytest.raises(MemoryError, match=r"needs about 8,000,000\.0 GB"):
        dense(sparse.csr_array((10**6, 10**9)))
