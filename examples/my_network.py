"""A network of your own, and the same network with a loss of your own."""

from torch import nn

from mlbench.algorithms import TorchClassifier


class Net(TorchClassifier):
    width: int = 64

    def network(self, features, labels):
        return nn.Sequential(nn.Linear(features, self.width), nn.ReLU(), nn.Linear(self.width, labels))


class FocalNet(Net):
    gamma: float = 2.0

    def loss(self, network, X, Y):
        known = ~Y.isnan()
        cost = nn.functional.binary_cross_entropy_with_logits(network(X)[known], Y[known], reduction="none")
        return ((1 - (-cost).exp()) ** self.gamma * cost).sum() / known.sum().clamp(min=1)
