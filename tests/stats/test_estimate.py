"""The estimate that the choice does not flatter."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from mlbench.stats import estimate as module
from mlbench.stats.estimate import HeldOut, Predicted, estimate


def rows(random, n_rows, n_splits=1):
    return HeldOut(
        (random.random((n_rows, 2)) < 0.4).astype(int), np.arange(n_rows) % n_splits, np.arange(n_rows)
    )


def guessing(random, held_out, signal=0):
    scores = random.normal(size=held_out.truth.shape) + signal * held_out.truth
    return Predicted(scores, scores > 0.5)


def test_the_luck_of_the_best_of_16_guesses_is_taken_off(monkeypatch):
    monkeypatch.setattr(module, "DRAWS", 20)
    found = []
    for random in map(np.random.default_rng, range(12)):
        held_out = rows(random, 60)
        prior, *candidates = (guessing(random, held_out) for _ in range(17))
        found.append(estimate(held_out, candidates, prior, "macro_auc", ["macro_auc"], 0))
    assert np.mean([max(each.merits) for each in found]) > 0.58
    assert np.mean([each.values["macro_auc"] for each in found]) == pytest.approx(0.5, abs=0.04)


def test_a_clear_winner_keeps_its_plain_figures():
    random = np.random.default_rng(0)
    held_out = rows(random, 200)
    prior, weak, strong = (guessing(random, held_out, signal) for signal in (0, 0, 2))
    names = ["macro_auc", "macro_average_precision", "hamming_loss"]
    found = estimate(held_out, [weak, strong], prior, "hamming_loss", names, 0)
    plain = [measure(held_out.truth, strong.scores) for measure in (roc_auc_score, average_precision_score)]
    assert (found.winner, found.ahead) == (1, names)
    assert list(found.values.values()) == pytest.approx([*plain, (strong.labels != held_out.truth).mean()])


def test_copies_do_not_narrow_the_interval():
    random = np.random.default_rng(0)
    once = rows(random, 50)
    predicted, copies = guessing(random, once, 1), np.repeat(np.arange(50), 9)
    often = (
        HeldOut(once.truth[copies], once.splits[copies], copies),
        Predicted(*(each[copies] for each in predicted)),
    )
    first, second = (
        estimate(held_out, [own], own, "macro_auc", ["macro_auc"], 0).intervals["macro_auc"]
        for held_out, own in ((once, predicted), often)
    )
    assert first == pytest.approx(second)
    assert 0.1 < first[1] - first[0] < 0.4


def test_scores_of_different_splits_are_not_compared():
    held_out = rows(np.random.default_rng(0), 50, n_splits=5)
    shares = np.array([held_out.truth[held_out.splits != split].mean(axis=0) for split in held_out.splits])
    assert roc_auc_score(held_out.truth, shares) < 0.45
    assert held_out.areas(Predicted(shares, shares > 0.5)).tolist() == [0.5, 0.5]
