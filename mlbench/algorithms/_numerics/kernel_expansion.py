"""Models that are a weighted sum of Gaussian kernels."""

import numpy as np
from sklearn.utils import gen_batches

from mlbench.algorithms._numerics.kernels import gaussian_from_distances, gaussian_kernel, squared_distances
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import is_number, parameter, positive
from mlbench.arrays import Array, Matrix

_BLOCK_ROWS = 2000

SIGMA = parameter(
    "1/d",
    "factor on the squared distance in the Gaussian kernel",
    "a number above 0, or 1/d for one over the number of features",
    lambda value: value == "1/d" or (is_number(value) and value > 0),
)
GAMMA = positive(1.0, "the kernel's factor on the squared distance, over the features' total variance")


def relative_kernel(X: Matrix, gamma: float, memo: Memo) -> tuple[Array, float]:
    """Return the Gaussian kernel among the rows for this `GAMMA`, and its sigma."""
    squared = memo.get("squared distances", lambda: squared_distances(X, X))
    sigma = gamma / (float(squared.mean()) / 2 or 1)
    return gaussian_from_distances(squared, sigma), sigma


def sigma_for(sigma: float | str, n_features: int) -> float:
    return 1 / n_features if sigma == "1/d" else float(sigma)


def kernel_outputs(X: Matrix, centres: Matrix, sigma: float, weights: Array) -> Array:
    """Return K weights, where K holds exp(-sigma |x - c|²). K is made in blocks, and never held whole."""
    blocks = gen_batches(X.shape[0], _BLOCK_ROWS)
    return np.vstack([gaussian_kernel(X[rows], centres, sigma) @ weights for rows in blocks])
