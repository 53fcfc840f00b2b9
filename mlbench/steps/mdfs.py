"""MDFS: manifold regularised discriminative feature selection."""

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve

from mlbench.algorithms._numerics.neighbours import nearest_neighbours
from mlbench.algorithms.base import stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis
from mlbench.algorithms.parameters import non_negative, positive, powers
from mlbench.arrays import Array, Matrix, dense, require_memory
from mlbench.steps.base import Selection, Shared
from mlbench.steps.registry import Kind

_EPS = 2.0**-52
_MAX_ROUNDS = 1000


@stores_parameters
class MDFS(Selection):
    """Ranks features by their weights in a sparse linear map to F, a smoothed copy of the -1/+1 labels Y.

        J = tr(F'LF) + alpha |H(XW - F)|^2 + alpha |F - Y|^2 + beta tr(F L0 F') + gamma sum_j |w_j|

    H centres columns; L and L0 are the Laplacians of the neighbour graphs of rows and of labels. The ranking
    is that of the authors' program, which stops far from the minimum. Unlike its demo, this starts from
    W = 0.5 and runs no PCA on training and test rows together.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((60, 5))
    >>> MDFS(keep=2).fit(X, X[:, [1, 3]] > 0.5).get_support(indices=True).tolist()
    [1, 3]
    """

    alpha: float = positive(1.0, "weight of fitting the labels")
    beta: float = non_negative(1.0, "weight of the label graph")
    gamma: float = positive(100.0, "weight of sparsity")

    def _merits(self, X: Matrix, Y: Array, shared: Shared) -> Array:
        alpha, beta, gamma = self.alpha, self.beta, self.gamma
        (n, d), q = X.shape, Y.shape[1]
        require_memory(8 * (2 * n * n + n * d + 3 * d * d), f"MDFS on {n:,} rows and {d:,} features")
        Y = 2.0 * Y - 1
        L, L0 = shared(
            "graphs", lambda: (_laplacian(X, q - 1), _laplacian(np.ascontiguousarray(Y.T), q - 1).toarray())
        )
        HX = dense(X) - dense(X).mean(axis=0)
        gram = shared("gram", lambda: HX.T @ HX)
        smoothed = _Sylvester(L, alpha, beta * L0)

        W, previous = np.full((d, q), 0.5), np.inf
        for _ in range(_MAX_ROUNDS):
            F = smoothed.solve(alpha * (HX @ W + Y))
            D = 0.5 / np.sqrt(np.square(W).sum(axis=1) + _EPS)
            W = cho_solve(cho_factor(alpha * gram + np.diag(gamma * D + _EPS)), alpha * HX.T @ F)
            lengths = np.square(W).sum(axis=1)
            J = (
                np.vdot(F, L @ F)
                + alpha * np.square(HX @ W - F + F.mean(axis=0)).sum()
                + alpha * np.square(F - Y).sum()
                + beta * np.vdot(F @ L0, F)
                + gamma * np.sqrt(lengths + _EPS).sum()
            )
            if abs(J - previous) < 1e-3 * previous:
                break
            previous = J
        return lengths


class _Sylvester:
    """Solves (L + alpha H + alpha I) F + F B = R in the eigenvectors of B.

    The label graph is complete but for equal labels, so B has few distinct eigenvalues: a factorisation for
    each costs far less than the eigenvectors of L.
    """

    def __init__(self, L: sparse.csr_array, alpha: float, B: Array) -> None:
        values, self._Q = np.linalg.eigh(B)
        n = L.shape[0]
        self._which = np.append(0, np.cumsum(np.diff(values) > 1e-10 * values[-1]))
        require_memory(8 * n * n * (self._which[-1] + 1), f"MDFS on {n:,} rows")
        self._factors = []
        for each in range(self._which[-1] + 1):
            left = L.toarray() - alpha / n
            left[np.diag_indices(n)] += 2 * alpha + values[self._which == each].mean()
            self._factors.append(cho_factor(left.T, overwrite_a=True, check_finite=False))

    def solve(self, R: Array) -> Array:
        rotated = R @ self._Q
        for each, factor in enumerate(self._factors):
            rotated[:, self._which == each] = cho_solve(
                factor, rotated[:, self._which == each], check_finite=False
            )
        return rotated @ self._Q.T


def _laplacian(points: Matrix, k: int) -> sparse.csr_array:
    """Each point is joined to those at places 2 to k + 1 by distance, where it counts itself."""
    n = points.shape[0]
    neighbours = nearest_neighbours(points, min(k + 1, n), points)[:, 1:]
    rows = np.repeat(np.arange(n), neighbours.shape[1])
    N = sparse.csr_array((np.ones(len(rows)), (rows, neighbours.ravel())), shape=(n, n))
    S = (N + N.T) / 2
    return sparse.csr_array(sparse.diags_array(S.sum(axis=1)) - S)


STEPS = [
    Algorithm(
        "mdfs",
        "MDFS",
        "a sparse linear map to labels smoothed over neighbours",
        MDFS,
        "zhang2019manifold",
        Basis.CHECKED,
        family=Kind.SELECTION,
        grid={"beta": powers(10, -3, 3), "gamma": powers(10, -3, 3)},
    ),
]
