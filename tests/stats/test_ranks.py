import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as scipy_stats

from mlbench import stats
from mlbench.errors import InputError


def test_friedman_agrees_with_scipy_without_ties():
    scores = np.random.default_rng(0).random((9, 5))
    result = stats.friedman(scores)
    assert result.chi2 == pytest.approx(scipy_stats.friedmanchisquare(*scores.T).statistic)
    assert result.f == pytest.approx(8 * result.chi2 / (36 - result.chi2))


def test_critical_values():
    assert stats.friedman(np.eye(8, 5)).critical_f == pytest.approx(2.7141, abs=5e-5)
    assert stats.bonferroni_dunn_cd(5, 8) == pytest.approx(1.9746, abs=5e-5)
    assert stats.nemenyi_cd(6, 11) == pytest.approx(2.2733, abs=5e-5)
    assert stats.nemenyi_cd(4, 14, 0.1) == pytest.approx(1.118060, abs=1e-6)
    assert stats.bonferroni_dunn_cd(4, 14, 0.1) == pytest.approx(1.038380, abs=1e-6)
    assert stats.nemenyi_cd(2, 7, 0.013) == pytest.approx(stats.bonferroni_dunn_cd(2, 7, 0.013))


@pytest.mark.parametrize(("n", "k"), [(2, 2), (6, 2), (3, 3)])
def test_complete_agreement_gets_its_exact_chance(n, k):
    tables = list(itertools.product(itertools.permutations(range(k)), repeat=n))
    chance = sum(len(set(table)) == 1 for table in tables) / len(tables)
    result = stats.friedman(np.tile(np.arange(k), (n, 1)))
    assert (result.f, result.p_value, result.rejects) == (math.inf, pytest.approx(chance), chance < 0.05)


@pytest.mark.parametrize("scores", [np.ones((5, 3)), [[1, 2, 3]], [[1], [2]], np.empty((0, 3))])
def test_nothing_to_tell_apart(scores):
    result = stats.friedman(scores)
    assert (result.f, result.p_value, result.rejects) == (0, 1, False)
    assert np.isfinite(stats.average_ranks(scores, higher_is_better=False)).all()


@pytest.mark.parametrize("alpha", [0, 1, 5, math.nan])
def test_bad_alpha(alpha):
    with pytest.raises(InputError, match="alpha"):
        stats.friedman(np.eye(3), alpha)


@given(st.lists(st.integers(-4, 4), min_size=1, max_size=20))
def test_wilcoxon_agrees_with_scipy_on_exact_differences(steps):
    base = np.linspace(0.1, 0.9, len(steps))
    ours = stats.wilcoxon(base + np.array(steps) / 1000, base)
    theirs = scipy_stats.wilcoxon(steps, zero_method="zsplit", method="approx", correction=False)
    assert (min(ours.r_plus, ours.r_minus), ours.p_value) == pytest.approx((theirs.statistic, theirs.pvalue))


def test_holm_rises_and_stops_at_one():
    assert stats.holm([0.6, 0.01, 0.011, 0.7]) == pytest.approx([1, 0.04, 0.04, 1])


@given(st.sets(st.tuples(st.integers(0, 6), st.integers(0, 6))))
def test_runs_are_the_longest_without_a_differing_pair(differing):
    runs = [tuple(range(start, stop)) for start in range(7) for stop in range(start + 2, 8)]
    joined = [run for run in runs if not differing & set(itertools.combinations(run, 2))]
    longest = [run for run in joined if not any(set(run) < set(other) for other in joined)]
    assert stats.joined_runs(range(7), lambda a, b: (a, b) in differing) == longest
