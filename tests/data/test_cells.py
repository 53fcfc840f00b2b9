"""Cells are read as their writer meant them, or refused with the cause."""

import gzip
import struct
import unicodedata

import numpy as np
import pandas as pd
import pytest

from mlbench.arrays import label_type
from mlbench.data import load
from tests.data.samples import X, Y, assert_holds, mat5, refusal


@pytest.fixture
def table(saved):
    def save(**columns):
        frame = pd.DataFrame(columns)
        return saved("d.csv", frame.assign(size=np.arange(len(frame)) + 0.5).to_csv(index=False))

    return save


@pytest.mark.parametrize(
    "cells",
    [
        ["[1, 0]", "[0, 1]", "[1, 1]", "[0, 0]"],
        ["[1. 0.]", "[0. 1.]", "[1.\n 1.]", "[0. 0.]"],
        ["[ True False]", "[False  True]", "[ True  True]", "[False False]"],
        ["[true,false]", "[false,true]", "[true,true]", "[false,false]"],
        ["(1, -1)", "(-1, 1)", "(1, 1)", "(-1, -1)"],
        ["1 0", "0 1", "1 1", "0 0"],
        ["1;0", "0;1", "1;1", "0;0"],
        ["[0]", "[1]", "[0, 1]", "[]"],
        ["[12]", "[3]", "[ 3 12]", "[]"],
        ["[np.int64(1)]", "[np.int64(2)]", "array([1, 2])", "array([], dtype=int64)"],
        ["['a b']", "['c']", "['a b'\n 'c']", "[]"],
        ["[['a']]", "[['b'], []]", "[['a'], ['b']]", "[[]]"],
        ["{'a'}", "frozenset({'b'})", "{'b', 'a'}", "set()"],
        ["('a',)", "('b',)", "('a', 'b')", "()"],
        ["a", "b", 'c("a", "b")', "character(0)"],
        ["{a}", '{"b c"}', '{a,"b c"}', "{}"],
        ["[a b]", "[c]", "[a b, c]", "[]"],
        ['{"a": 1}', '{"a": 0, "b": 1}', "{'a': True, 'b': True}", "{}"],
        ['["a"]', '["\\ud83d\\ude00"]', "['a', '😀']", ""],
        ["a b", "c", "a b\r\nc", ""],
        ["a|", "b", "a; b", ""],
        ["Food, drink", "Travel", "Food, drink|Travel", ""],
        ["EMEA", "NA", "NA|EMEA", ""],
        ["a (old)", "list(b)c", "a (old);list(b)c", "NA"],
    ],
    ids=lambda cells: cells[2],
)
def test_labels_in_one_column(table, cells):
    np.testing.assert_array_equal(load(table(tags=cells), "tags").Y, Y)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["[0, 0, 1]", "[1, 1]", "[1, 0, 0]"], "has 2 labels, but others have 3"),
        (["[0, 0, 1]", "", "[1, 0, 0]"], "has 0 labels"),
        (["[0, 1]", "[0.2, 0.7]"], "not 0.2"),
        (["[0, 0, 1]", "[0, 2, 0]"], "not 2"),
        (["[0 1 1]", "[0 ... 1]"], "shortened"),
        (["['a']", "['a', 'b"], "cut off"),
        (["[]", "[{'id': 16, 'name': 'Drama'}]"], "records"),
        (["red|blue", "red, green"], "Use one separator"),
    ],
)
def test_doubtful_lists_are_refused_by_line(table, cells, cause):
    message = refusal(table(tags=cells), "tags")
    assert "line 3" in message
    assert cause in message


def test_minus_one_beside_zero_may_mean_unknown(table):
    assert "'q' has -1 where 'p' has 0" in refusal(table(p=[1, 0], q=[-1, 1]), "p,q")
    assert load(table(p=[1, 1], q=[-1, 1]), "p,q").Y.sum() == 3


@pytest.mark.parametrize(
    "words", ["किताब पानी", "தமிழ் நீர்", "كِتَاب مَاء", "กิน น้ำ", "café déjà", "tiếng việt", "물 사과", "が 水"]
)
def test_words_keep_their_marks_however_they_are_encoded(table, words):
    texts = [unicodedata.normalize(form, words) + " ❤️‍🔥" for form in ("NFC", "NFD")]
    dataset = load(table(text=texts, p=[0, 1]), "p", text="text")
    assert set(dataset.feature_names[1:]) == {f"text:{word}" for word in words.split()}
    assert (dataset.X.toarray()[:, 1:] == 1).all()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["-", "+", "-", ""], [0, 1, 0, np.nan]),
        (["#NAME?", "#DIV/0!", "#WERT!", "2.5"], [np.nan, np.nan, np.nan, 2.5]),
        (["5 kg", "7.5kg", "-", "9 kg"], [5, 7.5, np.nan, 9]),
        (["<50", ">=50", "<50", "<50"], [0, 1, 0, 0]),
    ],
)
def test_features_as_laboratories_write_them(table, cells, values):
    np.testing.assert_array_equal(load(table(v=cells, p=[0, 1, 0, 1]), "p").X[:, 0], values)


def test_a_dash_is_a_grade_beside_plus_signs(table):
    names = load(table(v=["-", "1+", "2+"], p=[0, 1, 0]), "p").feature_names
    assert names == ("v=-", "v=1+", "v=2+", "size")


@pytest.mark.parametrize(("word", "n_numbers"), [("<1.2", 2), ("> 90", 12), ("ND", 12)])
def test_a_word_among_readings_is_refused_however_often_it_stands(table, word, n_numbers):
    cells = [word] * 30 + [f"{k}.5" for k in range(n_numbers)]
    assert f"line 2, column 'v': {word!r}" in refusal(table(v=cells, p=np.arange(len(cells)) % 2), "p")


def matlab_object(name, kind):
    """A variable of a MATLAB class, as a v7 file has it: a reference to contents that are stored apart."""

    def element(code, content):
        return struct.pack("<II", code, len(content)) + content + bytes(-len(content) % 8)

    head = element(6, struct.pack("<II", 13, 0)) + element(5, struct.pack("<ii", 1, 1)) + element(1, b"")
    reference = element(14, head + element(6, struct.pack("<I", 0xDD000000)))
    names = b"".join(element(1, word.encode()) for word in (name, "MCOS", kind))
    return element(14, element(6, struct.pack("<II", 17, 0)) + names + reference)


def test_matlab_strings_and_tables_are_passed_over(saved, caplog):
    caplog.set_level("INFO")
    content = mat5(X=X) + matlab_object("names", "string") + mat5(Y=Y)[128:] + matlab_object("T", "table")
    assert_holds(load(saved("d.mat", content)))
    assert "table2array" in caplog.text


@pytest.mark.parametrize("suffix", ["csv", "arff", "svm"])
@pytest.mark.parametrize("line", [b"\n", b"\r", b",,\r\n"])
def test_millions_of_blank_lines_are_refused(saved, suffix, line):
    path = saved(f"d.{suffix}.gz", gzip.compress(b"a,p\n1,0\n" + line * 2_100_000, 1))
    assert "blank lines is past the limit" in refusal(path, -1)


@pytest.mark.parametrize("shape", [(100, 10), (10_000, 10_000), (2**15, 1000), (1000, 2**15)])
def test_labels_are_wide_enough_for_their_products(shape):
    assert np.iinfo(label_type(*shape)).max >= max(shape)
    assert np.dtype(label_type(*shape)).itemsize * np.prod(shape) <= 2e8
