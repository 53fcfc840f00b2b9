import math
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlbench.errors import InputError
from mlbench.store.database import Store
from mlbench.store.exchange import read_csv, to_csv
from tests.toys import changed, figures, fits, made_up, parsed, write_data

RUN = ("run", "--algo", "mine.py:Ridge", "--dataset", "a.npz", "--cv", 2)


@pytest.mark.parametrize(
    "change",
    [
        ("--seed", 1),
        ("--scale", "standard"),
        ("--stratify",),
        ("--cv", "2x2"),
        ("--algo", "mine.py:Ridge[alpha=2]"),
    ],
)
def test_a_second_run_computes_only_what_has_changed(cli, project, inline, change):
    cli(*RUN)
    assert "2 already stored, 0 to run" in cli(*RUN).stderr
    assert fits() == 2
    cli(*RUN, *change)
    assert fits() == (6 if "2x2" in change else 4)


def test_changed_data_is_never_served_old_rows_and_a_new_label_is(cli, project, inline):
    cli(*RUN)
    cli("run", "--algo", "Mine=mine.py:Ridge", "--dataset", "a.npz", "--cv", 2)
    assert fits() == 2
    assert {row["algorithm"] for row in parsed(cli("export").stdout)} == {"Mine"}
    write_data("a.npz", rows=61)
    cli(*RUN)
    assert fits() == 4


def test_a_failure_is_recorded_tried_again_and_never_replaces_a_result(cli, project, inline):
    failing = ("run", "--algo", "mine.py:Ridge[act=nan]", "prior", "--dataset", "a.npz", "--cv", 2)
    assert "failed on 2 of 2 splits (ValueError: The scores hold NaN" in cli(*failing, status=1).stdout
    cli(*failing, status=1)
    assert fits() == 4
    store = Store()
    before = store.rows()
    store.save(changed(row, error="late", measures={}) for row in before if not row.result.error)
    assert store.rows() == before


@pytest.mark.parametrize("convention", ["strict", "zhang", "mulan"])
def test_import_restores_rows_and_searches(cli, project, inline, convention):
    run = (*RUN[:3], "--dataset", "a.npz,b.npz", "--grid", "alpha=1,2", "--cv")
    cli(*run, "2xgiven")
    cli("export", "--convention", convention, "--out", "rows.csv")
    assert "Imported 2 rows; 0 were" in cli("import", "rows.csv", "--results", "other").stdout
    assert "Imported 0 rows; 2 were" in cli("import", "rows.csv", "--results", "other").stdout
    # An export in Mulan's convention also carries its F1s, which come from the predictions.
    for shown in {convention, "mulan" if convention == "mulan" else "strict"}:
        export = ("export", "--convention", shown)
        assert cli(*export, "--results", "other").stdout == cli(*export).stdout
    before = fits()
    cli(*run, "2xgiven", "--results", "other")
    cli(*run, "given", "--results", "other")
    assert fits() == before + 1


def test_shards_merge_into_the_figures_of_one_run(cli, project, inline):
    run = (
        "run",
        "--algo",
        "mine.py:Ridge",
        "prior",
        "--dataset",
        "a.npz",
        "b.npz",
        "--cv",
        3,
        "--grid",
        "alpha=1,2",
    )
    cli(*run, "--results", "whole")
    whole = fits()
    for shard in (1, 2, 3):
        assert "4 tasks" in cli(*run, "--shard", f"{shard}/3", "--results", f"shard{shard}").stderr
    cli("import", "shard1", "shard2/store.sqlite", "shard3")
    assert fits() == 2 * whole
    assert figures(cli) == figures(cli, "--results", "whole")
    assert "I from 1 to N" in cli(*run, "--shard", "0/3", status=2).stderr


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1), st.floats(0, 1))
def test_any_name_survives_export_and_is_no_formula(tmp_path_factory, name, value):
    rows = made_up(name, f"={name}", [value, 0.5], parameters={name: [1, None]})
    path = tmp_path_factory.mktemp("csv") / "rows.csv"
    path.write_text(to_csv(rows), encoding="utf-8", newline="")
    assert read_csv(path) == rows
    assert not any(cell.startswith(("=", "+", "@")) for row in parsed(to_csv(rows)) for cell in row.values())


def test_an_undefined_measure_is_an_empty_cell(tmp_path):
    [row] = made_up("d", "A", [0.5])
    (tmp_path / "rows.csv").write_text(
        text := to_csv([changed(row, measures=row.result.measures | {"macro_auc": math.nan})])
    )
    assert parsed(text)[0]["macro_auc"] == ""
    assert math.isnan(read_csv(tmp_path / "rows.csv")[0].result.measures["macro_auc"])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.replace(",", ";"), "no column dataset"),
        (lambda text: text[:-30], "line 3: the line has another number of cells"),
        (lambda text: text.replace(",0.25,", ",much,", 1), "line 2: cannot read hamming_loss from 'much'"),
        (lambda text: text.replace(",0.5,3,", ",0.5,4,"), "line 3: format 4 is from a newer mlbench"),
        (
            lambda text: text.replace(",0.25,", ",81.1,", 1),
            "line 2: hamming_loss is 81.1, but must lie from 0 to 1",
        ),
        (lambda text: text.replace(",0.5,0.5,", ",0.5,,", 1), "line 3: one_error is blank"),
        (lambda text: text.replace("A,1,2,", "A,1,7,"), "line 3: cv 2 has no fold 7"),
        (lambda text: text.replace("A,1,2,", "A,0,2,"), "line 3: cv 2 has no repeat 0"),
        (lambda text: text.replace(",0,none,", ",0,zscore,"), "line 2: scaling must be one of"),
        (lambda text: text.replace('""labels"": 4, ', ""), "line 2: data_summary lacks its labels"),
    ],
)
def test_a_damaged_export_imports_nothing(cli, damage, message):
    Path("rows.csv").write_text(damage(to_csv(made_up("d", "A", [0.25, 0.5]))))
    assert message in cli("import", "rows.csv", status=2).stderr
    assert not Store().rows()


@pytest.mark.parametrize(
    ("statement", "message"),
    [("PRAGMA user_version = 99", "newer mlbench"), ("PRAGMA application_id = 1", "another program")],
)
def test_a_store_that_is_not_ours_to_read_is_refused_before_training(cli, project, statement, message):
    Store().save(made_up("d", "A", [0.5]))
    with closing(sqlite3.connect(Store().path)) as connection:
        connection.execute(statement)
    for command in (RUN, ["report"], ["export"]):
        assert message in cli(*command, status=2).stderr
    assert fits() == 0


def test_a_full_disk_loses_no_stored_row(tmp_path, monkeypatch):
    store, rows = Store(tmp_path), made_up("d", "A", [0.5] * 50)
    store.save(rows[:2])
    connect = sqlite3.connect

    def with_no_room_to_grow(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA max_page_count = 1")
        return connection

    monkeypatch.setattr(sqlite3, "connect", with_no_room_to_grow)
    with pytest.raises(InputError, match="disk is full"):
        store.save(rows)
    assert store.rows() == rows[:2]
