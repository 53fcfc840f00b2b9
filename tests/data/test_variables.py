import shutil
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

from mlbench.data import load, read_matrix
from mlbench.errors import InputError
from tests.data.samples import X, Y, assert_holds, cell, mat5, mat73, npz, refusal


@pytest.fixture(params=[("d.mat", mat5), ("d.mat", mat73), ("d.npz", npz)], ids=["v5", "v7.3", "npz"])
def stored(request, saved):
    name, write = request.param
    return lambda **variables: saved(name, write(**variables))


@pytest.mark.parametrize(("x", "y"), [("X", "Y"), ("data", "target"), ("features", "Labels"), ("fea", "gnd")])
def test_usual_names(stored, x, y):
    assert_holds(load(stored(**{x: X, y: Y, "other": np.ones((2, 2))})))


@pytest.mark.parametrize(
    "names",
    ["train_data train_target test_data test_target", "X_train y_train X_test y_test", "Xapp Yapp Xgen Ygen"],
)
def test_given_split(stored, names):
    # The labels of the training part are square; the test part shows which way round they lie.
    rows = [0, 1, 2, 3, 0]
    dataset = load(
        stored(**dict(zip(names.split(), [X[:2], Y[:2].T, X[rows[2:]], Y[rows[2:]].T], strict=True)))
    )
    assert_holds(dataset, X[rows], Y[rows])
    assert [list(part) for part in dataset.given_split] == [[0, 1], [2, 3, 4]]


def test_features_by_column(stored):
    assert_holds(load(stored(X=X.T, Y=Y.T)))


def test_unusual_names_need_the_label_variable(stored):
    path = stored(words=X, topics=Y)
    assert "--labels" in refusal(path)
    assert_holds(load(path, "topics"))


def test_one_matrix_needs_a_count(stored):
    path = stored(table=np.hstack([X, Y]))
    assert "--labels" in refusal(path)
    assert_holds(load(path, -2))


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"X": X, "Y": np.eye(4)}, "either way round"),
        ({"X": X[:, :1], "Y": Y[:3]}, "X is 4 x 1, Y is 3 x 2"),
        ({"X": X, "Y": 2 * Y}, "row 1, column 'y1': a label must be"),
        ({"X": X * 1j, "Y": Y}, "'X' is not a matrix of real numbers"),
        ({"X": np.ones((4, 2, 2)), "Y": Y}, "'X' is not a matrix"),
        ({"X": np.where(X == 7, np.inf, X), "Y": Y}, "row 4, column 'x2': the value is infinite"),
        ({"X": X, "data": X, "Y": Y}, "could both be meant"),
        ({"train_data": X, "train_target": Y, "test_data": X}, "cannot tell"),
    ],
)
def test_bad_variables(stored, variables, cause):
    assert cause in refusal(stored(**variables))


def test_cut_off_file(stored):
    path = stored(X=X, Y=Y)
    path.write_bytes(path.read_bytes()[:-40])
    assert "cut off" in refusal(path)


def test_nothing_is_unpickled(saved, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return (tmp_path / "ran").mkdir, ()

    assert "not a matrix" in refusal(saved("d.npz", npz(X=np.array([MakesFolder()]), Y=Y)))
    assert not (tmp_path / "ran").exists()


def test_hdf5_data_outside_the_file_is_not_read(saved):
    h5py = pytest.importorskip("h5py")
    outside = saved("other.bin", X.T.tobytes())

    def external(hdf):
        hdf.create_dataset("X", (3, 4), float, external=[(str(outside), 0, X.nbytes)])

    def link(hdf):
        hdf["X"] = h5py.ExternalLink(str(outside), "/X")

    for edit in (external, link):
        assert "outside the file" in refusal(saved("d.mat", mat73(edit, Y=Y)))


@pytest.mark.skipif(not shutil.which("octave"), reason="needs Octave")
def test_files_that_octave_saves(tmp_path):
    script = """data = sparse([1.5 0 -2; 0 .25 3; 4 0 0; 0 7 .5]);
    target = logical([1 0 1 0; 0 1 1 0]); note = {'a'};
    save -v7 v7.mat data target note; save -v6 v6.mat data target; save text.mat data target;
    scores = full(data); save -ascii scores.txt scores; csvwrite('scores.csv', scores);"""
    subprocess.run(
        ["octave", "--no-gui", "--norc", "--eval", script], cwd=tmp_path, check=True, capture_output=True
    )
    assert_holds(load(tmp_path / "v7.mat"))
    assert_holds(load(tmp_path / "v6.mat"))
    assert "save -v7" in refusal(tmp_path / "text.mat")
    for name in ("scores.txt", "scores.csv"):
        np.testing.assert_array_equal(read_matrix(tmp_path / name), X)


def test_read_matrix_from_a_variable(stored, saved):
    np.testing.assert_array_equal(read_matrix(stored(only=X)), X)
    np.testing.assert_array_equal(read_matrix(saved("s.mat", mat73(s=sparse.csr_array(X)))), X)
    path = stored(Scores=X, predictions=Y)
    np.testing.assert_array_equal(read_matrix(path, "scores"), X)
    for variable in (None, "absent"):
        with pytest.raises(InputError, match="found Scores, predictions"):
            read_matrix(path, variable)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.5,1\n0,NaN\n", [[0.5, 1], [0, np.nan]]),
        ('"","V1","V2"\n"1",0.5,1\n"2",0,-Inf\n', [[0.5, 1], [0, -np.inf]]),
        ('"V1" "V2"\n"1" 0.5 1\n"2" 0 2\n', [[0.5, 1], [0, 2]]),
        ("p;q\n0,5;1\n", [[0.5, 1]]),
        ("TRUE,FALSE\nFALSE,FALSE\n", [[1, 0], [0, 0]]),
        ("TRUE,FALSE\nFALSE,TRUE\n", [[1, 0], [0, 1]]),
        ("0.5\n1\n", [[0.5], [1]]),
    ],
)
def test_read_matrix_from_text(saved, text, expected):
    np.testing.assert_array_equal(read_matrix(saved("s.csv", text)), expected)


