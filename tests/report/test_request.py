"""`mlbench report` on made-up rows, whose right tables are known."""

import math
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from mlbench.store.database import Store
from tests.toys import changed, made_up

STEPS = [0.02, 0.01, 0.03, -0.01, 0.02, 0.04, 0, 0.01, 0.03, 0.02]  # p = 0.0058 plain, 0.035 corrected
BASE = [0.5, 0.6] * 5
AHEAD = [base + step for base, step in zip(BASE, STEPS, strict=True)]


def store(*cells, folder="results"):
    Store(folder).save(row for cell in cells for row in cell)


def line(report, first_cell):
    found = next(text for text in report.splitlines() if text.startswith(f"| {first_cell} "))
    return [cell.strip() for cell in found.strip("|").split("|")][1:]


@pytest.fixture
def report(cli):
    return lambda *arguments: cli("report", "--layout", "measures", "--measure", *arguments).stdout.split(
        "Density"
    )[1]


@pytest.fixture
def two_sets(cli):
    store(made_up("x", "A", AHEAD), made_up("x", "B", BASE), made_up("y", "A", BASE), made_up("y", "B", BASE))


def last_table(text):
    return text[text.index("**", text.index("|\n\n")) :]


def test_marks_bold_and_footer_follow_the_measures_direction(report, two_sets):
    higher, lower = (last_table(report(measure, "--control", "a")) for measure in ("f1", "hamming_loss"))
    assert line(higher, "x") == ["**0.567 ± 0.052**", "0.550 ± 0.053 ●"]
    assert line(lower, "x") == ["0.567 ± 0.052", "**0.550 ± 0.053 ○**"]
    assert line(higher, "y") == ["**0.550 ± 0.053**"] * 2
    assert (line(higher, "Win/tie/loss"), line(lower, "Win/tie/loss")) == (["", "1/1/0"], ["", "0/1/1"])
    assert (line(higher, "Average rank"), line(lower, "Average rank")) == (["1.25", "1.75"], ["1.75", "1.25"])


def test_stacked_layout_with_ranks_and_means_alone(cli, two_sets):
    options = ("--layout", "stacked", "--ranks", "--no-std", "--control", "A")
    text = cli("report", "--measure", "f1", "hamming_loss", *options).stdout
    higher, lower = text.split("*F1 ↑*")[1].split("*Hamming loss ↓*")
    assert line(higher, "x") == ["**0.567 (1)**", "0.550 (2) ●"]
    assert line(lower, "x") == ["0.567 (2)", "**0.550 (1) ○**"]
    assert line(higher, "y") == ["**0.550 (1.5)**"] * 2
    assert line(text.split("Win/tie/loss of A")[1], "B") == ["1/1/0", "0/1/1", "1/2/1"]


@pytest.mark.parametrize(
    ("test", "alpha", "separated"),
    [("t", 0.01, True), ("corrected-t", 0.03, False), ("corrected-t", 0.04, True)],
)
def test_the_test_and_alpha_decide_marks_and_tied_bold(report, two_sets, test, alpha, separated):
    text = last_table(report("f1", "--control", "A", "--bold", "tied", "--test", test, "--alpha", alpha))
    assert line(text, "x")[1] == ("0.550 ± 0.053 ●" if separated else "**0.550 ± 0.053**")
    assert f"α = {alpha}" in text
    assert ("Nadeau" in text) == (test == "corrected-t")


@pytest.mark.parametrize(
    "other", [{"seed": 1}, {"stratify": True}, {"scaling": "standard"}, {"data": "edited"}]
)
def test_rows_from_other_splits_or_data_get_separate_tables(cli, other):
    store(made_up("x", "A", AHEAD), made_up("x", "B", BASE, **other))
    text = cli("report", "--control", "A").stdout
    assert text.count("**x.**") == 2
    assert "●" not in text


def test_a_moved_given_split_is_not_paired(cli):
    store(made_up("x", "A", [0.5], updated="2020"), made_up("x", "B", [0.6], split="other", updated="2021"))
    assert "A on x: ran on other splits" in cli("report").stdout


def test_gaps_show_a_dash_and_their_reason_and_stay_out_of_the_ranks(report, two_sets):
    store(made_up("z", "A", BASE)[:4], made_up("z", "B", BASE), made_up("w", "B", BASE, error="it broke"))
    text = last_table(report("f1"))
    assert line(text, "z")[0] == line(text, "w")[0] == line(text, "w")[1] == "–"
    for reason in (
        "A on z: unfinished (4 of 10 splits)",
        "A on w: not run",
        "10 splits (it broke)",
        "leave out w and z",
    ):
        assert reason in text
    assert line(text, "Average rank") == ["1.25", "1.75"]


