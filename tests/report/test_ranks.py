import json

import numpy as np
import pandas as pd
import pytest

from mlbench.errors import InputError
from mlbench.report.document import Document
from mlbench.report.figures.ranks import diagram
from mlbench.report.ranks import compare
from mlbench.report.render import standalone, to_markdown
from mlbench.report.tables.ranks import friedman_table


def staircase(datasets, algorithms="ABCD"):
    return pd.DataFrame(np.tile(-np.arange(len(algorithms)), (datasets, 1)), columns=list(algorithms))


@pytest.fixture
def demsar(shared):
    return pd.read_csv(shared("reference/demsar2006.csv"), index_col=0)


def test_demsars_example(demsar):
    result = compare(demsar, higher_is_better=True, control="c4.5")
    figures = result.as_dict()
    keys = ["friedman_chi2", "friedman_f", "p_value", "critical_f", "nemenyi_cd", "bonferroni_dunn_cd"]
    expected = [9.857143, 3.986667, 0.014352, 2.845068, 1.253559, 1.168143]
    assert [figures[key] for key in keys] == pytest.approx(expected, abs=1e-6)
    assert list(result.average_ranks.values()) == pytest.approx([3.142857, 2, 2.928571, 1.928571], abs=1e-6)
    pair = result.pairs["C4.5+m", "C4.5"]
    assert (pair.r_plus, pair.r_minus) == (93, 12)
    assert (pair.p_value, pair.adjusted_p_value) == pytest.approx((0.0078125, 0.046875))
    pair = result.pairs["C4.5+m+cf", "C4.5"]
    assert (pair.p_value, pair.adjusted_p_value) == pytest.approx((0.011230, 0.056152), abs=1e-6)


def test_against_a_control_holm_runs_over_its_rivals_alone(demsar):
    result = compare(demsar, higher_is_better=True, control="C4.5")
    assert list(result.against_control) == ["C4.5+m", "C4.5+cf", "C4.5+m+cf"]
    assert vars(result.against_control["C4.5+m"]) in result.as_dict()["wilcoxon_control"]
    lines = to_markdown.table(result.blocks()[-1]).replace(" ", "").splitlines()
    assert "|C4.5+m|12.0|93.0|0.0078|**0.0234**|" in lines


def by_different_margins(datasets, algorithms):
    return staircase(datasets, algorithms).mul(np.arange(1, datasets + 1), axis=0)


def test_five_wins_of_five_are_not_significant_and_could_not_be():
    result = compare(by_different_margins(5, "AB"), higher_is_better=True)
    assert result.pairs["A", "B"].p_value == 0.0625
    assert not result.differ("A", "B", "wilcoxon-holm")
    assert "no pair can differ" in result.warnings[-1]
    assert result.warnings[-1].endswith("is 0.0625. It takes at least 6 data sets.")


def test_six_algorithms_in_one_order_on_eleven_data_sets_all_differ():
    result = compare(by_different_margins(11, "ABCDEF"), higher_is_better=True)
    assert [pair.adjusted_p_value for pair in result.pairs.values()] == pytest.approx(
        [0.01465] * 15, abs=5e-6
    )
    assert not result.groups("wilcoxon-holm")
    assert not result.warnings


@pytest.mark.parametrize("datasets", [7, 8, 9, 10])
def test_the_warning_of_too_few_data_sets_comes_just_where_nothing_can_differ(datasets):
    result = compare(by_different_margins(datasets, "ABCDEF"), higher_is_better=True, control="A")
    warned = " ".join(result.warnings)
    assert ("no pair can differ" in warned) != result.differ("A", "F", "wilcoxon-holm")
    assert ("no rival can differ" in warned) == (result.against_control["F"].adjusted_p_value >= 0.05)


