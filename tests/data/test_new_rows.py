"""New rows: exactly one row of X for each row that was given."""

import numpy as np
import openpyxl
import pytest

from mlbench.arrays import dense
from mlbench.data import load
from mlbench.data.new_rows import NewRows
from mlbench.errors import InputError

GAP = [np.nan, np.nan]
NUMBERS = "0.5,1.5,1,0\n2.5,3.5,0,1\n4.5,0.25,1,1\n"
TEXTS = "chain slips,1,0\nlamp dark,0,1\nchain slips,1,1\n"


@pytest.fixture
def coded(saved):
    def read(training, new, text=None, name="new.csv"):
        dataset = load(saved("train.csv", training), -2, text=text)
        rows = NewRows.read(saved(name, new), dataset.coding)
        X = np.vstack(list(map(dense, rows.batches)))
        assert len(rows.identifiers) == len(X)
        return X

    return read


@pytest.mark.parametrize("header", ["a,b,p,q\n", "0,1,2,3\n", ""], ids=["named", "numbered", "unnamed"])
@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("7.5,8.5\n,\n9.5,6\n", [[7.5, 8.5], GAP, [9.5, 6]]),
        (",\n7.5,8.5\nNA,NA\n,\n", [GAP, [7.5, 8.5], GAP, GAP]),
        ("7.5,8.5\n\n9.5,6\n\n", [[7.5, 8.5], [9.5, 6]]),
        ("7.5,\n9.5,\n", [[7.5, np.nan], [9.5, np.nan]]),
        ("1,0\n", [[1, 0]]),
        ("7.5,8.5\n" * 6000 + ",\n9.5,6\n", [[7.5, 8.5]] * 6000 + [GAP, [9.5, 6]]),
    ],
    ids=range(6),
)
def test_rows_of_missing_numbers_are_rows(coded, header, new, expected):
    for own in ("", header[:3] + "\n" if header else "x,y\n"):
        np.testing.assert_array_equal(coded(header + NUMBERS, own + new), expected)


@pytest.mark.parametrize("header", ["0,1,2,3\n", ""])
@pytest.mark.parametrize("new", ["0,1\n0.75,0.38\n0.45,0.44\n", ",0,1\n0,0.75,0.38\n1,0.45,0.44\n"])
def test_the_header_of_pandas_is_no_row(coded, header, new):
    assert coded(header + NUMBERS, new).tolist() == [[0.75, 0.38], [0.45, 0.44]]


def test_a_title_is_no_row_and_a_last_row_is_no_total(coded):
    training = "kind,size,p,q\nsum,1.5,1,0\nodd,2.5,0,1\nsum,3.5,0,1\n"
    assert coded(training, "New rows\n\nkind,size\nodd,4\nsum,5\n").tolist() == [[0, 4], [1, 5]]


@pytest.mark.parametrize(("header", "column"), [("text,p,q\n", "text"), ("", "column1")])
@pytest.mark.parametrize("own", ["", "text\n"])
@pytest.mark.parametrize(
    ("new", "n_words"),
    [
        ("chain rusty\nlamp broken\nchain loose\n", [1, 1, 1]),
        ('chain slips\n""\nlamp\n""\n', [2, 0, 1, 0]),
        ("chain slips\r\n\r\nlamp\r\n\r\n", [2, 0, 1]),
        ("dark, chain slips\nlamp, dark\n", [3, 2]),
        ('"chain\nslips, dark"\nlamp\n', [3, 1]),
        ('"my chain\nlamp dark\nslips 2 times\n', [1, 2, 1]),
        ("chain\n", [1]),
    ],
)
def test_each_text_is_a_row(coded, header, column, own, new, n_words):
    assert coded(header + TEXTS, own + new, column).sum(axis=1).tolist() == n_words


def test_texts_under_another_name_are_refused(coded):
    with pytest.raises(InputError, match="no column 'text'"):
        coded("text,p,q\n" + TEXTS, "complaint\nchain rusty\n", "text")


def test_an_empty_row_of_a_workbook_is_a_row(coded, tmp_path):
    book = openpyxl.Workbook()
    for row in (["b", "a"], [1, 2], [], [3, 4]):
        book.active.append(row)
    book.save(tmp_path / "made.xlsx")
    found = coded("a,b,p,q\n" + NUMBERS, (tmp_path / "made.xlsx").read_bytes(), name="new.xlsx")
    np.testing.assert_array_equal(found, [[2, 1], GAP, [4, 3]])