def test_the_newest_revision_wins_and_is_not_mixed_with_the_old(report):
    store(
        made_up("x", "B", BASE),
        made_up("x", "A", [0.9] * 10, method="br", revision="2"),
        made_up("x", "A", [0.1] * 10, method="br", revision="1", updated="2030"),
        made_up("y", "A", [0.1] * 10, method="br", revision="1"),
    )
    text = last_table(report("f1"))
    assert (line(text, "x")[0], line(text, "y")[0]) == ("**0.900 ± 0.000**", "–")


def test_one_label_with_two_setups_gives_two_columns(cli):
    searched = {"variant": "v", "setup": "v", "search": "fast", "select": "f1"}
    store(made_up("x", "ml-knn", BASE), made_up("x", "ml-knn", AHEAD, **searched))
    text = cli("report").stdout
    assert line(text, "ML-kNN")[0] == "**0.550 ± 0.053**"
    assert line(text, "ML-kNN (fast search)")[0] == "0.567 ± 0.052"


@pytest.mark.parametrize(
    "cells",
    [
        [("x", "A", BASE)],
        [("x", "A", BASE), ("y", "A", BASE)],
        [("x", "A", [0.5]), ("x", "B", [0.6])],
        [(dataset, algorithm, [0.5, 0.5]) for dataset in "xyz" for algorithm in "ABC"],
        [
            (dataset, algorithm, [value] * 2)
            for dataset in "xy"
            for algorithm, value in (("A", 0.5), ("B", 0.6))
        ],
        [(dataset, algorithm, [math.nan, 0.5]) for dataset in "xy" for algorithm in "AB"],
        [(dataset, algorithm, [math.nan] * 2) for dataset in "xy" for algorithm in "AB"],
    ],
)
@pytest.mark.filterwarnings("error")
def test_degenerate_results_give_no_nan(cli, cells):
    store(*(made_up(*cell) for cell in cells))
    text = cli("report", "--control", "A", "--bold", "tied", "--test", "corrected-t", "--times").stdout
    assert "0.5" in text or "undefined on 2 of 2 splits" in text
    assert not re.search(r"\b(nan|inf)\b", text, re.IGNORECASE)


