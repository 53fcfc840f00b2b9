"""Whole files: round trips, pairs of files, archives and damage."""

import bz2
import gzip
import io
import lzma
from contextlib import suppress
from functools import partial

import arff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from mlbench.data import load
from mlbench.errors import InputError
from tests.data.samples import ARFF, CSV, LIBSVM, X, Y, assert_holds, mat5, mat73, npz, refusal, xml, zipped


def as_arff(X, Y, rows=list):
    attributes = [(f"it's f {j}", "REAL") for j in range(X.shape[1])]
    attributes += [(f"l{j}", ["0", "1"]) for j in range(Y.shape[1])]
    data = [rows(x + y) for x, y in zip(X.tolist(), Y.tolist(), strict=True)]
    return arff.dumps({"relation": f"r: -C -{Y.shape[1]}", "attributes": attributes, "data": data}).encode()


def as_csv(X, Y, **options):
    return pd.DataFrame(X).add_prefix("f").join(pd.DataFrame(Y).add_prefix("l")).to_csv(**options).encode()


def as_libsvm(X, Y):
    stream = io.BytesIO(f"{len(X)} {X.shape[1]} {Y.shape[1]}\n".encode())
    stream.seek(0, io.SEEK_END)
    dump_svmlight_file(X, Y, stream, multilabel=True)
    return stream.getvalue()


PACKINGS = {"": bytes, ".gz": gzip.compress, ".bz2": bz2.compress, ".xz": partial(lzma.compress, preset=0)}
WRITERS = {
    "dense.arff": as_arff,
    "sparse.arff": lambda X, Y: as_arff(X, Y, lambda row: {j: cell for j, cell in enumerate(row) if cell}),
    "plain.csv": lambda X, Y: as_csv(X, Y, index=False),
    "german.csv": lambda X, Y: as_csv(X, Y, sep=";", decimal=","),
    "tabs.tsv": lambda X, Y: as_csv(X, 2 * Y - 1, sep="\t"),
    "d.svm": as_libsvm,
    "v5.mat": lambda X, Y: mat5(data=X, target=2 * Y.T - 1),
    "sparse-v5.mat": lambda X, Y: mat5(X=sparse.csc_array(X), Y=sparse.csc_array(Y.astype(float))),
    "v73.mat": lambda X, Y: mat73(X=X, Y=Y),
    "sparse-v73.mat": lambda X, Y: mat73(X=sparse.csc_array(X), Y=Y.T),
    "d.npz": lambda X, Y: npz(X=X, y=Y.astype(bool)),
    "d.zip": lambda X, Y: zipped({"inner/d.arff": as_arff(X, Y)}),
}


@st.composite
def data_sets(draw):
    rows = draw(st.integers(5, 9))
    cells = st.just(0.0) | st.floats(-1e300, 1e300, allow_subnormal=False).map(
        lambda value: float(f"{value:.12g}")
    )
    X = draw(arrays(float, (rows, draw(st.integers(1, 6))), elements=cells))
    Y = draw(arrays(int, (rows, draw(st.integers(2, 4))), elements=st.integers(0, 1)))
    Y[0, 0] = 1
    return X, Y


@pytest.mark.parametrize("name", WRITERS)
@given(data=data_sets(), packed=st.sampled_from(list(PACKINGS)))
def test_round_trip(tmp_path_factory, name, data, packed):
    content = WRITERS[name](*data)
    path = tmp_path_factory.getbasetemp() / (name + packed)
    path.write_bytes(PACKINGS[packed](content))
    assert_holds(load(path, "l*" if name.endswith("sv") else None), *data)


@pytest.mark.parametrize(("name", "text"), [("d.arff", ARFF), ("d.csv", CSV), ("d.svm", LIBSVM)])
def test_mistyped_text_is_read_or_refused_but_never_crashes(saved, name, text):
    random = np.random.default_rng(0)
    refused = 0
    for _ in range(300):
        characters = list(text)
        for position in random.integers(len(text), size=random.integers(1, 4)):
            characters[position] = random.choice([*"{}'\",;:%?\\\n\t -.e9x²\0", ""])
        refused += 1
        with suppress(InputError):
            assert len(load(saved(name, "".join(characters)), -2).Y) > 0
            refused -= 1
    assert 0 < refused < 300