def test_demsars_example_with_the_papers_tie_broken(demsar):
    demsar.loc["voting", "C4.5+cf"] = 0.9751
    result = compare(demsar, higher_is_better=True).friedman
    assert (result.chi2, result.f, result.p_value) == pytest.approx((9.278571, 3.686313, 0.019823), abs=1e-6)


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        ("hamming_loss", [4.4545, 6, 3.1364, 3.4091, 2.5909, 1.4091]),
        ("one_error", [4.9091, 5.9091, 3.4545, 3.1818, 2.4091, 1.1364]),
        ("ranking_loss", [3.0909, 3.6818, 4.3636, 4.7727, 3.3636, 1.7273]),
        ("average_precision", [4.9091, 6, 3.4545, 3.3182, 2.2273, 1.0909]),
    ],
)
def test_ranks_of_the_lsffsl_paper(shared, measure, expected):
    rows = pd.read_csv(shared("reference/published.csv"))
    rows = rows[rows.source.str.startswith("Cheng") & (rows.measure == measure)]
    table = rows.pivot(index="dataset", columns="method", values="mean")[rows.method.unique()]
    result = compare(table, higher_is_better=measure == "average_precision")
    assert list(result.average_ranks.values()) == pytest.approx(expected, abs=5e-5)
    assert round(result.nemenyi_cd, 3) == 2.273


def test_negating_the_measure_and_its_direction_changes_nothing():
    table = pd.DataFrame(np.random.default_rng(0).random((12, 5)).round(1) + np.arange(5) / 5)
    up = compare(table, higher_is_better=True, control="0")
    down = compare(-table, higher_is_better=False, control="0")
    assert up == down
    assert [diagram(up, test) for test in up.tests] == [diagram(down, test) for test in down.tests]


def test_four_by_four_runs_and_warns():
    result = compare(staircase(4), higher_is_better=True)
    assert round(result.nemenyi_cd, 3) == 2.345
    assert "little power" in result.warnings[0]
    assert not compare(staircase(10), higher_is_better=True).warnings


def test_sentences_state_the_groups():
    result = compare(staircase(10), higher_is_better=True, control="B")
    _, nemenyi, dunn, wilcoxon = result.sentences()
    assert nemenyi.endswith("within {A, B}; {B, C}; {C, D}.")
    assert dunn.endswith("finds B better than D; not separated from A and C.")
    assert "separates each algorithm" in wilcoxon
    assert [result.beats("A", "B", "wilcoxon-holm"), result.beats("B", "A", "wilcoxon-holm")] == [True, False]


def test_diagram_says_when_friedman_does_not_reject():
    assert "does not reject" in diagram(compare(staircase(3, "AB"), higher_is_better=True)).note
    assert not diagram(compare(staircase(10), higher_is_better=True)).note


def test_incomplete_data_sets_are_left_out_and_named():
    table = staircase(8).astype(float).rename(index={0: "yeast"})
    table.loc["yeast", "A"] = np.nan
    result = compare(table, higher_is_better=True)
    assert (len(result.datasets), result.left_out, result.average_ranks["A"]) == (7, {"yeast": ("A",)}, 1)
    assert "yeast (no figure for A)" in to_markdown.table(friedman_table({"F1": result}))


@pytest.mark.parametrize(
    "table",
    [staircase(1), staircase(5, "A"), staircase(5) * 0, staircase(2) * np.nan],
    ids=["one data set", "one algorithm", "all ties", "no complete data set"],
)
def test_degenerate_tables_show_no_nan_and_no_difference(table):
    result = compare(table, higher_is_better=True, control="A")
    text = standalone(Document("", [*result.blocks(), friedman_table({"F1": result})]))
    assert "nan" not in (text + json.dumps(result.as_dict(), allow_nan=False)).lower()
    assert not any(result.differ("A", other) for other in table)
    assert result.figure().draw().get_figwidth() > 3


def test_unknown_control():
    with pytest.raises(InputError, match="Unknown control"):
        compare(staircase(3), higher_is_better=True, control="Z")