def test_the_default_test_seldom_separates_equally_good_methods(cli):
    """Each trial is a new sample, on which two nearest-mean rules use two equally telling features."""
    random, n_trials, cells = np.random.default_rng(0), 60, []
    for trial in range(n_trials):
        y = np.arange(100) % 2 == 1
        X = random.normal(y[:, np.newaxis], size=(100, 2))
        hits = []
        for test in (fold for _ in range(10) for fold in random.permutation(100).reshape(5, 20)):
            X_train, y_train = np.delete(X, test, axis=0), np.delete(y, test)
            middle = (X_train[y_train].mean(axis=0) + X_train[~y_train].mean(axis=0)) / 2
            hits.append(((X[test] > middle) == y[test, np.newaxis]).mean(axis=0))
        for name, values in zip("AB", np.transpose(hits).tolist(), strict=True):
            rows = enumerate(made_up(f"trial{trial}", name, values, cv="10x5"))
            cells.append([changed(row, repeat=n // 5 + 1, fold=n % 5 + 1) for n, row in rows])
    store(*cells)

    def share_separated(*options):
        text = cli("report", "--control", "A", "--measure", "f1", *options).stdout
        _, ties, _ = line(text, "Win/tie/loss")[1].split("/")
        return 1 - int(ties) / n_trials

    assert share_separated() < 0.15
    assert share_separated("--test", "t") > 0.4


def test_orders_of_one_split_are_tested_only_on_request(cli):
    for name, value in (("A", 0.501), ("B", 0.5)):
        store(
            [
                changed(row, repeat=row.task.fold, fold=1)
                for row in made_up("x", name, [value] * 3, cv="3xgiven")
            ]
        )
    text = cli("report", "--control", "A", "--measure", "f1").stdout
    assert "●" not in text
    assert "One split allows no paired test" in text
    assert "0.500 ± 0.000 ●" in cli("report", "--control", "A", "--measure", "f1", "--test", "t").stdout


def test_times_are_compared_within_one_machine(cli):
    store(
        made_up("x", "A", BASE, fit_seconds=2.0), made_up("x", "B", BASE, fit_seconds=3.0, machine="another")
    )
    _, first, second = cli("report", "--times").stdout.split("Training time")
    assert (line(first, "x"), line(second, "x")) == (["2.0", "–"], ["–", "3.0"])


def test_unknown_names_and_an_empty_store_are_refused(cli, two_sets):
    for arguments in (
        ["--algo", "C"],
        ["--dataset", "q"],
        ["--control", "C"],
        ["--measure", "f2"],
        ["--alpha", 2],
    ):
        assert len(cli("report", *arguments, status=2).stderr.splitlines()) == 1
    assert "no results" in cli("report", "--results", "empty", status=2).stderr
    assert not Path("empty").exists()


def test_the_same_rows_give_the_same_files_and_they_compile(cli):
    names = ["a_b 5% & #1", "x|y <b> \\z", "=1+1"]
    cells = [
        made_up(f"{dataset} set", name, AHEAD if name == dataset else BASE)
        for dataset in names
        for name in names
    ]
    store(*cells)
    store(*cells[::-1], folder="reversed")
    for folder in ("results", "reversed"):
        cli("report", "--measure", "f1", "--control", names[0], "--results", folder, "--out", f"{folder}/out")
    files = [
        {path.name: path.read_bytes() for path in Path(folder, "out").rglob("*.*")}
        for folder in ("results", "reversed")
    ]
    assert files[0] == files[1]
    assert {"f1.tex", "times.md", "nemenyi-f1.pdf", "bonferroni-dunn-f1.svg", "wilcoxon-holm-f1.png"} <= set(
        files[0]
    )
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("needs pdflatex and pdftotext")
    subprocess.run(
        ["pdflatex", "-halt-on-error", "report.tex"], cwd="results/out", check=True, capture_output=True
    )
    text = subprocess.check_output(["pdftotext", "results/out/report.pdf", "-"], text=True)
    assert all(name in text for name in names)


def test_a_sweep_draws_its_figures_and_stays_out_of_comparisons(cli, project, inline):
    common = ("--algo", "ml-knn", "--dataset", "a.npz", "--cv", 2)
    cli("run", *common)
    before = cli("report").stdout
    curve = cli("sweep", *common, "--vary", "k=10,1,5", "--measure", "hamming_loss").stdout
    assert line(curve, "10")[0].strip("*") == line(before, "ML-kNN")[0]
    cli("sweep", *common, "--vary", "k=1,5", "--vary", "s=2^-1..2^0", "--measure", "f1", "--out", "map")
    assert Path("results/sweep/figures/sweep-a-hamming_loss.pdf").exists()
    assert Path("map/figures/sweep-a-f1.png").exists()
    assert cli("report").stdout == before
    assert "k must be" in cli("sweep", *common, "--vary", "k=0,1", status=2).stderr


def test_the_corrected_test_of_a_hold_out_weighs_test_rows_over_training_rows(cli):
    # The ratio 1/9 gives p = 0.035, as for 10 folds, and 3/7 gives 0.15.
    for share, is_separated in ((0.1, True), (0.3, False)):
        sizes = {"cv": f"10x{share}", "n_test": round(100 * share), "n_train": round(100 - 100 * share)}
        rows = (*made_up("x", "A", AHEAD, **sizes), *made_up("x", "B", BASE, **sizes))
        store([changed(row, repeat=row.task.fold, fold=1) for row in rows], folder=str(share))
        text = cli(
            "report", "--measure", "f1", "--control", "A", "--test", "corrected-t", "--results", share
        ).stdout
        assert ("●" in line(text, "B")[0]) == is_separated


def test_the_sweeps_of_several_algorithms_share_a_plot(cli, project, inline):
    algorithms = ("chi2+ml-knn", "grro+mine.py:Ridge", "ml-knn")
    done = cli(
        "sweep",
        "--algo",
        *algorithms,
        "--dataset",
        "a.npz",
        "--cv",
        2,
        "--vary",
        "keep=2,4,7",
        "--measure",
        "f1",
    )
    assert "keep is 7, but there are 6 features, so all are kept" in done.stderr
    assert line(done.stdout, "7")[0].strip("*") == line(cli("report", "--measure", "f1").stdout, "ML-kNN")[0]
    drawn = Path("results/sweep/figures/sweep-a-f1.svg").read_text(encoding="utf-8")
    assert all(title in drawn for title in ("Chi2+ML-kNN", "GRRO+Ridge", "Number of features"))
    assert Path("results/sweep/README.md").read_text(encoding="utf-8").count("![") == 1
