"""`mlbench algos`."""

import sys

from mlbench.algorithms.registry import ALGORITHMS


def test_every_name_stands_once_under_its_family(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setitem(sys.modules, "xgboost", None)
    output, found = cli("algos").output, []
    for heading, *lines in map(str.splitlines, output.split("\n\n")):
        found += [(line.split()[0], heading) for line in lines if line[:2] == "  " and line[2] != " "]
    assert sorted(pair for pair in found if pair[0] in ALGORITHMS.index) == [
        (n, e.family) for n, e in ALGORITHMS.index.items()
    ]
    assert max(map(len, output.splitlines())) <= 80
    assert "mlbench[xgboost]" in output


def test_details_need_no_extra_and_show_the_grid(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    assert 'pip install "mlbench[xgboost]"' in cli("algos", "xgboost").output
    assert "k: 3, 5, 10, 15" in cli("algos", "mlfc").output
