"""DELA and CLIF work in pieces. Here they stand beside their equations, written out a label at a time."""

import numpy as np
import pytest

from mlbench.algorithms import CLIF, DELA
from mlbench.algorithms.neural import label_specific

torch = pytest.importorskip("torch", reason="needs the extra deep")
F = torch.nn.functional

RANDOM = np.random.default_rng(0)
X = torch.tensor(RANDOM.random((9, 4)))
Y = torch.tensor(RANDOM.choice([0, 1, np.nan], (9, 5), p=[0.5, 0.4, 0.1]))


def bce(s):
    return torch.where(Y == 1, F.softplus(-s), F.softplus(s))[~Y.isnan()].mean()


def head(net, j, features):
    return features @ net.heads.weight[j] + net.heads.bias[j]


def plain_dela(model, net):
    z, v = net.z(net.encoder(X)), net.v(net.encoder(X))
    u = torch.rand_like(net.G)
    c = torch.sigmoid((net.T(net.G) + u.log() - (1 - u).log()) / (2 / 3))
    g = torch.where(c > 0.5, 1, 0.5) + c - c.detach()
    e = torch.randn_like(v) * net.training
    codes = [z + g_j * torch.exp(v / 2) * e for g_j in g]
    s = [head(net, j, net.decoder(net.first(torch.cat([X, z_j], 1)))) for j, z_j in enumerate(codes)]
    kl = [(z**2 + g_j**2 * v.exp() - v - 2 * torch.log(g_j + 1e-6) - 1).sum(1) / 2 for g_j in g]
    return torch.stack(s, 1), 5 * bce(torch.stack(s, 1)) + model.beta * torch.stack(kl).mean()


def plain_clif(model, net):
    def P(j, i):
        given = Y[(Y[:, i] == 1) & ~Y[:, j].isnan(), j]
        return given.mean().item() if len(given) and i != j else 0

    A = torch.tensor([[(P(j, i) + P(i, j)) / 2 for j in range(5)] for i in range(5)]).double()
    H1 = net.f[0]((1 + net.eps[0]) * net.H0 + A @ net.H0)
    E = H1 + net.f[1]((1 + net.eps[1]) * H1 + A @ H1)
    s = torch.stack(
        [head(net, j, net.shared(net.encoder(X) * net.gate(E[j]).sigmoid())) for j in range(5)], 1
    )
    U = E / (E.norm(dim=1, keepdim=True) + 1e-6)
    return s, bce(s) + model.lambda_ * ((U @ U.T - A - torch.eye(5)) ** 2).mean()


@pytest.mark.parametrize(
    ("model", "plain"), [(DELA(beta=0.3), plain_dela), (CLIF(embedding=7, lambda_=0.5, layers=2), plain_clif)]
)
def test_loss_gradient_and_logits_are_those_of_the_equations(model, plain, monkeypatch):
    monkeypatch.setattr(label_specific, "_CELLS_ON_CPU", 18)  # two labels, two and one
    torch.manual_seed(0)
    net = model.network(4, 5).double()
    model.prepare(net, Y)
    found = []
    for loss_of in (lambda: model.loss(net, X, Y), lambda: plain(model, net)[1]):
        torch.manual_seed(1)
        loss = 3 * loss_of()  # as a subclass might weigh it
        gradients = torch.autograd.grad(loss, list(net.parameters()))
        found.append(torch.cat([loss.detach()[None], *(each.flatten() for each in gradients)]))
    torch.testing.assert_close(*found, atol=1e-6, rtol=1e-6)
    torch.testing.assert_close(model.logits(net.eval(), X), plain(model, net)[0])


@pytest.mark.parametrize("model", [DELA(), CLIF(embedding=8)])
def test_the_whole_block_is_never_held(model):
    rows, labels, held, most = 100, 40, 0, 0

    class Kept:
        def __init__(self, tensor):
            nonlocal held, most
            self.tensor, held = tensor.detach(), held + tensor.numel()
            most = max(most, held)

        def __del__(self):
            nonlocal held
            held -= self.tensor.numel()

    with torch.autograd.graph.saved_tensors_hooks(Kept, lambda kept: kept.tensor):
        model.loss(model.network(4, labels), torch.rand(rows, 4), torch.zeros(rows, labels)).backward()
    assert 0 < most < rows * labels * label_specific.WIDTH
