import numpy as np
import pytest
from scipy import sparse, stats
from scipy.spatial.distance import cdist
from sklearn.model_selection import KFold
from sklearn.preprocessing import normalize

from mlbench.algorithms.kernel.lsffsl_kernel import KernelLSFFSL, joint_entropy
from tests.algorithms.splits import Split, generated


def literal_joint_entropy(X, Y):
    counts = [[np.unique(np.c_[x, y], axis=0, return_counts=True)[1] for y in Y.T] for x in X.T]
    return np.array([[stats.entropy(cell, base=2) for cell in row] for row in counts])


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_joint_entropy_follows_its_definition(storage):
    X, Y, _, _ = generated(n=40, d=4)
    X[:, 0], X[:, 1], X[:, 2], Y[:, 0] = 0, 3, (3 * X[:, 2]).round() - 1, 0
    np.testing.assert_allclose(joint_entropy(storage(X), Y), literal_joint_entropy(X, Y), atol=1e-12)


@pytest.mark.parametrize(("precision", "tolerance"), [("double", 1e-9), ("single", 1e-3)])
def test_scores_match_a_literal_solver(precision, tolerance):
    split = generated()
    split = split._replace(X=split.X.round(), X_test=split.X_test.round())
    X, T, alpha, lambda_ = normalize(split.X), 2.0 * split.Y - 1, 4, 0.1
    F = literal_joint_entropy(X, split.Y)
    K, R = np.exp(-cdist(X, X, "sqeuclidean") / 2), cdist(F.T, F.T, "cosine")
    step = (2 * (np.linalg.norm(K, 2) ** 2 + 2 * np.linalg.norm(alpha * R, 2) ** 2)) ** -0.5
    B = before = np.linalg.solve(K + np.eye(len(K)) / 4, T)
    b = b_before = 1
    for _ in range(100):
        V = B + (b_before - 1) / b * (B - before)
        V = V - step * (K @ V - T + alpha * V @ R)
        B, before = np.sign(V) * np.maximum(np.abs(V) - step * lambda_, 0), B
        b, b_before = (1 + np.sqrt(1 + 4 * b**2)) / 2, b
    expected = np.exp(-cdist(normalize(split.X_test), X, "sqeuclidean") / 2) @ B
    model = KernelLSFFSL(alpha=alpha, lambda_=lambda_, gamma=2, precision=precision)
    np.testing.assert_allclose(split.predict(model).scores, expected, atol=tolerance)


def test_ten_fold_figure_on_emotions(named_set):
    X, Y = named_set("emotions").X, named_set("emotions").Y
    model = KernelLSFFSL(gamma=4, preprocess="minmax+unit")
    folds = KFold(10, shuffle=True, random_state=0).split(Y)
    figures = [Split(X[train], Y[train], X[test], Y[test]).figures(model) for train, test in folds]
    assert np.mean(figures, axis=0)[4] == pytest.approx(0.819, abs=0.008)
