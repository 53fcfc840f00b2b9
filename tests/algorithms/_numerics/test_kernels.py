import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from mlbench.algorithms._numerics.kernels import gaussian_kernel, squared_distances

STORAGES = [np.asarray, sparse.csr_array]


@pytest.mark.parametrize("left", STORAGES)
@pytest.mark.parametrize("right", STORAGES)
@pytest.mark.parametrize("density", [0.02, 1])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_any_storage_gives_scipys_distances_in_its_own_precision(left, right, density, dtype):
    A, B = np.split(sparse.random_array((12, 200), density=density, rng=0, dtype=dtype).toarray(), [5])
    distances, kernel = squared_distances(left(A), right(B)), gaussian_kernel(left(A), right(B), 0.1)
    assert distances.dtype == kernel.dtype == dtype
    expected, tolerance = cdist(A, B, "sqeuclidean"), 100 * np.finfo(dtype).eps
    np.testing.assert_allclose(distances, expected, rtol=tolerance)
    np.testing.assert_allclose(kernel, np.exp(-0.1 * expected), rtol=tolerance)


def test_rows_far_from_the_origin_keep_their_distances():
    A = 1e9 + np.array([[0.0], [0.5], [2.0]])
    assert squared_distances(A, A[:1]).ravel().tolist() == [0, 0.25, 4]


@pytest.mark.parametrize(("dtype", "gamma"), [(np.float32, 95), (np.float64, 720)])
def test_subnormal_values_become_zero(dtype, gamma):
    assert np.exp(dtype(-gamma)) > 0
    assert gaussian_kernel(np.zeros((1, 1), dtype), np.ones((1, 1), dtype), gamma) == 0
