"""Each check is shown to give each of its grades, on rows made for the purpose."""

from dataclasses import replace

import pytest

from mlbench.errors import InputError
from mlbench.report.analysis.checks import CHECKS
from mlbench.report.analysis.claims import FAILS, HOLDS, IN_PART, NOT_TESTED, decide, verdicts
from mlbench.report.analysis.results import Entry, Results
from mlbench.spec.paper import Claim, Paper
from mlbench.spec.protocol import Protocol
from mlbench.spec.style import Style
from tests.toys import entry_of, made_up

DATASETS = [f"d{number}" for number in range(10)]
UP, DOWN = ["f1"], ["hamming_loss"]


def results(without=()):
    """On F1 the order is A, B, C, except that B leads A on d0. On Hamming loss all is reversed."""
    protocol, entries = Protocol.parse(3), {}
    for dataset in DATASETS:
        levels = {"A": 0.6, "B": 0.7 if dataset == "d0" else 0.5, "C": 0.4}
        for algorithm, level in levels.items():
            rows = made_up(
                dataset,
                algorithm,
                [level * factor for factor in (1, 1.01, 0.99)],
                fit_seconds=10 * (1 - level),
            )
            entries[dataset, algorithm] = Entry() if dataset in without else entry_of(rows)
    return Results("", protocol, Style(measures=("f1",), control="A"), entries)


def share(relation, amount, **more):
    return {"conditions": [{"rival": "B", "is": relation, "in": amount, **more}]}


def graded(check, arguments, given=None):
    return decide(Claim("", check, arguments), given or results())


CASES = [
    ("better_on_most", {}, HOLDS, "2 of 2 pairs"),
    ("better_on_most", {"subject": "B"}, IN_PART, "Not against A on F1"),
    ("better_on_most", {"subject": "C"}, FAILS, "0 of 2"),
    ("best_average_rank", {"measures": UP}, HOLDS, "F1 1.10 (B 1.90)"),
    ("best_average_rank", {"measures": UP + DOWN}, IN_PART, "1 of 2 measures (the paper: 2)"),
    ("best_average_rank", {"measures": DOWN}, FAILS, "Hamming loss 2.90 (C 1.00)"),
    ("best_overall", {}, HOLDS, "A 1.10, B 1.90, C 3.00"),
    ("best_overall", {"subject": "B"}, FAILS, "A 1.10"),
    ("loses_only_to", {"measure": "f1", "allowed": {"B": ["d0"]}}, HOLDS, "B on d0"),
    ("loses_only_to", {"measure": "f1", "allowed": {"C": ["d0"]}}, IN_PART, "1 of 2 rivals"),
    ("loses_only_to", {"measure": "hamming_loss", "allowed": {}}, FAILS, "0 of 2 rivals"),
    ("nemenyi_record", {"wins": 1}, HOLDS, "Of 2 comparisons it wins 1"),
    ("nemenyi_record", {"wins": 2}, IN_PART, "wins 1 (the paper: 2) and loses 0"),
    ("nemenyi_record", {"wins": 1, "subject": "C"}, FAILS, "loses 2"),
    ("nemenyi_places", {"places": {"B": 1, "A": 2, "C": 3}}, HOLDS, "A 1, B 1, C 0"),
    ("nemenyi_places", {"places": {"A": 1, "C": 2}}, IN_PART, ""),
    ("nemenyi_places", {"places": {"C": 2}}, FAILS, ""),
    ("first_places", {"measures": UP, "at_least": 9}, HOLDS, "place 1: 9, place 2: 1"),
    ("first_places", {"measures": UP, "at_least": 10}, FAILS, "place 1: 9"),
    ("never_last", {"measures": UP}, HOLDS, "none"),
    ("never_last", {"measures": DOWN}, IN_PART, "Hamming loss on d1"),
    ("never_last", {"measures": UP, "subject": "C"}, FAILS, "F1 on d0"),
    ("friedman_rejects", {"measures": UP}, HOLDS, "1 of 1"),
    ("beats_by_bonferroni_dunn", {"rival": "C", "measures": UP}, HOLDS, "CD = 1.00: F1 1.90"),
    ("beats_by_bonferroni_dunn", {"rival": "C", "measures": UP + DOWN}, IN_PART, "Hamming loss -1.90"),
    ("beats_by_bonferroni_dunn", {"rival": "B", "measures": UP}, FAILS, "F1 0.80"),
    ("rank_gaps", {"rival": "B", "close": UP + DOWN}, HOLDS, "2 of 2"),
    ("rank_gaps", {"rival": "C", "close": DOWN, "ahead": UP}, IN_PART, "1 of 2"),
    ("rank_gaps", {"rival": "C", "close": UP}, FAILS, "0 of 1"),
    ("shares", share("significantly better", "nearly all"), HOLDS, "9 of 10 cells (“nearly all” takes 8)"),
    ("shares", share("better", "nearly all", on=DATASETS[:5]), HOLDS, "4 of 5"),
    ("shares", share("better", "nearly all", on=DATASETS[:4]), IN_PART, "it holds on d1, d2 and d3"),
    ("shares", share("better", "most", on=DATASETS[:2]), IN_PART, "1 of 2 cells (“most” takes 2)"),
    ("shares", share("better", "some", on=DATASETS[:2]), HOLDS, "1 of 2"),
    ("shares", share("not significantly worse", "some", on=["d0"]), FAILS, "0 of 1"),
    ("about_equal", {"rival": "B", "measure": "f1", "within": 0.11}, HOLDS, "-0.100 on d0"),
    ("about_equal", {"rival": "B", "measure": "f1", "within": 0.09}, FAILS, "0 of 10"),
    ("trains_faster", {"rival": "C", "on": "d1", "times": 1.4}, HOLDS, "factor of 1.5"),
    ("trains_faster", {"rival": "C", "on": "d1", "times": 1.6}, FAILS, "factor of 1.5"),
]


