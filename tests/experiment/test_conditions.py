from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

import mlbench
from mlbench.data.conditions import training_part
from mlbench.spec.protocol import Condition, Protocol
from mlbench.studies.quick import generated
from tests.toys import fits, line, parsed, write_table

DATA = generated("d", 2000, 2, 6)
TRAIN = np.arange(2000)[::-1][:1500]


def under(text, seed=0, train=TRAIN):
    return training_part(DATA, train, Protocol(seed=seed).under(Condition.parse(text)))


def test_hidden_labels_nest_and_depend_on_the_row_and_seed_alone():
    levels = [under(f"hide={share}").Y for share in (0, 0.2, 0.4, 1)]
    assert all((fewer <= more).all() for more, fewer in pairwise(levels))
    assert [1 - Y.sum() / levels[0].sum() for Y in levels] == pytest.approx([0, 0.2, 0.4, 1], abs=0.02)
    assert 1 - levels[2].sum(axis=0) / levels[0].sum(axis=0) == pytest.approx([0.4] * 6, abs=0.06)
    np.testing.assert_array_equal(under("hide=0.4", train=TRAIN[5::7]).Y, levels[2][5::7])
    assert (levels[2] != under("hide=0.4", seed=1).Y).any()


def test_false_labels_nest_and_fill_what_room_there_is():
    clean, *levels = (under(f"add={n}").Y for n in (0, 1, 2, 9))
    assert all((fewer <= more).all() for fewer, more in pairwise([clean, *levels]))
    for n, Y in zip((1, 2, 9), levels, strict=True):
        np.testing.assert_array_equal(Y.sum(axis=1), np.minimum(clean.sum(axis=1) + n, 6))
    assert np.ptp((levels[0] - clean).sum(axis=0)) < 100


def test_kept_rows_nest_and_keep_their_order():
    number = {value: place for place, value in enumerate(DATA.X[TRAIN, 0])}
    few, more = ([number[value] for value in under(f"train={share}").X[:, 0]] for share in (0.1, 0.5))
    assert (len(few), len(more), few) == (150, 750, sorted(set(few) & set(more)))


def test_draws_are_the_same_in_every_release():
    ones = mlbench.Dataset("ones", np.ones((4, 1)), np.ones((4, 6)))
    Y = training_part(ones, np.arange(4), Protocol().under(Condition("hide", 0.3))).Y
    assert np.flatnonzero(Y == 0).tolist() == [2, 4, 7, 9, 11, 15, 17, 20, 22]


RUN = ("run", "--algo", "mine.py:Ridge", "ml-knn", "--dataset", "a.npz", "b.npz", "--cv", 2)


def test_levels_are_stored_resumed_ranked_and_drawn(cli, project, inline):
    cli(*RUN)
    assert "8 already stored, 16 to run" in cli(*RUN, "--condition", "hide=0,0.3,0.6").stderr
    assert "0 to run" in cli(*RUN, "--condition", "hide=60%").stderr
    assert {row["condition"] for row in parsed(cli("export").stdout)} == {"", "hide=0.3", "hide=0.6"}
    cli("report", "--condition", "hide=0,0.3,0.6", "--measure", "recall", "--out", "r", "--figures", "svg")
    table = Path("r/tables/recall.md").read_text(encoding="utf-8")
    rows = [
        [cell.strip(" *") for cell in text.split("|")[1:-1]]
        for text in table.splitlines()
        if text.startswith("| ")
    ]
    assert [row[:2] for row in rows[1:]] == [
        [name, level] for name in ("a", "b", "Average rank") for level in ("0", "0.3", "0.6")
    ]
    recalls = (
        mlbench.load_results()
        .query("dataset == 'b' and algorithm == 'Ridge'")
        .groupby("condition")
        .recall.mean()
    )
    assert [row[3][:5] for row in rows[4:7]] == [f"{value:.3f}" for value in recalls]
    assert any(Path("r/figures").glob("*levels-recall.svg"))
    assert len(list(Path("r/tables").glob("*hide-*-friedman.md"))) == 3


def test_each_level_has_its_own_search(cli, project, inline):
    assert (
        "(4 searches"
        in cli(
            *RUN[:3], "--dataset", "a.npz", "--cv", 2, "--grid", "alpha=1,2", "--condition", "add=1,2"
        ).stderr
    )


@pytest.mark.parametrize("condition", ['"train=0.5,1"', "{ train = [0.5, 1] }", '["train=1", "train=0.5"]'])
def test_a_file_gives_levels_in_any_form(cli, project, inline, condition):
    Path("e.toml").write_text(
        f'datasets = ["a.npz"]\ncv = 0.25\nalgorithms = ["prior"]\ncondition = {condition}'
    )
    cli("run", "e.toml")
    assert [(row["n_train"], row["n_test"]) for row in parsed(cli("export").stdout)] == [
        ("45", "15"),
        ("22", "15"),
    ]
    assert "with fewer training rows" in cli("report", "e.toml").stdout


def test_candidates_are_trained_on_and_are_part_of_the_key(cli, project, inline):
    data, losses = generated("d", 40, 3, 3), []
    for candidates in (data.Y, np.ones_like(data.Y)):
        savemat("p.mat", {"data": data.X, "target": data.Y.T, "partial_labels": candidates.T})
        losses.append(mlbench.run("mine.py:Ridge", "p.mat", cv=2, condition="candidates").hamming_loss.mean())
    assert losses == [
        mlbench.run("mine.py:Ridge", "p.mat", cv=2).hamming_loss.mean(),
        pytest.approx(1 - data.Y.mean()),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--condition", "hide=1.5"], "a share from 0 to 1, not 1.5"),
        (["--condition", "hide=nan"], "a share from 0 to 1"),
        (["--condition", "train=0"], "above 0"),
        (["--condition", "train=0.001"], "keeps none"),
        (["--condition", "add=0.5"], "whole number"),
        (["--condition", "hide"], "needs its levels"),
        (["--condition", "hid=0.2"], "Did you mean hide"),
        (["--condition", "hide=0.2", "--condition", "add=1"], "one kind of condition"),
        (["--condition", "candidates"], "t has no candidate labels"),
        (["--cv", "1.5"], "between 0 and 1"),
        (["--cv", "-0.3"], "between 0 and 1"),
        (["--cv", "0.001"], "too few to test"),
        (["--groups", "site", "--cv", 3], "t has 2 groups, too few for 3 folds"),
        (["--groups", "site", "--cv", 2, "--grid", "alpha=1,2"], "has one group"),
        (["--groups", "sight"], "site"),
    ],
)
def test_bad_input_is_refused_before_any_training(cli, project, arguments, message):
    write_table("t.csv", site=["north", "south"] * 20)
    assert (
        message
        in cli(
            "run", "--algo", "mine.py:Ridge", "--dataset", "t.csv", "--labels", -3, *arguments, status=2
        ).stderr
    )
    assert fits() == 0


def test_groups_leave_the_features_and_their_runs_stay_apart_from_others(cli, project, inline):
    write_table("t.csv", patient=np.arange(40) // 4)
    run = ("run", "--algo", "prior", "--dataset", "t.csv", "--labels", -3, "--cv", 5)
    cli(*run, "--groups", "patient")
    assert all(len(set(task.rows // 4)) == 2 for task in mlbench.load_predictions("prior", "t"))
    report = cli("report").stdout
    assert line(report, "t")[1] == "4"
    assert "Rows with the same patient are never divided" in report
    assert "0 to run" in cli(*run).stderr
    assert "5 to run" in cli(*run, "--groups", "none").stderr
    assert len(parsed(cli("export").stdout)) == 10
