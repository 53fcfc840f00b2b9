import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from mlbench.algorithms.kernel.rbrl import RBRL
from tests.algorithms.reference_rows import reference_cases, training_split
from tests.algorithms.splits import authors_scores, generated


@pytest.mark.parametrize(("name", "kernel"), [("rbrl", "gaussian"), ("rbrl-linear", "linear")])
def test_scores_match_the_authors(shared, named_set, name, kernel):
    scores, _ = training_split(named_set("emotions")).predict(RBRL(kernel=kernel))
    np.testing.assert_allclose(scores, authors_scores(shared, name), atol=1e-6, rtol=0)


def test_figures_match_the_authors(shared, named_set):
    cases = reference_cases(shared, named_set, "rbrl", ["emotions"])
    cases += reference_cases(shared, named_set, "rbrl-linear")
    assert len(cases) == 5
    for case in cases:
        case.assert_matched()


@pytest.mark.parametrize("kernel", ["gaussian", "linear"])
def test_the_objective_leaves_rows_without_pairs_out_of_the_ranking_term_alone(kernel):
    X, Y, _, _ = generated(n=40)
    Y[0], Y[1] = 0, 1
    model = RBRL(kernel=kernel, sigma=2, lambda2=3, max_steps=30, preprocess="none").fit(X, Y)
    W, F = model.coef_, model.decision_function(X)
    pairs = [2 - f[y == 1, None] + f[y == 0] for f, y in zip(F, Y, strict=True) if 0 < y.sum() < len(y)]
    expected = np.sum(np.maximum(1 - (2.0 * Y - 1) * F, 0) ** 2) / 2
    expected += 3 / 2 * sum(np.mean(np.maximum(h, 0) ** 2) for h in pairs)
    expected += np.vdot(W, W if kernel == "linear" else rbf_kernel(X, gamma=2) @ W) / 2
    assert model.objective_[-1] == pytest.approx(expected + 0.1 * np.linalg.norm(W, "nuc"))


def test_a_kernel_too_large_for_memory_is_refused():
    with pytest.raises(MemoryError, match="RBRL's kernel on 2,000,000 rows"):
        RBRL().fit(np.zeros((2_000_000, 1)), np.zeros((2_000_000, 1)))
