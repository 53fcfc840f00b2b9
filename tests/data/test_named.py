import csv
import re

import numpy as np
import pytest

from mlbench.arrays import dense
from mlbench.data import catalogue, describe, load
from mlbench.data.files import File
from mlbench.data.formats import arff
from tests.data.samples import refusal

# Stored results are keyed on the fingerprint: a change here makes every one of them stale.
CARDINALITY_AND_FINGERPRINT = {
    "arts": (1.636, "e837ac83715a7375"),
    "bibtex": (2.402, "511a71ae54c560f4"),
    "birds": (1.014, "b1bcd95108cc25fc"),
    "business": (1.588, "d1e4235fdb3721ef"),
    "cal500": (26.044, "6373ef209b49600f"),
    "chd_49": (2.58, "a431c904e79550e4"),
    "computers": (1.508, "8760a43197f61bc9"),
    "corel5k": (3.522, "d1b99a3cd1c43c37"),
    "education": (1.461, "06ab9422f6fcc844"),
    "emotions": (1.868, "5b3d90915de7d917"),
    "enron": (3.378, "26c267a12d16cddf"),
    "entertainment": (1.42, "74e3f53960836886"),
    "flags": (3.392, "7f9f39c2bfeaa146"),
    "genbase": (1.252, "7a6753f2398747da"),
    "gpositivepseaac": (1.008, "decb17c82e936d42"),
    "health": (1.662, "ab9d39debcdae424"),
    "image": (1.236, "f4efab26b5309158"),
    "langlog": (1.18, "f6673e2d0b6ffecc"),
    "medical": (1.245, "eafb5a4c90b4110f"),
    "recreation": (1.423, "a9a1ec0d4a5d5b78"),
    "reference": (1.169, "e4c32e25288d81d6"),
    "scene": (1.074, "c4c8ef53bd9cce3d"),
    "science": (1.451, "67f60f772f7f4e42"),
    "slashdot": (1.181, "663182293f70e07b"),
    "social": (1.283, "0606fe04ee98082e"),
    "society": (1.692, "baaa5acb85ee15f8"),
    "tmc2007-500": (2.158, "12feed77e3b881f1"),
    "yeast": (4.237, "28afbca81cd74fe4"),
    "20ng": (1.029, "f5bbbe953d1fa13c"),
    "3sources_bbc1000": (1.125, "d27a1ca36a152971"),
    "delicious": (19.02, "629ab9b11438c83a"),
    "foodtruck": (2.29, "e9663a69c9b0aaa2"),
    "gnegativego": (1.046, "dccfa7f8dbb84e31"),
    "mirflickr-5000": (1.771, "701f68fc7b4f4e2a"),
    "ohsumed": (1.663, "37defa192dea302a"),
    "plantpseaac": (1.079, "b79edafd5d82a519"),
    "reuters-k500": (1.462, "fcefd09f40aad82e"),
    "stackex_chess": (2.411, "254ee62c65c42981"),
    "stackex_coffee": (1.987, "2100cf8649026339"),
    "water-quality": (5.073, "4271b0302cd0a239"),
    "yeastbp": (5.537, "350e1d91d6f8f503"),
    "yelp": (1.638, "b9e1d9ab674a9fdc"),
}


def test_every_set_but_mediamill_has_figures_here():
    assert set(catalogue.entries()) - set(CARDINALITY_AND_FINGERPRINT) == {"mediamill"}


@pytest.mark.parametrize("name", CARDINALITY_AND_FINGERPRINT)
def test_set_loads_to_its_known_figures(named_set, name):
    dataset, entry = named_set(name), catalogue.find(name)
    figures = describe(dataset)
    assert (round(figures["cardinality"], 3), dataset.fingerprint) == CARDINALITY_AND_FINGERPRINT[name]
    assert entry.fingerprint == dataset.fingerprint
    assert [figures["train_rows"], figures["test_rows"]] == (entry.split or [None, None])
    assert figures["missing_values"] == 0
    assert dataset.groups is None
    assert len(dataset.feature_names) == dataset.X.shape[1]
    if entry.split and name != "genbase":
        assert sorted(np.concatenate(dataset.given_split)) == list(range(entry.rows))


def test_catalogue_agrees_with_the_list_of_sources(shared):
    with shared("datasets/sources.tsv").open() as stream:
        sources = {(row["dataset"], row["role"]): row for row in csv.DictReader(stream, delimiter="\t")}
    for name in set(catalogue.entries()) - {"yeast", "mediamill"}:
        for role, remote in catalogue.find(name).files.items():
            assert (remote.url, remote.sha256) == (sources[name, role]["url"], sources[name, role]["sha256"])


def test_scaling():
    scaled = {name for name, entry in catalogue.entries().items() if entry.scaling == "minmax"}
    names = """emotions flags birds cal500 chd_49 gpositivepseaac foodtruck mirflickr-5000 plantpseaac
    stackex_chess stackex_coffee water-quality yeastbp"""
    assert scaled == set(names.split())
    assert load("Yeast").scaling == "none"


@pytest.mark.parametrize(
    "name", ["yeast", "emotions", "medical", "corel5k", "tmc2007-500", "enron", "chd_49", "gpositivepseaac"]
)
def test_given_split_has_the_rows_of_the_part_files_in_order(shared, named_set, name):
    dataset = named_set(name)
    for part, rows in zip(("train", "test"), dataset.given_split, strict=True):
        (path,) = shared(f"datasets/{name}").glob(f"*-{part}*")
        expected = dense(arff.read(File.read(path)).values)
        assert np.array_equal(np.hstack([dense(dataset.X[rows]), dataset.Y[rows]]), expected)


def test_genbase_split_lacks_one_protein_and_repeats_another(shared, named_set):
    dataset = named_set("genbase")
    proteins = re.findall(r"(?m)^(\w+),", File.read(shared("datasets/genbase/genbase.arff.gz")).text())
    train, test = ({proteins[row] for row in part} for part in dataset.given_split)
    assert train & test == {"Q9XEL8"}
    assert set(proteins) - train - test == {"O88658"}
    assert dataset.X.shape == (662, 1185)
    assert dataset.X.mean() < 0.01  # YES is 1, though it is declared first


def test_mostly_zero_sets_are_sparse(named_set):
    assert [isinstance(named_set(name).X, np.ndarray) for name in ("arts", "genbase", "birds")] == [
        False,
        False,
        True,
    ]


def test_unknown_name_gets_the_nearest():
    assert "Did you mean yeast" in refusal("yest")


def test_a_set_brings_its_candidate_labels_and_its_cautions(named_set, cli):
    dataset = named_set("mirflickr-5000")
    assert ((dataset.candidates - dataset.Y).min(), (dataset.candidates - dataset.Y).sum()) == (0, 7913)
    assert "not the standard set" in cli("datasets", "info", "mirflickr-5000").stdout
