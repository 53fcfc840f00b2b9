import numpy as np
import pytest
from scipy import sparse

from mlbench.algorithms._numerics.pair_loss import PairLoss
from mlbench.algorithms._numerics.thin_products import SymmetricMatrix, in_single_precision, rough_product

WIDTHS = [1, 3, 6, 8, 9, 16, 17, 53, 70]


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("n", [1, 6, 13])
def test_products_are_numpys(n, width):
    random = np.random.default_rng(0)
    A, M = random.normal(size=(n, 11)), random.normal(size=(11, width))
    for stored in (A, sparse.csr_array(A)):
        np.testing.assert_allclose(rough_product(in_single_precision(stored), M), A @ M, atol=1e-5)
    np.testing.assert_allclose(SymmetricMatrix(A @ A.T).times(A @ M), A @ A.T @ A @ M, atol=1e-3)


@pytest.mark.parametrize("q", WIDTHS)
def test_the_pair_loss_is_its_formula(q):
    random = np.random.default_rng(q)
    F, Y = random.normal(size=(7, q)), (random.random((7, q)) < 0.3).astype(np.uint8)
    Y[0], Y[1] = 0, 1
    is_pair = Y[:, :, None] * (1 - Y[:, None, :])
    shares = 3 * is_pair / np.maximum(is_pair.sum(axis=(1, 2), keepdims=True), 1)
    z = np.maximum(2 - F[:, :, None] + F[:, None, :], 0)
    slopes, gradient = np.minimum(z, 1.5), np.ones(F.shape)
    assert PairLoss(Y, 2, 1.5, 3).add(F, gradient) == pytest.approx(
        np.sum(shares * slopes * (z - slopes / 2))
    )
    np.testing.assert_allclose(gradient, 1 + (shares * slopes).sum(axis=1) - (shares * slopes).sum(axis=2))
