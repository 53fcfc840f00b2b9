"""Subjects, and columns that give the answer away: found without being asked for, and only where they are."""

import numpy as np
import pandas as pd
import pytest

from mlbench.data import load
from tests.data.samples import mat5, refusal

LABELS = ["fruity", "woody", "green"]


@pytest.fixture(autouse=True)
def _notices(caplog):
    caplog.set_level("INFO")


def noise(n_rows=60, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.random((n_rows, 2)).round(4), columns=["a", "b"])
    frame[LABELS] = rng.integers(2, size=(n_rows, 3))
    return frame


def as_arff(frame):
    def kind(cells):
        return "numeric" if cells.dtype.kind in "if" else "{" + ",".join(map(repr, sorted(set(cells)))) + "}"

    header = "".join(f"@attribute '{name}' {kind(frame[name])}\n" for name in frame)
    rows = "".join(",".join(map(repr, row)) + "\n" for row in frame.to_numpy(object).tolist())
    return f"@relation made\n{header}@data\n{rows}"


@pytest.fixture(params=["csv", "arff", "xlsx", "apart", "pair"])
def loaded(request, saved, tmp_path):
    """Load a frame from a file of each kind."""

    def csv(name, frame):
        return saved(name, frame.to_csv(index=False))

    def read(frame, **options):
        match request.param:
            case "csv":
                return load(csv("d.csv", frame), LABELS, **options)
            case "arff":
                return load(saved("d.arff", as_arff(frame)), LABELS, **options)
            case "xlsx":
                frame.to_excel(tmp_path / "d.xlsx", index=False)
                return load(tmp_path / "d.xlsx", LABELS, **options)
            case "apart":
                return load(csv("x.csv", frame.drop(columns=LABELS)), csv("y.csv", frame[LABELS]), **options)
        return load(csv("train.csv", frame[:45]), LABELS, test=csv("test.csv", frame[45:]), **options)

    return read


@pytest.fixture
def from_csv(saved):
    return lambda frame, **options: load(saved("d.csv", frame.to_csv(index=False)), LABELS, **options)


def test_subjects_give_the_groups(loaded, caplog):
    frame = noise().assign(patient_id=[f"P{row % 15}" for row in range(60)])
    dataset = loaded(frame)
    assert (dataset.group_column, dataset.feature_names) == ("patient_id", ("a", "b"))
    assert dataset.groups.tolist() == list(range(15)) * 4
    assert "15 subjects" in caplog.text
    assert "--groups none" in caplog.text
    assert loaded(frame, groups="none").groups is None


@pytest.mark.parametrize("name", ["SubjectID", "speaker", "Patient No.", "user", "id", "storeId", "患者编号"])
def test_names_of_subjects(from_csv, name):
    assert from_csv(noise().assign(**{name: np.arange(60) % 12})).group_column == name


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        *((name, np.arange(60) % 12) for name in ("patient_age", "visit_no", "NO", "key", "acid", "index")),
        ("speaker", np.arange(60) % 9),
        ("subject", np.arange(60) % 12 / 7),
        ("patient", [0] * 45 + list(range(15))),
    ],
)
def test_other_columns_are_no_subjects(from_csv, name, cells):
    dataset = from_csv(noise().assign(**{name: cells}))
    assert dataset.groups is None
    assert name in dataset.feature_names


def test_two_columns_of_subjects_need_a_choice(saved):
    frame = noise().assign(user_id=np.arange(60) % 12, item_id=np.arange(60) % 11)
    path = saved("d.csv", frame.to_csv(index=False))
    assert all(word in refusal(path, LABELS) for word in ("user_id", "item_id", "--groups none"))
    assert load(path, LABELS, groups="item_id").groups.max() == 10


def test_rows_without_a_subject_are_alone_and_long_numbers_stay_distinct(from_csv):
    cells = ["", ""] + [str(10**18 + row % 29) for row in range(58)]
    assert from_csv(noise().assign(user_id=cells)).groups.tolist() == [0, 1, *range(2, 31), *range(2, 31)]


