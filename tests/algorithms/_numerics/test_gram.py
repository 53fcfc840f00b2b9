import numpy as np
import pytest

from mlbench.algorithms._numerics.gram import Gram
from mlbench.algorithms._numerics.products import by_density
from mlbench.algorithms.linear.llsf import _Moments
from mlbench.algorithms.memo import Memo


@pytest.mark.parametrize(
    ("shape", "density", "reads_the_array"),
    [((200, 10), 1, True), ((200, 10), 0.1, True), ((10, 200), 1, False), ((200, 200), 0.02, False)],
)
def test_a_product_is_right_and_takes_the_shorter_way(shape, density, reads_the_array):
    random = np.random.default_rng(0)
    X, W = random.normal(size=shape) * (random.random(shape) < density), random.normal(size=(shape[1], 5))
    gram = Gram.of(by_density(X, np.float64))
    np.testing.assert_allclose(gram.array, X.T @ X, atol=1e-12)
    np.testing.assert_allclose(gram @ W, X.T @ X @ W, atol=1e-11)
    gram.array[:] = np.nan
    assert np.isnan(gram @ W).all() == reads_the_array


def test_the_array_counts_towards_a_memos_budget():
    memo = Memo(budget=8 * 200**2 - 1)
    memo.get("moments", lambda: _Moments.of(np.ones((4, 200)), np.eye(4)))
    assert memo.get("moments", lambda: None) is None
