"""How good the best of some candidates will be on new rows, from their held-out predictions.

The best held-out figure flatters, since luck helped to make it the best. So the rows are drawn again and
again with replacement, the choice is made on those drawn, and it is scored on the rest (Tsamardinos,
Greasidou and Borboudakis 2018). What these choices score below the winner, on the same rows, is taken off
the winner's figure. A single candidate thus keeps its plain figure.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import stats

from mlbench.arrays import Array
from mlbench.measures import Evaluation, LabelCounts, find_measure
from mlbench.measures.counting import mean_of_defined
from mlbench.measures.labels import label_auc
from mlbench.unknown import known_cells

FEWEST_TO_LEARN = 10  # rows with a label
DRAWS = 200
_HALF_THE_DRAWS_ABOVE = 500_000  # label cells, from which a draw is slow and its interval narrow


class Predicted(NamedTuple):
    """A candidate's scores, if it has any, and its decisions, on the rows of a `HeldOut`."""

    scores: Array | None
    labels: Array


@dataclass(frozen=True)
class HeldOut:
    """The test rows of all splits, one below another.

    Attributes
    ----------
    truth : their labels, with NaN where one is unknown.
    splits : the number of each row's split.
    units : each row's group, counting from 0. Rows are drawn by whole groups.
    training : the counts of the labels among the rows that the final model learns from.
    """

    truth: Array
    splits: Array
    units: Array
    training: LabelCounts | None = None

    def measured(
        self, predicted: Predicted, names: Sequence[str], rows: Array | slice = slice(None)
    ) -> Array:
        scores = None if predicted.scores is None else predicted.scores[rows]
        evaluation = Evaluation(self.truth[rows], scores, predicted.labels[rows], self.training)
        return np.array(
            [
                mean_of_defined(self.areas(predicted, rows))
                if name == "macro_auc"
                else evaluation.measure(name)
                for name in names
            ]
        )

    def areas(self, predicted: Predicted, rows: Array | slice = slice(None)) -> Array:
        """Each label's AUC, over the pairs of rows that one model scored.

        Across splits, a model that knows only how common each label is would fall well below 0.5.
        """
        truth, splits = self.truth[rows], self.splits[rows]
        if predicted.scores is None:
            return np.full(truth.shape[1], np.nan)
        scores, (won, pairs) = predicted.scores[rows], np.zeros((2, truth.shape[1]))
        for own in (splits == split for split in np.unique(splits)):
            true, known = truth[own] == 1, known_cells(truth[own])
            n_pairs = true.sum(axis=0) * (known & ~true).sum(axis=0)
            won += np.nan_to_num(label_auc(true, scores[own], known)) * n_pairs
            pairs += n_pairs
        return won / np.where(pairs > 0, pairs, np.nan)


@dataclass(frozen=True)
class Estimate:
    """Figures by measure, NaN where undefined.

    Attributes
    ----------
    winner : the position of the best candidate. Of equals, it is the first.
    merits : each candidate's plain figure in the measure that chooses.
    intervals : the ends of each value's 95% interval.
    ahead : the measures in which the 95% interval of the lead over the baseline lies above 0.
    """

    winner: int
    merits: list[float]
    values: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    baseline: dict[str, float]
    ahead: list[str]


def estimate(
    held_out: HeldOut,
    candidates: Sequence[Predicted],
    baseline: Predicted,
    select: str,
    names: Sequence[str],
    seed: int,
) -> Estimate:
    def merits(rows: Array | slice) -> Array:
        return np.concatenate([held_out.measured(each, [select], rows) for each in candidates])

    def best(values: Array) -> int:
        return int(np.argmax(np.nan_to_num(values * _sign(select), nan=-np.inf)))

    plain = merits(slice(None))
    winner, n_units = best(plain), int(held_out.units.max()) + 1
    n_draws = DRAWS // 2 if held_out.truth.size > _HALF_THE_DRAWS_ABOVE else DRAWS
    of_choice, of_winner, of_baseline = np.full((3, n_draws, len(names)), np.nan)
    random = np.random.default_rng(seed)
    for draw in range(n_draws):
        times = np.bincount(random.integers(n_units, size=n_units), minlength=n_units)[held_out.units]
        if not len(rest := np.flatnonzero(times == 0)):
            continue
        chosen = best(merits(np.repeat(np.arange(len(times)), times))) if len(candidates) > 1 else winner
        scored = {each: held_out.measured(candidates[each], names, rest) for each in {chosen, winner}}
        of_choice[draw], of_winner[draw] = scored[chosen], scored[winner]
        of_baseline[draw] = held_out.measured(baseline, names, rest)

    luck = np.nan_to_num([mean_of_defined(each) for each in (of_winner - of_choice).T])
    values, floors = held_out.measured(candidates[winner], names) - luck, held_out.measured(baseline, names)
    factor = stats.t.ppf(0.975, n_units - 1)
    figures, intervals, ahead = {}, {}, []
    for j, name in enumerate(names):
        reach, bounds = factor * _spread(of_choice[:, j]), _bounds(name)
        low, figures[name], high = np.clip(
            [values[j] - reach, values[j], values[j] + reach], *bounds
        ).tolist()
        intervals[name] = low, high
        if _sign(name) * (values[j] - floors[j]) > factor * _spread(of_choice[:, j] - of_baseline[:, j]):
            ahead.append(name)
    return Estimate(
        winner, plain.tolist(), figures, intervals, dict(zip(names, floors.tolist(), strict=True)), ahead
    )


def _sign(measure: str) -> int:
    return 1 if find_measure(measure).higher_is_better else -1


def _spread(draws: Array) -> float:
    defined = draws[~np.isnan(draws)]
    return float(defined.std(ddof=1)) if len(defined) > 1 else math.nan


def _bounds(measure: str) -> tuple[float, float]:
    if ":" in measure:  # the user's own
        return -math.inf, math.inf
    return 0, math.inf if measure == "coverage" else 1
