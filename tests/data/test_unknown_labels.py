"""How files say that a label is unknown."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from mlbench.data import Dataset, describe, load
from mlbench.data.conditions import training_labels, training_part
from mlbench.errors import InputError
from mlbench.spec.protocol import Condition, Protocol

NAN = np.nan
TRUTH = np.array([[1, NAN], [0, 1], [NAN, 0], [1, 0]])


def truth_of(tmp_path, text, labels="a,b", name="t.csv", **options):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return load(tmp_path / name, labels, **options).truth


def table(gap, yes=1, no=0):
    return f"x,a,b\n1.5,{yes},{gap}\n2.5,{no},{yes}\n3.5,{gap},{no}\n4.5,{yes},{no}\n"


@pytest.mark.parametrize("gap", ["", "NA", "?", "nan"])
@pytest.mark.parametrize("words", [(1, 0), (1, -1), ("yes", "no"), ("1.0", "0.0"), ("TRUE", "FALSE")])
def test_a_gap_is_unknown(tmp_path, gap, words):
    np.testing.assert_array_equal(truth_of(tmp_path, table(gap, *words)), TRUTH)


@pytest.mark.parametrize(
    ("text", "unknown"),
    [
        (table(-1), -1),
        (table("-1.0"), "-1"),
        (table(0, 1, -1), 0),
        (table(9), "8,9"),
        (table("Not tested"), "not tested"),
        (table("maybe", "yes", "no"), ["maybe"]),
    ],
)
def test_a_named_value_is_unknown_and_is_otherwise_refused(tmp_path, text, unknown):
    np.testing.assert_array_equal(truth_of(tmp_path, text, unknown=unknown), TRUTH)
    with pytest.raises(InputError, match="give --unknown"):
        truth_of(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (table("", no=""), {}, "every label that is known is true"),
        (table(-1, no=-1), {"unknown": -1}, "every label that is known is true"),
        ("x,a,b\n1.5,1,\n2.5,0,\n", {}, "no row has a value for the label 'b'"),
        (table(""), {"unknown": 1}, "every true label"),
    ],
)
def test_a_file_that_cannot_be_meant_so_is_refused(tmp_path, text, options, message):
    with pytest.raises(InputError, match=message):
        truth_of(tmp_path, text, **options)


def test_among_tags_an_empty_cell_has_none_and_a_question_mark_is_unknown(tmp_path):
    expected = [[1, 1], [0, 0], [NAN, NAN], [1, NAN]]
    text = "x,tags\n1.5,a|b\n2.5,\n3.5,?\n4.5,a|?\n"
    np.testing.assert_array_equal(truth_of(tmp_path, text, "tags"), expected)
    np.testing.assert_array_equal(
        truth_of(tmp_path, text.replace("?", "todo"), "tags", unknown="TODO"), expected
    )
    arff = "@relation r\n@attribute x numeric\n@attribute tags string\n@data\n"
    arff += "1.5,'a|b'\n2.5,''\n3.5,?\n4.5,'a|?'\n"
    np.testing.assert_array_equal(truth_of(tmp_path, arff, "tags", "t.arff"), expected)


def test_vectors(tmp_path):
    text = 'x,y\n1.5,"[1, nan, 1]"\n2.5,?\n3.5,"[0, 0, -1]"\n4.5,"[0, 1, 0]"\n'
    expected = [[1, NAN, 1], [NAN] * 3, [0, 0, NAN], [0, 1, 0]]
    np.testing.assert_array_equal(truth_of(tmp_path, text, "y", unknown=-1), expected)


@pytest.mark.parametrize(
    "rows", ["1.5,1,?\n2.5,0,1\n3.5,?,0\n4.5,1,0", "{0 1.5,1 1,2 ?}\n{0 2.5,2 1}\n{0 3.5,1 ?}\n{0 4.5,1 1}"]
)
def test_arff(tmp_path, rows):
    head = "@relation r\n@attribute x numeric\n@attribute a {0,1}\n@attribute b {0,1}\n@data\n"
    np.testing.assert_array_equal(truth_of(tmp_path, head + rows, name="t.arff"), TRUTH)


def test_matrices_frames_and_a_file_of_labels(tmp_path):
    X = np.arange(12.0).reshape(4, 3) + 0.5
    savemat(tmp_path / "t.mat", {"X": X, "Y": np.nan_to_num(2 * TRUTH - 1)})
    np.savez(tmp_path / "t.npz", X=X, Y=TRUTH)
    labels = pd.DataFrame(TRUTH, columns=["a", "b"]).astype("Int64")
    labels.to_csv(tmp_path / "y.csv", index=False)
    np.save(tmp_path / "x.npy", X)
    for dataset in (
        load(tmp_path / "t.mat", unknown=0),
        load(tmp_path / "t.npz"),
        load(tmp_path / "x.npy", tmp_path / "y.csv"),
        load(labels.astype("boolean").assign(x=X[:, 0]), "a,b"),
        Dataset("t", X, labels),
    ):
        np.testing.assert_array_equal(dataset.truth, TRUTH)
        assert (dataset.Y.dtype, describe(dataset)["unknown_labels"]) == (np.int64, 2)


def test_a_column_that_gives_the_known_labels_away_is_left_out():
    random = np.random.default_rng(0)
    kind = random.integers(3, size=200)
    Y = np.where(random.random((200, 3)) < 0.2, NAN, np.eye(3)[kind])
    frame = pd.DataFrame(Y, columns=list("abc")).assign(kind=kind, x=random.random(200))
    assert load(frame, "a,b,c").feature_names == ("x",)


def test_unknown_cells_are_part_of_the_fingerprint_only_where_there_are_any():
    gappy, zeros = Dataset("t", np.eye(4), TRUTH), Dataset("t", np.eye(4), TRUTH == 1)
    assert gappy.fingerprint != zeros.fingerprint == replace(zeros, unknown=np.zeros((4, 2))).fingerprint
    np.testing.assert_array_equal(gappy.take(np.array([2, 1])).truth, TRUTH[[2, 1]])
    assert gappy.take(np.array([1, 3])).unknown is None


def test_conditions():
    Y = np.tile(TRUTH, (250, 1))
    dataset, rows = Dataset("t", np.ones((1000, 1)), Y), np.arange(1000)

    def under(text):
        return training_labels(dataset, rows, Protocol(condition=Condition.parse(text)))

    few, many = under("unknown=0.2"), under("unknown=0.6")
    assert np.isnan(many[~np.isnan(Y)]).mean() == pytest.approx(0.6, abs=0.04)
    assert np.isnan(many[np.isnan(few)]).all()
    np.testing.assert_array_equal(few[~np.isnan(few)], Y[~np.isnan(few)])
    for other in ("hide=0.5", "add=2"):
        np.testing.assert_array_equal(np.isnan(under(other)), np.isnan(Y))
    part = training_part(dataset, rows, Protocol(condition=Condition.parse("unknown=0.6")))
    assert not part.Y[np.isnan(many)].any()


def test_tox21(shared):
    figures = describe(dataset := load(shared("real/tox21-features.csv.gz"), -12))
    assert (figures["rows"], dataset.Y.sum(), figures["unknown_labels"]) == (8006, 5953, 16581)
