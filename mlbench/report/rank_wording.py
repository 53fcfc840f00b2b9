"""What the rank tests found, and what limits them, in sentences."""

import math
from collections.abc import Iterable
from itertools import combinations, count

from mlbench.stats.comparison import TESTS, RankTests
from mlbench.stats.signed_ranks import least_holm_p
from mlbench.words import listed

FEW_DATASETS = 5
POST_HOC = {
    "nemenyi": "Nemenyi's test",
    "bonferroni-dunn": "the Bonferroni-Dunn test",
    "wilcoxon-holm": "Wilcoxon's test of all pairs",
}


def friedman_sentence(ranks: RankTests) -> str:
    if not ranks.testable:
        return "Friedman's test does not apply."
    result = ranks.friedman
    text = (
        f"Friedman's test {'rejects' if result.rejects else 'does not reject'} equal performance at "
        f"α = {ranks.alpha:g}: χ² = {result.chi2:.3f}, F{result.df} = {statistic_text(result.f)}, "
        f"critical value {statistic_text(result.critical_f)}, p = {p_text(result.p_value)}."
    )
    if result.f == math.inf:
        text += " All data sets give the same order, and p is the exact chance of that."
    return text


def leaders(ranks: RankTests) -> tuple[str, ...]:
    return tuple(name for name in ranks.order if ranks.place(name) == 1)


def leader_sentence(ranks: RankTests) -> str:
    names = leaders(ranks)
    verb = "has" if len(names) == 1 else "share"
    return f"{listed(names)} {verb} the best average rank, {ranks.average_ranks[names[0]]:.2f}."


def sentence(ranks: RankTests, test: str = "nemenyi") -> str:
    """What a post-hoc test found: the groups that its diagram shows."""
    cd = ranks.cd(test)
    subject = f"The {TESTS[test]} test" + (f" (CD = {statistic_text(cd)})" if cd else "")
    if test == "bonferroni-dunn":
        control = ranks.required_control
        verdicts = {
            "better than": [name for name in ranks.order if ranks.beats(control, name, test)],
            "worse than": [name for name in ranks.order if ranks.beats(name, control, test)],
            "not separated from": [name for name in ranks.groups(test)[0] if name != control],
        }
        found = "; ".join(f"{verdict} {listed(names)}" for verdict, names in verdicts.items() if names)
        text = f"{subject} finds {control} {found}."
    elif groups := ranks.groups(test):
        within = "; ".join(f"{{{', '.join(group)}}}" for group in groups)
        text = f"{subject} finds no significant difference within {within}."
    else:
        text = f"{subject} separates each algorithm from the next in rank."
    if not ranks.friedman.rejects and any(ranks.differ(a, b, test) for a, b in _tested_pairs(ranks, test)):
        text += " As Friedman's test does not reject, the differences that it finds are not established."
    return text


def ranking_warnings(ranks: RankTests) -> list[str]:
    found = []
    if ranks.left_out:
        gaps = "; ".join(f"{name} (no figure for {listed(lacks)})" for name, lacks in ranks.left_out.items())
        found.append(f"Left out of the ranking: {gaps}.")
    if not ranks.testable:
        found.append("Rank tests need at least two algorithms and two complete data sets.")
    elif len(ranks.datasets) <= FEW_DATASETS or ranks.nemenyi_cd > len(ranks.average_ranks) - 1:
        found.append(
            f"With {len(ranks.average_ranks)} algorithms on {len(ranks.datasets)} data sets the rank tests "
            "have little power, and their p-values are rough."
        )
    if ranks.testable and ranks.nemenyi_cd > len(ranks.average_ranks) - 1:
        found.append("Nemenyi's critical difference exceeds the range of the ranks, so no pair can differ.")
    return found


def all_pairs_warnings(ranks: RankTests) -> list[str]:
    return _too_few_for_wilcoxon(ranks, math.comb(len(ranks.average_ranks), 2), "no pair can differ")


def control_warnings(ranks: RankTests) -> list[str]:
    outcome = f"no rival can differ from {ranks.control}"
    return _too_few_for_wilcoxon(ranks, len(ranks.average_ranks) - 1, outcome) if ranks.control else []


def dataset_count(ranks: RankTests) -> str:
    return "1 data set" if len(ranks.datasets) == 1 else f"{len(ranks.datasets)} data sets"


def statistic_text(value: float) -> str:
    return "∞" if value == math.inf else f"{value:.3f}"


def p_text(value: float) -> str:
    return f"{value:.4f}" if value >= 0.0001 else f"{value:.1e}"


def _too_few_for_wilcoxon(ranks: RankTests, n_tests: int, outcome: str) -> list[str]:
    least = least_holm_p(len(ranks.datasets), n_tests)
    if not ranks.testable or least < ranks.alpha:
        return []
    needed = next(n for n in count(len(ranks.datasets)) if least_holm_p(n, n_tests) < ranks.alpha)
    return [
        f"On {dataset_count(ranks)} {outcome} by Wilcoxon's test: the least possible p after Holm's "
        f"correction is {p_text(least)}. It takes at least {needed} data sets."
    ]


def _tested_pairs(ranks: RankTests, test: str) -> Iterable[tuple[str, str]]:
    pairs = combinations(ranks.order, 2)
    return (pair for pair in pairs if test != "bonferroni-dunn" or ranks.control in pair)
