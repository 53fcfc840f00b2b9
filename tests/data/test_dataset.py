from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from mlbench import Dataset, InputError, load
from tests.data.samples import X, Y, mat5, npz


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"Y": Y[:3]}, r"X has 4 rows, so Y must have shape \(4, labels\)"),
        ({"Y": Y[:, 0]}, "Y must have shape"),
        ({"Y": 2 * Y}, "only 0 and 1"),
        ({"Y": Y + np.inf}, "only 0 and 1"),
        ({"X": X[:, 0]}, "X must have shape"),
        ({"X": X + np.inf}, "infinite"),
        ({"X": [["a"]] * 4}, "could not convert"),
        ({"scaling": "zscore"}, "Unknown scaling"),
        ({"given_split": ([0, 1], [4])}, "row numbers from 0 to 3"),
        ({"given_split": ([0, 1], [])}, "row numbers"),
        ({"groups": [1, 2]}, "one entry for each"),
        ({"groups": [1, 2, np.nan, 2]}, "missing value"),
        ({"candidates": Y[:, :1]}, r"candidates must have shape \(4, 2\)"),
        ({"label_names": ("p",)}, "1 label names for 2"),
    ],
)
def test_parts_that_do_not_fit_are_refused_at_once(parts, message):
    with pytest.raises(InputError, match=message):
        Dataset("d", **{"X": X, "Y": Y, **parts})


def test_test_rows_among_the_training_rows_get_a_warning():
    with pytest.warns(UserWarning, match="1 of the given split's test rows are also training rows"):
        Dataset("d", X, Y, given_split=([0, 1, 2], [2, 3]))


def test_labels_are_wide_and_signed():
    labels = load("yeast").Y
    assert ((labels.T @ labels)[0, 0], (2 * labels - 1).min()) == (762, -1)


def test_the_fingerprint_follows_a_change_in_place():
    dataset = Dataset("d", X.copy(), sparse.csr_matrix(Y))
    before = dataset.fingerprint
    dataset.X[0, 0] = 9
    assert dataset.fingerprint != before


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.csv", b"Patient,a,p\nAnn,1,1\nBo,2,0\nann,3,1\nCy,4,0\n"),
        ("d.csv", b"a;patient;p\n1;70;1\n2;5;0\n3;70;1\n4;6;0\n"),
        (
            "d.arff",
            b"@relation r\n@attribute patient string\n@attribute a real\n@attribute p {0,1}\n@data\n"
            b"'A n',1,1\nB,2,0\n'A n',3,1\nC,4,0\n",
        ),
        ("d.mat", mat5(X=[[1], [2], [3], [4]], p=[[1], [0], [1], [0]], patient=[[7, 5, 7, 6]])),
        ("d.npz", npz(X=[[1], [2], [3], [4]], p=[[1], [0], [1], [0]], patient=[7, 5, 7, 6])),
    ],
)
def test_the_column_of_groups_leaves_the_features(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    dataset = load(tmp_path / name, "p", groups="patient")
    assert (dataset.X.tolist(), dataset.groups.tolist()) == ([[1], [2], [3], [4]], [0, 1, 0, 2])


@pytest.mark.parametrize(
    ("groups", "message"), [("ward", "no column 'ward'"), ("p", "both a label"), ("g", "line 3.*no group")]
)
def test_bad_groups_are_named(tmp_path, groups, message):
    (tmp_path / "d.csv").write_text("g,a,p\n1,1,1\n,2,0\n2,3,1\n")
    with pytest.raises(InputError, match=message):
        load(tmp_path / "d.csv", "p", groups=groups)


@pytest.mark.parametrize("name", ["candidate_labels", "partial_labels"])
@pytest.mark.parametrize("written", [lambda C: C, lambda C: (2 * C - 1).T])
def test_a_mat_file_may_bring_candidate_labels(tmp_path, name, written):
    candidates = Y | np.eye(4, 2, -1, dtype=int)[::-1]
    Path(tmp_path / "d.mat").write_bytes(mat5(data=X, target=Y.T, **{name: written(candidates)}))
    dataset = load(tmp_path / "d.mat")
    assert (dataset.Y.tolist(), dataset.candidates.tolist()) == (Y.tolist(), candidates.tolist())
