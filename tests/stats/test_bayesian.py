"""The expected figures are those of baycomp 1.0.3, whose order is worse, equal, better."""

import numpy as np
import pytest

from mlbench.errors import InputError
from mlbench.stats import correlated_t, signed_rank

FOLDS = [0.02, 0.01, 0.03, -0.01, 0.02, 0.04, 0, 0.01, 0.03, 0.02]
DATASETS = np.array([0.031, -0.024, 0.012, 0.045, 0.003, -0.016, 0.027, 0.006])


def chances(test):
    return test.worse, test.equal, test.better


@pytest.mark.parametrize(
    ("folds", "expected"), [(10, (0.001723, 0.165582, 0.832695)), (5, (0.006853, 0.217582, 0.775565))]
)
def test_correlated_t(folds, expected):
    assert chances(correlated_t(FOLDS, [0] * 10, 0.01, 1 / (folds - 1))) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("a", "expected"), [(0.83, (0, 0, 1)), (0.81, (0, 1, 0)), (0.7, (1, 0, 0))])
def test_without_spread_all_mass_lies_at_the_mean(a, expected):
    assert chances(correlated_t([a] * 3, [0.8] * 3, 0.01, 1 / 2)) == expected


def test_signed_rank():
    assert chances(signed_rank(DATASETS, [0] * 8, 0.01)) == pytest.approx((0.0206, 0.4062, 0.5732), abs=0.01)


def test_draws_depend_on_the_seed_and_not_on_the_order_of_data_sets_or_algorithms():
    first = chances(signed_rank(DATASETS, [0] * 8, 0.01))
    assert first != chances(signed_rank(DATASETS, [0] * 8, 0.01, seed=1))
    assert first == chances(signed_rank(DATASETS[::-1], [0] * 8, 0.01))
    assert first == chances(signed_rank([0] * 8, DATASETS, 0.01))[::-1]


def test_a_pair_on_the_bound_counts_half_whatever_the_rounding():
    # Half of each pair of data sets is "better", and none of a pair with the prior's zero.
    for a, b in ((0.81, 0.80), (0.58, 0.57)):
        draws = signed_rank([a] * 50, [b] * 50, 0.01).draws
        assert 0.48 < draws[:, 0].mean() < 0.5
    assert chances(signed_rank([1, 2], [1, 2], 0)) == (0.5, 0, 0.5)


@pytest.mark.parametrize(
    ("a", "rope"), [([np.nan, 1], 0.01), ([0, 1], -0.01), ([0, 1], np.nan), ([], 0.01), ([0] * 501, 0.01)]
)
def test_bad_input_is_refused(a, rope):
    with pytest.raises(InputError):
        signed_rank(a, np.zeros(len(a)), rope)
