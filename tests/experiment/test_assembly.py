from pathlib import Path

import pytest

import mlbench
from mlbench.experiment.assembly import assemble
from mlbench.experiment.settings import Options
from mlbench.resources import PAPERS

FILE = """
datasets = ["a.npz", { path = "b.npz", name = "Second" }]
cv = "2x2"
convention = "zhang"

[algorithms.Mine]
use = "mine.py:Ridge"
search = "fast"
grid = { alpha = [10, "2^-1", 1] }
on.second = { alpha = 0.25 }

[algorithms]
"Mine, no prior" = "mine.py:Ridge[alpha=0]"
Prior = {}

[[comparisons]]
title = "Main results"
algorithms = ["Mine", "Prior"]
control = "Mine"

[[comparisons]]
title = "Ablation"
algorithms = ["Mine", "Mine, no prior"]
datasets = ["a.npz"]
cv = 3
"""


def test_a_file_says_it_all_and_its_paths_are_relative_to_it(project, monkeypatch):
    (project / "e.toml").write_text(FILE, encoding="utf-8-sig", newline="\r\n")
    monkeypatch.chdir(project.parent)
    main, ablation = assemble(project / "e.toml", Options()).comparisons
    assert [(cell.data.name, cell.method.label, cell.method.grid) for cell in main.cells()] == [
        ("a", "Mine", {"alpha": (0.5, 1, 10)}),
        ("a", "Prior", {}),
        ("Second", "Mine", {}),
        ("Second", "Prior", {}),
    ]
    assert (main.protocol.cv, main.style.control, main.style.convention) == ("2x2", "Mine", "zhang")
    assert (ablation.protocol.cv, ablation.style.control, len(ablation.datasets)) == ("3", None, 1)


def test_options_add_to_a_file_and_tune_only_what_they_add(project):
    Path("e.toml").write_text(FILE)
    options = Options(["llsf"], ["yeast"], {"search": "grid", "seed": 4})
    for comparison in assemble("e.toml", options).comparisons:
        assert (comparison.datasets[-1].name, comparison.protocol.seed) == ("yeast", 4)
        assert [method.search for method in comparison.methods] == ["fast", "none", "grid"]


