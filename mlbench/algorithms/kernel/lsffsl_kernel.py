"""The kernel model that the program of LSFFSL's authors fits, which is not the one in their paper."""

import math

import numpy as np
from scipy import sparse
from scipy.special import entr

from mlbench.algorithms._numerics.correlated_lasso import Weights, descend
from mlbench.algorithms._numerics.kernel_expansion import kernel_outputs
from mlbench.algorithms._numerics.kernels import gaussian_kernel
from mlbench.algorithms._numerics.label_similarity import column_cosines
from mlbench.algorithms._numerics.products import by_density
from mlbench.algorithms._numerics.proximal import spectral_norm
from mlbench.algorithms._numerics.ridge import ridge_solution
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.linear.lsffsl import PRECISION
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import count, non_negative, positive, powers
from mlbench.arrays import Array, Matrix, require_memory


@stores_parameters
class KernelLSFFSL(MultiLabelClassifier):
    """LSFFSL as its authors programmed it: a Gaussian kernel K takes the hidden layer's place.

    From (K + I/C)^-1 T, with T the labels as -1 and +1, B takes accelerated proximal steps with the gradient
    K B - T + alpha B R and the penalty lambda |B|_1. A label is predicted when its score is above 0.

    Attributes
    ----------
    F_ : array of shape (features, labels), the joint entropy of each feature and label.
    R_ : array of shape (labels, labels), one minus the cosines between the columns of `F_`.
    B_ : array of shape (training rows, labels).
    objective_ : after each step, trace(B' (K B / 2 - T + alpha B R / 2)) + lambda |B|_1.

    >>> X, Y = [[1, 0], [0, 1], [1, 1]] * 20, [[1, 0], [0, 1], [1, 1]] * 20
    >>> KernelLSFFSL(gamma=1).fit(X, Y).predict([[3, 0], [0, 2]]).tolist()
    [[1, 0], [0, 1]]
    """

    alpha: float = non_negative(2**-10, "weight of the label correlation term")
    lambda_: float = non_negative(2**-4, "weight of the L1 penalty")
    gamma: float = positive(16.0, "the kernel is exp(-squared distance / gamma)")
    C: float = positive(4.0, "inverse ridge penalty of the start")
    max_iter: int = count(100, "number of proximal steps", least=0)
    precision: str = PRECISION
    preprocess: str | None = "unit"

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        n, dtype = len(Y), np.dtype(self.precision)
        require_memory(3 * dtype.itemsize * n**2, f"Kernel LSFFSL on {n:,} rows")
        self.X_ = by_density(X, dtype).copy()
        self.F_ = memo.get("F", lambda: joint_entropy(X, Y))
        self.R_ = 1 - column_cosines(self.F_)
        K, T = gaussian_kernel(self.X_, self.X_, 1 / self.gamma), 2 * Y.astype(dtype) - 1
        lipschitz = math.sqrt(2 * (spectral_norm(K) ** 2 + 2 * spectral_norm(self.alpha * self.R_) ** 2))
        problem = Weights(1, 0, self.alpha, self.lambda_, lipschitz)
        start, self.objective_ = ridge_solution(K, T, 1 / self.C), np.empty(self.max_iter)
        [self.B_] = descend(K, T, self.R_, [problem], [start], self.max_iter, self.objective_)

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        X, B = by_density(X, self.X_.dtype), self.B_.astype(np.float64)
        scores = kernel_outputs(X, self.X_, 1 / self.gamma, B)
        return Prediction(scores, scores > 0)


def joint_entropy(X: Matrix, Y: Array) -> Array:
    """Return, in bits, the entropy of the pair (a feature's distinct values, a label) for all such pairs.

    >>> joint_entropy(np.array([[5.0], [5.0], [7.0], [7.0]]), np.array([[0, 0], [0, 1], [1, 0], [1, 1]]))
    array([[1., 2.]])
    """
    n, labels = len(Y), sparse.csr_array(Y, dtype=np.int64)
    bits = entr(np.arange(n + 1) / n) / math.log(2)
    columns, n_positive = sparse.csr_array(X.T), Y.sum(axis=0, dtype=np.int64)
    columns.eliminate_zeros()
    F = np.empty((X.shape[1], Y.shape[1]))
    for feature in range(len(F)):
        stored = slice(*columns.indptr[feature : feature + 2])
        _, level, sizes = np.unique(columns.data[stored], return_inverse=True, return_counts=True)
        members = sparse.csr_array(
            (np.ones_like(level), (level, columns.indices[stored])), shape=(len(sizes), n)
        )
        positives = (members @ labels).toarray()
        positives = np.vstack([positives, n_positive - positives.sum(axis=0)])
        sizes = np.append(sizes, n - len(level))
        F[feature] = (bits[positives] + bits[sizes[:, None] - positives]).sum(axis=0)
    return F


ALGORITHMS = [
    Algorithm(
        name="lsffsl-kernel",
        title="LSFFSL-kernel",
        summary="the Gaussian kernel model that the program of LSFFSL's authors fits",
        estimator=KernelLSFFSL,
        citation="cheng2021labelspecific",
        basis=Basis.RECONSTRUCTED,
        family=Family.SPECIFIC_FEATURES,
        grid={"gamma": powers(2, -2, 9), "C": powers(2, -4, 7)},
    )
]
