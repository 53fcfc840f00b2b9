import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.spatial.distance import cdist

from mlbench.algorithms._numerics import neighbours
from mlbench.algorithms._numerics.neighbours import nearest_neighbours, neighbours_with_ties
from mlbench.errors import InputError

STORAGES = st.sampled_from([np.asarray, sparse.csr_array])
WHOLE_NUMBERS = arrays(np.float64, (14, 4), elements=st.integers(-2, 2), fill=st.nothing())


def by_stable_sort(X, k, queries=None):
    distances = cdist(X if queries is None else queries, X, "sqeuclidean")
    if queries is None:
        np.fill_diagonal(distances, np.inf)
    return np.argsort(distances, axis=1, kind="stable")[:, :k]


@given(WHOLE_NUMBERS, WHOLE_NUMBERS, st.integers(0, 13), STORAGES, STORAGES)
def test_equals_a_stable_sort(X, queries, k, storage, query_storage):
    assert np.array_equal(nearest_neighbours(storage(X), k), by_stable_sort(X, k))
    assert np.array_equal(
        nearest_neighbours(storage(X), k, query_storage(queries)), by_stable_sort(X, k, queries)
    )


@given(WHOLE_NUMBERS, st.sampled_from([(1 / 7, 0.3), (1, 1e9), (1e-100, 0), (1e100, 0)]))
def test_ties_survive_scaling_and_shifting(X, scale_and_shift):
    scale, shift = scale_and_shift
    assert np.array_equal(nearest_neighbours(X * scale + shift, 5), by_stable_sort(X, 5))


@pytest.mark.parametrize("density", [0.03, 0.5])
@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_blocks_change_nothing(monkeypatch, density, storage):
    monkeypatch.setattr(neighbours, "_BLOCK_ENTRIES", 1100)
    X = 1.0 * (np.random.default_rng(0).random((150, 60)) < density)
    assert np.array_equal(nearest_neighbours(storage(X), 10), by_stable_sort(X, 10))
    distances = cdist(X, X)
    assert np.array_equal(
        neighbours_with_ties(storage(X), 10).toarray(), distances <= np.sort(distances)[:, [9]]
    )


def test_with_ties_caps_k_at_the_number_of_rows():
    assert neighbours_with_ties(np.array([[0.0], [1.0], [5.0]]), 10).toarray().all()


def test_impossible_requests_are_refused():
    with pytest.raises(ValueError, match="3 neighbours from 2 rows"):
        nearest_neighbours(np.eye(3), 3)
    with pytest.raises(InputError, match="too large"):
        nearest_neighbours(1e153 * np.eye(3), 1)


def test_an_outlier_does_not_blur_the_other_distances():
    X = np.random.default_rng(0).normal(size=(80, 5))
    for far in (1e4, 1e22, 1e60):
        X[0] = far
        assert np.array_equal(nearest_neighbours(X, 5)[1:], by_stable_sort(X, 5)[1:])
