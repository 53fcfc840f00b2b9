"""DataFrames, and the options --drop, --categorical and --numeric."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mlbench.arrays import dense
from mlbench.data import load
from mlbench.data.new_rows import NewRows
from mlbench.errors import InputError

TABLE = "ward,age,note,p,q\n10,31,a,1,0\n20,refused,b,0,1\n30.0,45.5,a,1,1\n30,,b,0,0\n"


def test_a_frame_gives_what_its_file_gives(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "patient_id": np.arange(40) // 2,
            "size": np.where(random.random(40) < 0.2, np.nan, random.normal(size=40)),
            "count": pd.array([None, *random.integers(5, size=39)], dtype="Int64"),
            "kind": pd.Categorical(random.choice(["a", "B", "c", None], 40)),
            "ok": random.random(40) < 0.5,
            "day": pd.date_range("2020-01-01", periods=40),
            "note": random.choice(['a "chain", slips', " lamp\ndark ", None], 40),
            "tags": [[["x"], ["y", "x"], []][k] for k in random.integers(3, size=40)],
        }
    ).set_index("patient_id")
    frame.to_csv(tmp_path / "t.csv")
    ours, theirs = (load(source, "tags", text="note") for source in (frame, tmp_path / "t.csv"))
    assert (ours.fingerprint, ours.coding) == (theirs.fingerprint, theirs.coding)
    assert ours.coding.used == ("size", "count", "kind", "ok", "note")
    assert (ours.label_names, ours.group_column) == (("x", "y"), "patient_id")
    for held in (set, tuple, np.array):
        assert (
            load(frame.assign(tags=frame.tags.map(held)), "tags", text="note").fingerprint == ours.fingerprint
        )


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (pd.DataFrame([[1, 2, 0]], columns=["a", "a", "p"]), "more than one column is named 'a'"),
        (pd.DataFrame({"a": [], "p": []}), "no rows"),
        (pd.DataFrame({"a": [1, 2], "p": [0, 7]}), "row 2, column 'p'"),
        (np.ones((2, 2)), "not a ndarray"),
    ],
)
def test_frames_that_are_refused(frame, cause):
    with pytest.raises(InputError, match=cause):
        load(frame, ["p"])


def test_types_are_overruled_in_new_rows_too(saved, caplog):
    caplog.set_level("INFO", "mlbench")
    dataset = load(saved("t.csv", TABLE), -2, categorical="ward", numeric="age", drop="note")
    assert dataset.feature_names == ("ward=10", "ward=20", "ward=30", "age")
    expected = [[1, 0, 0, 31], [0, 1, 0, np.nan], [0, 0, 1, 45.5], [0, 0, 1, np.nan]]
    np.testing.assert_array_equal(dense(dataset.X), expected)
    assert "no numbers ('refused')" in caplog.text
    [X] = NewRows.read(saved("new.csv", "age;ward\nunsure;20\n7,5;99\n"), dataset.coding).batches
    np.testing.assert_array_equal(dense(X), [[0, 1, 0, np.nan], [0, 0, 0, 7.5]])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"drop": "p"}, "both a label and dropped"),
        ({"drop": "wart"}, "no column 'wart', which --drop names"),
        ({"drop": "age", "numeric": "age"}, "both --drop and --numeric"),
        ({"numeric": "age,note"}, "'note', which --numeric names, holds no number"),
    ],
)
def test_options_that_are_refused(saved, options, cause):
    with pytest.raises(InputError, match=cause):
        load(saved("t.csv", TABLE), -2, **options)


def test_commands_and_experiment_files_take_the_options(cli, inline):
    Path("t.csv").write_text(TABLE)
    described = cli("datasets", "info", "t.csv", "--labels", "p,q", "--drop", "age", "--json")
    assert json.loads(described.stdout)["features"] == 2
    Path("e.toml").write_text(
        'algorithms = ["prior"]\ncv = 2\nlabels = "p,q"\ndatasets = [{ path = "t.csv", numeric = ["age"] }]'
    )
    assert "count as missing" in cli("run", "e.toml").stderr
