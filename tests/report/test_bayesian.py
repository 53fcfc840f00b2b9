"""`--rope` in each command. The figures are the check values of tests/stats/test_bayesian.py."""

import json
from itertools import pairwise
from pathlib import Path

import pytest

import mlbench
from mlbench.store.database import Store
from tests.stats.test_bayesian import DATASETS, FOLDS
from tests.toys import line, made_up


@pytest.mark.parametrize(("way", "better", "worse"), [("higher", 0.5732, 0.0206), ("lower", 0.0206, 0.5732)])
def test_compare_gives_the_chances_of_the_control(cli, way, better, worse):
    Path("t.csv").write_text(
        "data,A,B\n" + "".join(f"d{n},0.5,{0.5 + d:.3f}\n" for n, d in enumerate(DATASETS))
    )
    command = ("compare", "t.csv", f"--{way}-is-better", "--control", "B", "--json")
    found = json.loads(cli(*command, "--rope", 0.01).stdout)["bayesian"]
    assert found == {"A": pytest.approx({"better": better, "equal": 0.4062, "worse": worse}, abs=0.01)}
    assert "bayesian" not in cli(*command).stdout
    assert "rope" in cli(*command, "--rope", -1, status=2).stderr


def test_one_data_set_gets_the_correlated_t_test_and_a_loss_is_turned_round(cli):
    Store("results").save([*made_up("x", "A", [0.5] * 10), *made_up("x", "B", [0.5 + d for d in FOLDS])])
    command = ("report", "--control", "B", "--rope", 0.01, "--measure", "f1", "hamming_loss")
    cli(*command, "--out", "out", "--figures", "pdf")
    gain, loss = Path("out/tables/bayesian.md").read_text("utf-8").split("Hamming loss")
    assert (line(gain, "A"), line(loss, "A")) == (["0.833", "0.166", "0.002"], ["0.002", "0.166", "0.833"])
    assert Path("out/figures/bayesian-f1.pdf").exists()
    assert "corani2015bayesian" in Path("out/references.bib").read_text()
    only_f1 = mlbench.make_report(measures=["f1", "hamming_loss"], rope={"F1": 0.01})
    assert "the probability that B is better than A is 0.83" in only_f1
    assert "Hamming loss, rope" not in only_f1


def test_many_data_sets_get_the_signed_rank_test_and_a_sentence(cli):
    for n, d in enumerate(DATASETS):
        for name, value in {"Ours": 0.5, "Weak": 0.3, "Twin": 0.501, "Close": 0.5 + d}.items():
            Store("results").save(made_up(f"d{n}", name, [value] * 2))
    assert (
        "Ours is, with a probability of at least 0.95, better than Weak; practically equal to Twin. "
        "Against Close the data do not decide."
    ) in cli("report", "--control", "Ours", "--rope", 0.01, "--measure", "f1").stdout


def test_a_given_split_gets_a_notice_and_no_test(cli):
    Store("results").save([*made_up("x", "A", [0.5]), *made_up("x", "B", [0.6])])
    printed = cli("report", "--rope", 0.01).stdout
    assert "The Bayesian tests need" in printed
    assert "Equal" not in printed


def test_the_benchmark_compares_neighbours(cli):
    found = json.loads(cli("benchmark", "--suite", "small", "--rope", 0.01, "--json").stdout)
    order = list(found["average_ranks"]["average_precision"])
    assert [(pair["first"], pair["second"]) for pair in found["bayesian_pairs"]] == list(pairwise(order))
    assert order[-1] == "Prior" and found["bayesian_pairs"][-1]["better"] > 0.5
    far_apart = cli("benchmark", "--suite", "small", "--against", "br", "prior", "--rope", 0.01, "--json")
    [pair] = json.loads(far_apart.stdout)["bayesian_pairs"]
    assert pair["second"] == "Prior" and pair["better"] > 0.95
