"""Kept predictions, the measures that they give later, and what a fault in them costs."""

import errno
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import ndcg_score, precision_recall_fscore_support, roc_auc_score

import mlbench
from mlbench.store.database import Store
from tests.toys import edit, fits, line, parsed, write_table

RUN = ("run", "--algo", "mine.py:Ridge", "--dataset", "t.csv", "--labels", -3, "--cv", 2)
MEASURES = """
def hit_rate(truth, scores, predicted):
    return truth[range(len(truth)), scores.argmax(axis=1)].mean()

def raising(truth, scores, predicted):
    return 1 // 0

def undefined(truth, scores, predicted):
    return float("nan")

def several(truth, scores, predicted):
    return scores.mean(axis=0)

def aimless(truth, scores, predicted):
    return 1

for measure in (hit_rate, raising, undefined, several):
    measure.higher_is_better = True
"""


@pytest.fixture(autouse=True)
def _files(project, inline):
    write_table("t.csv")
    Path("my.py").write_text(MEASURES)


def files():
    return sorted(Path("results/predictions").glob("??/*.npz"))


def test_predictions_give_back_the_rows_figures(cli):
    cli(*RUN)
    data, tasks = mlbench.load("t.csv", -3), mlbench.load_predictions("Ridge", "t")
    assert sorted(np.concatenate([task.rows for task in tasks])) == list(range(40))
    for task, row in zip(tasks, mlbench.load_results().itertuples(), strict=True):
        assert (task.repeat, task.fold, task.scores.dtype) == (row.repeat, row.fold, np.float64)
        np.testing.assert_array_equal(task.truth, data.Y[task.rows])
        for name, value in mlbench.evaluate(task.truth, task.scores, task.predicted).items():
            assert value == getattr(row, name)


def test_one_of_several_runs_must_be_chosen(cli):
    for more in ((), ("--cv", 3), ("--cv", 3, "--condition", "hide=0.5")):
        cli(*RUN, *more)
    with pytest.raises(mlbench.InputError, match="several runs"):
        mlbench.load_predictions("Ridge", "t")
    clean, hidden = (
        mlbench.load_predictions("Ridge", "t.csv", cv=3, condition=each) for each in (None, "hide=0.5")
    )
    assert len(clean) == 3
    assert clean[0].predicted.sum() > hidden[0].predicted.sum()


def test_a_report_gives_new_measures_and_labels_without_training_or_data(cli):
    cli(*RUN)
    Path("t.csv").unlink()
    tasks = mlbench.load_predictions("Ridge", "t")
    report = cli("report", "--measure", "ndcg@2", "my.py:hit_rate", "precision@1", "--per-label").stdout
    ndcg, hits, precision = line(report, "Ridge")
    assert ndcg.startswith(f"{np.mean([ndcg_score(task.truth, task.scores, k=2) for task in tasks]):.3f} ±")
    assert (hits, fits()) == (precision, 2)
    assert "Hit rate ↑" in report
    truth, predicted = (
        np.vstack([getattr(task, name) for task in tasks])[:, 1] for name in ("truth", "predicted")
    )
    *shares, _ = precision_recall_fscore_support(truth, predicted, average="binary")
    auc = np.mean([roc_auc_score(task.truth[:, 1], task.scores[:, 1]) for task in tasks])
    assert line(report, "y") == [str(truth.sum()), *(f"{value:.3f}" for value in (*shares, auc))]


@pytest.mark.parametrize(
    "damage",
    [
        Path.unlink,
        lambda path: path.write_bytes(path.read_bytes()[:99]),
        lambda path: path.write_bytes(files()[1].read_bytes()),
    ],
)
def test_a_missing_or_damaged_file_costs_only_the_measures_that_need_it(cli, damage):
    cli(*RUN)
    damage(path := files()[0])
    report = cli("report", "--measure", "f1", "ndcg@2", "--per-label")
    assert ["±" in cell for cell in line(report.stdout, "Ridge")] == [True, False]
    assert path.name in report.stderr
    with pytest.raises(mlbench.InputError, match=path.name):
        mlbench.load_predictions("Ridge", "t")
    assert "1 to run" in cli(*RUN).stderr
    assert len(mlbench.load_predictions("Ridge", "t")) == 2


def test_without_predictions_a_measure_is_stored_if_the_run_asks_for_it(cli):
    cli(*RUN, "--no-predictions", "--measure", "my.py:hit_rate")
    assert not Path("results/predictions").exists()
    cli("export", "--out", "rows.csv")
    cli("import", "rows.csv", "--results", "other")
    report = ("report", "--measure", "my.py:hit_rate", "ndcg@2", "--results", "other")
    assert ["±" in cell for cell in line(cli(*report).stdout, "Ridge")] == [True, False]
    edit("my.py", "argmax", "argmin")
    assert line(cli(*report).stdout, "Ridge") == ["–", "–"]


