import json
from types import SimpleNamespace

import pytest

from mlbench.cli import main
from tests.data.samples import CSV


def test_list(cli):
    rows = {line.split()[0]: line.split()[1:] for line in cli("datasets", "list").stdout.splitlines()[2:]}
    assert len(rows) == 43
    assert rows["yeast"] == ["2417", "103", "14", "1500/917", "none", "yes"]
    assert rows["mediamill"][-1] == "no"


def test_info_of_yeast(cli):
    figures = json.loads(cli("datasets", "info", "yeast", "--json").stdout)
    assert [figures[key] for key in ("rows", "features", "labels", "distinct_label_sets")] == [
        2417,
        103,
        14,
        198,
    ]
    assert [figures[key] for key in ("cardinality", "density", "imbalance")] == pytest.approx(
        [4.237, 0.303, 7.197], abs=5e-4
    )
    assert "Elisseeff" in cli("datasets", "info", "yeast").stdout


def test_info_warns(cli, saved):
    saved("d.csv", "a,p,never\n?,1,0\n2,0,0\n")
    warnings = cli("datasets", "info", "d.csv", "--labels", "-2").stderr
    for expected in ("never occur: 1 (never)", "without a label: 1", "missing values: 1"):
        assert expected in warnings


def test_info_of_a_pair(cli, saved):
    saved("train.csv", CSV)
    saved("test.csv", CSV)
    assert "4 train, 4 test" in cli("datasets", "info", "train.csv,test.csv", "--labels", "p,q").stdout


@pytest.mark.parametrize(
    "arguments", [("info", "absent.csv"), ("info", "mediamill"), ("fetch",), ("fetch", "x")]
)
def test_refusal_is_one_line(cli, arguments):
    result = cli("datasets", *arguments, status=2)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)


def test_windows_leaves_patterns_alone(saved, tmp_path, monkeypatch, capsys):
    saved("d.csv", "a,tag_p\n5,1\n6,0\n")
    saved("tag_notes.txt", "")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("click.core.os", SimpleNamespace(name="nt", environ={}))
    monkeypatch.setattr("sys.argv", ["mlbench", "datasets", "info", "d.csv", "--labels", "tag_*"])
    main(standalone_mode=False)
    assert "tag_p" in capsys.readouterr().out
