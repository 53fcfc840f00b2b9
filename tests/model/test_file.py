"""The model file: everything built in can be saved, and opening one runs none of its code."""

import io
import json
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

import mlbench
from mlbench.algorithms.entry import is_installed
from mlbench.algorithms.registry import ALGORITHMS
from mlbench.algorithms.wrappers.transformation import BASES
from mlbench.experiment.settings import Options
from mlbench.model.file import archive, names
from mlbench.model.file.state import Encoder
from mlbench.runner import training
from mlbench.spec.notation import format_parameters
from mlbench.steps.registry import STEPS, Kind
from tests.toys import RIDGE, edit, write_table

OPEN_ALL = """
import sys, numpy as np, mlbench
for path in sys.argv[1:]:
    np.save(path, mlbench.load_model(path).predict("new.csv").iloc[:, 2:].to_numpy())
"""
WITH_STATE = """
import numpy as np

class Mine:
    def fit(self, X, Y):
        self.weights = np.linalg.lstsq(X, Y, rcond=None)[0]
        self.apply = lambda X: X @ self.weights

    def predict(self, X):
        return self.apply(X) > 0.5
"""
STATE_METHODS = """
    def __getstate__(self):
        return self.weights

    def __setstate__(self, weights):
        self.apply = lambda X: X @ weights
"""


def fitted(algorithm):
    [cell] = training.candidates(Options([algorithm], ["t.csv"], {"labels": -3, "search": "none"}))
    return training.fit(cell)


def everything():
    for name, entry in ALGORITHMS.entries().items():
        if is_installed(entry.extra):
            yield name + format_parameters(entry.test_settings)
    for name, step in STEPS.index.items():
        yield f"ml-knn+{name}" if step.family == Kind.THRESHOLD else f"{name}+ml-knn"
    for base in BASES:
        yield f"clr[base={base}{',base__n_estimators=2' if base == 'forest' else ''}]"


def rewrite(path, member, change):
    with zipfile.ZipFile(path) as file:
        members = {name: file.read(name) for name in file.namelist()}
    changed = change(members[member])
    assert changed != members[member]
    with zipfile.ZipFile(path, "w") as file:
        for name, content in (members | {member: changed}).items():
            file.writestr(name, content)


@pytest.fixture(autouse=True)
def _tables(cli):
    write_table("t.csv")
    write_table("new.csv", seed=1, rows=9)


@pytest.fixture
def path():
    fitted("br[base=logistic]").save("m.mlbench")
    return Path("m.mlbench")


@pytest.mark.slow
def test_everything_built_in_gives_the_same_scores_in_another_process():
    expected = {}
    for number, algorithm in enumerate(everything()):
        model = fitted(algorithm)
        model.save(f"m{number}")
        expected[algorithm] = model.predict("new.csv").iloc[:, 2:].to_numpy()
        assert model.summary["holds_training_rows"] or not shows_a_training_row(model), algorithm
    subprocess.run([sys.executable, "-c", OPEN_ALL, *(f"m{n}" for n in range(len(expected)))], check=True)
    for number, (algorithm, answers) in enumerate(expected.items()):
        # The networks work in single precision, whose rounding follows the number of threads.
        within = 1e-6 if algorithm.startswith(("clif", "deep-mlp", "dela", "tabm")) else 1e-12
        np.testing.assert_allclose(np.load(f"m{number}.npy"), answers, rtol=0, atol=within, err_msg=algorithm)


def shows_a_training_row(model):
    """Whether a stored array has the four values of a row, as the algorithm got them, side by side."""
    X = model.predictor.features.transform(mlbench.load("t.csv", -3).X)
    X = model.predictor.estimator.preprocessor_.transform(X)[:, :4] if not model.predictor.selections else X
    encoder = Encoder(model.own)
    encoder.encode(model.predictor.estimator)
    stored = b"".join(each.astype(np.float32).tobytes() for each in encoder.arrays if each.dtype.kind == "f")
    return any(row.astype(np.float32).tobytes() in stored for row in X)


@pytest.mark.parametrize(
    ("algorithm", "holds"), [("ml-knn", True), ("br", False), ("br[base=rbf-svm]", True)]
)
def test_it_is_known_whether_training_rows_are_held(algorithm, holds):
    model = fitted(algorithm)
    assert model.summary["holds_training_rows"] == shows_a_training_row(model) == holds


def test_every_name_leads_to_its_definition():
    for name, place in (names.CLASSES | names.FUNCTIONS).items():
        if not name.startswith("boomer.") or is_installed("boomer"):
            find = names.find_class if name in names.CLASSES else names.find_function
            assert names.place_of(find(name, names.OwnCode())) == place


def test_the_file_names_no_module_of_ours(path):
    with zipfile.ZipFile(path) as file:
        manifest, state = json.loads(file.read("manifest.json")), file.read("state.json").decode()
    assert (manifest["format"], manifest["algorithm"]) == (1, "br[base=logistic]")
    assert '"algorithm:br"' in state
    assert "mlbench" not in state


