"""DELA: each label learns which latent features it can do without, and is trained with noise on them."""

from typing import TYPE_CHECKING

from mlbench.algorithms.base import stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.neural.label_specific import WIDTH, bce_in_pieces, he_layer, own_logits
from mlbench.algorithms.neural.torch_classifier import TorchClassifier
from mlbench.algorithms.parameters import below_one, count, non_negative

if TYPE_CHECKING:
    from torch import Tensor, nn, optim


@stores_parameters
class DELA(TorchClassifier):
    """Dual perspective of label-specific feature learning (Hang and Zhang, ICML 2022).

    An encoder gives each row x a code z and a log-variance v. In training, label j sees
    z_j = z + g_j exp(v / 2) e, with standard normal e and its own gates g_j; in prediction it sees z.
    A shared decoder on [x, z_j] and the label's own head give the logit. With q labels,

        loss = q BCE + beta mean(KL),    KL = 1/2 sum(z^2 + g_j^2 exp(v) - v - 2 log g_j - 1)
    """

    latent: int = count(50, "size of the code")
    beta: float = non_negative(1.0, "weight of the KL term")
    dropout: float = below_one(0.0, "dropout in the encoder")
    scale: str = "minmax"
    weight_decay: float = 1e-4

    def network(self, features: int, labels: int) -> "nn.Module":
        import torch
        from torch import nn

        network = nn.Module()
        network.encoder = nn.Sequential()
        for sizes in ((features, 256), (256, 512), (512, 256)):
            network.encoder.extend([he_layer(*sizes), nn.ReLU(inplace=True), nn.Dropout(self.dropout)])
        network.z, network.v = nn.Linear(256, self.latent), nn.Linear(256, self.latent)
        network.G = nn.Parameter(torch.empty(labels, self.latent).uniform_(-10, 10))
        network.T = nn.Linear(self.latent, self.latent)
        nn.init.constant_(network.T.bias, 2)
        network.first = he_layer(features + self.latent, 256)
        network.decoder = nn.Sequential(nn.ReLU(), he_layer(256, WIDTH), nn.ReLU(inplace=True))
        network.heads = nn.Linear(WIDTH, labels)
        return network

    def logits(self, network: "nn.Module", X: "Tensor") -> "Tensor":
        return network.heads(network.decoder(_first_layer(network, X, network.z(network.encoder(X)))))

    def loss(self, network: "nn.Module", X: "Tensor", Y: "Tensor") -> "Tensor":
        import torch

        encoded = network.encoder(X)
        z, v, g = network.z(encoded), network.v(encoded), _gates(network)
        noise = (v / 2).exp() * torch.randn_like(v)

        # The decoder's first layer is linear, so only its part on the noise differs between labels.
        def logits(labels: slice, clean: "Tensor", on_z: "Tensor", noise: "Tensor", g: "Tensor") -> "Tensor":
            first = clean + (g[labels, None] * noise) @ on_z.T
            return own_logits(network.decoder, network.heads, first, labels)

        inputs = [_first_layer(network, X, z), network.first.weight[:, -self.latent :], noise, g]
        bce = bce_in_pieces(logits, inputs, [*network.decoder.parameters(), *network.heads.parameters()], Y)
        # The mean over rows and labels of a product is the product of the two means.
        kl = (z**2 - v).mean(0) + (g**2).mean(0) * v.exp().mean(0) - 2 * (g + 1e-6).log().mean(0) - 1
        return Y.shape[1] * bce + self.beta * kl.sum() / 2

    def optimizer(self, network: "nn.Module") -> "optim.Optimizer":
        from torch.optim import Adam

        return Adam(network.parameters(), self.learning_rate, weight_decay=self.weight_decay, fused=True)


def _first_layer(network: "nn.Module", X: "Tensor", z: "Tensor") -> "Tensor":
    import torch

    return network.first(torch.cat([X, z], dim=1))


def _gates(network: "nn.Module") -> "Tensor":
    """One draw for the batch. A gate is 1 or 1/2, and has the gradient of the soft draw c."""
    import torch

    logistic_noise = torch.rand_like(network.G).logit(eps=torch.finfo(torch.float32).eps)
    c = ((network.T(network.G) + logistic_noise) / (2 / 3)).sigmoid()
    return torch.where(c > 0.5, 1.0, 0.5) + (c - c.detach())


ALGORITHMS = [
    Algorithm(
        name="dela",
        title="DELA",
        summary="a deep network in which each label learns which latent features it can do without",
        estimator=DELA,
        citation="hang2022dual",
        basis=Basis.RECONSTRUCTED,
        family=Family.NEURAL,
        grid={
            "beta": (1e-4, 1e-3, 0.01, 0.1, 1.0),
            "learning_rate": (1e-4, 3e-4, 1e-3, 3e-3),
            "latent": (50, 64, 128, 256),
            "dropout": (0.0, 0.1, 0.3, 0.7),
        },
        test_settings={"epochs": 1},
        extra="deep",
    )
]
