"""The shipped rows are what today's code gives, and other algorithms join them."""

import json
import re
import shutil
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.io import loadmat, savemat
from scipy.stats import rankdata

from benchmarks import pages, ship, study
from mlbench.algorithms.entry import is_installed
from mlbench.algorithms.registry import ALGORITHMS
from mlbench.data import catalogue
from mlbench.grouping import grouped
from mlbench.report.analysis.asked import results_of
from mlbench.report.benchmark import leaderboard_table
from mlbench.report.figures.leaderboard import rank_against_time
from mlbench.report.figures.style import style
from mlbench.report.page import PAGES
from mlbench.report.setup import _tuning
from mlbench.resources import BUNDLED
from mlbench.runner.execution import debug
from mlbench.runner.plan import make_plan
from mlbench.store.database import Store
from mlbench.store.exchange import read_csv
from mlbench.store.records import Records
from mlbench.studies.benchmark import FURTHER_MEASURES, TIME_LIMIT, Benchmark
from tests.toys import RIDGE, changed, fits, line

FULL, LARGE = Benchmark.of(), Benchmark.of("large")
VARIANTS = {"mlnb-basic", "mlnb-pca", "omkmc-gk-ew", "omkmc-ik-ew", "falt", "falt-ik", "falt-m-ik"}


def keep_only(monkeypatch, *datasets):
    monkeypatch.setattr(Benchmark, "of", lambda suite="full": replace(FULL, datasets=datasets))


@pytest.fixture
def two_sets(monkeypatch, named_set, project, inline):
    names = ["flags", "chd_49"]
    list(map(named_set, names))
    keep_only(monkeypatch, *names)


def entry_of(algorithm):
    return ALGORITHMS.index[algorithm.partition("[")[0]]


def test_the_experiments_follow_their_rules():
    assert {entry_of(name).name for name in FULL.algorithms} == set(ALGORITHMS.index) - VARIANTS
    assert all(catalogue.find(name).rows <= 6500 for name in FULL.datasets)
    assert [len(set(each.datasets)) for each in (FULL, Benchmark.of("small"), LARGE)] == [21, 12, 6]
    for each in (FULL, LARGE):
        assert set(each.settings["all_trials_up_to"]) <= set(each.algorithms) <= set(FULL.algorithms)
    shared = FULL.settings.keys() - {"cv", "all_trials_up_to"}
    assert {key: LARGE.settings[key] for key in shared} == {key: FULL.settings[key] for key in shared}


@pytest.mark.parametrize(
    "benchmark", [FULL, FULL.untuned, LARGE, LARGE.untuned], ids=lambda each: each.folder.name
)
def test_every_shipped_row_has_the_present_revision_and_setup(benchmark):
    installed = [name for name in benchmark.algorithms if is_installed(entry_of(name).extra)]
    [comparison] = benchmark.experiment(installed, benchmark.datasets).comparisons
    results = results_of(comparison, Records(benchmark.shipped))
    counted = {row.key for entry in results.entries.values() for row in entry.rows}
    for row in benchmark.shipped:
        assert row.task.revision == entry_of(row.request.label).revision
        assert row.key in counted or row.request.label not in installed
        assert row.result.error or set(FURTHER_MEASURES) <= row.result.measures.keys()
        assert max(row.result.fit_seconds, row.search.seconds) < TIME_LIMIT
    n_rows = Counter((row.request.dataset, row.request.label) for row in benchmark.shipped)
    cells = product(benchmark.datasets, benchmark.algorithms)
    assert n_rows == dict.fromkeys(cells, benchmark.protocol.n_splits)


def test_some_shipped_cells_are_recomputed(named_set, tmp_path):
    named_set("flags")
    experiment = FULL.experiment(["krr", "br[base=logistic]", "plst", "ridge"], ["flags"])
    by_key = {row.key: row for row in FULL.shipped}
    for row in debug(make_plan(experiment, Store(tmp_path))):
        assert row.search.chosen == by_key[row.key].search.chosen
        assert row.result.measures == pytest.approx(by_key[row.key].result.measures, abs=2e-3)


