import re
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier

from mlbench.algorithms import LSFFSL, MLkNN
from mlbench.algorithms.adapter import fit, predict
from mlbench.algorithms.base import Holdout, Prediction
from mlbench.measures import evaluate
from mlbench.studies.quick import generated
from tests.toys import parsed

DATA = generated("d", 200, 4, 3)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("n_labels", [1, 2, 3])
@pytest.mark.parametrize(
    "estimator",
    [
        RandomForestClassifier(10),
        KNeighborsClassifier(),
        RidgeClassifier(),
        MLPClassifier(solver="lbfgs", max_iter=20),
        OneVsRestClassifier(LogisticRegression()),
        MultiOutputClassifier(GaussianNB()),
        ClassifierChain(LogisticRegression()),
    ],
)
def test_every_shape_of_output_gives_the_positive_class_scores(estimator, n_labels):
    X, Y = sparse.csr_array(DATA.X), DATA.Y[:, :n_labels]
    fit(estimator, X[:150], Y[:150], seed=0)
    assert evaluate(Y[150:], *predict(estimator, X[150:], Y.mean(axis=0)))["macro_auc"] > 0.75


@pytest.mark.parametrize("estimator", [RandomForestClassifier(3), DummyClassifier()])
def test_constant_labels_rank_last_and_first(estimator):
    Y = np.c_[np.zeros(200), np.ones(200), DATA.Y[:, 0]]
    fit(estimator, DATA.X, Y, seed=0)
    assert predict(estimator, DATA.X, Y.mean(axis=0)).scores.argsort().tolist() == [[0, 2, 1]] * 200


def test_an_estimator_may_spoil_its_input_and_use_the_global_generator():
    class Careless:
        def fit(self, X, Y):
            X[:] = Y[:] = 0
            self.draw = np.random.random()  # noqa: NPY002

    first, second, before = Careless(), Careless(), DATA.X.copy()
    fit(first, DATA.X, DATA.Y, seed=3)
    fit(second, DATA.X, DATA.Y, seed=3)
    assert first.draw == second.draw
    assert (before == DATA.X).all()
    assert DATA.Y.any()


class OwnFit:
    def fit(self, X, Y):
        Y[:] = 1 - Y
        return super().fit(X, Y)


class OwnDecisions:
    def predict(self, X):
        return (self.predict_with_scores(X).scores > 0.2).astype(int)


class OwnScores:
    def decision_function(self, X):
        X += 1
        return super().decision_function(X)


class OwnPrediction:
    def predict_with_scores(self, X):
        scores, labels = super().predict_with_scores(X)
        return Prediction(-scores, 1 - labels)


@pytest.mark.parametrize("built_in", [MLkNN(), LSFFSL(L=20, random_state=0)])
@pytest.mark.parametrize("override", [OwnFit, OwnDecisions, OwnScores, OwnPrediction])
def test_a_run_and_a_search_call_a_subclasss_overrides(built_in, override):
    model = type("Mine", (override, type(built_in)), {})(**built_in.get_params())
    X, Y, X_test = DATA.X[:150].copy(), DATA.Y[:150].copy(), DATA.X[150:].copy()
    model.fit(X, Y.copy())
    expected = model.decision_function(X_test.copy()), model.predict(X_test)
    assert not np.array_equal(expected, built_in.fit(X, Y).predict_with_scores(X_test))

    fit(model, X, Y, seed=0)
    np.testing.assert_array_equal(predict(model, X_test, Y.mean(axis=0)), expected)
    for searched in model.predict_candidates([{}, {}], Holdout(X, Y, X_test)):
        np.testing.assert_array_equal(searched, expected)


def test_an_unseen_label_ranks_last_whatever_gave_its_score():
    class Wrapper:
        def fit(self, X, Y):
            self.inner = OneVsRestClassifier(LogisticRegression()).fit(X, Y)

        def predict(self, X):
            return self.inner.predict(X)

        def decision_function(self, X):
            return self.inner.decision_function(X)

    model, Y = Wrapper(), np.c_[DATA.Y, np.zeros(200)]
    fit(model, DATA.X, Y, seed=0)
    scores = predict(model, DATA.X, Y.mean(axis=0)).scores
    assert (scores[:, 3] < scores[:, :3].min()).all()
    np.testing.assert_array_equal(scores[:, :3], model.decision_function(DATA.X)[:, :3])


def test_a_class_without_scores_has_no_ranking_measures(cli, project, inline):
    Path("bare.py").write_text(
        "import numpy as np\n"
        "class Bare:\n"
        "    def fit(self, X, Y): self.row = Y.mean(axis=0) > 0.3\n"
        "    def predict(self, X): return np.tile(self.row, (len(X), 1))\n"
    )
    run = ("--dataset", "yeast", "--cv", 2)
    cli("run", "--algo", "bare.py:Bare", *run)
    cli("export", "--out", "rows.csv")
    for row in parsed(Path("rows.csv").read_text(encoding="utf-8")):
        assert (row["average_precision"], row["macro_auc"], row["coverage_zhang"]) == ("", "", "")
        assert 0 < float(row["hamming_loss"]) < 0.5
    cli("import", "rows.csv", "--results", "other")
    assert not re.search(r"\d ±", cli("report", "--measure", "ranking_loss", "ndcg@2", "--per-label").stdout)
    assert "needs scores" in cli("run", "--algo", "bare.py:Bare+rcut", *run, status=1).output
