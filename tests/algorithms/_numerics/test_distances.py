import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from mlbench.algorithms._numerics.distances import DistancesFrom


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("density", [0.05, 1])
@pytest.mark.parametrize(("largest", "dtype"), [(9, np.float32), (10**5, np.float64)])
def test_whole_numbers_give_exact_distances(storage, density, largest, dtype):
    X = np.ceil(largest * sparse.random_array((30, 100), density=density, rng=0).toarray())
    distances = DistancesFrom(storage(X)).to(storage(X[:9]))
    assert distances.dtype == dtype
    np.testing.assert_array_equal(distances, cdist(X, X[:9], "sqeuclidean"))


def test_fractions_far_from_the_origin_keep_their_precision():
    X = 1e8 + np.arange(6.0).reshape(3, 2)
    np.testing.assert_allclose(DistancesFrom(X).to(X + 0.1), cdist(X, X + 0.1, "sqeuclidean"), rtol=1e-12)
