import re
from datetime import datetime
from unittest.mock import Mock

import numpy as np
import openpyxl
import pytest

from mlbench.data import load
from mlbench.data.columns.numerals import Numerals
from mlbench.data.formats import delimited
from mlbench.errors import InputError
from tests.data.samples import CSV, X, Y, assert_holds, refusal

HEADER, *ROWS = CSV.splitlines()
SEMICOLONS = CSV.replace(",", ";")


def with_labels(no, yes):
    return re.sub(r",([01])(?=(,[01])?\n)", lambda cell: f",{yes if cell[1] == '1' else no}", CSV)


FORMS = {
    "plain": CSV,
    "BOM and CRLF": "\ufeff" + CSV.replace("\n", "\r\n"),
    "tabs": CSV.replace(",", "\t"),
    "spaces": CSV.replace(",", "  "),
    "semicolons": SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted decimal commas": re.sub(r"(\d)\.(\d+)", r'"\1,\2"', CSV),
    "all quoted, with spaces": re.sub(r"[^,\n]+", r' "\g<0>"', CSV),
    "separator line": "sep=|\n" + CSV.replace(",", "|"),
    "title": "My data, 2024\n\n" + SEMICOLONS,
    "padded title": "My data,,,,\n,,,,\n" + CSV,
    "blank rows": CSV.replace("\n", "\n,,,,\n  \n"),
    "blank columns": "".join(f",{line},,\n" for line in CSV.splitlines()),
    "no header": "\n".join(ROWS),
    "numbers as header": "\n".join(["0,1,2,3,4", *ROWS]),
    "numbers as feature names": "\n".join(["400,410.5,420,p,q", *ROWS]),
    "pandas index": "\n".join([f",{HEADER}", *(f"{k},{row}" for k, row in enumerate(ROWS))]),
    "R row names": "\n".join([HEADER, *(f'"{k + 1}",{row}' for k, row in enumerate(ROWS))]),
    "identifier": "\n".join([f"Sample ID,{HEADER}", *(f"s{k},{row}" for k, row in enumerate(ROWS))]),
    "true and false": with_labels("FALSE", "True"),
    "minus and plus one": with_labels("-1", "+1"),
    "typeset minus and percent": CSV.replace("-2", "−2").replace("0.25", "25%"),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_read_alike(saved, form):
    assert_holds(load(saved("d.CSV", FORMS[form]), -2))


@pytest.mark.parametrize("labels", [-2, "-2", "p,q", "Q, P", ["q", "p"], "[pq]", ["p", "q*"], np.int64(-2)])
def test_ways_to_name_the_labels(saved, labels):
    assert_holds(load(saved("d.csv", CSV), labels))


def test_count_from_the_front_passes_over_row_names(saved):
    assert_holds(load(saved("d.csv", ",p,a\n0,1,5\n1,0,6\n2,1,7\n"), 1), [[5], [6], [7]], [[1], [0], [1]])


@pytest.mark.parametrize("rows", [1, 2, 3])
def test_unnamed_index_is_never_a_feature(saved, rows):
    text = ",a,p\n" + "".join(f"{row},5,1\n" for row in range(rows))
    assert load(saved("d.csv", text), -1).feature_names == ("a",)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (None, "Give --labels"),
        (0, "both"),
        (5, "both"),
        ("pp", "mean 'p'"),
        ("z*", "pattern"),
        ("*", "no feature"),
    ],
)
def test_bad_label_choice(saved, labels, cause):
    assert cause in refusal(saved("d.csv", CSV), labels)


@pytest.mark.parametrize("gap", ["", "?", "NA", "n/a", "NaN"])
def test_missing_value(saved, gap):
    assert_holds(load(saved("d.csv", CSV.replace("0.25", gap)), -2), np.where(X == 0.25, np.nan, X), Y)


def test_words_are_levels_whatever_their_case(saved):
    dataset = load(saved("d.csv", "colour,ok,p\nRed,Yes,1\nblue,no,0\nRED,YES,0\ngreen,,1\n"), "p")
    assert dataset.feature_names == ("colour=blue", "colour=green", "colour=red", "ok")
    assert_holds(dataset, [[0, 0, 1, 1], [1, 0, 0, 0], [0, 0, 1, 1], [0, 1, 0, np.nan]], [[1], [0], [0], [1]])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("4,0,0,1", "has 4 cells, but line 1 has 5"),
        ("4,0,5,0,1,1", "has 6 cells"),
        ("4,zero,0,1,1", "column 'b': 'zero' is not a number"),
        ("4,1_0,0,1,1", "'1_0' is not a number"),
        ('4,"1,234",0,1,1', "decimals or thousands"),
        ("4,Infinity,0,1,1", "column 'b': the value is infinite"),
        ("4,0,0,2,1", "column 'p': a label must be 0/1, -1/+1 or no/yes, not 2"),
        ("4,0,0,-1,1", "not -1 beside 0"),
    ],
)
def test_bad_row_is_named(saved, row, cause):
    message = refusal(saved("d.csv", CSV.replace("4,0,0,1,1", row)), -2)
    assert "d.csv, line 4" in message
    assert cause in message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (HEADER, "no rows"),
        (CSV.replace("b", "a"), "more than one column is named 'a'"),
        (CSV.encode("utf-16"), "Save it as UTF-8"),
        ("\n".join(ROWS).replace("1.5", "oops"), "line 1, column 'column1': 'oops'"),
        ("\n".join(["1.5,0", *ROWS]), "line 1 has 2"),
    ],
)
def test_bad_file(saved, content, cause):
    assert cause in refusal(saved("d.csv", content), -2)


