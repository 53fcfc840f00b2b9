import numpy as np
import pytest

from mlbench.algorithms._numerics.gram import Gram
from mlbench.algorithms._numerics.products import by_density


@pytest.mark.parametrize(
    ("shape", "density", "reads_the_array"),
    [((200, 10), 1, True), ((200, 10), 0.1, True), ((10, 200), 1, False), ((200, 200), 0.02, False)],
)
def test_a_product_is_right_and_takes_the_shorter_way(shape, density, reads_the_array):
    random = np.random.default_rng(0)
    X, W = random.normal(size=shape) * (random.random(shape) < density), random.normal(size=(shape[1], 5))
    gram = Gram(by_density(X, np.float64))
    np.testing.assert_allclose(gram.array, X.T @ X, atol=1e-12)
    np.testing.assert_allclose(gram @ W, X.T @ X @ W, atol=1e-11)
    gram.array[:] = np.nan
    assert np.isnan(gram @ W).all() == reads_the_array
