"""One name never mixes two contents, and one content is never counted twice."""

import shutil
from pathlib import Path

import pytest

import mlbench
from mlbench.store.database import Store
from tests.toys import RIDGE, edit, fits, line, made_up, parsed, write_table

COMMON = ("--labels", -3, "--cv", 2)


@pytest.fixture
def run(cli, project, inline):
    return lambda algorithm, *datasets: cli(
        "run", "--algo", *algorithm.split(), "--dataset", *datasets, *COMMON
    )


def figure(output, first_cell):
    return next(
        cell.strip("*")
        for cell in line(output.stdout[output.stdout.index("Hamming loss ↓") :], first_cell)
        if "±" in cell
    )


def test_files_of_one_name_stay_apart(cli, run):
    write_table("a/train.csv", 1)
    write_table("b/train.csv", 2)
    own = {folder: figure(run("ml-knn", f"{folder}/train.csv"), "train") for folder in "ab"}
    assert own["a"] != own["b"]
    for folder in "ab":
        assert figure(cli("report", "--dataset", f"{folder}/train.csv"), "ML-kNN") == own[folder]
        assert figure(cli("report"), f"train ({folder}/train.csv)") == own[folder]
        assert mlbench.load_predictions("ml-knn", f"{folder}/train.csv")[0].label_names == ("x", "y", "z")
    assert mlbench.load_results().dataset.nunique() == 2
    write_table("c/train.csv", 3)
    cli("report", "--dataset", "c/train.csv", status=2)


def test_classes_of_one_name_stay_apart(cli, run):
    own = {}
    for folder, code in (("a", RIDGE), ("b", RIDGE.replace("2 * Y - 1", "1 - 2 * Y"))):
        Path(folder).mkdir()
        Path(folder, "m.py").write_text(code)
        own[folder] = figure(run(f"{folder}/m.py:Ridge", "a.npz"), "a")
    for folder in "ab":
        report = cli("report", "--algo", f"{folder}/m.py:Ridge")
        assert figure(report, f"Ridge ({folder}/m.py)") == own[folder]
        assert own["a" if folder == "b" else "b"] not in report.stdout


def test_a_copy_is_one_data_set(cli, run):
    shutil.copy("a.npz", "copy.npz")
    run("prior", "a.npz", "b.npz")
    run("ml-knn", "copy.npz", "b.npz")
    report = cli("report").stdout
    assert "on 2 data sets" in report
    assert "a is the same data as copy" in report
    assert "not run" not in report
    assert len(parsed(cli("export").stdout)) == 8
    assert "ML-kNN" in cli("report", "--dataset", "a").stdout
    Path("e.toml").write_text(
        'datasets = ["a.npz", "b.npz", "copy.npz"]\ncv = 2\nalgorithms = ["prior", "ml-knn"]'
    )
    report = cli("report", "e.toml").stdout
    assert "on 2 data sets" in report
    assert "copy is the same data as a" in report


def test_a_new_label_takes_over_the_whole_column(cli, run):
    run("Old=ml-knn prior", "a.npz", "b.npz")
    run("New=ml-knn", "a.npz")
    report = cli("report", "--measure", "f1").stdout
    assert line(report[report.index("F1 ↑") :], "Data set") == ["New", "Prior"]
    assert "Average rank" in report
    assert set(mlbench.load_results().algorithm) == {"New", "prior"}


def test_labels_requested_together_each_keep_their_column(cli, run):
    run("A=mine.py:Ridge B=mine.py:Ridge", "a.npz")
    assert fits() == 2
    assert figure(cli("report"), "A") == figure(cli("report"), "B")


