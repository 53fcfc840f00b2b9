import itertools

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.base import clone
from sklearn.model_selection import KFold, ParameterGrid
from sklearn.preprocessing import normalize

from mlbench.algorithms.base import Holdout
from mlbench.algorithms.linear import lsffsl
from mlbench.algorithms.linear.lsffsl import LSFFSL, fuzzy_mutual_information
from mlbench.scaling import ColumnScaler
from tests.algorithms.splits import Split, generated


def centred_problem(model, X, Y):
    H, T = expit(normalize(X) @ model.hidden_.weights + model.hidden_.biases), 2.0 * Y - 1
    return H - H.mean(axis=0), T - T.mean(axis=0)


def smooth_gradient(model, H, T, B):
    return model.C * H.T @ (H @ B - T) + B + model.alpha * B @ model.R_


def test_a_long_run_meets_the_optimality_conditions():
    X, Y, _, _ = generated()
    model = LSFFSL(L=60, s=1, lambda_=0.5, alpha=0.5, max_iter=3000, precision="double", random_state=0)
    B = model.fit(X, Y).B_
    gradient = smooth_gradient(model, *centred_problem(model, X, Y), B)
    assert 0.1 < np.mean(B == 0) < 0.9
    np.testing.assert_allclose(gradient[B != 0], -0.5 * np.sign(B[B != 0]), atol=1e-8)
    assert np.abs(gradient[B == 0]).max() <= 0.5


def test_steps_match_a_literal_solver():
    X, Y, _, _ = generated()
    model = LSFFSL(L=150, s=1, max_iter=12, precision="double", random_state=0).fit(X, Y)
    H, T = centred_problem(model, X, Y)
    step = 1 / (model.C * np.linalg.norm(H, 2) ** 2 + 1 + model.alpha * np.linalg.norm(model.R_, 2))
    B = before = np.linalg.solve(H.T @ H + np.eye(150) / model.C, H.T @ T)
    b = b_before = 1
    for _ in range(12):
        V = B + (b_before - 1) / b * (B - before)
        V = V - step * smooth_gradient(model, H, T, V)
        B, before = np.sign(V) * np.maximum(np.abs(V) - step * model.lambda_, 0), B
        b, b_before = (1 + np.sqrt(1 + 4 * b**2)) / 2, b
    np.testing.assert_allclose(model.B_, B, atol=1e-10)
    np.testing.assert_allclose(model.decision_function(X), H @ B + (2.0 * Y - 1).mean(axis=0), atol=1e-10)


def complement_entropy(*partitions):
    _, sizes = np.unique(np.column_stack(partitions), axis=0, return_counts=True)
    shares = sizes / sizes.sum()
    return (shares * (1 - shares)).sum()


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n", [30, 31])
def test_mutual_information_follows_its_definition(storage, n):
    X, Y, _, _ = generated(n=n, d=5)
    X[:, 0], X[:, 1], X[:, 2], X[:, 3] = X[:, 0] > 0.2, X[:, 1] > 0.8, 7, X[:, 3].round(1) - 0.5
    F = fuzzy_mutual_information(storage(X), Y)
    for (f, x), (j, y) in itertools.product(enumerate(X.T), enumerate(Y.T)):
        high = x > np.median(x) if x.max() > np.median(x) else x >= np.median(x)
        assert F[f, j] == pytest.approx(
            complement_entropy(high) + complement_entropy(y) - complement_entropy(high, y)
        )


def test_a_label_that_never_occurs_is_correlated_with_none():
    X, Y, _, _ = generated()
    Y[:, 0] = 0
    model = LSFFSL(L=20, random_state=0).fit(X, Y)
    assert (model.F_.shape, model.B_.shape) == ((8, 4), (20, 4))
    assert model.R_.diagonal() == pytest.approx([0, 1, 1, 1])
    assert (model.decision_function(X)[:, 0] == -1).all()


def test_blocks_of_rows_change_nothing(monkeypatch):
    split, model = generated(), LSFFSL(L=30, precision="double", random_state=0)
    whole = split.predict(model).scores
    monkeypatch.setattr(lsffsl, "_BLOCK_ROWS", 17)
    monkeypatch.setattr(lsffsl, "_BLOCK_COLUMNS", 3)
    np.testing.assert_allclose(split.predict(model).scores, whole, atol=1e-10)


def test_single_precision_is_close_to_double():
    single, double = (
        generated().predict(LSFFSL(L=200, precision=p, random_state=0)) for p in ("single", "double")
    )
    np.testing.assert_allclose(single.scores, double.scores, atol=1e-4)


def test_candidates_in_batches_equal_separate_fits(monkeypatch):
    monkeypatch.setattr(lsffsl, "_BATCH_LABELS", 12)
    split, model = generated(), LSFFSL(L=20, precision="double", random_state=0)
    grid = list(
        ParameterGrid({"C": [4, 16], "L": [10, 30], "alpha": [0, 1], "lambda_": [0, 0.5], "s": [0.5, 2]})
    )
    predictions = model.predict_candidates(grid, Holdout(*split[:3]))
    for candidate, prediction in zip(grid, predictions, strict=True):
        expected = split.predict(clone(model).set_params(**candidate))
        np.testing.assert_allclose(prediction.scores, expected.scores, atol=1e-9)


@pytest.mark.parametrize(
    ("name", "hamming_loss", "average_precision", "zero_weights"),
    [("yeast", 0.200, 0.761, 0.12), ("emotions", 0.185, 0.819, 0.15)],
)
def test_ten_fold_figures(named_set, name, hamming_loss, average_precision, zero_weights):
    data, model, figures = named_set(name), LSFFSL(random_state=0), []
    for train, test in KFold(10, shuffle=True, random_state=0).split(data.Y):
        X = ColumnScaler.fit(data.X[train], data.scaling)(data.X)
        figures.append(Split(X[train], data.Y[train], X[test], data.Y[test]).figures(model))
    assert np.mean(figures, axis=0)[[0, 4]] == pytest.approx([hamming_loss, average_precision], abs=0.008)
    assert np.mean(model.B_ == 0) == pytest.approx(zero_weights, abs=0.03)
