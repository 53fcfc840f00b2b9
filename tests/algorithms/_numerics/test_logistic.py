import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from mlbench.algorithms._numerics import logistic
from mlbench.algorithms._numerics.log_loss import Problem
from mlbench.algorithms._numerics.logistic import Solver
from mlbench.algorithms.memo import Memo
from mlbench.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")
RANDOM = np.random.default_rng(0)
DENSE = RANDOM.random((150, 12))
FEATURES = {
    "dense": DENSE,
    "sparse": sparse.csr_array(DENSE * (RANDOM.random(DENSE.shape) < 0.15)),
    "unscaled": DENSE * np.logspace(-3, 4, 12) + 100,
    "wide": RANDOM.random((150, 1001)),
}
SIGNAL = DENSE[:, 0] + DENSE[:, 1] + RANDOM.random(150)
REPEATED = RANDOM.integers(100, size=120)
PROBLEMS = [
    Problem(np.arange(150), (SIGNAL > 1.5).astype(int)),
    Problem(REPEATED, np.digitize(SIGNAL[REPEATED] + RANDOM.random(120), [1.5, 2, 2.5])),
    Problem(np.arange(150), (np.arange(150) == 7).astype(int)),
]


def probabilities(logits):
    return expit(logits * [-1, 1]) if logits.shape[1] == 1 else softmax(logits, axis=1)


@pytest.mark.parametrize("C", [0.01, 1, 100])
@pytest.mark.parametrize("kind", FEATURES)
def test_the_gradient_vanishes_for_every_problem_of_a_batch(kind, C):
    X = FEATURES[kind]
    solution = Solver(X, Memo()).solve(PROBLEMS, C)
    weights = np.zeros((X.shape[1], 6))
    weights[solution.features] = solution.weights
    for (rows, classes), logits, W in zip(
        PROBLEMS, solution.logits(X), np.split(weights, [1, 5], 1), strict=True
    ):
        P = probabilities(logits[rows])
        errors = (P - np.eye(P.shape[1])[classes])[:, -W.shape[1] :]
        assert np.abs(errors.mean(axis=0)).max() < 1e-5
        assert (np.abs(X[rows].T @ errors + W / C).max(axis=1) < 1e-3 * (1 + abs(X).mean(axis=0))).all()


@pytest.mark.parametrize("kind", ["dense", "sparse"])
def test_probabilities_are_scikit_learns_from_any_start(kind):
    X, solver = FEATURES[kind], Solver(FEATURES[kind], Memo())
    for C in (1000, 0.001, 2):
        for (rows, classes), logits in zip(PROBLEMS, solver.solve(PROBLEMS, C).logits(X), strict=True):
            exact = LogisticRegression(C=C, tol=1e-12, solver="newton-cholesky").fit(X[rows], classes)
            assert np.abs(probabilities(logits) - exact.predict_proba(X)).mean() < 1e-5


def test_a_later_candidate_leaves_an_earlier_solution_alone():
    solver = Solver(FEATURES["sparse"], Memo())
    first = solver.solve(PROBLEMS, 1)
    before = np.hstack(first.logits(DENSE))
    solver.solve(PROBLEMS, 50)
    np.testing.assert_array_equal(np.hstack(first.logits(DENSE)), before)


def test_trouble_is_reported(monkeypatch):
    with pytest.raises(InputError, match="too large"):
        Solver(DENSE * 1e30, Memo())
    monkeypatch.setattr(logistic, "_MAX_STEPS", 1)
    with pytest.warns(UserWarning, match="stopped short"):
        Solver(DENSE, Memo()).solve(PROBLEMS, 1)
