"""Deciding a paper's claims from the rows. Each check returns whether it holds, and the deciding figures."""

import inspect
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, TypeAlias

from mlbench.analysis import comparison as analysis
from mlbench.analysis.paper import Claim
from mlbench.analysis.results import Results
from mlbench.errors import InputError, match_name
from mlbench.measures import in_words
from mlbench.words import listed

Finding: TypeAlias = tuple[bool, str]


@dataclass(frozen=True)
class Verdict:
    claim: str
    status: str  # "holds", "does not hold" or "not tested"
    evidence: str


class NotTested(Exception):
    """The rows cannot decide the claim."""


def best_average_rank(results: Results, measures: Sequence[str]) -> Finding:
    holds, parts = True, []
    for measure in measures:
        ranks = dict(analysis.ranks(results, measure).average_ranks)
        own = ranks.pop(_subject(results))
        rival = min(ranks, key=ranks.__getitem__)
        holds &= own <= ranks[rival]
        parts.append(f"{in_words(measure)} {own:.2f} ({rival} {ranks[rival]:.2f})")
    return holds, f"Its average rank, and the best of the others: {'; '.join(parts)}."


def loses_only_to(results: Results, measure: str, allowed: Mapping[str, Sequence[str]]) -> Finding:
    losses = {
        rival: [
            name
            for name in results.datasets
            if analysis.verdict(results, name, _subject(results), rival, measure) == -1
        ]
        for rival in _rivals(results)
    }
    holds = all(set(datasets) <= set(allowed.get(rival, ())) for rival, datasets in losses.items())
    text = "; ".join(f"{rival} on {listed(datasets)}" for rival, datasets in losses.items() if datasets)
    return holds, f"Significantly worse than {text}." if text else "It is nowhere significantly worse."


def nemenyi_record(results: Results, wins: int) -> Finding:
    subject, beaten = _subject(results), _nemenyi_wins(results)
    n_won, n_lost = sum(a == subject for a, _ in beaten), sum(b == subject for _, b in beaten)
    n_all = len(_rivals(results)) * len(results.style.measures)
    return n_won >= wins and not n_lost, f"Of {n_all} comparisons it wins {n_won} and loses {n_lost}."


def nemenyi_places(results: Results, places: Mapping[str, int]) -> Finding:
    wins = Counter(dict.fromkeys(results.algorithms, 0))
    wins.update(winner for winner, _ in _nemenyi_wins(results))
    holds = all(
        sum(n > wins[name] for n in wins.values()) < place <= sum(n >= wins[name] for n in wins.values())
        for name, place in places.items()
    )
    return holds, f"Wins: {', '.join(f'{name} {n}' for name, n in wins.most_common())}."


def first_places(results: Results, measures: Sequence[str], at_least: int) -> Finding:
    places = Counter(1 + sum(lead < 0 for lead in leads) for leads in _leads(results, measures).values())
    counts = ", ".join(f"place {place}: {places[place]}" for place in range(1, len(results.algorithms) + 1))
    return places[1] >= at_least, f"Of {places.total()} cells, {counts}."


def never_last(results: Results, measures: Sequence[str]) -> Finding:
    last = [cell for cell, leads in _leads(results, measures).items() if max(leads) <= 0 and min(leads) < 0]
    where = listed(f"{in_words(measure)} on {dataset}" for dataset, measure in last)
    return not last, f"Last in {where}." if last else "It is last in none."


def friedman_rejects(results: Results, measures: Sequence[str]) -> Finding:
    tests = {measure: analysis.ranks(results, measure).friedman for measure in measures}
    figures = "; ".join(f"{in_words(measure)} {test.f:.2f}" for measure, test in tests.items())
    critical = tests[measures[0]].critical_f
    return all(test.rejects for test in tests.values()), f"F against the critical {critical:.2f}: {figures}."


def beats_by_bonferroni_dunn(results: Results, rival: str, measures: Sequence[str]) -> Finding:
    subject, ranks = _subject(results), {measure: analysis.ranks(results, measure) for measure in measures}
    leads = (
        f"{in_words(name)} {each.average_ranks[rival] - each.average_ranks[subject]:.2f}"
        for name, each in ranks.items()
    )
    cd = ranks[measures[0]].bonferroni_dunn_cd
    holds = all(each.beats(subject, rival, "bonferroni-dunn") for each in ranks.values())
    return (
        holds,
        f"Its lead in average rank, against CD = {cd:.2f}: {'; '.join(leads)}.",
    )