@pytest.mark.parametrize(("decisions", "column"), [("common", "macro_f1_at_threshold"), ("own", "macro_f1")])
def test_the_large_suite_ranks_by_the_decisions_asked_for(cli, decisions, column):
    options = ("--suite", "large", "--decisions", decisions, "--measure", "macro_f1", "psp@3")
    found = json.loads(cli("benchmark", *options, "--json").stdout)["average_ranks"]
    for measure, held in {"macro_f1": column, "psp@3": "psp@3"}.items():
        lines = [(row.request.dataset, row.request.label, row.result.measures[held]) for row in LARGE.shipped]
        table = pd.DataFrame(lines).pivot(index=0, columns=1, values=2)
        assert found[measure]["PLST"] == pytest.approx(table.rank(axis=1, ascending=False).mean()["plst"])
    assert ("makes its own decisions" in cli("benchmark", *options).stdout) == (decisions == "own")


@pytest.mark.parametrize("own_decisions", [False, True])
def test_a_papers_setup_says_whose_thresholds_count(own_decisions):
    board = LARGE.leaderboard(against=["br", "prior"], own_decisions=own_decisions)
    assert ("cut at one threshold" in str(list(_tuning([board.results])))) != own_decisions


def test_a_methods_defaults_are_ranked_among_its_tuned_rivals():
    def table(benchmark):
        lines = [
            (row.request.dataset, row.request.label, row.result.measures["ranking_loss"])
            for row in benchmark.shipped
        ]
        return pd.DataFrame(lines).pivot(index=0, columns=1, values=2)

    board = LARGE.leaderboard(measures=["ranking_loss"])
    expected = table(LARGE).assign(llsf=table(LARGE.untuned).llsf).rank(axis=1).mean().llsf
    assert board.rank_with_defaults("LLSF") == pytest.approx(expected)
    searches = [row.search for row in LARGE.shipped if row.request.label == "llsf"]
    assert board.edge_share("LLSF") == np.mean([bool(each.on_edge) for each in searches])
    assert (board.trials("Prior"), board.edge_share("Prior")) == ([4], None)


def test_the_leaderboard_needs_no_data_and_has_the_rows_ranks(cli, monkeypatch):
    monkeypatch.setenv("MLBENCH_DATA", "absent")
    board = json.loads(cli("benchmark", "--json", "--measure", "ranking_loss").stdout)
    assert (board["datasets"], board["not_run"]) == (sorted(FULL.datasets), [])
    ranks = []
    for rows in grouped(FULL.shipped, lambda row: row.request.dataset).values():
        columns = grouped(rows, lambda row: row.request.label)
        losses = [
            np.mean([row.result.measures.get("ranking_loss", np.inf) for row in column])
            for column in columns.values()
        ]
        ranks.append(dict(zip(columns, rankdata(np.round(losses, 12)), strict=True))["ml-knn"])
    assert board["average_ranks"]["ranking_loss"]["ML-kNN"] == pytest.approx(np.mean(ranks))
    text = cli("benchmark").stdout
    assert all(word in text for word in ("BOOMER", "vote counts", "Auto†"))
    assert not Path("results").exists()
    assert "rows lack ndcg@7" in cli("benchmark", "--measure", "ndcg@7", status=2).stderr


def test_the_readme_and_the_manual_show_what_the_rows_give():
    """If this fails: make reports."""
    for page, text in pages.texts(FULL.leaderboard()):
        assert page.read_text(encoding="utf-8") == text


def plot_and_its_names(board, paper):
    with style(PAGES[paper]):
        figure = rank_against_time(board)
        figure.draw_without_rendering()
    [plot] = figure.axes
    return plot, {text.get_text(): text.get_window_extent() for text in plot.texts}


@pytest.mark.parametrize("paper", ["article", "a4"])
def test_no_name_in_the_plot_touches_the_front_or_another_name(paper):
    board = FULL.leaderboard()
    plot, boxes = plot_and_its_names(board, paper)
    assert {*board.order[:10], *board.pareto_front()} <= set(boxes)
    assert all(box.count_overlaps(list(boxes.values())) == 1 for box in boxes.values())
    front = plot.transData.transform_path(plot.lines[1].get_path())
    assert len(front) == 2 * len(board.pareto_front()) - 1
    assert not [name for name, box in boxes.items() if front.intersects_bbox(box, filled=False)]


