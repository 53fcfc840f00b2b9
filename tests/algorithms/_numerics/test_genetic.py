import numpy as np

from mlbench.algorithms._numerics.genetic import best_mask


def test_returns_the_best_mask_seen_and_asks_about_none_twice():
    costs, seen = np.random.default_rng(0).normal(size=30), []

    def losses(masks):
        seen.extend(masks)
        return masks @ costs

    best = best_mask(losses, 30, 20, 100, np.random.RandomState(0))
    assert len(np.unique(seen, axis=0)) == len(seen)
    assert np.array_equal(best, seen[np.argmin(seen @ costs)])
    assert best @ costs < 0.95 * costs[costs < 0].sum()


def test_stops_after_fifty_generations_without_gain():
    sizes = []

    def losses(masks):
        sizes.append(len(masks))
        return np.zeros(len(masks))

    best_mask(losses, 2000, 20, 100, np.random.RandomState(0))
    assert (len(sizes), sizes[0], max(sizes[1:])) == (51, 20, 18)
