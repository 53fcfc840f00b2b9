"""Propensity-scored precision (Jain, Prabhu, Varma 2016), in which a rare label counts for more."""

import math

import numpy as np

from mlbench.arrays import Array
from mlbench.errors import InputError
from mlbench.measures.cells import Cells, LabelCounts
from mlbench.measures.measure import Measure

A, B = 0.55, 1.5


def inverse_propensities(training: LabelCounts) -> Array:
    C = max(math.log(training.n_rows) - 1, 0) * (B + 1) ** A
    return 1 + C * (training.counts + B) ** -A


def compute(cells: Cells, convention: str, k: int) -> float:
    """The weights of the true labels among each row's k best, over the most that the rows allow."""
    if cells.training is None:
        raise InputError(f"psp@{k} needs to know how many training rows have each label.")
    gains = cells.truth * inverse_propensities(cells.training)
    # Of labels with one score, the one with the least gain comes first.
    order = np.lexsort((gains, np.where(cells.known, -cells.scores, np.inf)))
    most = np.sort(gains)[:, ::-1][:, :k].sum()
    return float(np.take_along_axis(gains, order[:, :k], axis=1).sum() / most) if most else math.nan


MEASURES = [Measure("psp@K", "PSP@K", True, compute, reads_decisions=False, reads_training=True)]
