import numpy as np
import pytest

from mlbench.algorithms._numerics.ranking_network import Network
from mlbench.algorithms.neural.bp_mll import BPMLL
from mlbench.measures import evaluate
from tests.algorithms.reference_rows import reference_cases
from tests.algorithms.splits import generated, given_split


def test_figures_match_mulan(shared, named_set):
    emotions, yeast = reference_cases(shared, named_set, "bp-mll")
    emotions.assert_matched_on_average(10, centred=False)
    yeast.assert_matched_on_average(3, centred=False)


def test_the_defaults_learn_from_sparse_text(named_set):
    split = given_split(named_set("medical"))
    assert evaluate(split.Y_test, *split.predict(BPMLL(random_state=0)))["average_precision"] > 0.8


def literal_epoch(network, X, Y, order, rate, decay):
    (W, b, V, c), total = network, 0
    for x, y in zip(X[order], Y[order] == 1, strict=True):
        hidden = np.tanh(x @ W + b)
        o = np.tanh(V @ hidden + c)
        pairs = np.exp(o[~y] - o[y, None]) / (y.sum() * (~y).sum())
        slopes = np.empty_like(o)
        slopes[y], slopes[~y] = -pairs.sum(axis=1), pairs.sum(axis=0)
        slopes *= 1 - o**2
        V, c = V - rate * np.outer(slopes, hidden) - decay * V, c - rate * slopes - decay * c
        errors = (slopes @ V) * (1 - hidden**2)
        W, b = W - rate * np.outer(x, errors) - decay * W, b - rate * errors - decay * b
        total += pairs.sum()
    return Network(W, b, V, c), total


@pytest.mark.parametrize("decay", [0, 0.01, 0.4])
@pytest.mark.parametrize("centred", [True, False])
def test_follows_the_equations(decay, centred):
    X, Y, _, _ = generated(n=60)
    X[X < 0.5], Y[0], Y[1] = 0, 0, 1
    model = BPMLL(hidden=0.45, epochs=3, rate=0.3, decay=decay, centred=centred, random_state=0).fit(X, Y)

    seed, inputs = np.random.RandomState(0).randint(2**31 - 1), 1.6 * X / X.max(axis=0) - 0.8
    if centred:
        inputs -= inputs.mean(axis=0)
    network, ranked = Network.drawn(8, 4, 4, np.random.default_rng(seed)), np.flatnonzero(Y.sum(axis=1) % 4)
    for epoch, reported in enumerate(model.objective_, 1):
        order = np.random.default_rng([seed, epoch]).permutation(ranked)
        network, loss = literal_epoch(network, inputs, Y, order, 0.3, decay)
        assert reported == pytest.approx(loss)
    o = network.outputs(inputs)
    np.testing.assert_allclose(model.decision_function(X), (o + 1) / 2, atol=1e-9)

    targets = [o[0].max() + 0.1, o[1].min() - 0.1]
    for row, y in zip(o[2:], Y[2:] == 1, strict=True):
        lowest_true = row[y].min() if y.any() else row.max() + 0.2
        targets.append((lowest_true + (row.min() - 0.2 if y.all() else row[~y].max())) / 2)
    design = np.column_stack([o, np.ones(60)])
    thresholds = design @ np.linalg.lstsq(design, targets, rcond=1e-8)[0]
    np.testing.assert_array_equal(model.predict(X), o > thresholds[:, None])


@pytest.mark.parametrize(
    ("d", "cap", "expected"), [(1, 200, 1), (72, 200, 14), (72, 5, 5), (1500, None, 300)]
)
def test_the_size_of_the_hidden_layer(d, cap, expected):
    X, Y, _, _ = generated(n=5, d=d)
    assert len(BPMLL(max_hidden=cap, epochs=1).fit(X, Y).network_.hidden_biases) == expected
