import logging
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from mlbench.data import Dataset, catalogue, load
from mlbench.data.copies import first_equal
from mlbench.errors import InputError


def dataset(column, **options):
    X = np.array(column, float)[:, None]
    return Dataset("made", X, np.arange(len(X))[:, None] % 2, **options)


@pytest.mark.parametrize("store", [np.array, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize("width", [1, 3, 37, 9000])
def test_equal_rows_are_those_that_a_literal_comparison_finds(store, width):
    rng = np.random.default_rng(width)
    rows = np.where(rng.random((15, width)) < 0.4, 0, rng.normal(size=(15, width)))
    rows[:3, 0] = np.nan
    rows[4], rows[4, -1] = rows[5], np.nextafter(rows[5, -1], 9)
    X = rows[rng.integers(15, size=61)]
    X[::2] = np.where((X[::2] == 0) | np.isnan(X[::2]), -X[::2], X[::2])
    expected = [next(i for i in range(61) if np.array_equal(X[i], row, equal_nan=True)) for row in X]
    assert first_equal(store(X)).tolist() == expected


def test_copies_are_tied_whatever_their_labels():
    assert dataset([5, 5, 6, 7, 6]).units.tolist() == [0, 0, 1, 2, 1]
    assert dataset([5, 5, 6, 7, 6], copies="apart").units is None
    with pytest.raises(InputError, match="together"):
        dataset([1, 2], copies="togther")


def test_where_copies_add_nothing_the_units_are_the_groups():
    assert dataset([1, 2, 3]).units is None
    grouped = dataset([1, 1, 2, 3], groups=list("aabc"))
    assert grouped.units is grouped.groups


def test_rows_that_repeat_ten_times_are_categories():
    assert dataset([1, 2, 3] * 10).units is None
    assert dataset([1, 2, 3] * 9).units.tolist() == [0, 1, 2] * 9


def test_copies_never_tie_most_rows_into_one():
    assert dataset([0, 0, 0, 0, 0, 1, 1, 2]).units.tolist() == [0, 1, 2, 3, 4, 5, 5, 6]
    chained = dataset([1, 2, 2, 3, 3, 4], groups=list("aabbcc"))
    assert chained.units is chained.groups


def test_a_part_is_tied_as_the_whole_is():
    whole = dataset([1, 2, 2, 3, 4, 5, 6, 7], groups=list("aabbcdef"))
    part = whole.take(np.array([4, 0, 3]))
    assert replace(part, X=part.X + 1).units.tolist() == [0, 1, 1]
    assert dataset([1, 2, 3] * 10).take(np.arange(6)).units is None


def test_load_says_once_that_copies_stay_together(tmp_path, caplog):
    path = tmp_path / "notes.csv"
    path.write_text("note,a,b\nRed fox,1,0\nblue sky,0,1\nred  fox!,0,1\nold oak,1,1\n")
    with caplog.at_level(logging.INFO):
        assert load(path, -2, text="note", groups="none").units.tolist() == [0, 1, 0, 2]
        assert load(path, -2, text="note", copies="apart").units is None
    assert caplog.text.count("--copies apart") == 1


def test_three_named_sets_keep_their_copies_together():
    together = [name for name, entry in catalogue.entries().items() if entry.copies == "together"]
    assert together == ["delicious", "gnegativego", "yelp"]
