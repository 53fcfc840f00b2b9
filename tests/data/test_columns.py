"""Tags, text, chosen features, labels in a file of their own, and columns that are not what they seem."""

import io

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from mlbench.arrays import dense
from mlbench.data import load
from mlbench.model.features import prepared_features
from tests.data.samples import CSV, X, Y, assert_holds, mat5, refusal

FEATURES = "a,b,c\n1.5,0,-2\n0,0.25,3\n4,0,0\n0,7,0.5\n"


@pytest.fixture(autouse=True)
def _notices(caplog):
    caplog.set_level("INFO")


def beside(name, cells):
    rows = (f'"{cell}",{row * row % 7}.5,{row % 2}\n' for row, cell in enumerate(cells))
    return f"{name},size,p\n" + "".join(rows)


def npy(matrix):
    np.save(stream := io.BytesIO(), matrix)
    return stream.getvalue()


@pytest.mark.parametrize(
    "cells",
    [
        ["p", "q r", "Q R|p", ""],
        ["p;", "q", "p; q", "NA"],
        ["p", "q", '"q, p"', ""],
        ["1", "2", '"1,2"', ""],
        ["p", "q", "p q", ""],
        ["['p']", '"[""q, r""]"', "\"['q, r', 'p']\"", "[]"],
        ["[3]", "[7]", '"[3, 7]"', "[]"],
    ],
)
def test_tags(saved, cells):
    text = "".join(f"{row},{cell}\n" for row, cell in zip(FEATURES.split(), ["tags", *cells], strict=True))
    assert_holds(load(saved("d.csv", text), "tags"))


def test_one_class_a_row_is_not_tags(saved):
    assert "a label must be" in refusal(saved("d.csv", "a,city\n1,New York\n2,Ohio\n"), "city")


def test_features_by_name_and_pattern_spare_other_columns_any_check(saved):
    path = saved("d.csv", CSV.replace("0.25", "oops"))
    assert_holds(load(path, -2, features="C,[a]"), X[:, [0, 2]])
    assert_holds(load(path, -2, features=["[!b]"]), X[:, [0, 2]])
    assert "both a label and a feature" in refusal(path, -2, features="a,p")
    assert "no column 'z', which --features names" in refusal(path, -2, features="z")


@pytest.mark.parametrize(
    "name", ["orderID", "custId", "ID_case", "Nr", "#", "sample no.", "序号", "PATIENTID"]
)
def test_identifiers_are_left_out_unless_asked_for(saved, caplog, name):
    path = saved("d.csv", beside(name, [907, 12, 455, 31, 6]))
    assert load(path, "p").feature_names == ("size",)
    assert f"{name!r} is an identifier" in caplog.text
    assert load(path, "p", features=[name]).feature_names == (name,)


@pytest.mark.parametrize(
    ("name", "cells"), [("NO", [0.5, 1.5, 2.25]), ("acid", [5, 9, 2]), ("pH", [5, 9, 2])]
)
def test_measurements_are_not_identifiers(saved, name, cells):
    assert load(saved("d.csv", beside(name, cells)), "p").feature_names == (name, "size")


@pytest.mark.parametrize(
    ("cells", "values", "notice"),
    [
        (["$1,200", "$9.50", "-$3", ""], [1200, 9.5, -3, np.nan], "'$1,200' as 1200"),
        (["12 €", "1.200,50 €", "3 €"], [12, 1200.5, 3], "amounts"),
        (["None"] * 5 + ["1", "2.5", "4"], [np.nan] * 5 + [1, 2.5, 4], "'None'"),
        (range(100, 112), range(100, 112), "counts the rows"),
    ],
)
def test_numbers_in_disguise(saved, caplog, cells, values, notice):
    np.testing.assert_array_equal(load(saved("d.csv", beside("v", cells)), "p").X[:, 0], values)
    assert notice in caplog.text


@pytest.mark.parametrize(
    "date", ["2021-06-0{}", "{}/6/2021", "0{}.06.2021 14:30", "Jun {}, 2021", "{}-Jun-21"]
)
def test_dates_are_left_out(saved, caplog, date):
    assert load(saved("d.csv", beside("seen", map(date.format, [1, 2, 3, 1]))), "p").feature_names == (
        "size",
    )
    assert "'seen' holds dates" in caplog.text