def _as_objects(content):
    stream = io.BytesIO()
    np.save(stream, np.array([{}], object))
    return stream.getvalue()


@pytest.mark.parametrize(
    ("member", "change", "cause"),
    [
        ("manifest.json", lambda text: text.replace(b'"format": 1', b'"format": 2'), "Install a newer"),
        ("manifest.json", lambda text: b"{}", "not a model file"),
        ("state.json", lambda text: text[:100], "damaged"),
        ("state.json", lambda text: text.replace(b'"coef_"', b'"weights_"'), "does not work"),
        ("arrays/0.npy", _as_objects, "damaged"),
        ("arrays/1.npy", lambda content: content[:-8] + np.float64(9).tobytes(), "other scores"),
    ],
)
def test_a_changed_file_is_refused(cli, path, member, change, cause):
    rewrite(path, member, change)
    assert cause in cli("predict", path, "--on", "new.csv", status=2).stderr


@pytest.mark.parametrize(
    "name",
    ["collections:Counter", "collections.Counter", "sklearn.utils.Bunch", "own:marker:Marker", "append-ones"],
)
@pytest.mark.parametrize("kind", ["class", "function"])
def test_only_listed_names_are_looked_up(path, kind, name, monkeypatch):
    Path("marker.py").write_text("open('ran', 'w').close()\nclass Marker: pass\n")
    monkeypatch.syspath_prepend(Path.cwd())
    name = "predictor" if (kind, name) == ("function", "append-ones") else name
    record = f'"{kind}": "{name}"'.encode()
    rewrite(path, "state.json", lambda text: text.replace(b'"class": "algorithm:br"', record))
    with pytest.raises(mlbench.InputError, match=r"does not rebuild|runs no code"):
        mlbench.load_model(path)
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda content: pickle.dumps({}), "is a pickle"),
        (lambda content: content[: len(content) // 2], "cut off or damaged"),
        (lambda content: content[:-1], "cut off or damaged"),
        (lambda content: b"", "is empty"),
        (lambda content: b"a,b\n1,2\n", "not a model file"),
    ],
)
def test_other_files_are_refused_and_not_overwritten(cli, path, change, cause):
    model = mlbench.load_model(path)
    path.write_bytes(content := change(path.read_bytes()))
    assert cause in cli("predict", path, "--on", "new.csv", status=2).stderr
    if content:
        with pytest.raises(mlbench.InputError, match="in the way"):
            model.save(path)


def test_a_model_that_was_opened_saves_the_same_bytes(path):
    mlbench.load_model(path).save("again")
    assert Path("again").read_bytes() == path.read_bytes()
    assert archive.is_model(path)


def test_a_users_class_opens_only_when_it_is_named_again(cli):
    Path("mine.py").write_text(RIDGE)
    fitted("mine.py:Ridge").save("m")
    expected = cli(
        "predict", "--algo", "mine.py:Ridge", "--dataset", "t.csv", "--labels", -3, "--on", "new.csv"
    )
    assert "name it again" in cli("predict", "m", "--on", "new.csv", status=2).stderr
    for named in ("mine.py:Ridge", "mine.py"):
        assert cli("predict", "m", "--on", "new.csv", "--algo", named).stdout == expected.stdout
    edit("mine.py", "@ self.W_ *", "@ self.W_ * 2 *")
    assert (
        "class may have changed"
        in cli("predict", "m", "--on", "new.csv", "--algo", "mine.py", status=2).stderr
    )


def test_a_users_class_says_what_its_state_is():
    Path("mine.py").write_text(WITH_STATE)
    with pytest.raises(mlbench.InputError, match=r"cannot be saved.*lambda.*__getstate__"):
        fitted("mine.py:Mine").save("m")
    assert not Path("m").exists()
    Path("mine.py").write_text(WITH_STATE + STATE_METHODS)
    model = fitted("mine.py:Mine")
    model.save("m")
    pd.testing.assert_frame_equal(
        mlbench.load_model("m", "mine.py:Mine").predict("new.csv"), model.predict("new.csv")
    )


def test_objects_from_python(monkeypatch):
    monkeypatch.setattr("mlbench.stats.estimate.DRAWS", 2)

    class Mine(OneVsRestClassifier):
        pass

    for kind, named in ((OneVsRestClassifier, ()), (Mine, Mine)):
        model = mlbench.train("t.csv", -3, algorithms=kind(LogisticRegression()), cv=2)
        model.save("m")
        pd.testing.assert_frame_equal(
            mlbench.load_model("m", named).predict("new.csv"), model.predict("new.csv")
        )
    with pytest.raises(mlbench.InputError, match="name it again"):
        mlbench.load_model("m")
