import numpy as np
import pytest

from mlbench.stats import elo

# Errors of four methods on six data sets. The ratings are those of TabArena's `bencheval`.
ERRORS = np.array(
    [
        [0.20, 0.30, 0.10, 0.25, 0.40, 0.15],
        [0.18, 0.30, 0.12, 0.20, 0.35, 0.16],
        [0.15, 0.28, 0.12, 0.22, 0.30, 0.10],
        [0.22, 0.35, 0.11, 0.30, 0.35, 0.20],
    ]
)
MERITS = list(-ERRORS.T[:, None, :])


def test_ratings_are_tabarenas():
    found = elo(MERITS, anchor=0)
    assert found.ratings == pytest.approx([1000, 1033.38, 1213.10, 820.28], abs=0.01)
    low, high = found.intervals.T
    assert (low < found.ratings).all()
    assert (found.ratings < high).all()
    assert elo(MERITS).ratings.mean() == pytest.approx(1000)


def test_a_data_set_weighs_the_same_with_more_splits():
    repeated = [np.repeat(MERITS[0], 5, axis=0), *MERITS[1:]]
    assert elo(repeated).ratings == pytest.approx(elo(MERITS).ratings)


def test_methods_that_win_or_fail_everywhere_have_finite_ratings_in_order():
    found = elo([np.array([[1, 0.5, -np.inf, -np.inf]])] * 8)
    assert np.isfinite(found.refits).all()
    assert found.ratings[0] > found.ratings[1] > found.ratings[2] == pytest.approx(found.ratings[3])
    assert found.tiers([0, 1, 2, 3]) == [1, 2, 3, 3]


def test_equally_good_methods_share_a_tier_and_a_worse_one_does_not():
    random = np.random.default_rng(0)
    merits = [random.normal([0, 0, -2], size=(3, 3)) for _ in range(25)]
    assert elo(merits).tiers([0, 1, 2]) == [1, 1, 2]
