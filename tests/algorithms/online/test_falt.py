import csv

import numpy as np
import pytest
from scipy import sparse

from mlbench.algorithms.online.falt import FALT
from mlbench.algorithms.registry import ALGORITHMS
from mlbench.measures import evaluate
from tests.algorithms.splits import generated, given_split

MEASURES = ("precision", "recall", "f1", "macro_f1", "micro_f1", "hamming_loss", "ranking_loss")


def figures(split, model, names=MEASURES):
    measures = evaluate(split.Y_test, *split.predict(model))
    return [measures[name] for name in names]


def test_scores_match_the_authors(shared, named_set):
    theirs = np.loadtxt(shared("reference/scores/falt-emotions.csv"), delimiter=",", skiprows=1)
    model = FALT(kernel="gaussian", sigma2=2**-2.5, eta=0.125, max_iter=12, epochs=1, shuffle=False)
    scores, _ = given_split(named_set("emotions")).predict(model)
    np.testing.assert_allclose(scores, theirs[:, :-1] - theirs[:, -1:], atol=1e-9, rtol=0)


def test_figures_match_the_authors(shared, named_set):
    with shared("reference/authors-falt.csv").open(encoding="utf-8") as file:
        rows = [
            row for row in csv.DictReader(file) if "falt" in row["method"] and "test" not in row["scaling"]
        ]
    assert len(rows) == 12
    names = (*MEASURES, "subset_accuracy", "one_error")
    for row in rows:
        model = FALT(
            kernel=row["method"].removeprefix("falt_"),
            sigma2=float(row["sigma2"] or 1),
            eta=float(row["eta"]),
            max_iter=int(row["max_iter"]),
            epochs=int(row["epochs"]),
            shuffle=False,
        )
        expected = [float(row["f1_of_means" if name == "f1" else name]) for name in names]
        assert figures(given_split(named_set(row["dataset"])), model, names) == pytest.approx(
            expected, abs=1e-6
        )
        if row["support_vectors"]:
            assert len(model.functions_.support_vectors) == int(row["support_vectors"])


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({}, [0.425438, 0.645290, 0.512793, 0.429521, 0.467394, 0.437062, 0.366235]),
        (
            {"kernel": "gaussian", "sigma2": 0.25, "max_iter": 14},
            [0.692826, 0.672763, 0.682647, 0.420294, 0.676378, 0.192086, 0.160573],
        ),
    ],
)
def test_yeast_figures(named_set, parameters, expected):
    model = FALT(epochs=1, shuffle=False, **parameters)
    assert figures(given_split(named_set("yeast")), model) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("kernel", ["isolation", "joined-isolation"])
def test_isolation_variants_are_linear_falt_on_the_feature_map(kernel):
    X, Y, X_test, _ = generated()
    # With this step size no margin lands on exactly 1, where rounding would decide.
    settings = {"eta": np.pi, "max_iter": 2, "epochs": 3, "random_state": 0}
    model = FALT(kernel=kernel, psi=16, **settings).fit(X, Y)
    feature_map = model.functions_.feature_map
    assert feature_map.psi == ((16,) if kernel == "isolation" else (8, 16, 32))
    linear = FALT(**settings).fit(feature_map.transform(X), Y)
    expected = linear.decision_function(feature_map.transform(X_test))
    np.testing.assert_allclose(model.decision_function(X_test), expected, atol=1e-4)


@pytest.mark.parametrize(("labels", "expected"), [([0, 0], [-1.5, -1.5]), ([1, 1], [1.5, 1.5])])
def test_a_row_with_no_label_or_with_all_is_learned_from(labels, expected):
    assert FALT(eta=1, epochs=1).fit([[1]], [labels]).decision_function([[1]]).tolist() == [expected]


@pytest.mark.parametrize("kernel", ["linear", "gaussian"])
def test_a_stream_of_any_batches_equals_one_pass(kernel):
    X, Y, X_test, _ = generated()
    stream = FALT(kernel=kernel, max_iter=3)
    for rows, storage in zip(
        np.split(np.arange(120), [1, 2, 50]), [np.asarray, sparse.csr_array] * 2, strict=True
    ):
        stream.partial_fit(storage(X[rows]), Y[rows])
    one_pass = FALT(kernel=kernel, max_iter=3, epochs=1, shuffle=False).fit(X, Y)
    np.testing.assert_allclose(
        stream.decision_function(X_test), one_pass.decision_function(X_test), atol=1e-10
    )


def test_a_stream_cannot_change_its_shape():
    model = FALT().partial_fit([[1, 0]], [[1, 0]])
    with pytest.raises(ValueError, match="3 labels, but earlier rows had 2"):
        model.partial_fit([[1, 0]], [[1, 0, 0]])
    with pytest.raises(ValueError, match="3 features"):
        model.partial_fit([[1, 0, 0]], [[1, 0]])


def test_the_search_keeps_psi_within_half_the_rows():
    algorithm = ALGORITHMS.entry("falt-ik")
    assert algorithm.usable_grid(algorithm.grid, algorithm.create(), 100)["psi"] == (8, 16, 32)
