"""TabM: many MLPs that share most of their weights, from its authors' package."""

from typing import TYPE_CHECKING, Any

from mlbench.algorithms.base import stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family, require_extra
from mlbench.algorithms.neural import losses
from mlbench.algorithms.neural.torch_classifier import TorchClassifier
from mlbench.algorithms.parameters import below_one, count

if TYPE_CHECKING:
    from torch import Tensor, nn, optim


@stores_parameters
class TabM(TorchClassifier):
    """TabM (Gorishniy, Kotelnikov and Babenko, ICLR 2025), with a logit for each label from each member.

    Each member has its own BCE, and a score is the mean of the members' sigmoids. The rest is as in the
    authors' example: normal quantiles of the features, and a gradient no longer than 1.
    """

    members: int = count(32, "number of MLPs")
    layers: int = count(3, "hidden layers")
    width: int = count(512, "units in a hidden layer")
    dropout: float = below_one(0.1, "dropout after each hidden layer")
    scale: str = "quantile"
    learning_rate: float = 2e-3
    weight_decay: float = 3e-4
    batch_size: int = 256
    patience: int = 17

    def check_parameters(self) -> None:
        super().check_parameters()
        require_extra("deep", "TabM", module="tabm")

    def network(self, features: int, labels: int) -> "nn.Module":
        import tabm

        sizes = {"k": self.members, "n_blocks": self.layers, "d_block": self.width}
        return tabm.TabM.make(n_num_features=features, d_out=labels, dropout=self.dropout, **sizes)

    def loss(self, network: "nn.Module", X: "Tensor", Y: "Tensor") -> "Tensor":
        s = network(X)  # rows x members x labels
        return losses.bce(s, Y[:, None].expand_as(s))

    def logits(self, network: "nn.Module", X: "Tensor") -> "Tensor":
        """log(mean p / mean (1 - p)), in a form that stays finite where p rounds to 0 or 1."""
        from torch.nn.functional import logsigmoid

        s = network(X)
        return logsigmoid(s).logsumexp(dim=1) - logsigmoid(-s).logsumexp(dim=1)

    def optimizer(self, network: "nn.Module") -> "optim.Optimizer":
        from torch.nn.utils import clip_grad_norm_

        def clip(*_: Any) -> None:
            clip_grad_norm_(network.parameters(), 1.0)

        optimizer = super().optimizer(network)
        optimizer.register_step_pre_hook(clip)
        return optimizer


ALGORITHMS = [
    Algorithm(
        name="tabm",
        title="TabM",
        summary="an ensemble of 32 MLPs that share most of their weights",
        estimator=TabM,
        citation="gorishniy2025tabm",
        basis=Basis.LIBRARY,
        family=Family.NEURAL,
        grid={
            "learning_rate": (1e-4, 3e-4, 1e-3, 2e-3, 5e-3),
            "layers": (1, 2, 3, 4, 5),
            "width": (64, 128, 256, 512, 1024),
            "dropout": (0.0, 0.1, 0.3, 0.5),
            "weight_decay": (0.0, 3e-4, 3e-3, 0.1),
        },
        test_settings={"epochs": 3, "members": 2, "width": 16, "learning_rate": 0.05},
        extra="deep",
    )
]
