import numpy as np
import pytest

from mlbench.algorithms._numerics.spectrum import shrink_singular_values


@pytest.mark.parametrize("shape", [(9, 4), (4, 9)])
@pytest.mark.parametrize("amount", [0, 2, 50])
def test_shrinking_agrees_with_the_svd(shape, amount):
    A = np.random.default_rng(0).normal(size=shape)
    U, values, Vt = np.linalg.svd(A, full_matrices=False)
    values = np.maximum(values - amount, 0)
    shrunk, total = shrink_singular_values(A, amount)
    np.testing.assert_allclose(shrunk, (U * values) @ Vt, atol=1e-12)
    assert total == pytest.approx(values.sum())