def test_no_name_crosses_the_line_of_a_method_that_was_timed_elsewhere():
    board = replace(FULL.leaderboard(), own=["HOMER"])
    del board.cpu_seconds["HOMER"]
    plot, boxes = plot_and_its_names(board, "article")
    del boxes["HOMER"]
    _, height = plot.transData.transform((1, board.ranks[board.measures[0]].average_ranks["HOMER"]))
    assert len(boxes) > 20
    assert not [name for name, box in boxes.items() if box.containsy(height)]


def test_the_studys_ranks_tie_at_three_decimals_and_put_a_failure_last():
    figures = pd.DataFrame({"a": [0.2001, 0.1], "b": [0.2004, 0.3], "c": [0.5, np.nan]})
    assert study.average_ranks(figures, "hamming_loss").tolist() == [1.25, 1.75, 3]
    assert study.average_ranks(figures, "micro_f1").tolist() == [2.25, 1.75, 2]


def test_every_time_is_over_the_same_data_sets_of_one_machine():
    machines = {"flags": "A", "chd_49": "A", "emotions": "B"}
    benchmark = replace(FULL, datasets=list(machines))
    vars(benchmark)["shipped"] = [
        changed(
            row,
            machine="A" if row.request.label == "ecc" else machines[row.request.dataset],
            search_cpu_seconds=0,
            cpu_seconds={"flags": 1, "chd_49": 3, "emotions": 50}[row.request.dataset],
        )
        for row in benchmark.shipped
    ]
    elsewhere = [
        changed(row, machine="C" if row.request.dataset == "flags" else "A")
        for row in benchmark.shipped
        if row.request.label == "lp"
    ]
    vars(benchmark)["shipped"] = [row for row in benchmark.shipped if row.request.label != "lp"]
    board = benchmark.leaderboard(elsewhere)
    assert board.cpu_seconds == {name: 2 for name in board.order if name != "LP"}
    assert "on the 2 data sets that ran on A;" in leaderboard_table(board).notes[1]


def test_no_method_has_a_place_when_no_data_set_is_ranked():
    own = [row.with_result(measures={}) for row in LARGE.shipped if row.request.label == "plst"]
    own = [replace(row, request=replace(row.request, label="Mine", cell="mine")) for row in own]
    table = leaderboard_table(LARGE.leaderboard(own, against=["br", "prior"]))
    assert [row[0] for row in table.rows] == ["–"] * 3


def test_only_the_users_method_runs_and_the_report_places_it(cli, two_sets):
    Path("mine.py").write_text(RIDGE.replace('"""Least squares."""', "grid = {'alpha': [0.1, 10]}"))
    arguments = ("--algo", "mine.py:Ridge", "--trials", 2, "--measure", "average_precision")
    done = cli("benchmark", *arguments, "--top", 3, "--out", "r", "--figures", "svg")
    assert "6 to run" in done.stderr
    assert fits() == 6 * (2 * 3 + 1)
    ranks = json.loads(cli("benchmark", *arguments, "--json").stdout)["average_ranks"]["average_precision"]
    assert len(ranks) == len(FULL.algorithms) + 1
    place = 1 + sum(rank < ranks["Ridge (yours)"] for rank in ranks.values())
    assert f"Average precision: place {place} of {len(ranks)}" in done.stdout
    assert {"rank-against-time", "win-rates", "nemenyi-average_precision"} <= {
        path.stem for path in Path("r/figures").iterdir()
    }
    assert len(line(Path("r/tables/average_precision.md").read_text(encoding="utf-8"), "flags")) == 3 + 1
    assert Path("r/tables/ranks-by-kind.tex").exists()


def test_a_built_in_method_is_not_run_again_and_a_users_gets_the_common_thresholds(
    cli, two_sets, monkeypatch
):
    keep_only(monkeypatch, "flags")
    Path("mine.py").write_text(RIDGE)
    done = cli("benchmark", "--algo", "mine.py:Ridge", "prior", "--against", "br", "prior", "plst")
    assert "3 reused, 3 to run" in done.stderr
    assert "**Ridge**" in done.stdout and "own decisions count" not in done.stdout
    assert "every method's scores are cut at one threshold" in " ".join(done.stdout.split())


def answer_splits(cli, answer):
    cli("benchmark", "--splits", "s", "--with-test-labels")
    for folder in Path("s").glob("*/*"):
        scores = answer(loadmat(folder / "data.mat"))
        savemat(folder / "result.mat", {"scores": scores, "predictions": 1.0 * (scores > 0.5)})