@pytest.mark.parametrize(("check", "arguments", "status", "evidence"), CASES)
def test_grades(check, arguments, status, evidence):
    verdict = graded(check, arguments)
    assert verdict.status == status
    assert evidence in verdict.evidence


def test_every_check_has_a_case():
    assert {case[0] for case in CASES} == set(CHECKS)


def test_friedman_does_not_reject_on_two_data_sets():
    assert graded("friedman_rejects", {"measures": UP}, results().only(DATASETS[:2])).status == FAILS


def test_means_that_print_alike_share_first_place():
    protocol = Protocol.parse(2)
    entries = {
        ("d", name): entry_of(made_up("d", name, [mean] * 2)) for name, mean in (("A", 0.9971), ("B", 0.9974))
    }
    close = replace(results(), protocol=protocol, entries=entries)
    verdict = graded("first_places", {"measures": UP, "at_least": 1, "digits": 3}, close)
    assert (verdict.status, "unrounded, it is first in 0" in verdict.evidence) == (HOLDS, True)
    assert graded("first_places", {"measures": UP, "at_least": 1}, close).status == FAILS


def test_missing_results_leave_a_claim_untested_unless_it_may_lack_them():
    partial = results(without=["d9"])
    verdict = graded("best_average_rank", {"measures": UP}, partial)
    assert (verdict.status, "So far, on 9 data sets: 1 of 1" in verdict.evidence) == (NOT_TESTED, True)
    verdict = graded("never_last", {"measures": UP, "may_lack": ["d9"]}, partial)
    assert (verdict.status, "Without d9" in verdict.evidence) == (HOLDS, True)
    nothing = results(without=DATASETS)
    assert graded("never_last", {"measures": UP, "may_lack": DATASETS}, nothing).status == NOT_TESTED


def test_a_claim_is_judged_in_each_comparison_that_it_names():
    parts = [replace(results(), title="One"), replace(results().with_control("C"), title="Two")]
    paper = Paper("", claims=(Claim("", "best_overall", {"comparison": ["One", "Two"]}),))
    assert [(each.subject, each.status) for each in verdicts(paper, parts)] == [("A", HOLDS), ("C", FAILS)]


@pytest.mark.parametrize(
    ("check", "arguments"),
    [
        ("best_rank", {}),
        ("never_last", {}),
        ("never_last", {"measures": 3}),
        ("never_last", {"measures": []}),
        ("rank_gaps", {"rival": "Z", "close": UP}),
        ("rank_gaps", {"rival": "B"}),
        ("trains_faster", {"rival": "Z", "on": "d1", "times": 1}),
        ("shares", share("nicer", "most")),
    ],
)
def test_a_wrong_claim_is_refused(check, arguments):
    with pytest.raises(InputError):
        graded(check, arguments)
