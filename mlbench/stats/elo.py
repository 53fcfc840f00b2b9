"""Elo ratings from a match of each two methods on each split, as in TabArena (Erickson et al. 2025)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlbench.arrays import Array
from mlbench.digests import draws

N_REFITS = 200
ANCHOR_RATING = 1000
_POINTS_A_LOGIT = 400 / math.log(10)


@dataclass(frozen=True)
class Elo:
    """`ratings` has one number a method, and `refits` one such row for each resample of the data sets."""

    ratings: Array
    refits: Array

    @property
    def intervals(self) -> Array:
        """The ends of each rating's 95% interval, of shape (methods, 2)."""
        return np.quantile(self.refits, [0.025, 0.975], axis=0).T

    def tiers(self, order: Sequence[int]) -> list[int]:
        """For methods from best to worst. One that is clearly behind a tier's first begins the next."""
        tiers, tier, first = [], 1, order[0]
        for method in order:
            if np.quantile(self.refits[:, first] - self.refits[:, method], 0.025) > 0:
                tier, first = tier + 1, method
            tiers.append(tier)
        return tiers


def elo(merits: Sequence[Array], anchor: int | None = None) -> Elo:
    """Rate methods from one array (splits, methods) for each data set, in which higher is better.

    Every data set has the same weight, and a tie is half a win. The anchor, or else the mean, is rated 1000.

    >>> elo([np.array([[2, 1], [2, 1], [2, 1], [1, 2]])], anchor=1).ratings.round().tolist()
    [1191.0, 1000.0]
    """
    wins, n = np.array([_wins(each) for each in merits]), len(merits)
    drawn = (n * draws(np.arange(N_REFITS)[:, None], np.arange(n), "elo")).astype(int)
    counts = np.array([np.ones(n), *(np.bincount(each, minlength=n) for each in drawn)])
    centred = _POINTS_A_LOGIT * _bradley_terry(np.tensordot(counts, wins, 1))
    # One shift for all refits, so that the anchor has an interval too.
    ratings = centred + ANCHOR_RATING - (0 if anchor is None else centred[0, anchor])
    return Elo(ratings[0], ratings[1:])


def _wins(merits: Array) -> Array:
    """The share of the splits on which the row's method beats the column's."""
    first, second = merits[:, :, None], merits[:, None, :]
    return ((first > second) + (first == second) / 2).mean(axis=0) * (1 - np.eye(merits.shape[1]))


def _bradley_terry(wins: Array) -> Array:
    """For each matrix of wins, the centred logits of greatest likelihood, by Newton's method."""
    k = wins.shape[1]
    # A method that wins every match has no finite rating. Then each gets one more match, a tie with all.
    wins = wins + _has_unbeaten_group(wins)[:, None, None] * (1 - np.eye(k)) / (2 * max(k - 1, 1))
    matches, logits = wins + wins.transpose(0, 2, 1), np.zeros(wins.shape[:2])
    for _ in range(100):
        strengths = np.exp(logits)
        chances = strengths[:, :, None] / (strengths[:, :, None] + strengths[:, None, :])
        expected = matches * chances
        weights = expected * (1 - chances)
        # Adding 1 everywhere fixes the mean, which the likelihood leaves free.
        curvature = weights.sum(axis=2)[:, :, None] * np.eye(k) - weights + 1
        step = np.linalg.solve(curvature, (wins - expected).sum(axis=2, keepdims=True))[:, :, 0]
        logits += step / np.maximum(np.abs(step).max(axis=1, keepdims=True) / 2, 1)
        if np.abs(step).max() < 1e-5:
            break
    return logits


def _has_unbeaten_group(wins: Array) -> Array:
    """Whether no chain of wins leads from some method to some other."""
    reaches = (wins > 0) + np.eye(wins.shape[1])
    for _ in range(wins.shape[1].bit_length()):
        reaches = np.minimum(reaches @ reaches, 1)
    return reaches.min(axis=(1, 2)) == 0
