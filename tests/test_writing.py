"""Every command that writes files replaces only what mlbench wrote."""

import os
import stat
from pathlib import Path

import pytest

import mlbench
from mlbench.errors import InputError
from mlbench.store.database import Store
from mlbench.writing import replacing
from tests.toys import made_up

PREDICT = "predict --algo prior --dataset train.csv --labels -2 --on new.csv --out"
SPLITS = "splits --dataset train.csv --labels -2 --cv 2"
CALLS = {
    "export --out rows.csv": "rows.csv",
    f"{PREDICT} labelled.csv": "labelled.csv",
    f"{PREDICT} labelled.tsv": "labelled.tsv",
    "init --out study.toml": "study.toml",
    "report --measure f1 --figures svg --out o": "o/setup.tex",
    "compare table.csv --higher-is-better --figures svg --out o": "o/report.html",
    f"{SPLITS} --out o": "o/splits.json",
    f"{SPLITS} --format csv --out o": "o/train/repeat01-fold02/X_test.csv",
    "datasets fetch yeast --to o": "o/yeast/yeast.csv",
}


@pytest.fixture(autouse=True)
def inputs(cli):
    Store("results").save(made_up("x", "A", [0.5, 0.6]))
    rows = (f"{i % 5}.5,{i * 7 % 11}.25,{i % 2},{int(i % 3 == 0)}\n" for i in range(12))
    Path("train.csv").write_text("u,v,a,=b\n" + "".join(rows))
    Path("new.csv").write_text("u,v\n1.5,2.25\n")
    Path("table.csv").write_text("data,A,B\nx,1,2\ny,1,3\n")


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def put(name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("id,labels,notes\n")


@pytest.mark.parametrize(("call", "name"), CALLS.items())
def test_a_foreign_file_is_refused_or_with_force_kept(cli, call, name):
    put(name)
    before = everything()
    assert "--force" in cli(*call.split(), status=2).stderr
    assert everything() == before
    cli(*call.split(), "--force")
    assert Path(f"{name}.replaced").read_bytes() == before[Path(name)] != Path(name).read_bytes()
    names = everything().keys()
    cli(*call.split(), status=2 if call.startswith("init") else 0)
    assert everything().keys() == names


@pytest.mark.parametrize(
    ("call", "name"),
    [
        ("sweep --algo ml-knn --dataset yeast --vary k=1,2", "README.md"),
        ("benchmark --suite small --algo prior", "report.tex"),
        ("reproduce lsffsl --only yeast", "folds.csv"),
    ],
)
def test_the_refusal_comes_before_any_training(cli, monkeypatch, call, name):
    monkeypatch.setattr("mlbench.cli.running.run_missing", None)
    put(f"o/{name}")
    assert "is in the way" in cli(*call.split(), "--out", "o", status=2).stderr


@pytest.mark.parametrize("call", ["export --out", PREDICT])
def test_a_table_with_a_column_of_notes_is_the_users(cli, call):
    cli(*call.split(), "out.csv")
    Path("out.csv").write_text(Path("out.csv").read_text().replace("\n", ",note\n"))
    assert "is in the way" in cli(*call.split(), "out.csv", status=2).stderr


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("export --out results/store.sqlite", "result store"),
        ("init --out results/predictions/ab/c.npz", "result store"),
        (f"{PREDICT} train.csv", "one of the inputs"),
        (f"{PREDICT} results/../new.csv", "one of the inputs"),
    ],
)
def test_force_spares_stores_and_inputs(cli, call, cause):
    before = everything()
    assert cause in cli(*call.split(), "--force", status=2).stderr
    assert everything() == before


def test_python_has_force_too():
    put("o/README.md")
    with pytest.raises(InputError, match="is in the way"):
        mlbench.make_report(measures="f1", figures="svg", out="o")
    mlbench.make_report(measures="f1", figures="svg", out="o", force=True)
    assert Path("o/README.md.replaced").exists()


def test_two_writers_of_one_file_do_not_share_a_temporary_name():
    with replacing(Path("a")) as first, replacing(Path("a")) as second:
        first.write_text("first")
        second.write_text("second")
    assert Path("a").read_text() == "first"


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_a_new_file_has_the_usual_permissions_and_an_old_one_keeps_its_own(cli):
    cli("export", "--out", "rows.csv")
    assert Path("rows.csv").stat().st_mode == Path("new.csv").stat().st_mode
    Path("rows.csv").chmod(0o600)
    cli("export", "--out", "rows.csv")
    assert stat.S_IMODE(Path("rows.csv").stat().st_mode) == 0o600
