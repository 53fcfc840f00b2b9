"""Binary relevance with Gaussian SVMs that share one kernel matrix."""

import numpy as np

from mlbench.algorithms._numerics import svm
from mlbench.algorithms._numerics.kernel_expansion import GAMMA, kernel_outputs, relative_kernel
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters, varying_labels
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import positive, powers
from mlbench.algorithms.wrappers.transformation import with_constant_labels
from mlbench.arrays import Array, Matrix, require_memory


@stores_parameters
class GaussianBR(MultiLabelClassifier):
    """One SVM with a Gaussian kernel for each label (Boutell, Luo, Shen, Brown 2004).

    Scores are the decision values, and a label is predicted above 0.

    Attributes
    ----------
    coef_, intercept_ : the signed dual coefficients, of shape (rows, varying labels), and the biases.

    >>> X, Y = [[0], [1], [5], [6]], [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> GaussianBR().fit(X, Y).predict([[0.5], [7]]).tolist()
    [[1, 0], [0, 1]]
    """

    gamma: float = GAMMA
    C: float = positive(1.0, "cost of a margin violation")

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        require_memory(21 * len(Y) ** 2, f"BR-RBF's kernel on {len(Y):,} rows")
        K, self.sigma_ = relative_kernel(X, self.gamma, memo)
        self.X_, self.varying_, self.constants_ = X.copy(), varying_labels(Y), Y[0].copy()
        kernel, labels = svm.StoredKernel(K), Y[:, self.varying_]
        self.coef_, self.intercept_ = np.empty(labels.shape), np.empty(labels.shape[1])
        for column, label in enumerate(labels.T):
            solution = svm.solve(kernel, svm.Problem.classification(label == 1, self.C))
            self.coef_[:, column], self.intercept_[column] = solution.coefficients, solution.bias

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        scores = kernel_outputs(X, self.X_, self.sigma_, self.coef_) + self.intercept_
        return with_constant_labels(Prediction(scores, scores > 0), self.varying_, self.constants_)


ALGORITHMS = [
    Algorithm(
        name="br-rbf",
        title="BR-RBF",
        summary="one Gaussian SVM a label, with a width to tune",
        estimator=GaussianBR,
        citation="boutell2004learning",
        basis=Basis.PAPER,
        family=Family.MARGIN,
        grid={"gamma": powers(2, -7, 4), "C": powers(2, -4, 10)},
    )
]
