"""Genetic search over bit masks, after the defaults of MATLAB's genetic algorithm toolbox."""

from collections.abc import Callable

import numpy as np

from mlbench.arrays import Array

_ELITE = 2
_CROSSOVER_SHARE = 0.8
_MUTATION_RATE = 0.01
_STALL_GENERATIONS = 50
_STALL_GAIN = 1e-6


def best_mask(
    losses_of: Callable[[Array], Array],
    n_bits: int,
    population: int,
    generations: int,
    random: np.random.RandomState,
) -> Array:
    """Return the mask with the lowest loss found. `losses_of` gets new masks as rows, and none twice.

    >>> random = np.random.RandomState(0)
    >>> best_mask(lambda masks: (masks != [1, 0, 1]).sum(axis=1), 3, 20, 10, random).tolist()
    [True, False, True]
    """
    known: dict[bytes, float] = {}

    def ranked(masks: Array) -> Array:
        new = {mask.tobytes(): mask for mask in masks if mask.tobytes() not in known}
        if new:
            known.update(zip(new, losses_of(np.array(list(new.values()))), strict=True))
        return np.array(sorted(masks, key=lambda mask: known[mask.tobytes()]))

    masks = ranked(random.random_sample((population, n_bits)) < 0.5)
    best = [known[masks[0].tobytes()]]
    for generation in range(1, generations + 1):
        masks = ranked(_offspring(masks, random))
        best.append(known[masks[0].tobytes()])
        if generation >= _STALL_GENERATIONS and best[-1 - _STALL_GENERATIONS] - best[-1] < _STALL_GAIN:
            break
    return masks[0]


def _offspring(ranked: Array, random: np.random.RandomState) -> Array:
    n_children = len(ranked) - _ELITE
    n_crossed = round(_CROSSOVER_SHARE * n_children)
    n_parents = n_children + n_crossed
    # Stochastic universal sampling: equal steps round a wheel on which rank r has the width 1 / sqrt(r).
    wheel = np.cumsum(np.arange(1, len(ranked) + 1) ** -0.5)
    pointers = (random.random_sample() + np.arange(n_parents)) / n_parents
    parents = ranked[random.permutation(np.searchsorted(wheel / wheel[-1], pointers))]
    mothers, fathers, copied = np.split(parents, [n_crossed, 2 * n_crossed])
    crossed = np.where(random.random_sample(mothers.shape) < 0.5, mothers, fathers)
    mutated = copied ^ (random.random_sample(copied.shape) < _MUTATION_RATE)
    return np.vstack([ranked[:_ELITE], crossed, mutated])