def test_scores_from_another_language_join(cli, two_sets):
    answer_splits(cli, lambda data: data["Y_test"])
    cli("score", "s", "--name", "Oracle")
    assert "Hamming loss: place 1 of" in cli("benchmark", "--algo", "Oracle").stdout


def test_a_data_set_that_the_users_method_lacks_is_named_and_not_ranked(cli, two_sets):
    answer_splits(cli, lambda data: data["Y_test"])
    for path in Path("s/flags").glob("*/result.mat"):
        path.unlink()
    cli("score", "s", "--name", "Oracle")
    found = json.loads(cli("benchmark", "--algo", "Oracle", "--json").stdout)
    assert (found["datasets"], found["not_run"]) == (["chd_49"], ["flags"])


@pytest.mark.parametrize("measure", ["precision@3", "psp@3"])
def test_scores_from_another_language_are_ranked_on_the_further_measures(cli, two_sets, measure):
    answer_splits(cli, lambda data: np.tile(data["Y_train"].mean(axis=0), (len(data["Y_test"]), 1)))
    join = ("benchmark", "--algo", "Frequency", "--against", "prior", "--measure", measure, "--json")
    cli("score", "s", "--name", "Frequency", "--no-predictions")
    assert f"Frequency lacks {measure} on " in cli(*join, status=2).stderr
    cli("score", "s", "--name", "Frequency")
    found = json.loads(cli(*join).stdout)
    assert found["datasets"] == ["chd_49", "flags"]
    assert found["average_ranks"][measure] == {"Frequency": 1.5, "Prior": 1.5}


def test_chosen_rivals_are_rated_among_themselves(cli):
    found = json.loads(cli("benchmark", "--against", "auto", "br[base=logistic]", "prior", "--json").stdout)
    for measure in ("average_precision", "ranking_loss"):
        elo = found["elo"][measure]
        assert list(elo) == list(found["average_ranks"][measure]) == ["Auto", "BR[base=logistic]", "Prior"]
        assert sorted(elo, key=lambda name: -elo[name][1]) == list(elo)
        assert all(low <= rating <= high for low, rating, high in elo.values())
    assert "ml-knm" in cli("benchmark", "--against", "ml-knm", status=2).stderr


def test_a_study_from_init_runs_only_the_authors_method(cli, two_sets):
    cli("init", "benchmark")
    shutil.copy(BUNDLED / "examples" / "my_method.py", ".")
    rivals, _, own = Path("benchmark.toml").read_text(encoding="utf-8").partition("from here on.")
    text = re.sub(r"datasets = .*", 'datasets = ["flags"]', rivals + own.replace("\n# ", "\n"))
    Path("benchmark.toml").write_text(text, encoding="utf-8")
    assert "21 reused, 18 to run" in cli("run", "benchmark.toml").stderr
    assert "| GLOCAL" in cli("report", "benchmark.toml").stdout


def test_an_interrupted_computation_of_the_rows_keeps_those_that_ended(monkeypatch, project, tmp_path):
    ended = [row for row in FULL.shipped if (row.request.dataset, row.request.label) == ("flags", "prior")]

    def interrupted(experiment, given, on_progress, **_):
        on_progress(ended)
        raise click.exceptions.Exit(130)

    monkeypatch.setattr(ship, "run_missing", interrupted)
    monkeypatch.setattr(Benchmark, "path", lambda self, name: tmp_path / f"{name}.csv")
    assert CliRunner().invoke(ship.main, ["--algo", "prior", "--dataset", "flags"]).exit_code == 130
    assert [row.key for row in read_csv(tmp_path / "flags.csv")] == [row.key for row in ended]


@pytest.mark.parametrize("option", [("--dry-run",), ("--shard", "1/2")])
def test_a_dry_run_and_a_shard_leave_the_rows_alone(monkeypatch, two_sets, tmp_path, option):
    monkeypatch.setattr(Benchmark, "path", lambda self, name: tmp_path / "rows" / f"{name}.csv")
    asked = ["--algo", "prior", "--dataset", "flags"]
    assert CliRunner().invoke(ship.main, [*asked, *option]).exit_code == 0
    assert not (tmp_path / "rows").exists()
    assert CliRunner().invoke(ship.main, asked).exit_code == 0
    assert len(read_csv(tmp_path / "rows" / "flags.csv")) == 3
