import itertools
import math
import subprocess
import sys

import numpy as np
import pandas as pd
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


@pytest.mark.parametrize("alpha", [0.5, 0.05, 1e-4])
@pytest.mark.parametrize("k", [2, 7, 200])
def test_nemenyis_point_agrees_with_scipy(k, alpha):
    q = stats.nemenyi_cd(k, 1, alpha) / math.sqrt(k * (k + 1) / 12)
    assert scipy_stats.studentized_range.sf(q, k, np.inf) == pytest.approx(alpha, rel=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_wilcoxon_agrees_with_scipys_count_of_all_sign_patterns(seed):
    steps = np.random.default_rng(seed).integers(-3, 5, 2 + seed % 7)  # with ties and zeros
    base = np.linspace(0.1, 0.9, len(steps))
    ours = stats.wilcoxon(base + steps / 1000, base)
    every_pattern = scipy_stats.PermutationMethod(n_resamples=np.inf)
    theirs = scipy_stats.wilcoxon(steps, zero_method="zsplit", method=every_pattern)
    assert (min(ours.r_plus, ours.r_minus), ours.p_value) == pytest.approx((theirs.statistic, theirs.pvalue))


@pytest.mark.parametrize(("n", "method"), [(27, "exact"), (300, "exact"), (301, "approx")])
def test_wilcoxon_on_many_data_sets(n, method):
    d = np.random.default_rng(0).normal(0.1, 1, n)
    ours = stats.wilcoxon(d, np.zeros(n))
    assert ours.p_value == pytest.approx(scipy_stats.wilcoxon(d, method=method).pvalue)
    assert ours.z == pytest.approx(scipy_stats.wilcoxon(d, method="approx").zstatistic)


def test_wilcoxon_without_any_difference():
    assert stats.wilcoxon([1, 2, 3], [1, 2, 3]) == stats.Wilcoxon(3, 3, 0, 1)


def test_pairs_are_tested_only_when_asked_for(monkeypatch):
    monkeypatch.setattr("mlbench.stats.comparison.wilcoxon", None)
    result = stats.compare(pd.DataFrame(np.tile([3, 2, 1], (9, 1))), higher_is_better=True)
    assert result.groups("nemenyi") == [("0", "1"), ("1", "2")]
    with pytest.raises(TypeError):
        result.groups("wilcoxon-holm")


def test_the_tests_do_not_import_scipy_stats():
    program = "import sys, mlbench.stats as s; s.nemenyi_cd(3, 5); sys.exit('scipy.stats' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_holm_rises_and_stops_at_one():
    assert stats.holm([0.6, 0.01, 0.011, 0.7]) == pytest.approx([1, 0.04, 0.04, 1])


@given(st.sets(st.tuples(st.integers(0, 6), st.integers(0, 6))))
def test_runs_are_the_longest_without_a_differing_pair(differing):
    runs = [tuple(range(start, stop)) for start in range(7) for stop in range(start + 2, 8)]
    joined = [run for run in runs if not differing & set(itertools.combinations(run, 2))]
    longest = [run for run in joined if not any(set(run) < set(other) for other in joined)]
    assert stats.joined_runs(range(7), lambda a, b: (a, b) in differing) == longest
