"""Files from other people's programs, against totals that independent readers computed."""

import csv

import numpy as np
import pandas as pd
import pytest

from mlbench.arrays import dense
from mlbench.data import describe, load
from mlbench.data.files import File
from mlbench.data.formats import arff
from tests.data.samples import refusal

FILES = """Music.arff.gz Music-test.arff.gz sparseDataSet-test.arff.gz birds-test.arff.gz
hierarchical-test.arff.gz
emotions10-test.arff.gz CHD_49.arff.gz VirusGO.arff.gz Slashdot.arff.gz foodtruck.arff.gz CAL500.mat Flags.mat
bibtex-test.mat yeast_test.svm.gz fungi.csv.gz"""


def sum_as_declared(path, label_names):
    """A nominal cell counts as the number written, or else as its level's position."""
    sheet = arff.read(File.read(path))
    total = 0
    for column, cells in zip(sheet.columns, dense(sheet.values).T, strict=True):
        cells = cells[~np.isnan(cells)]
        if column.levels and all(level.isdigit() for level in column.levels):
            cells = np.array(column.levels, float)[cells.astype(int)]
        total += 0 if column.name in label_names else cells.sum()
    return total


@pytest.mark.parametrize("name", FILES.split())
def test_totals(shared, name):
    with shared("formats/expected.tsv").open() as stream:
        listed = {row["file"]: row for row in csv.DictReader(stream, delimiter="\t")}
    assert set(listed) == set(FILES.split())
    expected, path = listed[name], shared(f"formats/{name}")
    dataset = load(path, -12 if name == "fungi.csv.gz" else None)
    figures = describe(dataset)
    for key in ("rows", "features", "labels", "missing_values"):
        assert figures[key] == int(expected[key])
    assert dataset.Y.sum() == int(expected["positive_labels"])
    assert dataset.groups is None
    assert len(dataset.coding.columns) == figures["features"]
    has_many_levels = name.startswith(("birds", "hierarchical", "foodtruck"))
    total = sum_as_declared(path, dataset.label_names) if has_many_levels else dataset.X.sum()
    assert total == pytest.approx(float(expected["feature_sum"]), abs=1e-5)


@pytest.mark.parametrize("name", ["medical/medical.arff.gz", "langlog/llog.arff.gz"])
def test_stale_meka_count_is_not_trusted_without_the_xml(shared, saved, name):
    assert "--labels" in refusal(saved("alone.arff.gz", shared(f"datasets/{name}").read_bytes()))


@pytest.mark.parametrize("part", ["train", "dev", "test"])
def test_goemotions_keeps_its_text_and_has_no_subjects(shared, part):
    dataset = load(shared(f"real/goemotions-{part}.tsv.gz"), "column2", text="column1")
    assert (dataset.groups, dataset.Y.shape[1], list(dataset.coding.vocabularies)) == (None, 28, ["column1"])


def test_tox21_keeps_its_features_and_has_no_subjects(shared, saved):
    def filled(name):
        frame = pd.read_csv(shared(f"real/{name}.csv.gz")).fillna(0)
        return saved(f"{name}.csv", frame.to_csv(index=False))

    dataset = load(filled("tox21-features"), -12)
    assert (dataset.groups, dataset.X.shape[1]) == (None, 512)
    assert load(filled("tox21"), 12, text="smiles").groups is None