def test_a_whole_number_is_one_task_however_it_is_spelt(cli, run):
    run("ml-knn[s=1]", "a.npz")
    assert "0 to run" in run("ml-knn[s=1.0]", "a.npz").stderr
    assert "(2 fits)" in run("A=ml-knn[s=2] B=ml-knn[s=2.0]", "a.npz").stderr
    for values in ("1,2", "1.0,2,2.0"):
        done = cli("run", "--algo", "ml-knn", "--dataset", "a.npz", *COMMON, "--grid", f"s={values}").stderr
    assert "0 to run" in done
    # To the user's class, as to scikit-learn's max_features, 1 and 1.0 may differ.
    assert "(4 fits)" in run("A=mine.py:Ridge[alpha=1] B=mine.py:Ridge[alpha=1.0]", "a.npz").stderr


def test_a_moved_given_split_is_stale(cli, project, inline):
    write_table("all.csv")
    head, *rows = Path("all.csv").read_text().splitlines(True)

    def cut(n_train):
        Path("train.csv").write_text("".join([head, *rows[:n_train]]))
        Path("test.csv").write_text("".join([head, *rows[n_train:]]))

    Path("e.toml").write_text(
        'datasets = ["train.csv,test.csv"]\nlabels = -3\ncv = "given"\nalgorithms = ["prior"]'
    )
    cut(30)
    cli("run", "e.toml")
    cut(25)
    assert (
        "stale (train.csv and test.csv have changed since it ran)" in cli("report", "e.toml", status=1).stdout
    )


def test_own_data_does_not_pass_for_a_catalogue_set(cli, project, inline):
    write_table("emotions.csv")
    cli("run", "--algo", "prior", "--dataset", "emotions.csv", *COMMON)
    Path("e.toml").write_text('datasets = ["emotions"]\ncv = 2\nalgorithms = ["prior"]')
    assert "has no results of" in cli("report", "e.toml", status=2).stderr


def test_a_stale_message_names_the_file(cli, project, inline):
    Path("e.toml").write_text('datasets = ["a.npz"]\ncv = 2\nalgorithms = ["mine.py:Ridge"]')
    cli("run", "e.toml")
    edit("mine.py", "0.05", "0.06")
    assert "stale (mine.py has changed since it ran)" in cli("report", "e.toml", status=1).stdout


@pytest.mark.parametrize(("revision", "name"), [("1", "br"), ("2 mlsmote 1", "mlsmote")])
def test_rows_of_an_earlier_revision_are_stale(cli, revision, name):
    Store().save(made_up("x", "A", [0.5, 0.6], method="br", revision=revision))
    assert f"stale ({name} has been revised" in cli("report").stdout


def test_data_that_is_changed_in_place_is_run_again(project, inline):
    data = mlbench.load("a.npz")
    before = mlbench.run("ml-knn", data, cv=2)
    data.X[:, :5] = 0
    assert mlbench.run("ml-knn", data, cv=2).hamming_loss.tolist() != before.hamming_loss.tolist()


@pytest.mark.parametrize(
    ("missing", "ranks"), [("drop", ["1.00", "2.00", "3.00"]), ("last", ["1.50", "2.17", "2.33"])]
)
def test_a_failure_drops_its_data_set_or_ranks_last(cli, missing, ranks):
    for dataset in "wxyz":
        for algorithm, value in (("A", 0.9), ("B", 0.5), ("C", 0.1)):
            failed = dataset == "z" and algorithm != "C"
            if (dataset, algorithm) != ("w", "C"):
                Store().save(made_up(dataset, algorithm, [value] * 2, error="it broke" * failed))
    report = cli("report", "--measure", "f1", "--missing", missing).stdout
    assert line(report, "Average rank") == ranks
    assert ("--missing last" in report) == (missing == "drop")
    assert f"The ranks leave out w{' and z' * (missing == 'drop')}." in report


def test_the_report_says_how_to_rank_without_a_failing_method(cli):
    for dataset in "xyz":
        for algorithm in ("A", "B b", "C"):
            Store().save(
                made_up(dataset, algorithm, [0.5] * 2, error="it broke" * (dataset + algorithm == "zC"))
            )
    assert "--algo A 'B b'" in cli("report").stdout
