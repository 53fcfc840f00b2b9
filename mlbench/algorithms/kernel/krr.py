"""Plain kernel ridge regression on the labels."""

from mlbench.algorithms._numerics.kernel_expansion import GAMMA, kernel_outputs, relative_kernel
from mlbench.algorithms._numerics.ridge import ridge_solution
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import positive, powers
from mlbench.arrays import Array, Matrix, require_memory


@stores_parameters
class KRR(MultiLabelClassifier):
    """Kernel ridge regression with a Gaussian kernel (Saunders, Gammerman and Vovk, ICML 1998).

    With the labels' means m, A = (K + ridge I)^-1 (Y - m). A row's scores are its kernel values times A,
    plus m, and a label is predicted above 0.5.

    Attributes
    ----------
    coef_, intercept_ : A, with a row for each training row, and m.

    >>> KRR().fit([[0], [1], [5], [6]], [[1, 0], [1, 0], [0, 1], [0, 1]]).predict([[0.5], [7]]).tolist()
    [[1, 0], [0, 1]]
    """

    gamma: float = GAMMA
    ridge: float = positive(1.0, "ridge penalty")

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        require_memory(25 * len(Y) ** 2, f"KRR's kernel on {len(Y):,} rows")
        K, self.sigma_ = relative_kernel(X, self.gamma, memo)
        self.X_, self.intercept_ = X.copy(), Y.mean(axis=0)
        self.coef_ = ridge_solution(K, Y - self.intercept_, self.ridge)

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        scores = kernel_outputs(X, self.X_, self.sigma_, self.coef_) + self.intercept_
        return Prediction(scores, scores > 0.5)


ALGORITHMS = [
    Algorithm(
        name="krr",
        title="KRR",
        summary="plain kernel ridge regression, with a Gaussian kernel",
        estimator=KRR,
        citation="saunders1998ridge",
        basis=Basis.PAPER,
        family=Family.OTHER,
        grid={"gamma": powers(2, -7, 4), "ridge": powers(2, -9, 5)},
    )
]
