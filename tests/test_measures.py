import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from mlbench.errors import InputError
from mlbench.measures import COLUMNS, MEASURES, Evaluation, evaluate, evaluate_all, measure_name
from tests.toys import parsed

RANKING = ("one_error", "coverage", "ranking_loss", "average_precision")
OUT = math.nan
# The Zhang and Mulan figures are what those programs print; the strict ones are worked by hand.
CASES = [
    ([0.9, 0.2, 0.6, 0.1], [1, 0, 0, 1], 0.5, (0, 3, 0.5, 0.75), (0, 3, 0.5, 0.75), (0, 3, 0.5, 0.75)),
    ([0.5, 0.5, 0.5, 0.5], [1, 0, 0, 0], 0.75, (0, 3, 1, 0.25), (1, 3, 1, 0.25), (1, 3, 1, 0.25)),
    ([0.5, 0.5, 0.5, 0.5], [0, 0, 0, 1], 0.75, (0, 0, 1, 1), (0, 0, 0, 1), (1, 3, 1, 0.25)),
    ([0.8, 0.8, 0.3, 0.3], [1, 0, 1, 0], 0.5, (0, 3, 0.75, 0.5), (1, 3, 0.75, 0.5), (1, 3, 0.75, 0.5)),
    ([0.9, 0.2, 0.6, 0.1], [0, 0, 0, 0], 0.5, (OUT, -1, OUT, OUT), (1, 0, 0, OUT), (OUT, OUT, OUT, OUT)),
    ([0.9, 0.2, 0.6, 0.1], [1, 1, 1, 1], 0.5, (OUT, 3, OUT, OUT), (0, 3, 0, 1), (0, 3, OUT, 1)),
]
seeds = st.integers(0, 2**32 - 1)


def tied_sample(seed):
    random = np.random.default_rng(seed)
    return random.integers(0, 2, (30, 5)), random.integers(0, 4, (30, 5)) / 4, random.integers(0, 2, (30, 5))


@pytest.mark.parametrize(("scores", "truth", "hamming", "zhang", "mulan", "strict"), CASES)
def test_each_convention_on_one_row(scores, truth, hamming, zhang, mulan, strict):
    for convention, expected in {"zhang": zhang, "mulan": mulan, "strict": strict}.items():
        figures = evaluate([truth], [scores], np.array([scores]) >= 0.5, convention)
        np.testing.assert_allclose([figures[name] for name in RANKING], expected, err_msg=convention)
        assert figures["hamming_loss"] == hamming


def test_rows_left_out_shrink_the_divisor():
    scores, truth = np.array([case[0] for case in CASES]), [case[1] for case in CASES]
    figures = evaluate(truth, scores, scores >= 0.5, "zhang")
    assert [figures[name] for name in ("hamming_loss", *RANKING)] == pytest.approx(
        [7 / 12, 0, 11 / 6, 0.8125, 0.625]
    )


def test_coverage_counts_from_zero():
    truth, scores = [[1, 0, 0], [0, 0, 1]], [[0.75, 0.5, 1], [1, 0.2, 0.1]]
    assert evaluate(truth, scores, truth)["coverage"] == 1.5


@given(seeds)
def test_strict_equals_scikit_learn_where_that_counts_the_same_rows(seed):
    truth, scores, predicted = tied_sample(seed)
    mixed = truth.any(axis=1) & ~truth.all(axis=1)
    truth, scores, predicted = truth[mixed], scores[mixed], predicted[mixed]
    precision = metrics.precision_score(truth, predicted, average="samples", zero_division=0)
    recall = metrics.recall_score(truth, predicted, average="samples")
    expected = {
        "hamming_loss": metrics.hamming_loss(truth, predicted),
        "one_error": np.mean(
            [not row[its == its.max()].all() for row, its in zip(truth, scores, strict=True)]
        ),
        "coverage": metrics.coverage_error(truth, scores) - 1,
        "ranking_loss": metrics.label_ranking_loss(truth, scores),
        "average_precision": metrics.label_ranking_average_precision_score(truth, scores),
        "precision": precision,
        "recall": recall,
        "f1": 2 * precision * recall / (precision + recall),
        "macro_f1": metrics.f1_score(truth, predicted, average="macro"),
        "micro_f1": metrics.f1_score(truth, predicted, average="micro"),
        "example_f1": metrics.f1_score(truth, predicted, average="samples"),
        "accuracy": metrics.jaccard_score(truth, predicted, average="samples"),
        "subset_accuracy": metrics.accuracy_score(truth, predicted),
        "macro_auc": metrics.roc_auc_score(truth, scores),
    }
    assert evaluate(truth, scores, predicted) == pytest.approx(expected)


@given(seeds)
def test_strict_ignores_the_order_of_rows_and_labels(seed):
    arrays = tied_sample(seed)
    assert evaluate(*(array[::-1, ::-1] for array in arrays)) == pytest.approx(evaluate(*arrays))


