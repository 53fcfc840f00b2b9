"""A worked example, whose values the authors' programs give too."""

import numpy as np
import pytest

from mlbench.algorithms import DeepMLP
from mlbench.algorithms.neural import losses

torch = pytest.importorskip("torch", reason="needs the extra deep")

LOGITS = [[2, -1, 0.5, -3], [-0.5, 1.5, 0, 1], [1, -2, -1, 0.5]]
KNOWN = [[1, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 0]]
PARTLY_KNOWN = [[1, 0, np.nan, 0], [0, 1, 0, np.nan], [0, 0, 0, 0]]
EXPECTED = {
    "bce": (0.531023, 0.458494),
    "asymmetric": (0.117968, 0.069567),
    "zlpr": (1.515884, 1.135088),
    "two-way": (1.256542, 0.419647),
}


def loss_and_gradient(name, Y, logits=LOGITS):
    s = torch.tensor(logits, dtype=torch.float64, requires_grad=True)
    loss = DeepMLP(loss=name)._batch_loss(torch.nn.Identity(), s, torch.tensor(Y, dtype=torch.float64))
    return loss.item(), torch.autograd.grad(loss, s)[0].numpy()


@pytest.mark.parametrize("name", EXPECTED)
def test_worked_values(name):
    assert tuple(round(loss_and_gradient(name, Y)[0], 6) for Y in (KNOWN, PARTLY_KNOWN)) == EXPECTED[name]


@pytest.mark.parametrize("name", EXPECTED)
def test_an_unknown_cell_has_no_gradient_and_large_logits_a_finite_one(name):
    assert not loss_and_gradient(name, PARTLY_KNOWN)[1][np.isnan(PARTLY_KNOWN)].any()
    Y = [[1, 1, 1, 1], [np.nan] * 4, [0, 0, 0, 0]]
    assert np.isfinite(np.append(*loss_and_gradient(name, Y, 500 * np.array(LOGITS)))).all()


def test_the_asymmetric_powers_are_detached():
    assert round(loss_and_gradient("asymmetric", KNOWN)[1][1, 3], 4) == 0.0111


def test_the_two_way_loss_skips_a_batch_without_a_true_cell():
    assert losses.two_way(torch.ones(2, 2), torch.zeros(2, 2)) is None
