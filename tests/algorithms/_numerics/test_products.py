import numpy as np
import pytest
from scipy import sparse

from mlbench.algorithms._numerics.products import by_density, multiply


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("width", [1, 3, 4, 7, 8, 31, 32, 53, 64, 130])
def test_the_product_is_scipys_at_every_strip_width(dtype, width):
    X = sparse.random_array((20, 15), density=0.15, rng=0, dtype=dtype, format="csr")
    B = np.random.default_rng(0).random((15, width), dtype)
    out = np.full((21, width), np.nan, dtype)
    np.testing.assert_allclose(multiply(X, B, out[:20]), X @ B, rtol=10 * np.finfo(dtype).eps)
    assert np.isnan(out[20]).all()


def test_shapes_are_checked_because_the_compiled_loop_checks_none():
    with pytest.raises(ValueError, match="Cannot multiply"):
        multiply(sparse.csr_array(np.eye(3)), np.ones((2, 8)))


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_storage_follows_the_values_alone(storage):
    assert sparse.issparse(by_density(storage(np.eye(10)), np.float32))
    assert isinstance(by_density(storage(np.eye(2)), np.float32), np.ndarray)
