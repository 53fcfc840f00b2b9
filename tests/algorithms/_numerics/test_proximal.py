import numpy as np
import pytest
from scipy.sparse.linalg import aslinearoperator

from mlbench.algorithms._numerics.proximal import soft_threshold, spectral_norm


@pytest.mark.parametrize("shape", [(1, 1), (5, 300), (150, 150), (300, 120)])
@pytest.mark.parametrize("rank", [0, 1, 200])
def test_spectral_norm_equals_the_largest_singular_value(shape, rank):
    random = np.random.default_rng(0)
    A = random.normal(size=(shape[0], rank)) @ random.normal(size=(rank, shape[1]))
    assert spectral_norm(A) == pytest.approx(np.linalg.norm(A, 2), rel=1e-12)
    assert spectral_norm(A.astype(np.float32)) == pytest.approx(np.linalg.norm(A, 2), rel=1e-5)


def test_spectral_norm_of_a_laplacian_and_of_the_identity():
    assert spectral_norm(200 * np.eye(200) - 1) == pytest.approx(200)
    assert spectral_norm(np.eye(200)) == pytest.approx(1)


def test_spectral_norm_where_the_largest_values_crowd_together():
    assert spectral_norm(np.diag(1 - np.linspace(0, 1, 120) ** 4)) == pytest.approx(1, rel=1e-12)


def test_soft_threshold_keeps_the_precision_and_the_input():
    A = np.array([-3, -0.5, 0, 1, 2], dtype=np.float32)
    shrunk = soft_threshold(A, np.float64(1))
    assert (shrunk.tolist(), shrunk.dtype, A[0]) == ([-2, 0, 0, 0, 1], np.float32, -3)


@pytest.mark.parametrize("shape", [(5, 3), (120, 150), (150, 120)])
@pytest.mark.parametrize("factor", [0, 1])
def test_an_operator_has_the_norm_of_its_matrix(shape, factor):
    A = factor * np.random.default_rng(1).normal(size=shape)
    assert spectral_norm(aslinearoperator(A)) == pytest.approx(np.linalg.norm(A, 2), rel=1e-12)
