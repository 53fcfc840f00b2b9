import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from mlbench.algorithms._numerics import kmeans
from mlbench.algorithms._numerics.kmeans import k_means


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_ends_at_a_fixed_point_of_lloyds_algorithm(storage):
    X = np.maximum(np.random.default_rng(0).normal(size=(200, 9)), 0)
    centres, clusters = k_means(storage(X), 12, np.random.RandomState(0))
    assert np.array_equal(clusters, cdist(X, centres).argmin(axis=1))
    np.testing.assert_allclose(centres, [X[clusters == c].mean(axis=0) for c in range(12)])


def test_the_start_finds_small_distant_groups():
    X = np.r_[np.linspace(0, 1, 100), 1000, 2000, 3000][:, None]
    for seed in range(5):
        assert sorted(k_means(X, 4, np.random.RandomState(seed))[0].ravel()) == pytest.approx(
            [0.5, 1000, 2000, 3000]
        )


def test_too_few_distinct_rows_give_repeated_centres():
    centres, _ = k_means(np.array([[0.1, 0.7], [0.3, 0.2]] * 5), 4, np.random.RandomState(0))
    assert len(centres) == 4
    assert np.unique(centres.round(12), axis=0).tolist() == [[0.1, 0.7], [0.3, 0.2]]


def test_an_emptied_cluster_restarts_at_the_farthest_row(monkeypatch):
    monkeypatch.setattr(kmeans, "_seeds", lambda *_: np.array([[1.0, 100.0]]))
    centres, _ = k_means(np.array([[0.0], [1.0], [2.0], [9.0]]), 2, np.random.RandomState(0))
    assert centres.tolist() == [[1], [9]]
