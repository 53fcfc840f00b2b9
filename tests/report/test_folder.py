"""`--out` replaces and removes only what mlbench wrote."""

import json
from pathlib import Path

import pytest

from mlbench.errors import InputError
from mlbench.report.document import Document, Figure
from mlbench.report.figures.style import new_figure
from mlbench.report.render import write_document
from mlbench.report.tables.table import Table
from mlbench.store.database import Store
from mlbench.writing import MANIFEST
from tests.toys import made_up


def document(*names):
    return Document("T", [Table(name, name, "", ["a"], [["b"]]) for name in names])


def files(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def put(path, text="Mine."):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.parametrize("name", ["README.md", "report.tex", "references.bib", "tables/on-x.tex", "tables"])
def test_a_file_in_the_way_is_refused_before_anything_is_written(cli, tmp_path, name):
    Store("results").save(made_up("x", "A", [0.5, 0.6]))
    put(tmp_path / "paper" / name)
    assert "is in the way" in cli("report", "--out", "paper", status=2).stderr
    assert files(tmp_path / "paper") == {name: b"Mine."}


def test_compare_leaves_a_readme_alone(cli):
    put(Path("README.md"))
    put(Path("table.csv"), "data,A,B\nx,1,2\ny,1,3\n")
    result = cli("compare", "table.csv", "--higher-is-better", "--out", ".", status=2)
    assert (result.stdout, Path("README.md").read_text()) == ("", "Mine.")


def test_old_tables_and_formats_go_and_the_users_files_stay(tmp_path):
    figure = Figure("f", "", new_figure)
    write_document(Document("T", [*document("a", "b").blocks, figure]), tmp_path)
    for name in ("tables/mine.tex", "figures/mine.png", "notes.txt"):
        put(tmp_path / name)
    write_document(Document("T", [*document("a").blocks, figure]), tmp_path, figures=["pdf"])
    expected = {"tables/a.tex", "tables/a.md", "tables/mine.tex", "figures/f.pdf", "figures/mine.png"}
    assert {name for name in files(tmp_path) if "/" in name} == expected
    assert (tmp_path / "notes.txt").exists()


def test_an_edited_file_is_kept_under_another_name(tmp_path):
    write_document(document("a", "b"), tmp_path)
    crlf = tmp_path / "README.md"
    crlf.write_bytes(crlf.read_bytes().replace(b"\n", b"\r\n"))
    for text in ("First.", "Second."):
        put(tmp_path / "tables/a.tex", text)
        write_document(document("a"), tmp_path)
    kept = {name: content for name, content in files(tmp_path).items() if "edited" in name}
    assert kept == {"tables/a.tex.edited": b"First.", "tables/a.tex.edited-2": b"Second."}
    assert "tabular" in (tmp_path / "tables/a.tex").read_text()


def test_a_thesis_that_looks_like_a_report_is_refused(tmp_path):
    for name in ("report.tex", "report.html", "tables/a.tex"):
        put(tmp_path / name, r"\input{tables/a.tex}")
    before = files(tmp_path)
    with pytest.raises(InputError, match="is in the way"):
        write_document(document("a"), tmp_path)
    assert files(tmp_path) == before


def test_a_manifest_can_name_only_a_reports_files(tmp_path):
    put(tmp_path / "outside.txt")
    put(tmp_path / "out/paper.tex")
    put(tmp_path / "out" / MANIFEST, json.dumps({"files": {"../outside.txt": "", "paper.tex": ""}}))
    write_document(document("a"), tmp_path / "out")
    assert (tmp_path / "outside.txt").exists()
    assert (tmp_path / "out/paper.tex").exists()
    put(tmp_path / "out" / MANIFEST, "[")
    with pytest.raises(InputError, match="is damaged"):
        write_document(document("a"), tmp_path / "out")


def test_an_interrupted_report_can_be_written_again(tmp_path, monkeypatch):
    replace = Path.replace

    def fail_at_b(path, target):
        if target.name == "b.tex":
            raise OSError("The disk is full.")
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="full"):
        patch.setattr(Path, "replace", fail_at_b)
        write_document(document("a", "b"), tmp_path / "again")
    for folder in ("again", "once"):
        write_document(document("b"), tmp_path / folder)
    assert files(tmp_path / "again") == files(tmp_path / "once")
