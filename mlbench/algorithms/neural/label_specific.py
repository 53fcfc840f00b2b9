"""What DELA and CLIF share. Each gives every label its own features: a block of labels x rows x width."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from mlbench.algorithms.neural.losses import n_known, summed_bce

if TYPE_CHECKING:
    from torch import Tensor, nn

WIDTH = 512
# Labels x rows in a piece of the block. A processor is fastest within its cache, a GPU on much at once.
_CELLS_ON_CPU, _CELLS_ON_GPU = 2**9, 2**16


def he_layer(inputs: int, outputs: int, slope: float = 0) -> "nn.Linear":
    """A linear layer with He's start, for a ReLU with this slope below 0."""
    from torch import nn

    layer, bound = nn.Linear(inputs, outputs), math.sqrt(6 / ((1 + slope**2) * inputs))
    nn.init.uniform_(layer.weight, -bound, bound)
    nn.init.uniform_(layer.bias, 0, 0.1)
    return layer


def own_logits(shared: "nn.Module", heads: "nn.Linear", block: "Tensor", labels: slice) -> "Tensor":
    """The shared layers and then each label's own head on these labels' piece, as rows x labels."""
    # On a matrix, the activations work in place without a copy for the gradient.
    hidden = shared(block.flatten(0, 1)).unflatten(0, block.shape[:2])
    return (hidden * heads.weight[labels, None]).sum(dim=2).T + heads.bias[labels]


def pieces(X: "Tensor", n_labels: int) -> list[slice]:
    """The labels, so few at a time that the block stays small with these rows."""
    step = max(1, (_CELLS_ON_CPU if X.is_cpu else _CELLS_ON_GPU) // len(X))
    return [slice(start, start + step) for start in range(0, n_labels, step)]


def bce_in_pieces(
    logits: Callable[..., "Tensor"], inputs: Sequence["Tensor"], weights: Iterable["Tensor"], Y: "Tensor"
) -> "Tensor":
    """The value and gradient of `bce(logits(all labels, *inputs), Y)`, where `logits` also uses `weights`.

    Each piece's gradient is taken at once, so that its part of the block is freed before the next is made.
    """
    import torch

    sources = [*inputs, *(each for each in weights if each.requires_grad)]
    cut_off = [each.detach().requires_grad_() for each in inputs]
    total, gradients = Y.new_zeros(()), [torch.zeros_like(each) for each in sources]
    for labels in pieces(Y, Y.shape[1]):
        part = summed_bce(logits(labels, *cut_off), Y[:, labels])
        found = torch.autograd.grad(part, [*cut_off, *sources[len(inputs) :]])
        for gradient, more in zip(gradients, found, strict=True):
            gradient += more
        total += part.detach()
    # A linear function with the same gradient carries it on to the rest of the network.
    linear = sum(source.flatten() @ each.flatten() for source, each in zip(sources, gradients, strict=True))
    return (total + (linear - linear.detach())) / n_known(Y)  # type: ignore[union-attr]
