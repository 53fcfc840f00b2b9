"""The checks that an experiment file can name for a claim. Each is about its comparison's control."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from mlbench.errors import InputError
from mlbench.grouping import grouped
from mlbench.measures import find_measure, in_words
from mlbench.report.analysis import comparison as analysis
from mlbench.report.analysis.results import Results
from mlbench.words import listed


@dataclass(frozen=True)
class Finding:
    """Whether each part of a claim is met (a measure, rival or data set that it names), and the figures."""

    parts: Sequence[bool]
    evidence: str


class NotTested(Exception):
    """The rows cannot decide the claim."""


def better_on_most(results: Results, digits: int | None = None) -> Finding:
    """On each measure, against each rival, its mean is better on more than half of the data sets."""
    met = {}
    for measure in results.style.measures:
        leads = _leads(results, measure, digits)
        for rival in analysis.rivals(results):
            met[rival, measure] = 2 * sum(each[rival] > 0 for each in leads.values()) > len(leads)
    missed = grouped((pair for pair in met if not met[pair]), lambda pair: pair[0])
    text = "; ".join(f"{rival} on {listed(in_words(m) for _, m in pairs)}" for rival, pairs in missed.items())
    return _counted(list(met.values()), "pairs of a rival and a measure", text and f"Not against {text}.")


def best_average_rank(results: Results, measures: Sequence[str]) -> Finding:
    parts, figures = [], []
    for measure in measures:
        ranks = dict(analysis.ranks(results, measure).average_ranks)
        own = ranks.pop(_subject(results))
        rival = min(ranks, key=ranks.__getitem__)
        parts.append(own <= ranks[rival])
        figures.append(f"{in_words(measure)} {own:.2f} ({rival} {ranks[rival]:.2f})")
    return _counted(parts, "measures", f"Its rank, and the best of the others: {'; '.join(figures)}.")


def best_overall(results: Results) -> Finding:
    """It has the best average rank over all data sets and measures."""
    by_measure = [analysis.ranks(results, measure).average_ranks for measure in results.style.measures]
    ranks = {name: round(fmean(each[name] for each in by_measure), 9) for name in results.algorithms}
    figures = ", ".join(f"{name} {ranks[name]:.2f}" for name in sorted(ranks, key=ranks.__getitem__))
    return Finding([ranks[_subject(results)] == min(ranks.values())], f"Average ranks: {figures}.")


def loses_only_to(results: Results, measure: str, allowed: Mapping[str, Sequence[str]]) -> Finding:
    losses = {
        rival: [name for name in results.datasets if _tested(results, name, rival, measure) == -1]
        for rival in analysis.rivals(results)
    }
    parts = [set(datasets) <= set(allowed.get(rival, ())) for rival, datasets in losses.items()]
    text = "; ".join(f"{rival} on {listed(datasets)}" for rival, datasets in losses.items() if datasets)
    return _counted(
        parts,
        "rivals",
        f"It is significantly worse than {text}." if text else "It is nowhere significantly worse.",
    )


def nemenyi_record(results: Results, wins: int) -> Finding:
    subject, beaten = _subject(results), _nemenyi_wins(results)
    n_won, n_lost = sum(a == subject for a, _ in beaten), sum(b == subject for _, b in beaten)
    n_all = len(analysis.rivals(results)) * len(results.style.measures)
    text = f"Of {n_all} comparisons it wins {n_won} (the paper: {wins}) and loses {n_lost} (the paper: 0)."
    return Finding([n_won >= wins, not n_lost], text)


def nemenyi_places(results: Results, places: Mapping[str, int]) -> Finding:
    wins = dict.fromkeys(results.algorithms, 0) | Counter(winner for winner, _ in _nemenyi_wins(results))
    parts = [
        sum(n > wins[name] for n in wins.values()) < place <= sum(n >= wins[name] for n in wins.values())
        for name, place in places.items()
    ]
    return Finding(parts, f"Wins: {', '.join(f'{name} {n}' for name, n in Counter(wins).most_common())}.")


def first_places(
    results: Results, measures: Sequence[str], at_least: int, digits: int | None = None
) -> Finding:
    """With `digits`, means that print alike share a place."""

    def places(digits: int | None) -> Counter[int]:
        cells = (leads for measure in measures for leads in _leads(results, measure, digits).values())
        return Counter(1 + sum(lead < 0 for lead in leads.values()) for leads in cells)

    found = places(digits)
    counts = ", ".join(f"place {place}: {found[place]}" for place in range(1, max(found) + 1))
    text = f"Of {found.total()} cells, {counts} (the paper: {at_least} first places)."
    text += f" That is at {digits} decimals; unrounded, it is first in {places(None)[1]}." if digits else ""
    return Finding([found[1] >= at_least], text)


def never_last(results: Results, measures: Sequence[str]) -> Finding:
    is_last = {
        f"{in_words(measure)} on {dataset}": max(leads.values()) <= 0 and min(leads.values()) < 0
        for measure in measures
        for dataset, leads in _leads(results, measure).items()
    }
    where = listed(cell for cell in is_last if is_last[cell])
    return Finding([not each for each in is_last.values()], f"It is last in {where}.")


def friedman_rejects(results: Results, measures: Sequence[str]) -> Finding:
    tests = {measure: analysis.ranks(results, measure).friedman for measure in measures}
    figures = "; ".join(f"{in_words(measure)} {test.f:.2f}" for measure, test in tests.items())
    text = f"F against the critical {tests[measures[0]].critical_f:.2f}: {figures}."
    return _counted([test.rejects for test in tests.values()], "measures", text)


def rank_gaps(results: Results, rival: str, ahead: Sequence[str] = (), close: Sequence[str] = ()) -> Finding:
    """By the Bonferroni-Dunn test it beats the rival on the measures `ahead`, and differs on none `close`."""
    subject, ranks = _subject(results), {each: analysis.ranks(results, each) for each in (*close, *ahead)}
    parts = [not ranks[measure].differ(subject, rival, "bonferroni-dunn") for measure in close]
    parts += [ranks[measure].beats(subject, rival, "bonferroni-dunn") for measure in ahead]
    leads = "; ".join(
        f"{in_words(measure)} {each.average_ranks[rival] - each.average_ranks[subject]:.2f}"
        for measure, each in ranks.items()
    )
    cd = ranks[(*close, *ahead)[0]].bonferroni_dunn_cd
    return _counted(parts, "measures", f"Its lead in average rank, against CD = {cd:.2f}: {leads}.")


def beats_by_bonferroni_dunn(results: Results, rival: str, measures: Sequence[str]) -> Finding:
    return rank_gaps(results, rival, ahead=measures)


def shares(results: Results, conditions: Sequence[Mapping[str, Any]]) -> Finding:
    """Each condition has a `rival`, what the subject `is` to it, `in` what share of cells, and maybe `on`.

    One that fails over all its cells is met in part if it is met on some data set.
    """
    parts, figures = [], []
    for condition in conditions:
        rival, relation, least = condition["rival"], _RELATIONS[condition["is"]], _SHARES[condition["in"]]
        measures, datasets = results.style.measures, condition.get("on", results.datasets)
        met = {name: sum(relation(results, name, rival, each) for each in measures) for name in datasets}
        n_met, n_cells = sum(met.values()), len(datasets) * len(measures)
        alone = [] if n_met >= least(n_cells) else [name for name in met if met[name] >= least(len(measures))]
        parts += [n_met >= least(n_cells), *[True] * len(alone)]
        where = f" on {listed(datasets)}" if "on" in condition else ""
        figures.append(
            f"{condition['is']} than {rival}{where} in {n_met} of {n_cells} cells (“{condition['in']}” takes "
            f"{least(n_cells)}){f'; taken alone, it holds on {listed(alone)}' if alone else ''}"
        )
    return Finding(parts, f"It is {'; '.join(figures)}.")


def about_equal(results: Results, rival: str, measure: str, within: float) -> Finding:
    leads = {name: each[rival] for name, each in _leads(results, measure).items()}
    figures = "; ".join(f"{lead:+.3f} on {name}" for name, lead in leads.items())
    parts = [abs(lead) <= within for lead in leads.values()]
    return _counted(parts, "data sets", f"Lead of {_subject(results)} in {in_words(measure)}: {figures}.")


def trains_faster(results: Results, rival: str, on: str, times: float) -> Finding:
    both = [results.rows(on, algorithm) for algorithm in (_subject(results), rival)]
    if not all(both):
        raise KeyError(rival if both[0] else on)
    if len({row.origin.hardware for rows in both for row in rows}) > 1:
        raise NotTested("The times are from different machines or devices.")
    own, other = (fmean(row.result.fit_seconds for row in rows) for rows in both)
    return Finding(
        [other / own >= times], f"{own:.1f} s against {other:.1f} s: a factor of {other / own:.1f}."
    )


CHECKS: dict[str, Callable[..., Finding]] = {
    check.__name__: check
    for check in (
        better_on_most,
        best_average_rank,
        best_overall,
        loses_only_to,
        nemenyi_record,
        nemenyi_places,
        first_places,
        never_last,
        friedman_rejects,
        rank_gaps,
        beats_by_bonferroni_dunn,
        shares,
        about_equal,
        trains_faster,
    )
}
_RELATIONS: dict[str, Callable[[Results, str, str, str], bool]] = {
    "better": lambda results, name, *rest: analysis.lead(results, name, _subject(results), *rest) > 0,
    "significantly better": lambda *cell: _tested(*cell) == 1,
    "not significantly worse": lambda *cell: _tested(*cell) != -1,
}
# The fewest of so many cells that make up the share.
_SHARES: dict[str, Callable[[int], int]] = {
    "nearly all": lambda cells: math.ceil(4 * cells / 5),
    "most": lambda cells: cells // 2 + 1,
    "some": lambda cells: 1,
}


def _counted(parts: Sequence[bool], unit: str, figures: str) -> Finding:
    """For a claim that the paper makes of every part."""
    return Finding(parts, f"{sum(parts)} of {len(parts)} {unit} (the paper: {len(parts)}). {figures}".strip())


def _subject(results: Results) -> str:
    if results.style.control is None:
        raise InputError("A claim is about its comparison's control, and this one has none.")
    return results.style.control


def _tested(results: Results, dataset: str, rival: str, measure: str) -> int | None:
    if not analysis.paired_test(results):
        raise NotTested("One split allows no paired test.")
    return analysis.verdict(results, dataset, _subject(results), rival, measure)


def _leads(results: Results, measure: str, digits: int | None = None) -> dict[str, dict[str, float]]:
    """By data set and rival, how much better the subject's mean is, after rounding to `digits` if given."""
    means = analysis.means(results, measure).round(digits or 12)
    means *= 1 if find_measure(measure).higher_is_better else -1
    return {
        str(name): {rival: row[_subject(results)] - row[rival] for rival in analysis.rivals(results)}
        for name, row in means.iterrows()
    }


def _nemenyi_wins(results: Results) -> list[tuple[str, str]]:
    """Winner and loser of each pair that the test separates, over all measures."""
    ranks = [analysis.ranks(results, measure) for measure in results.style.measures]
    return [
        (a, b) for each in ranks for a in results.algorithms for b in results.algorithms if each.beats(a, b)
    ]