def test_read_matrix_refuses_words(saved):
    with pytest.raises(InputError, match="line 2, column 'q': 'high' is not a number"):
        read_matrix(saved("s.csv", "p,q\n1,high\n"))


@pytest.mark.parametrize("write", [mat5, mat73])
@pytest.mark.parametrize(
    "variables",
    [
        {"data": cell(X[:, :1].T, sparse.csc_array(X[:, 1:])), "target": Y.T},
        {"data": cell(X, Y)},
        {"pair": cell(Y.T, X)},
        {"train": cell(X[:3], Y[:3]), "test": cell(X[3:], Y[3:])},
        {"study": {"features": cell(X[:, :2], X[:, 2:]), "labels": Y}},
        {"data": {"train": {"X": X[:3], "y": Y[:3]}, "test": {"X": X[3:], "y": Y[3:]}}},
        {"X": {"train": X[:3], "test": X[3:]}, "Y": {"train": Y[:3], "test": Y[3:]}},
        {"data": X, "target": Y, "a": {"x_train": X}, "b": {"x_train": X}},
    ],
    ids=["views", "pair", "labels first", "pairs", "struct", "nested", "by kind", "other structs"],
)
def test_cells_and_structs(saved, write, variables):
    assert_holds(load(saved("d.mat", write(**variables))))


@pytest.mark.parametrize(
    ("parts", "n_train"),
    [
        ({"": [0, 1, 2], "test_": [3]}, 3),
        ({"seen_": [0, 1, 2], "test_": [3]}, 3),
        ({"train_": [0, 1, 2], "valid_": [3]}, 3),
        ({"train_": [0], "val_": [1, 2], "test_": [3]}, 3),
        ({"": [0, 1, 2, 3], "test_": [2]}, None),
        ({"": [0, 1, 2, 3], "extra_": [1]}, None),
    ],
)
def test_no_part_is_passed_over_in_silence(stored, caplog, parts, n_train):
    caplog.set_level("INFO")
    sides = {"data": X, "target": Y}
    dataset = load(
        stored(**{f"{part}{side}": sides[side][rows] for part, rows in parts.items() for side in sides})
    )
    assert_holds(dataset)
    assert n_train == (dataset.given_split and len(dataset.given_split[0]))
    assert f"{list(parts)[1]}data" in caplog.text


def test_features_choose_variables(stored):
    path = stored(
        hue_train=X[:3, :2],
        edge_train=X[:3, 2:],
        hue_test=X[3:, :2],
        edge_test=X[3:, 2:],
        Y_train=Y[:3],
        Y_test=Y[3:],
    )
    assert "--features" in refusal(path)
    assert_holds(load(path, features="hue_*,edge_*"))
    assert "no variable 'tint'" in refusal(path, features="tint")
    assert_holds(load(stored(X=X, Y=Y), features="x1,x3"), X[:, [0, 2]])


def test_only_v73_needs_h5py(saved, monkeypatch):
    newer = saved("new.mat", mat73(X=X, Y=Y))
    monkeypatch.setitem(sys.modules, "h5py", None)
    assert_holds(load(saved("d.mat", mat5(X=X, Y=Y))))
    assert "needs the package h5py" in refusal(newer)


def test_cells_count_towards_the_limits(saved, monkeypatch):
    monkeypatch.setattr("mlbench.data.limits.MAX_BYTES", 100_000)
    for write in (mat5, mat73):
        content = write(X=cell(*[np.zeros((4, 1000))] * 5), Y=Y)
        assert "past the limit" in refusal(saved("d.mat", content))
