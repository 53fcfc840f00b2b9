"""Each check is shown to hold and to fail, on rows made for the purpose."""

import pytest

from mlbench.analysis.claims import CHECKS, decide
from mlbench.analysis.paper import Claim
from mlbench.analysis.results import Results
from mlbench.analysis.style import Style
from mlbench.protocol import Protocol
from mlbench.store.selection import Entry
from tests.toys import made_up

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
            entries[dataset, algorithm] = Entry.of([] if dataset in without else rows, protocol)
    return Results("", protocol, Style(measures=("f1",), control="A"), entries)


def share(relation, amount, **more):
    return {"conditions": [{"rival": "B", "is": relation, "in": amount, **more}]}


CASES = [
    ("best_average_rank", {"measures": UP}, {"measures": UP + DOWN}, "F1 1.10 (B 1.90)"),
    (
        "loses_only_to",
        {"measure": "f1", "allowed": {"B": ["d0"]}},
        {"measure": "f1", "allowed": {"C": ["d0"]}},
        "B on d0",
    ),
    ("nemenyi_record", {"wins": 1}, {"wins": 2}, "Of 2 comparisons it wins 1 and loses 0"),
    ("nemenyi_places", {"places": {"B": 1, "A": 2, "C": 3}}, {"places": {"C": 2}}, "A 1, B 1, C 0"),
    (
        "first_places",
        {"measures": UP, "at_least": 9},
        {"measures": UP, "at_least": 10},
        "place 1: 9, place 2: 1",
    ),
    ("never_last", {"measures": UP}, {"measures": DOWN}, "none"),
    (
        "beats_by_bonferroni_dunn",
        {"rival": "C", "measures": UP},
        {"rival": "B", "measures": UP},
        "CD = 1.00: F1 1.90",
    ),
    (
        "shares",
        share("significantly better", "nearly all"),
        share("better", "nearly all", on=DATASETS[:4]),
        "9 of 10",
    ),
    (
        "shares",
        share("better", "nearly all", on=DATASETS[:5]),
        share("better", "most", on=DATASETS[:2]),
        "4 of 5",
    ),
    (
        "shares",
        share("better", "some", on=DATASETS[:2]),
        share("not significantly worse", "some", on=["d0"]),
        "1 of 2",
    ),
    (
        "about_equal",
        {"rival": "B", "measure": "f1", "within": 0.11},
        {"rival": "B", "measure": "f1", "within": 0.09},
        "-0.100 on d0",
    ),
    (
        "trains_faster",
        {"rival": "C", "on": "d1", "times": 1.4},
        {"rival": "C", "on": "d1", "times": 1.6},
        "factor of 1.5",
    ),
]


@pytest.mark.parametrize(("check", "true", "false", "evidence"), CASES)
def test_holds_and_does_not(check, true, false, evidence):
    verdict = decide(Claim("", check, true), [results()])
    assert verdict.status == "holds"
    assert evidence in verdict.evidence
    assert decide(Claim("", check, false), [results()]).status == "does not hold"


def test_friedman_rejects_on_ten_data_sets_and_not_on_two():
    claim = Claim("", "friedman_rejects", {"measures": UP})
    assert decide(claim, [results()]).status == "holds"
    assert decide(claim, [results().only(DATASETS[:2])]).status == "does not hold"


def test_every_check_has_a_case():
    assert {case[0] for case in CASES} | {"friedman_rejects"} == set(CHECKS)


def test_missing_results_leave_a_claim_untested_unless_it_may_lack_them():
    partial = [results(without=["d9"])]
    assert decide(Claim("", "never_last", {"measures": UP}), partial).status == "not tested"
    verdict = decide(Claim("", "never_last", {"measures": UP, "may_lack": ["d9"]}), partial)
    assert (verdict.status, "Without d9" in verdict.evidence) == ("holds", True)
