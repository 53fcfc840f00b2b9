"""Unknown labels in measures and thresholds, and from a file to its report."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import mlbench
from mlbench.errors import InputError
from mlbench.measures import COLUMNS, CONVENTIONS, Evaluation, LabelCounts, evaluate_all
from mlbench.measures.registry import FURTHER_MEASURES
from mlbench.steps.pcut import PCut
from mlbench.steps.rcut import RCut
from mlbench.steps.scut import SCut

pytestmark = pytest.mark.usefixtures("inline")

FURTHER = [name.replace("@K", "@2") for name in FURTHER_MEASURES]
DATA = ("--dataset", "t.csv", "--labels", "a,b,c", "--cv", 2)
MINE = """
import numpy as np

class Plain:
    def __init__(self, cut=0.5):
        self.cut = cut
    def fit(self, X, Y):
        assert np.isnan(Y).any() == hasattr(self, "takes_unknown")
        self.means = np.nanmean(Y, axis=0)
    def predict(self, X):
        return np.tile(self.means > self.cut, (len(X), 1))

class Taker(Plain):
    takes_unknown = True

def gaps(truth, scores, predicted):
    return np.isnan(truth).mean()
gaps.higher_is_better = True
"""


def predictions():
    random = np.random.default_rng(0)
    truth = np.where(random.random((60, 5)) < 0.3, np.nan, random.random((60, 5)) < 0.4)
    truth[0] = truth[:, 4] = np.nan
    scores = random.integers(6, size=truth.shape) / 5
    return truth, scores, scores > 0.5


@pytest.fixture
def table(cli):
    random = np.random.default_rng(0)
    X = random.normal(size=(60, 3))
    Y = np.where(random.random(X.shape) < 0.25, np.nan, X + random.normal(size=X.shape) > 0)
    pd.DataFrame(np.hstack([X, Y]), columns=list("xyzabc")).to_csv("t.csv", index=False)
    Path("mine.py").write_text(MINE)
    return Y


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_a_measure_of_rows_is_the_mean_over_rows_cut_to_their_known_labels(convention):
    truth, scores, predicted = predictions()
    whole, known = Evaluation(truth, scores, predicted), ~np.isnan(truth)
    rows = [
        Evaluation(*([part[i][known[i]]] for part in (truth, scores, predicted)))
        for i in range(60)
        if known[i].any()
    ]
    of_rows = [
        "one_error",
        "coverage",
        "ranking_loss",
        "average_precision",
        "precision",
        "recall",
        "example_f1",
    ]
    for name in [*of_rows, "accuracy", "subset_accuracy", "precision@2", "ndcg@3", "normalised_coverage"]:
        expected = np.nanmean([row.measure(name, convention) for row in rows])
        assert whole.measure(name, convention) == pytest.approx(expected), name


def test_measures_of_labels_and_of_cells_equal_scikit_learn_on_the_known_cells():
    truth, scores, predicted = predictions()
    whole, known = Evaluation(truth, scores, predicted), ~np.isnan(truth)
    for name, measure, output in (
        ("macro_auc", metrics.roc_auc_score, scores),
        ("macro_average_precision", metrics.average_precision_score, scores),
        ("macro_f1", metrics.f1_score, predicted),
    ):
        expected = np.mean([measure(truth[known[:, j], j], output[known[:, j], j]) for j in range(4)])
        assert whole.measure(name) == pytest.approx(expected)
    assert whole.measure("micro_auc") == pytest.approx(metrics.roc_auc_score(truth[known], scores[known]))
    assert whole.measure("micro_f1") == pytest.approx(metrics.f1_score(truth[known], predicted[known]))
    assert whole.measure("hamming_loss") == pytest.approx(np.mean(truth[known] != predicted[known]))


def test_no_measure_reads_an_unknown_cell():
    truth, scores, predicted = predictions()
    gaps = np.isnan(truth)
    first, second = (
        Evaluation(truth, scores, predicted, LabelCounts.of(truth)),
        Evaluation(truth, scores + 3 * gaps, predicted ^ gaps, LabelCounts.of(truth)),
    )
    for measure in [*COLUMNS.values(), *((name, "strict") for name in FURTHER)]:
        assert first.measure(*measure) == second.measure(*measure), measure
    assert np.isnan(list(evaluate_all(truth[:1], scores[:1], predicted[:1]).values())).all()


def test_thresholds_are_those_of_the_known_rows():
    truth, scores, _ = predictions()
    truth, scores, known = truth[:, :1], scores[:, :1] + 0.1 * np.isnan(truth[:, :1]), ~np.isnan(truth[:, 0])
    for step in (SCut, PCut):
        alone = step().fit(truth[known], [(truth[known], scores[known])])
        np.testing.assert_equal(vars(step().fit(truth, [(truth, scores)])), vars(alone))
    assert RCut().fit(np.array([[1, np.nan, 0], [np.nan, 1, 0]]), []).t_ == 2


@pytest.mark.parametrize("algorithm", ["ml-knn", "chi2+br", "mine.py:Plain"])
def test_what_cannot_take_them_is_refused_before_any_training(cli, table, algorithm):
    assert "--unknown-as-zero" in cli("run", "--algo", "prior", algorithm, *DATA, status=2).output
    assert not Path("results/predictions").exists()


def test_from_a_file_to_its_report(cli, table):
    algorithms = ["ml-knn+scut", "br[base=logistic]+pcut", "mine.py:Plain", "mine.py:Taker"]
    cli("run", "--algo", *algorithms, *DATA, "--unknown-as-zero", "--stratify")
    cli("run", "--algo", "Tuned=chi2+ml-knn", *DATA, "--unknown-as-zero", "--stratify", "--grid", "k=2,3")
    rows = mlbench.load_results(measures="micro_auc").query("algorithm == 'ml-knn+scut'")
    tasks = mlbench.load_predictions("ml-knn+scut", "t")
    for task, row in zip(tasks, rows.itertuples(), strict=True):
        np.testing.assert_array_equal(task.truth, table[task.rows])
        known = ~np.isnan(task.truth)
        assert row.hamming_loss == pytest.approx(np.mean(task.truth[known] != task.predicted[known]))
        assert row.micro_auc == pytest.approx(metrics.roc_auc_score(task.truth[known], task.scores[known]))
    report = " ".join(mlbench.make_report(per_label=True, format="html").split())
    assert f"Some labels are unknown ({100 * np.isnan(table).mean():.3g}% in t)" in report
    assert "Plain and Tuned are trained with unknown labels set to 0" in report
    cli("export", "--out", "rows.csv")
    cli("import", "rows.csv", "--results", "other")


def test_a_users_measure_must_say_that_it_takes_them(cli, table):
    run = ("run", "--algo", "prior", *DATA, "--measure", "mine.py:gaps")
    assert "gaps.takes_unknown = True" in cli(*run, status=2).output
    Path("mine.py").write_text(MINE + "gaps.takes_unknown = True\n")
    assert f"{np.isnan(table).mean():.3f}" in cli(*run).output


def test_the_condition_needs_an_algorithm_that_takes_them(cli):
    run = ("run", "--dataset", "yeast", "--cv", 2, "--condition", "unknown=0,0.5", "--algo")
    assert "The condition makes some labels unknown" in cli(*run, "ml-knn", status=2).output
    cli(*run, "prior")
    clean, gappy = (
        mlbench.load_predictions("prior", "yeast", condition=f"unknown={share}")[0] for share in (0, 0.5)
    )
    np.testing.assert_array_equal(clean.truth, gappy.truth)
    assert 0 < np.abs(clean.scores - gappy.scores).max() < 0.06


def test_another_program_gets_nan_and_is_scored_on_the_known_cells(cli, table):
    cli("splits", *DATA, "--format", "csv", "--with-test-labels", "--out", "s")
    for folder in Path("s/t").iterdir():
        assert np.isnan(np.loadtxt(folder / "Y_train.csv", delimiter=",")).any()
        answers = np.nan_to_num(np.loadtxt(folder / "Y_test.csv", delimiter=","), nan=1)
        for name in ("scores", "predictions"):
            np.savetxt(folder / f"{name}.csv", answers, delimiter=",")
    cli("score", "s", "--name", "Mine")
    assert mlbench.load_results()[["subset_accuracy", "macro_auc"]].eq(1).all(axis=None)
    cli("splits", *DATA, "--format", "csv", "--unknown-as-zero", "--out", "z")
    assert "NaN" not in Path("z/t/repeat01-fold01/Y_train.csv").read_text()


def test_a_class_without_scores_cannot_be_tuned_for_a_ranking_measure(table):
    options = {"labels": "a,b,c", "cv": 2, "grid": {"cut": [0.1, 0.5]}}
    with pytest.raises(InputError, match="gives no scores"):
        mlbench.run("mine.py:Taker", "t.csv", **options)
    assert not any(mlbench.run("mine.py:Taker", "t.csv", select="micro_f1", **options).error)


def test_a_model_that_learned_from_known_labels_can_be_saved(table):
    frame = pd.read_csv("t.csv")
    model = mlbench.train(frame, labels="a,b,c", algorithms="auto[partitions=1]", cv=2)
    model.save("m.mlbench")
    pd.testing.assert_frame_equal(mlbench.load_model("m.mlbench").predict(frame), model.predict(frame))
