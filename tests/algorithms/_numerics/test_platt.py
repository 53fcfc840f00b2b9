import numpy as np
import pytest
from scipy.special import expit

from mlbench.algorithms._numerics.platt import fit_sigmoid
from tests.algorithms import plain


@pytest.mark.parametrize(("scale", "cut"), [(1, 0), (1e-3, 2.5), (300, 1)])
def test_matches_a_general_minimiser_at_any_scale(scale, cut):
    f, noise = np.random.default_rng(0).normal(size=(2, 300))
    A, B = fit_sigmoid(scale * f - 1, f + noise > cut)
    expected_A, expected_B = plain.platt(f, f + noise > cut)
    np.testing.assert_allclose(expit(A * (scale * f - 1) + B), expit(expected_A * f + expected_B), atol=1e-4)


def test_constant_outputs_give_the_mean_target():
    A, B = fit_sigmoid(np.full(10, -1.0), np.arange(10) < 2)
    assert expit(A - B) == pytest.approx((2 * 3 / 4 + 8 / 10) / 10, abs=1e-5)
