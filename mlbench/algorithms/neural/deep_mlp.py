"""One plain network under four losses, to show what a loss alone is worth."""

from typing import TYPE_CHECKING

from mlbench.algorithms.base import stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.neural import losses
from mlbench.algorithms.neural.held_out import best_cut
from mlbench.algorithms.neural.torch_classifier import TorchClassifier
from mlbench.algorithms.parameters import below_one, choice, count, non_negative, positive
from mlbench.arrays import Array

if TYPE_CHECKING:
    from torch import Tensor, nn


@stores_parameters
class DeepMLP(TorchClassifier):
    """Hidden layers with ReLU and dropout, trained with one of the losses in `losses`.

    The asymmetric loss pushes all logits up, and the two-way loss does not see a shift of them all. With
    these two, the held-out rows choose one cut for all labels.
    """

    loss: str = choice("bce", "the objective", ("bce", "asymmetric", "zlpr", "two-way"))  # type: ignore[assignment]
    layers: int = count(2, "hidden layers")
    width: int = count(256, "units in a hidden layer")
    dropout: float = below_one(0.5, "dropout after each hidden layer")
    gamma_true: float = non_negative(0.0, "asymmetric loss: the power that discounts easy true cells")
    gamma_false: float = non_negative(4.0, "asymmetric loss: the power that discounts easy false cells")
    clip: float = below_one(0.05, "asymmetric loss: a false cell with a lower score costs nothing")
    t_true: float = positive(4.0, "two-way loss: the temperature of true cells")
    t_false: float = positive(1.0, "two-way loss: the temperature of false cells")

    def network(self, features: int, labels: int) -> "nn.Module":
        from torch import nn, rand_like

        class Dropout(nn.Dropout):
            """On a CPU, uniform draws are faster than PyTorch's Bernoulli draws."""

            def forward(self, x: "Tensor") -> "Tensor":
                return x * rand_like(x).ge_(self.p).div_(1 - self.p) if self.training else x

        network = nn.Sequential()
        for layer in range(self.layers):
            inputs = self.width if layer else features
            network.extend([nn.Linear(inputs, self.width), nn.ReLU(inplace=True), Dropout(self.dropout)])
        return network.append(nn.Linear(self.width, labels))

    def _batch_loss(self, network: "nn.Module", X: "Tensor", Y: "Tensor") -> "Tensor | None":
        if callable(of_subclass := type(self).loss):
            return of_subclass(self, network, X, Y)
        s = network(X)
        if self.loss == "asymmetric":
            return losses.asymmetric(s, Y, self.gamma_true, self.gamma_false, self.clip)
        if self.loss == "two-way":
            return losses.two_way(s, Y, self.t_true, self.t_false)
        return losses.zlpr(s, Y) if self.loss == "zlpr" else losses.bce(s, Y)

    def _cut(self, logits: Array, Y: Array) -> float:
        return best_cut(logits, Y) if self.loss in ("asymmetric", "two-way") else 0.0


ALGORITHMS = [
    Algorithm(
        name="deep-mlp",
        title="Deep MLP",
        summary="a network with dropout, under the BCE, asymmetric, ZLPR or two-way loss",
        estimator=DeepMLP,
        citation="rumelhart1986learning,ridnik2021asymmetric,su2022zlpr,kobayashi2023twoway",
        basis=Basis.PAPER,
        family=Family.NEURAL,
        grid={
            "dropout": (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8),
            "learning_rate": (1e-4, 3e-4, 5e-4, 1e-3, 2e-3, 3e-3, 5e-3, 0.01, 0.02),
            "layers": (1, 2, 3, 4),
            "width": (64, 128, 192, 256, 384, 512, 768, 1024),
            "weight_decay": (0.0, 1e-4, 1e-3, 0.01, 0.03, 0.1, 0.3, 1.0),
        },
        test_settings={"epochs": 3, "width": 16, "learning_rate": 0.05},
        extra="deep",
    )
]