def test_run_and_report_follow_the_comparisons(cli, project, inline):
    Path("e.toml").write_text(FILE)
    assert "no results" in cli("report", "e.toml", status=2).stderr
    cli("run", "e.toml", "--algo", "ml-knn")
    report = cli("report", "e.toml").stdout
    assert report.index("## Main results") < report.index("Win/tie/loss") < report.index("## Ablation")
    assert "Min-Ling Zhang" in report
    assert "ML-kNN" not in report
    assert "ML-kNN" in cli("report", "e.toml", "--algo", "ml-knn").stdout
    picked = cli("report", "e.toml", "--algo", "prior", "--dataset", "second").stdout
    assert "Mine" not in picked
    assert "**Second.**" in picked
    Path("mine.py").write_text(Path("mine.py").read_text() + "x = 1")
    assert "Mine on a: stale" in cli("report", "e.toml", status=1).stdout


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("convention", "conventoin", "e.toml: Unknown key 'conventoin'. Did you mean convention?"),
        ("search =", "serch =", "e.toml: algorithms: Mine: Unknown key 'serch'. Did you mean search?"),
        ("control =", "controll =", "comparisons: number 1: Unknown key 'controll'"),
        ('control = "Mine"', 'control = "Nine"', "Unknown control 'Nine'"),
        ('"Mine", "Prior"', '"Mine", "Priors"', "Unknown algorithm 'Priors'"),
        ("on.second", "on.secnod", "Did you mean Second"),
        ("{ alpha = [", "{ alhpa = [", "Did you mean alpha"),
        ('[10, "2^-1", 1]', "[]", "no values for alpha"),
        ('"2x2"', "2x2", "line 3"),
        ('"2x2"', "true", "cv: expected"),
        ('"2x2"', "[" * 2000 + "]" * 2000, "nested too deeply"),
        ("cv = 3", "alpha = 5", "between 0 and 1"),
        ("cv = 3", "#" * 1_000_001, "at most"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_gets_one_line_before_any_training(cli, project, old, new, message):
    Path("e.toml").write_text(FILE.replace(old, new))
    [line] = cli("run", "e.toml", status=2).stderr.splitlines()
    assert message in line
    assert not Path("results").exists()


@pytest.mark.parametrize("paper", [None, *PAPERS])
def test_init_writes_a_file_that_assembles_and_overwrites_nothing(cli, paper):
    arguments = ["init", paper] if paper else ["init"]
    cli(*arguments)
    [path] = Path().iterdir()
    experiment = assemble(path, Options())
    assert experiment.comparisons
    assert experiment.paper is None
    assert "exists already" in cli(*arguments, status=2).stderr


def write_experiment(text):
    Path("e.toml").write_text(f'datasets = ["a.npz"]\ncv = 2\n{text}')


def test_twins_are_refused_and_a_repeat_is_not(cli, project, inline):
    write_experiment('algorithms = ["A=ml-knn", "A=prior"]')
    assert "Two algorithms are called A" in cli("run", "e.toml", status=2).stderr
    write_experiment('algorithms = ["prior", "Prior"]')
    Path("x").mkdir()
    Path("b.npz").rename("x/a.npz")
    assert "Two data sets are called a" in cli("run", "e.toml", "--dataset", "x/a.npz", status=2).stderr
    assert "2 tasks" in cli("run", "e.toml", "--dataset", "./a.npz").stderr


def test_a_grid_in_the_call_wins_over_the_files_search(cli, project):
    write_experiment('search = "none"\nalgorithms = ["prior"]')
    assert "(2 searches" in cli("run", "e.toml", "--algo", "ml-knn", "--grid", "k=1,3", "--dry-run").stdout


ABLATION = """
condition = "hide=0,0.5"
select = "hamming_loss"
search = "grid"
[algorithms]
Part = { use = "chi2+llsf[alpha=0]", tuned_as = "Whole" }
Whole = { use = "chi2+llsf", grid = { alpha = [0.1, 1], beta = [0.01, 0.3, 3], chi2.keep = [2, 5] } }
"""


def test_an_ablation_takes_what_another_search_chose_on_each_split_and_level(cli, project, inline):
    write_experiment(ABLATION)
    assert "8 to run (4 searches" in cli("run", "e.toml").stderr
    rows = mlbench.load_results().set_index(["algorithm", "condition", "fold"])
    assert len({str(chosen) for chosen in rows.loc["Whole"].chosen}) > 1
    for task, whole in rows.loc["Whole"].iterrows():
        part = rows.loc["Part"].loc[task]
        assert part.parameters == whole.parameters | {"alpha": 0}
        assert (part.tuned_as, part.chosen, part.search_seconds) == (whole.search_key, {}, 0)
    assert "Part was not tuned, but took the parameters chosen for Whole" in cli("report").stdout
    write_experiment(ABLATION.replace("0.3, 3", "0.3, 4") + '[[comparisons]]\nalgorithms = ["Part"]')
    assert "4 to run (4 searches" in cli("run", "e.toml").stderr


def test_a_call_can_name_an_ablation(cli, project, inline):
    run = ("run", "--algo", "A=ml-knn", "B=ml-knn[s=9]", "--dataset", "a.npz", "--cv", 2, "--grid", "k=2,3")
    assert "4 to run (2 searches" in cli(*run, "--tuned-as", "B=A").stderr
    rows = mlbench.run(
        {"A": "ml-knn", "B": "ml-knn[s=9]"}, "a.npz", cv=2, grid={"k": [2, 3]}, tuned_as={"B": "A"}
    )
    assert len(rows) == len(mlbench.load_results()) == 4


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('as = "Whole"', 'as = "Hole"', "Did you mean Whole"),
        ('as = "Whole"', 'as = "Part"', "no search of its own"),
        ('as = "Whole"', 'as = "Whole", search = "fast"', "takes the place of a search"),
        ('search = "grid"', 'search = "none"', "no search of its own"),
    ],
)
def test_an_ablation_needs_a_search_to_borrow(cli, project, old, new, message):
    write_experiment(ABLATION.replace(old, new))
    assert message in cli("run", "e.toml", status=2).stderr