def test_too_many_scores_are_not_kept(cli, monkeypatch):
    monkeypatch.setattr("mlbench.store.predictions.MAX_SCORES", 59)
    assert cli(*RUN).stderr.count("predictions are not kept") == 1
    assert not files()


def test_a_full_disk_costs_the_predictions_and_not_the_row(cli, monkeypatch):
    def full(path, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    assert cli(*RUN).stderr.count("No space left on device") == 1
    assert [(row.result.error, row.result.predictions) for row in Store().rows()] == [("", "")] * 2


def test_a_kill_between_file_and_row_loses_nothing_that_had_finished(cli, monkeypatch):
    save = Store.save

    def killed_at_the_second(self, *saved):
        if len(files()) == 2:
            raise KeyboardInterrupt
        save(self, *saved)

    with monkeypatch.context() as patch:
        patch.setattr(Store, "save", killed_at_the_second)
        cli(*RUN, status=130)
    assert "1 already stored, 1 to run" in cli(*RUN).stderr
    assert len(mlbench.load_predictions("Ridge", "t")) == len(files()) == 2


def test_shards_bring_their_predictions(cli):
    for shard in (1, 2):
        cli(*RUN, "--shard", f"{shard}/2", "--results", f"shards/{shard}")
    cli("import", "shards/1", "shards/2")
    assert [task.label_names for task in mlbench.load_predictions("Ridge", "t.csv")] == [("x", "y", "z")] * 2
    assert "stale" not in cli("report").stdout


@pytest.mark.parametrize(
    ("measure", "message"),
    [
        ("raising", "return 1 // 0"),
        ("undefined", "my.py:undefined returned NaN"),
        ("several", "must return one finite number"),
        ("aimless", "aimless.higher_is_better = True"),
        ("hitrat", "Did you mean hit_rate"),
    ],
)
def test_a_faulty_measure_gets_a_clear_error(cli, measure, message):
    assert message in cli(*RUN, "--measure", f"my.py:{measure}", status=2).stderr
    cli(*RUN)
    assert message in cli("report", "--measure", f"my.py:{measure}", status=2).stderr
    status = 2 if measure in ("aimless", "hitrat") else 1
    assert message.split()[-1] in cli(
        *RUN, "--grid", "alpha=1,2", "--select", f"my.py:{measure}", status=status
    ).stderr.replace("ZeroDivisionError", "0")


def test_any_measure_serves_a_search_and_its_code_is_part_of_the_key(cli):
    search = (*RUN, "--grid", "alpha=0.01,1e9", "--select")
    cli(*search, "ndcg@2", "--results", "other")
    assert "tuned for nDCG@2" in cli("report", "--results", "other").stdout
    chosen = []
    for _ in range(2):
        assert "2 to run (2 searches" in cli(*search, "my.py:hit_rate").stderr
        chosen += {row["chosen"] for row in parsed(cli("export").stdout)}
        edit("my.py", "higher_is_better = ", "higher_is_better = not ")
    assert chosen == ['{"alpha": 0.01}', '{"alpha": 1000000000.0}']


def test_python_takes_a_function_for_a_measure():
    def n_predicted(truth, scores, predicted):
        return predicted.sum()

    n_predicted.higher_is_better = False
    rows = mlbench.run("ml-knn", "t.csv", labels=-3, cv=2, measures=[n_predicted, "micro_auc"]).sort_values(
        "fold"
    )
    assert rows.n_predicted.tolist() == [
        task.predicted.sum() for task in mlbench.load_predictions("ml-knn", "t")
    ]
    assert mlbench.load_results(measures="micro_auc").micro_auc.tolist() == rows.micro_auc.tolist()
    assert "N predicted ↓" in mlbench.make_report(measures=n_predicted)


def test_convergence_is_drawn_for_those_that_record_an_objective(cli):
    edit("mine.py", "        return self\n", "        self.objective_ = [3, 2, 1.5]\n        return self\n")
    cli(*RUN, "--algo", "lsml", "prior")
    assert mlbench.load_predictions("Ridge", "t")[0].objective.tolist() == [3, 2, 1.5]
    done = cli("report", "--convergence", "--measure", "f1", "--out", "r", "--figures", "svg")
    assert {path.stem for path in Path("r/figures").iterdir()} == {"convergence-ridge", "convergence-lsml"}
    assert "No convergence is drawn for Prior" in done.stderr
