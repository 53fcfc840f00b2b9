import math

import numpy as np
import pytest
from scipy.stats import ttest_rel

from mlbench.errors import InputError
from mlbench.stats import corrected_t, paired_t

D = np.array([0.02, 0.01, 0.03, -0.01, 0.02, 0.04, 0, 0.01, 0.03, 0.02])


def test_worked_example():
    plain, corrected = paired_t(0.7 + D, np.full(10, 0.7)), corrected_t(0.7 + D, np.full(10, 0.7), 1 / 9)
    assert (plain.statistic, corrected.statistic) == pytest.approx((3.5973, 2.4758), abs=5e-5)
    assert (plain.p_value, corrected.p_value) == pytest.approx((0.005773, 0.035233), abs=5e-7)
    assert (plain.df, plain.mean_difference) == (9, pytest.approx(0.017))


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_agrees_with_scipy_at_any_scale(scale):
    a, b = np.random.default_rng(0).random((2, 7))
    ours, theirs = paired_t(scale * a, scale * b), ttest_rel(a, b)
    assert (ours.statistic, ours.p_value) == pytest.approx((theirs.statistic, theirs.pvalue))


@pytest.mark.parametrize(
    ("a", "b", "statistic", "p_value"),
    [
        ([], [], 0, 1),
        ([0.9], [0.1], 0, 1),
        ([0.5, 0.6], [0.5, 0.6], 0, 1),
        ([0.1 + 0.2] * 20, [0.3] * 20, 0, 1),
        ([0.1, 0.2, 0.7], [0.2, 0.3, 0.8], -math.inf, 0),
    ],
)
def test_degenerate_input(a, b, statistic, p_value):
    result = paired_t(a, b)
    assert (result.statistic, result.p_value) == (statistic, p_value)


@pytest.mark.parametrize("b", [[1.0], [1.0, math.nan]])
def test_unpaired_or_missing_figures_are_refused(b):
    with pytest.raises(InputError):
        paired_t([1.0, 2.0], b)