def test_empty_sets_and_a_label_that_never_occurs():
    truth, predicted = [[0, 0, 0], [1, 0, 0], [0, 1, 0]], [[0, 0, 0], [0, 0, 0], [0, 1, 0]]
    figures = evaluate(truth, [[0.1, 0.2, 0], [0.9, 0.3, 0], [0.2, 0.1, 0]], predicted)
    for name in ("precision", "recall", "example_f1", "accuracy"):
        assert figures[name] == pytest.approx(2 / 3)
    assert figures["macro_f1"] == pytest.approx(1 / 3)
    assert figures["macro_auc"] == 0.5


def test_every_measure_is_recorded_in_every_convention():
    assert list(evaluate_all(*tied_sample(0))) == list(COLUMNS)
    assert (len(MEASURES), len(COLUMNS)) == (14, 22)


@pytest.mark.parametrize(
    ("scores", "predicted", "message"),
    [
        ([[np.nan, 0]], [[1, 0]], "NaN"),
        ([[np.inf, 0]], [[1, 0]], "infinity"),
        ([[1], [0]], [[1, 0]], "shape"),
        ([[1, 0]], [[1, -1]], "0 or 1"),
    ],
)
def test_bad_predictions_are_refused(scores, predicted, message):
    with pytest.raises(ValueError, match=message):
        evaluate([[1, 0]], scores, predicted)


def test_the_further_measures_equal_scikit_learns():
    from sklearn.metrics import average_precision_score, coverage_error, ndcg_score, roc_auc_score

    random = np.random.default_rng(0)
    truth, scores = random.random((60, 7)) < 0.3, random.random((60, 7))
    measure = Evaluation(truth, scores, scores > 0.5).measure
    top = np.take_along_axis(truth, np.argsort(-scores, axis=1), axis=1)
    for k in (1, 3, 7, 9):
        assert measure(f"ndcg@{k}") == pytest.approx(ndcg_score(truth, scores, k=k))
        assert measure(f"precision@{k}") == pytest.approx(top[:, :k].sum() / 60 / k)
    some = truth.any(axis=1)
    assert measure("normalised_coverage") == pytest.approx(
        (coverage_error(truth[some], scores[some]) - 1) / 7
    )
    tied = scores.round(1)
    measure = Evaluation(truth, tied, tied > 0.5).measure
    assert measure("micro_auc") == pytest.approx(roc_auc_score(truth, tied, average="micro"))
    assert measure("macro_average_precision") == pytest.approx(average_precision_score(truth, tied))


def test_a_true_label_loses_a_tie_at_the_cut():
    measure = Evaluation([[1, 0, 1, 1]], [[0.5, 0.5, 0.9, 0.5]], [[0] * 4]).measure
    assert [measure(f"precision@{k}") for k in (1, 2, 3, 4)] == [1, 1 / 2, 2 / 3, 3 / 4]
    assert measure("ndcg@2") == pytest.approx(1 / (1 + 1 / np.log2(3)))


@pytest.mark.parametrize("name", ["ndcg", "ndcg@0", "ndcg@K", "ndcg@1.5", "recall@3", "mine.py"])
def test_a_measure_that_cannot_be_meant_is_refused(name):
    with pytest.raises(InputError):
        measure_name(name)


def test_in_mulan_an_empty_label_has_an_f1_of_1():
    truth, scores = [[1, 0, 0], [0, 1, 0]], np.zeros((2, 3))
    found = {each: evaluate(truth, scores, [[1, 0, 0], [0, 0, 0]], each) for each in ("zhang", "mulan")}
    assert [each["macro_f1"] for each in found.values()] == [1 / 3, 2 / 3]
    assert [each["micro_f1"] for each in found.values()] == [2 / 3, 2 / 3]
    assert [evaluate(scores, scores, scores, each)["micro_f1"] for each in found] == [0, 1]


def test_mulans_macro_f1_is_never_the_strict_value(cli, project, inline):
    def exported(*options):
        return parsed(cli("export", *options).stdout)

    table = np.c_[np.arange(20) % 7 + np.arange(20) / 50, np.ones(20), np.zeros(20)]
    np.savetxt("empty.csv", table, "%g", ",", header="x,a,b", comments="")
    cli("run", "--algo", "prior", "--dataset", "empty.csv", "--labels", -2, "--cv", 2)
    report = ("report", "--measure", "macro_f1", "--convention", "mulan")
    assert "1.000 ± 0.000" in cli(*report).stdout
    rows = exported("--convention", "mulan")
    assert {(row["macro_f1"], row["macro_f1_strict"]) for row in rows} == {("1.0", "0.5")}

    # An export of an earlier release has the strict value under the plain name, in every convention.
    earlier = pd.DataFrame(rows).assign(macro_f1="0.5", other_measures="")
    earlier.drop(columns=["macro_f1_strict", "micro_f1_strict"]).to_csv("earlier.csv", index=False)
    pd.DataFrame(rows).to_csv("now.csv", index=False)
    for name, mulans in (("earlier", ""), ("now", "1.0")):
        cli("import", f"{name}.csv", "--results", name)
        assert exported("--results", name)[0]["macro_f1"] == "0.5"
        assert exported("--results", name, "--convention", "mulan")[0]["macro_f1"] == mulans
    assert "no predictions are kept to give macro F1" in cli(*report, "--results", "earlier").stdout