def shares(results: Results, conditions: Sequence[Mapping[str, Any]]) -> Finding:
    """Each condition has a `rival`, what the subject `is` to it, `in` what share of cells, and maybe `on`."""
    holds, parts = True, []
    for condition in conditions:
        rival, relation, datasets = condition["rival"], condition["is"], condition.get("on", results.datasets)
        cells = [
            (results, name, _subject(results), rival, measure)
            for name in datasets
            for measure in results.style.measures
        ]
        n_met = sum(_RELATIONS[relation](*cell) for cell in cells)
        holds &= _SHARES[condition["in"]](n_met, len(cells))
        where = f" on {listed(datasets)}" if "on" in condition else ""
        parts.append(f"{relation} than {rival}{where} in {n_met} of {len(cells)} cells")
    return holds, f"It is {'; '.join(parts)}."


def about_equal(results: Results, rival: str, measure: str, within: float) -> Finding:
    leads = {
        name: analysis.lead(results, name, _subject(results), rival, measure) for name in results.datasets
    }
    figures = "; ".join(f"{lead:+.3f} on {name}" for name, lead in leads.items())
    return all(
        abs(lead) <= within for lead in leads.values()
    ), f"Lead of {_subject(results)} in {in_words(measure)}: {figures}."


def trains_faster(results: Results, rival: str, on: str, times: float) -> Finding:
    both = [results.rows(on, algorithm) for algorithm in (_subject(results), rival)]
    if len({row.machine for rows in both for row in rows}) > 1:
        raise NotTested("The times are from different machines.")
    own, other = (fmean(row.fit_seconds for row in rows) for rows in both)
    return other / own >= times, f"{own:.1f} s against {other:.1f} s: a factor of {other / own:.1f}."


CHECKS: dict[str, Callable[..., Finding]] = {
    check.__name__: check
    for check in (
        best_average_rank,
        loses_only_to,
        nemenyi_record,
        nemenyi_places,
        first_places,
        never_last,
        friedman_rejects,
        beats_by_bonferroni_dunn,
        shares,
        about_equal,
        trains_faster,
    )
}
_RELATIONS: dict[str, Callable[..., bool]] = {
    "better": lambda *cell: analysis.lead(*cell) > 0,
    "significantly better": lambda *cell: analysis.verdict(*cell) == 1,
    "not significantly worse": lambda *cell: analysis.verdict(*cell) != -1,
}
_SHARES: dict[str, Callable[[int, int], bool]] = {
    "nearly all": lambda met, cells: 5 * met >= 4 * cells,
    "most": lambda met, cells: 2 * met > cells,
    "some": lambda met, cells: met > 0,
}


def decide(claim: Claim, parts: Sequence[Results]) -> Verdict:
    """A claim is about the control of its `comparison`, and is tested only if that is complete.

    A data set under `may_lack` is left out, and named, if it has not been run at all.
    """
    arguments = dict(claim.arguments)
    by_title = {results.title: results for results in parts}
    results = by_title[match_name(arguments.pop("comparison", parts[0].title), by_title, "comparison")]
    lacking = [name for name in arguments.pop("may_lack", ()) if not results.rows(name)]
    results = results.only(datasets=[name for name in results.datasets if name not in lacking])
    check = CHECKS[match_name(claim.check, CHECKS, "check")]
    try:
        inspect.signature(check).bind(results, **arguments)
    except TypeError as error:
        raise InputError(f"The claim {claim.text!r}: {claim.check}: {error}.") from None
    try:
        if incomplete := [dataset for (dataset, _), entry in results.entries.items() if entry.problem]:
            raise NotTested(f"Results are missing for {listed(incomplete)}.")
        if check in (loses_only_to, shares) and not analysis.paired_test(results):
            raise NotTested("One split allows no paired test.")
        holds, evidence = check(results, **arguments)
    except KeyError as error:
        raise InputError(f"The claim {claim.text!r} names {error}, which its comparison lacks.") from None
    except NotTested as reason:
        return Verdict(claim.text, "not tested", str(reason))
    evidence += f" Without {listed(lacking)}, which was not run." if lacking else ""
    return Verdict(claim.text, "holds" if holds else "does not hold", evidence)


def _subject(results: Results) -> str:
    if results.style.control is None:
        raise InputError("A claim is about its comparison's control, and this one has none.")
    return results.style.control


def _rivals(results: Results) -> list[str]:
    return [algorithm for algorithm in results.algorithms if algorithm != _subject(results)]


def _leads(results: Results, measures: Sequence[str]) -> dict[tuple[str, str], list[float]]:
    return {
        (dataset, measure): [
            analysis.lead(results, dataset, _subject(results), rival, measure) for rival in _rivals(results)
        ]
        for dataset in results.datasets
        for measure in measures
    }


def _nemenyi_wins(results: Results) -> list[tuple[str, str]]:
    """Winner and loser of each pair that the test separates, over all measures."""
    ranks = [analysis.ranks(results, measure) for measure in results.style.measures]
    return [
        (a, b) for each in ranks for a in results.algorithms for b in results.algorithms if each.beats(a, b)
    ]