@pytest.mark.parametrize("cells", [["5 kg", "7 kg", "9 kg"], ["unknown"] * 4 + ["1", "2", "3"]])
def test_categories_that_look_like_numbers_get_a_notice(saved, caplog, cells):
    load(saved("d.csv", beside("v", cells)), "p")
    assert "'v' is read as" in caplog.text


@pytest.mark.parametrize(
    ("features", "labels"),
    [
        (("x.csv", FEATURES), ("y.csv", "p,q\n1,0\n0,1\n1,1\n0,0\n")),
        (("x.csv", CSV), ("y.tsv", "\tp\tq\n0\t1\t0\n1\t0\t1\n2\t1\t1\n3\t0\t0\n")),
        (("x.csv", FEATURES), ("y.txt", "1 0 1 0\n0 1 1 0\n")),
        (("x.npy", npy(X.T)), ("y.npy", npy(Y.T.astype(bool)))),
        (("x.mat", mat5(spectra=X)), ("y.mat", mat5(classes=Y))),
        (("x.txt", "4 3\n0:1.5 2:-2\n1:.25 2:3\n0:4\n1:7 2:.5\n"), ("y.txt", "4 2\n0:1\n1:1\n0:1 1:1\n\n")),
        (
            ("x.csv", "image,a,b,c\nk,1.5,0,-2\nl,0,0.25,3\nm,4,0,0\nn,0,7,0.5\n"),
            ("y.csv", "image,tags\nn,\nm,p|q\nk,p\nl,q\n"),
        ),
    ],
    ids=["plain", "in both", "turned", "npy", "mat", "fastxml", "other order"],
)
def test_labels_in_a_file_of_their_own(saved, features, labels):
    assert_holds(load(saved(*features), saved(*labels)))


def test_label_files_that_do_not_fit(saved):
    path = saved("x.csv", "id,a\n1,5\n2,6\n3,7\n")
    assert "line 4, column 'id'" in refusal(path, saved("y.csv", "id,p\n1,0\n2,1\n4,1\n"))
    assert "have 3 and 2" in refusal(path, saved("y.csv", "p,q\n1,0\n0,1\n"))
    assert "absent.csv: No such file" in refusal(path, "absent.csv")
    assert "one file for each" in refusal(path, path, test=path)


def test_label_file_of_an_experiment_lies_beside_it(saved, cli, inline):
    saved("study/x.csv", FEATURES)
    saved("study/y.csv", "p,q\n1,0\n0,1\n1,1\n0,0\n")
    saved("study/e.toml", 'cv = 2\nalgorithms = ["prior"]\ndatasets = [{path = "x.csv", labels = "y.csv"}]')
    assert "2 to run" in cli("run", "study/e.toml").stderr


TEXTS = ["The chain slips, the chain!", "No light", "flat tyre; no air", "", "Light chain of zebras"]


def test_words_are_weighted_as_if_only_training_rows_had_been_read(saved):
    dataset = load(saved("d.csv", beside("note", TEXTS)), "p", text="note")
    assert dataset.X[0, dataset.feature_names.index("note:chain")] == 2
    train, test = prepared_features(dataset.X[:4], dataset.X[4:], "minmax", dataset.words)
    reference = TfidfVectorizer().fit(TEXTS[:4])
    np.testing.assert_allclose(dense(train)[:, 1:], reference.transform(TEXTS[:4]).toarray())
    np.testing.assert_allclose(dense(test)[:, 1:], reference.transform(TEXTS[4:]).toarray())
    np.testing.assert_allclose(dense(train)[:, 0], [0, 0.25, 1, 0.5])


def test_text_enters_the_fingerprint(saved):
    dataset = load(saved("d.csv", beside("note", TEXTS)), "p", text="note")
    assert dataset.fingerprint != type(dataset)("counts", dataset.X, dataset.Y).fingerprint


def test_text_of_arff_strings_and_of_chinese(saved):
    text = "@relation 'r: -C 1'\n@attribute p {0,1}\n@attribute s string\n@data\n1,'灯坏, ok'\n0,?\n"
    dataset = load(saved("d.arff", text), text="s")
    assert dataset.feature_names == ("s:ok", "s:坏", "s:灯")
    assert_holds(dataset, [[1, 1, 1], [0, 0, 0]], [[1], [0]])


def test_copies_in_the_test_file_get_a_warning(saved, caplog):
    load(saved("train.csv", CSV), -2, test=saved("test.csv", CSV.replace("7", "8")))
    assert "3 of the 4 test rows" in caplog.text