def test_a_test_file_that_numbers_its_rows_anew_has_no_subjects(saved):
    train, test = (noise(30, seed).assign(id=range(30)).to_csv(index=False) for seed in (0, 1))
    assert load(saved("train.csv", train), LABELS, test=saved("test.csv", test)).groups is None


@pytest.mark.parametrize("in_both", [False, True])
def test_subjects_in_the_file_of_labels(saved, in_both):
    frame = noise().assign(patient=np.arange(60) % 12)
    x = frame[["a", "b", "patient"] if in_both else ["a", "b"]].to_csv(index=False)
    dataset = load(saved("x.csv", x), saved("y.csv", frame[["patient", *LABELS]].to_csv(index=False)))
    assert (dataset.group_column, dataset.X.shape, dataset.Y.shape) == ("patient", (60, 2), (60, 3))


def test_subjects_in_a_variable(saved):
    frame = noise()
    content = mat5(X=frame[["a", "b"]].to_numpy(), Y=frame[LABELS].to_numpy(), subject=np.arange(60) % 12)
    assert load(saved("d.mat", content)).group_column == "subject"


def tags_of(frame):
    return [
        ";".join(name.title() for name in LABELS if row[name]) or "odourless" for _, row in frame.iterrows()
    ]


GIVEAWAYS = {
    "rising": lambda frame: 100 + np.cumsum(np.arange(60) % 4 + 1),
    "falling": lambda frame: 900 - np.cumsum(np.arange(60) % 4 + 1),
    "number": lambda frame: frame[LABELS] @ [4, 2, 1],
    "finer": lambda frame: frame[LABELS] @ [8, 4, 2] + np.arange(60) % 2,
    "word": lambda frame: [f"class {code}" for code in frame[LABELS] @ [4, 2, 1]],
    "tags": tags_of,
    "tags, two of them wrong": lambda frame: [*tags_of(frame)[:58], "Woody", "Woody"],
}


@pytest.mark.parametrize("kind", GIVEAWAYS)
def test_giveaways_are_left_out_unless_named(loaded, caplog, kind):
    frame = noise().assign(extra=GIVEAWAYS[kind])
    assert loaded(frame).feature_names == ("a", "b")
    assert "name it in --features" in caplog.text
    assert loaded(frame, features="a,ex*").feature_names == ("a",)
    assert loaded(frame, features="a,extra").X.shape[1] > 1


def test_columns_of_labels_beside_the_labels_as_tags(saved):
    path = saved("d.csv", noise().assign(scent=tags_of).to_csv(index=False))
    assert load(path, "scent").feature_names == ("a", "b")


def test_few_rows_prove_nothing(from_csv):
    assert "extra" in from_csv(noise(19).assign(extra=np.arange(19) * 3)).feature_names
    assert "extra" not in from_csv(noise(20).assign(extra=np.arange(20) * 3)).feature_names


HONEST = {
    "sorted measurements": lambda frame: np.arange(60) * 0.37,
    "sorted years": lambda frame: 1990 + np.arange(60) // 3,
    "one label's twin": lambda frame: frame["woody"],
    "other tags": lambda frame: [cell.lower() + "ish" for cell in tags_of(noise(seed=1))],
}


@pytest.mark.parametrize("kind", HONEST)
def test_honest_columns_stay(from_csv, kind):
    assert from_csv(noise().assign(extra=HONEST[kind])).X.shape[1] > 2


def test_copies_and_visits_do_not_make_a_measurement_a_code(from_csv):
    thrice = pd.concat([noise(30)] * 3)
    assert from_csv(thrice).feature_names == ("a", "b")
    visits = thrice.assign(b=noise(90)["b"].to_numpy(), patient=np.arange(90) % 30)
    assert from_csv(visits).feature_names == ("a", "b")


def test_a_rare_label_follows_from_a_column_by_chance(saved):
    frame = noise()[["a"]].assign(flag=[1] + [0] * 59, rare=[1] + [0] * 59)
    assert load(saved("d.csv", frame.to_csv(index=False)), "rare").feature_names == ("a", "flag")
