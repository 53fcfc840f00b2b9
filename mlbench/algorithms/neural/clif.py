"""CLIF: a graph network embeds the labels, and each embedding gates the features. A reconstruction."""

import math
from typing import TYPE_CHECKING

from mlbench.algorithms.base import stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.neural.label_specific import WIDTH, bce_in_pieces, he_layer, own_logits, pieces
from mlbench.algorithms.neural.torch_classifier import TorchClassifier
from mlbench.algorithms.parameters import count, non_negative
from mlbench.arrays import require_memory

if TYPE_CHECKING:
    from torch import Tensor, nn, optim

_SLOPE = 0.1


@stores_parameters
class CLIF(TorchClassifier):
    """Collaborative learning of label semantics and label-specific features (Hang and Zhang, TPAMI 2022).

    The labels' graph is A(i, j) = (P(j|i) + P(i|j)) / 2. Two blocks H -> f((1 + eps) H + AH) turn a fixed
    random table into embeddings E. Label j sees the row's code z times the gate sigmoid(linear(E_j)), and
    a shared layer and the label's own head give the logit. With U_j = E_j / |E_j|,

        loss = BCE + lambda mean((UU' - A - I)^2)
    """

    embedding: int = count(256, "size of a label's embedding")
    lambda_: float = non_negative(1e-3, "weight of the embeddings' fit to the label graph")
    layers: int = count(1, "layers that encode a row")
    scale: str = "minmax"
    weight_decay: float = 1e-5
    batch_size: int = 1000

    def network(self, features: int, labels: int) -> "nn.Module":
        import torch
        from torch import nn

        require_memory(12 * 4 * labels**2, f"CLIF's graph of {labels:,} labels")
        network, m = nn.Module(), self.embedding
        network.register_buffer("A", torch.zeros(labels, labels))
        network.register_buffer("H0", torch.randn(labels, labels))
        network.eps = nn.Parameter(torch.zeros(2))
        half, normed = math.ceil(m / 2), labels > 1
        network.f = nn.ModuleList(
            _layer(inputs, half, normed) + _layer(half, m, normed) for inputs in (labels, m)
        )
        network.encoder = nn.Sequential(
            *(_layer(WIDTH if i else features, WIDTH) for i in range(self.layers))
        )
        network.gate = nn.Linear(m, WIDTH)
        nn.init.uniform_(network.gate.weight, -math.sqrt(3 / m), math.sqrt(3 / m))
        nn.init.zeros_(network.gate.bias)
        network.shared, network.heads = _layer(WIDTH, WIDTH), nn.Linear(WIDTH, labels)
        return network

    def prepare(self, network: "nn.Module", Y: "Tensor") -> None:
        """P(j|i) is counted on the rows where both labels are known."""
        true, known = (Y == 1).float(), (~Y.isnan()).float()
        P = true.T @ true / (true.T @ known).clamp(min=1)
        network.A.copy_((P + P.T) / 2).fill_diagonal_(0)

    def logits(self, network: "nn.Module", X: "Tensor") -> "Tensor":
        import torch

        z, gates = network.encoder(X), network.gate(_embeddings(network)).sigmoid()
        return torch.cat([_gated(network, labels, z, gates) for labels in pieces(X, len(gates))], dim=1)

    def loss(self, network: "nn.Module", X: "Tensor", Y: "Tensor") -> "Tensor":
        import torch

        E = _embeddings(network)
        inputs = [network.encoder(X), network.gate(E).sigmoid()]
        weights = [*network.shared.parameters(), *network.heads.parameters()]
        bce = bce_in_pieces(lambda *given: _gated(network, *given), inputs, weights, Y)
        U = E / (E.norm(dim=1, keepdim=True) + 1e-6)
        return bce + self.lambda_ * ((U @ U.T - network.A - torch.eye(len(U), device=U.device)) ** 2).mean()

    def optimizer(self, network: "nn.Module") -> "optim.Optimizer":
        from torch.optim import Adam

        return Adam(network.parameters(), self.learning_rate, weight_decay=self.weight_decay, fused=True)


def _layer(inputs: int, outputs: int, normed: bool = False) -> "nn.Sequential":
    from torch import nn

    norm = nn.BatchNorm1d(outputs) if normed else nn.Identity()
    return nn.Sequential(he_layer(inputs, outputs, _SLOPE), norm, nn.LeakyReLU(_SLOPE, inplace=True))


def _embeddings(network: "nn.Module") -> "Tensor":
    def block(number: int, H: "Tensor") -> "Tensor":
        return network.f[number]((1 + network.eps[number]) * H + network.A @ H)

    H1 = block(0, network.H0)
    return H1 + block(1, H1)


def _gated(network: "nn.Module", labels: slice, z: "Tensor", gates: "Tensor") -> "Tensor":
    return own_logits(network.shared, network.heads, gates[labels, None] * z, labels)


ALGORITHMS = [
    Algorithm(
        name="clif",
        title="CLIF",
        summary="a deep network whose features are gated by embeddings of the label graph",
        estimator=CLIF,
        citation="hang2022collaborative",
        basis=Basis.RECONSTRUCTED,
        family=Family.NEURAL,
        grid={
            "lambda_": (0.0, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1.0),
            "embedding": (64, 128, 256),
            "layers": (1, 2),
        },
        test_settings={"epochs": 1, "embedding": 8},
        extra="deep",
    )
]
