import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize

from mlbench.algorithms.linear.llsf import ALGORITHMS, LLSF, LLSFDL
from tests.algorithms.splits import assert_matches_authors_rows, authors_scores, generated, given_split


@pytest.mark.parametrize(
    ("name", "model"), [("llsf", LLSF(preprocess="none")), ("llsf-dl", LLSFDL(gamma=0.25, preprocess="none"))]
)
def test_scores_match_the_authors(shared, named_set, name, model):
    scores, _ = given_split(named_set("emotions")).predict(model)
    np.testing.assert_allclose(scores, authors_scores(shared, name), atol=1e-6, rtol=0)


@pytest.mark.parametrize(("algorithm", "n_rows"), list(zip(ALGORITHMS, (10, 12), strict=True)))
def test_figures_match_the_authors(shared, named_set, algorithm, n_rows):
    assert_matches_authors_rows(shared, named_set, algorithm, n_rows)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (LLSF(preprocess="minmax"), [0.203069, 0.235551, 6.673937, 0.183361, 0.751007]),
        (LLSFDL(gamma=0.25), [0.202991, 0.338059, 8.147219, 0.262296, 0.689061]),
    ],
)
def test_yeast_figures(named_set, model, expected):
    assert given_split(named_set("yeast")).figures(model) == pytest.approx(expected, abs=1e-6)


def test_a_loss_below_zero_stops_the_descent(named_set):
    X, Y, _, _ = given_split(named_set("emotions"))
    assert LLSF(alpha=64, preprocess="none").fit(X, Y).n_iter_ == 1


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_a_zero_row_becomes_a_constant_one(storage):
    X, Y, _, _ = generated()
    X[3] = 0
    expected = LLSF(preprocess="bias").fit(normalize(X + 1e-14), Y).W_
    np.testing.assert_allclose(LLSF().fit(storage(X), Y).W_, expected, atol=1e-9)
