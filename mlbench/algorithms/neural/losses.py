"""Losses of a batch's logits s and labels Y, both of shape (rows, labels).

P and N are a row's true and false cells. An unknown cell is NaN in Y: it is in neither, and in no divisor.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor

_LEFT_OUT = -1e30  # adds nothing to a sum of exponentials; minus infinity would give gradients of NaN


def bce(s: "Tensor", Y: "Tensor") -> "Tensor":
    """Binary cross-entropy: the mean over the known cells."""
    return summed_bce(s, Y) / n_known(Y)


def summed_bce(s: "Tensor", Y: "Tensor") -> "Tensor":
    from torch.nn.functional import binary_cross_entropy_with_logits

    return binary_cross_entropy_with_logits(s, Y.nan_to_num(), (~Y.isnan()).to(s.dtype), reduction="sum")


def n_known(Y: "Tensor") -> "Tensor":
    """The number of known cells, as a divisor: at least 1."""
    return (~Y.isnan()).sum().clamp(min=1)


def asymmetric(
    s: "Tensor", Y: "Tensor", gamma_true: float = 0, gamma_false: float = 4, clip: float = 0.05
) -> "Tensor":
    """Ridnik et al. (ICCV 2021). Easy false cells cost little, and those below `clip` nothing."""
    p = s.sigmoid()
    r = (p - clip).clamp(min=0)
    if_true = (1 - p.detach()) ** gamma_true * p.clamp(min=1e-8).log()
    if_false = r.detach() ** gamma_false * (1 - r).clamp(min=1e-8).log()
    return -(if_true * (Y == 1) + if_false * (Y == 0)).sum() / n_known(Y)


def zlpr(s: "Tensor", Y: "Tensor") -> "Tensor":
    """Su et al. (2022): the mean over rows of log(1 + sum_P exp(-s)) + log(1 + sum_N exp(s))."""
    from torch.nn.functional import softplus

    return (softplus(_log_sum_exp(-s, Y == 1)) + softplus(_log_sum_exp(s, Y == 0))).mean()


def two_way(s: "Tensor", Y: "Tensor", t_true: float = 4, t_false: float = 1) -> "Tensor | None":
    """Kobayashi (CVPR 2023): P should lie above N in each row and in each column. None if no cell is true."""
    from torch.nn.functional import softplus

    def over_rows(s: "Tensor", Y: "Tensor") -> "Tensor":
        gap = t_false * _log_sum_exp(s / t_false, Y == 0) + t_true * _log_sum_exp(-s / t_true, Y == 1)
        return softplus(gap)[(Y == 1).any(dim=1)].mean()

    return over_rows(s, Y) + over_rows(s.T, Y.T) if (Y == 1).any() else None


def _log_sum_exp(values: "Tensor", cells: "Tensor") -> "Tensor":
    return values.where(cells, _LEFT_OUT).logsumexp(dim=1)
