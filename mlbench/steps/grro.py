"""GRRO and GRRO-LS: feature selection by global relevance and redundancy."""

import numpy as np

from mlbench.algorithms.base import stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis
from mlbench.algorithms.parameters import count, non_negative, powers
from mlbench.arrays import Array, Matrix, dense, require_memory
from mlbench.steps.base import Selection, Shared
from mlbench.steps.information import information_in
from mlbench.steps.registry import Kind


@stores_parameters
class GRRO(Selection):
    """Ranks features by the signed row sums of the W that solves (I + alpha G) W + beta W R = C.

    C and G hold the mutual information of features with labels and with each other, after each feature is cut
    at its median. R is 1 less the cosine between labels. As in the authors' program, a 0/1 feature that is 1
    in most rows becomes constant.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((60, 5))
    >>> GRRO(keep=2).fit(X, X[:, [1, 3]] > 0.5).get_support(indices=True).tolist()
    [1, 3]
    """

    alpha: float = non_negative(100.0, "weight of redundancy among features")
    beta: float = non_negative(0.1, "weight of differences among labels")

    def _merits(self, X: Matrix, Y: Array, shared: Shared) -> Array:
        return self._weights(X, Y, shared).sum(axis=1)

    def _weights(self, X: Matrix, Y: Array, shared: Shared) -> Array:
        C, (g, U), (r, Q) = shared("spectra", lambda: _spectra(X, Y))
        divisors = 1 + self.alpha * g[:, np.newaxis] + self.beta * r
        if np.abs(divisors).min() < 1e-12:
            raise ValueError(f"GRRO has no solution at alpha={self.alpha:g} and beta={self.beta:g}.")
        return U @ (U.T @ C @ Q / divisors) @ Q.T


@stores_parameters
class GRROLS(GRRO):
    """GRRO with label-specific features: only each label's k largest weights count.

    So about k times the number of labels are ranked; the other features follow in the order of their columns.
    """

    k: int = count(5, "features that count for each label")

    def _merits(self, X: Matrix, Y: Array, shared: Shared) -> Array:
        W = self._weights(X, Y, shared)
        return np.where(np.sort(W, axis=0)[-min(self.k, len(W))] <= W, W, 0).sum(axis=1)


def _spectra(X: Matrix, Y: Array) -> tuple[Array, tuple[Array, Array], tuple[Array, Array]]:
    """C, and the eigendecompositions of G and R."""
    n, d = X.shape
    require_memory(8 * (3 * n * d + 8 * d * d), f"GRRO on {d:,} features")
    X = dense(X)
    high = np.partition(X, (n - 1) // 2, axis=0)[(n - 1) // 2] < X
    C, G = (information_in(high, other) + information_in(~high, other) for other in (Y, high))
    np.fill_diagonal(G, 1)
    norms = np.sqrt(Y.sum(axis=0))
    products = np.outer(norms, norms)
    R = np.where(products > 0, 1 - Y.T.astype(np.float64) @ Y / np.maximum(products, 1), 0)
    return C, np.linalg.eigh(G), np.linalg.eigh(R)


STEPS = [
    Algorithm(
        "grro",
        "GRRO",
        "relevance to the labels, less redundancy among features",
        GRRO,
        "zhang2020multilabel",
        Basis.CHECKED,
        family=Kind.SELECTION,
        grid={"alpha": powers(10, -3, 3), "beta": powers(10, -3, 3)},
    ),
    Algorithm(
        "grro-ls",
        "GRRO-LS",
        "GRRO, counting only each label's k best features",
        GRROLS,
        "zhang2020multilabel",
        Basis.CHECKED,
        family=Kind.SELECTION,
        grid={"alpha": powers(10, -3, 3), "beta": powers(10, -3, 3)},
    ),
]