def test_pair_of_files_is_a_given_split(saved):
    train = saved("a,b/news-train.csv", "colour,a,p\nred,1,1\nblue,2,0\n")
    test = saved("a,b/news-test.csv", "P,A,Colour\n1,3,green\n0,4,red\n")
    for dataset in (load(f"{train},{test}", "p"), load(train, "p", test=test)):
        assert dataset.name == "news"
        assert dataset.feature_names == ("colour=blue", "colour=red", "colour=green", "a")
        assert_holds(dataset, [[0, 1, 0, 1], [1, 0, 0, 2], [0, 0, 1, 3], [0, 1, 0, 4]], [[1], [0], [1], [0]])
        assert [list(part) for part in dataset.given_split] == [[0, 1], [2, 3]]
    assert load(str(train), "p").given_split is None


def test_pair_with_levels_declared_in_another_order(saved):
    assert_holds(
        load(saved("train.arff", ARFF), test=saved("test.arff", ARFF.replace("{0,1}", "{1,0}"))),
        np.vstack([X, X]),
        np.vstack([Y, Y]),
    )


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        (CSV.replace("b", "z"), "test.csv: there is no column 'b'"),
        (CSV.replace("4,0,0,1,1", "4,0,0,3,1"), "test.csv, line 4, column 'p'"),
        ("a,b,c,p,q\nx,0,0,1,1\n", "column 'a' has another type"),
    ],
)
def test_bad_pair(saved, test, cause):
    assert cause in refusal(saved("train.csv", CSV), -2, test=saved("test.csv", test))


def test_pair_that_disagrees_on_its_labels(saved):
    train = saved("train.mat", mat5(X=X, Y=Y))
    assert "test.mat" in refusal(train, test=saved("test.mat", mat5(X=X[:, :2], Y=Y[:, [0, 1, 1]])))
    assert "--labels" in refusal(saved("a.arff", ARFF), test=saved("b.arff", ARFF.replace("-C -2", "-C -1")))


def test_archive_with_full_file_parts_and_xml(saved, tmp_path):
    header, rows = ARFF.replace(": -C -2", "").split("@data\n")
    rows = rows.splitlines(keepends=True)
    members = {
        "../../D.arff": f"{header}@data\n{''.join(rows)}",
        "D-train.arff": f"{header}@data\n{rows[3]}{rows[0]}{rows[2]}",
        "D-test.arff": f"{header}@data\n{rows[1]}",
        "D.xml": xml("q", "p"),
        "__MACOSX/._D.arff": "",
        "README.txt": "",
    }
    dataset = load(saved("a/b/D.zip", zipped(members)))
    assert_holds(dataset)
    assert [list(part) for part in dataset.given_split] == [[3, 0, 2], [1]]
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["D.zip"]
    members["D-test.arff"] = f"{header}@data\n9,9,9,0,0"
    assert "D-test.arff, line 8" in refusal(saved("D.zip", zipped(members)))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("d.zip", zipped({"d-train1.arff": ARFF, "d-train2.arff": ARFF}), "d-train1.arff, d-train2.arff"),
        ("d.zip", zipped({"notes.md": ""}), "no data file"),
        ("d.zip", zipped({"d.arff": ARFF})[:-30], "cut off"),
        ("d.arff.gz", gzip.compress(ARFF.encode())[:-20], "cut off"),
        ("d.mat", "not MATLAB", "not a MATLAB file"),
        ("d.xlsx", zipped({"notes.txt": ""}), "not an Excel workbook"),
        ("d.pkl", "", "cannot read .pkl"),
    ],
    ids=range(7),
)
def test_unreadable_file(saved, name, content, cause):
    message = refusal(saved(name, content))
    assert name in message
    assert cause in message


def test_absent_files(saved, tmp_path):
    assert "absent.csv: No such file" in refusal(str(tmp_path / "absent.csv"))
    assert "absent.csv: No such file" in refusal(f"{saved('train.csv', CSV)},absent.csv")
    assert "TRAIN,TEST" in refusal("yeast,emotions")
    assert str(tmp_path) in refusal(tmp_path)