@pytest.mark.parametrize(
    ("cell", "beside", "value"),
    [
        ("1,234", "0,5", 1.234),
        ("1.234", "0.5", 1.234),
        ("1,234.5", "", 1234.5),
        ("1.234,5", "", 1234.5),
        ("1\xa0234,5", "", 1234.5),
        ("1,234,567", "", 1234567),
        ("1,5E-3", "", 0.0015),
        ("81,2 %", "", 0.812),
    ],
)
def test_numerals(cell, beside, value):
    assert Numerals.of([cell, beside]).read(cell) == pytest.approx(value)


@pytest.mark.parametrize(("cell", "beside"), [("1,234", "0.5"), ("1.234", "0,5"), ("1,234", "7")])
def test_doubtful_numeral_is_refused(cell, beside):
    with pytest.raises(ValueError, match="decimals or thousands"):
        Numerals.of([cell, beside]).read(cell)


@pytest.fixture
def in_bulk(monkeypatch):
    """Check that a file read in pieces, after a short head, equals its grid. Say whether it needed none."""
    grids, from_grid = [], delimited.from_grid
    monkeypatch.setattr(delimited, "_HEAD_CELLS", 0)
    monkeypatch.setattr(delimited, "_CHUNK_CELLS", 50)
    monkeypatch.setattr(delimited, "_CHUNK_ROWS", 1)
    monkeypatch.setattr(delimited, "from_grid", lambda grid: from_grid(grids.append(grid) or grid))

    def outcome(path):
        try:
            dataset = load(path, -2)
        except InputError as error:
            return str(error)
        return dataset.fingerprint, dataset.feature_names

    def both(path):
        found, was_fast = outcome(path), not grids
        with monkeypatch.context() as patch:
            patch.setattr(delimited, "_as_it_stands", Mock(side_effect=delimited._Irregular))
            patch.setattr(delimited, "_wordy", lambda grid: grid.columns)  # so that pandas converts no number
            assert outcome(path) == found
        return was_fast

    return both


@pytest.mark.parametrize("form", FORMS)
def test_large_files_read_like_small_ones(saved, in_bulk, form):
    text = FORMS[form]
    body = "".join(line + "\n" for line in text.splitlines()[-4:])
    was_fast = in_bulk(saved("d.csv", text.rstrip("\n") + "\n" + body * 8))
    assert was_fast or form in ("spaces", "quoted decimal commas", "blank rows", "R row names")


@pytest.mark.parametrize(
    "row",
    [
        *("4,0,0,1", "4,0,0,1,1,1", "4,0,0,1,1,", ",,,,", "4,0,0,3,1", '"4,0,0,1,1', "```", "4,0\0,0,1,1"),
        *(
            f"4,{cell},0,1,1"
            for cell in ("NA", " n/A ", "5%", "zero", "True", "1_0", '"0,5"', '"1,234"', "inf")
        ),
        *(f"4,{cell},0,1,1" for cell in ("0.1234567890123456789e-7", "1" * 30, "None", "1e", "0x1", "+.5")),
    ],
)
def test_late_oddities_read_as_in_small_files(saved, in_bulk, row):
    in_bulk(saved("d.csv", "\n".join([HEADER, *ROWS * 8, row, *ROWS])))


def test_bulk_keeps_quoted_words(saved, in_bulk):
    rows = [f'"{word}",{row}' for word in ("a, b", "c\nd", 'e""f', "") for row in ROWS * 2]
    assert in_bulk(saved("d.csv", "\n".join([f"kind,{HEADER}", *rows])))


@pytest.mark.parametrize("cell", ["wet; shaded", "a;b;c;d;e;f;g", "x\ty"])
def test_other_separators_within_cells(saved, cell):
    text = "\n".join([f"site,{HEADER}", *(f"{cell},{row}" for row in ROWS)])
    assert_holds(load(saved("d.csv", text), -2, features="a,b,c"))


def test_workbook(tmp_path, caplog):
    caplog.set_level("INFO")
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("plots")
    sheet.append(["My data"])
    sheet.append([None, "seen", *HEADER.split(",")])
    for x, y in zip(X.tolist(), Y.tolist(), strict=True):
        sheet.append([None, datetime(2021, 6, 27), *x, *map(bool, y)])
    book.create_sheet("notes")
    book.save(tmp_path / "d.xlsx")
    assert_holds(load(tmp_path / "d.xlsx", -2))
    assert "reading the sheet 'plots', and not 'Sheet', 'notes'" in caplog.text


def test_last_row_of_totals_is_left_out(saved, in_bulk):
    path = saved("d.csv", CSV + "Total,7.25,1.5,1,1\n")
    assert not in_bulk(path)
    assert_holds(load(path, -2))


def test_levels_are_one_however_their_letters_are_encoded(saved):
    text = "kind,p\ncaf\u00e9,1\ncafe\u0301,0\nｔｅａ,1\ntea,0\n"
    assert_holds(load(saved("d.csv", text), "p"), [[0], [0], [1], [1]], [[1], [0], [1], [0]])
