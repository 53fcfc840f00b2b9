"""The training loop that all PyTorch networks share."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import QuantileTransformer

from mlbench.algorithms import CLIF, DELA, DeepMLP, TabM, TorchClassifier
from mlbench.algorithms.neural import held_out, inputs, torch_classifier
from mlbench.data.folds import SYNTHETIC
from mlbench.measures import evaluate
from tests.algorithms.splits import generated

torch = pytest.importorskip("torch", reason="needs the extra deep")
pytestmark = pytest.mark.filterwarnings("ignore:The network stopped at its last epoch")

X, Y, X_TEST, _ = generated(n=60)
BUILT_IN = [DELA(), CLIF(embedding=8), TabM(members=2, width=8), DeepMLP(loss="asymmetric", width=8)]


class Linear(TorchClassifier):
    learning_rate = 0.05
    random_state = 0
    bias: bool = True

    def network(self, features, labels):
        return torch.nn.Linear(features, labels, self.bias)


def test_a_subclass_adds_parameters_and_changes_defaults():
    class Own(Linear):
        def __init__(self, epochs=2):
            self.epochs = epochs

    class Doubled(DeepMLP):
        def loss(self, network, X, Y):
            return 0 * network(X).sum() + 2

    assert clone(Linear(bias=False)).get_params().items() >= {"bias": False, "learning_rate": 0.05}.items()
    assert len(Own().fit(X, Y).objective_) == 2
    assert Doubled(epochs=2).fit(X, Y).objective_.tolist() == [2, 2]


def test_it_stops_after_its_patience_and_keeps_the_best_epoch(recwarn):
    model = Linear(patience=4).fit(X, Y)
    assert len(model.objective_) == model.best_epoch_ + 4 and not recwarn
    with pytest.warns(ConvergenceWarning, match="stopped at its last epoch"):
        shorter = Linear(epochs=model.best_epoch_).fit(X, Y)
    np.testing.assert_array_equal(model.decision_function(X_TEST), shorter.decision_function(X_TEST))


def test_held_out_groups_are_whole_and_never_learned_from():
    seen = set()

    class Watching(Linear):
        def loss(self, network, X, Y):
            seen.update(X[:, 0].int().tolist())
            return super().loss(network, X, Y)

    groups = np.r_[np.arange(50) // 5, [SYNTHETIC] * 10]
    Watching(epochs=2, scale="none").fit(np.c_[np.arange(60), X], Y, groups)
    unseen = sorted(set(range(60)) - seen)
    assert len(unseen) == 5 and len(set(groups[unseen]) - {SYNTHETIC}) == 1


def test_the_epoch_is_chosen_by_average_precision_over_known_cells():
    random = np.random.default_rng(0)
    logits, truth = random.normal(size=(50, 5)), random.integers(2, size=(50, 5))
    expected = evaluate(truth, logits, logits > 0)["average_precision"]
    assert held_out.merit(logits, truth.astype(np.uint8))[0] == pytest.approx(expected)
    with_unknown = np.c_[np.full(50, 9.0), logits], np.c_[np.full(50, np.nan), truth]
    assert held_out.merit(*with_unknown) == pytest.approx(held_out.merit(logits, truth))


def test_quantiles_are_scikit_learns_and_spare_a_column_of_two_values():
    rows = np.c_[np.random.default_rng(0).lognormal(size=(600, 2)), np.arange(600) % 2]
    scale = inputs.fit_scale(sparse.csr_array(rows), "quantile", np.random.RandomState(0))
    theirs = QuantileTransformer(n_quantiles=20, output_distribution="normal").fit(rows[:, :2])
    new = np.array([[0.5, 2, 1], [-1, 999, 0], [1, 0.2, 7]])
    np.testing.assert_allclose(
        inputs.scaled(new, scale), np.c_[theirs.transform(new[:, :2]), new[:, 2]], atol=1e-3
    )


def test_large_sparse_input_is_made_dense_a_batch_at_a_time(monkeypatch):
    model = Linear(epochs=2, batch_size=16)
    expected, sizes = model.fit(X, Y).decision_function(X_TEST), []
    monkeypatch.setattr(torch_classifier, "_KEPT_CELLS", 10)
    toarray = sparse.csr_array.toarray
    monkeypatch.setattr(sparse.csr_array, "toarray", lambda X: sizes.append(X.shape[0]) or toarray(X))
    found = model.fit(sparse.csr_array(X), Y).decision_function(sparse.csr_array(X_TEST))
    np.testing.assert_allclose(found, expected, atol=1e-6)
    assert max(sizes) == 16


def test_a_last_batch_of_one_row_does_not_break_batch_normalisation():
    class Normed(Linear):
        def network(self, features, labels):
            return torch.nn.Sequential(torch.nn.BatchNorm1d(features), super().network(features, labels))

    assert len(Normed(epochs=1, batch_size=53).fit(X, Y).objective_) == 1


def test_pytorchs_global_state_is_neither_used_nor_changed():
    expected = Linear(epochs=2).fit(X, Y).decision_function(X_TEST)
    state = torch.manual_seed(5).get_state()
    torch.set_default_dtype(torch.float64)
    try:
        with torch.no_grad():
            np.testing.assert_array_equal(Linear(epochs=2).fit(X, Y).decision_function(X_TEST), expected)
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize("flushed_before", [False, True])
def test_subnormal_numbers_are_zero_in_training_alone(flushed_before):
    seen = []

    class Watchful(Linear):
        def loss(self, network, X, Y):
            seen.append((torch.tensor(1e-30) * 1e-10).item())
            return super().loss(network, X, Y)

    if not torch.set_flush_denormal(flushed_before):
        pytest.skip("this processor cannot flush subnormal numbers")
    try:
        Watchful(epochs=1).fit(X, Y)
        is_flushed_after = (torch.tensor(1e-30) * 1e-10).item() == 0
    finally:
        torch.set_flush_denormal(False)
    assert set(seen) == {0}
    assert is_flushed_after == flushed_before


def test_a_loss_that_forgets_unknown_cells_is_told_so():
    class Careless(Linear):
        def loss(self, network, X, Y):
            return ((network(X) - Y) ** 2).mean()

    with pytest.raises(ValueError, match="must leave out the unknown cells"):
        Careless().fit(X, np.where(X[:, :4] < 0.2, np.nan, Y))


@pytest.mark.parametrize("model", BUILT_IN, ids=lambda model: type(model).__name__)
def test_it_takes_unknown_labels_and_is_saved_without_pytorch(model):
    model = clone(model).set_params(epochs=2).fit(X, np.where(X[:, :4] < 0.3, np.nan, Y))
    saved = pickle.dumps(model)
    assert b"torch" not in saved
    for found, expected in zip(
        pickle.loads(saved).predict_with_scores(X_TEST), model.predict_with_scores(X_TEST), strict=True
    ):
        assert np.isfinite(found).all()
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("model", [*BUILT_IN, DeepMLP(loss="zlpr")], ids=lambda model: type(model).__name__)
def test_every_tensor_follows_the_network_to_its_device(model):
    """The meta device has no values, but like a GPU it refuses a tensor that was left on the CPU."""
    network, batch = model.network(8, 4).to("meta"), torch.ones(5, 8, device="meta")
    model._batch_loss(network, batch, torch.ones(5, 4, device="meta")).backward()
    assert all(each.grad.is_meta for each in network.parameters())
    assert model.logits(network.eval(), batch).shape == (5, 4)
