"""A model file of each released format opens, and gives the answers that it gave."""

from pathlib import Path

import pandas as pd
import pytest

import mlbench
from mlbench.algorithms.entry import is_installed
from mlbench.model.file.archive import FORMAT

FOLDER = Path(__file__).parent


@pytest.mark.parametrize("path", sorted(FOLDER.glob("model*/*.mlbench")), ids=lambda path: path.stem)
def test_it_gives_the_same_answers(path):
    if path.stem == "deep-mlp" and not is_installed("deep"):
        pytest.skip("needs the extra deep")
    expected = pd.read_csv(path.with_suffix(".csv"), keep_default_na=False)
    model = mlbench.load_model(path)
    pd.testing.assert_frame_equal(model.predict(path.with_name("new.csv")), expected, atol=1e-5)
    assert list(model.per_label.index) == ["old", "drive", "heavy"]
    assert model.estimate["macro_auc"] > 0


def test_the_present_format_has_its_files():
    assert list(FOLDER.glob(f"model{FORMAT}/*.mlbench"))
