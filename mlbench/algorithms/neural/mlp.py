"""A multi-layer perceptron with one hidden layer and an output for each label."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from mlbench.algorithms.base import stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import count, non_negative, positive, powers
from mlbench.algorithms.probabilistic import SinglePrecision
from mlbench.arrays import Array, Matrix, require_memory


@stores_parameters
class MLP(SinglePrecision):
    """scikit-learn's `MLPClassifier`, stopped early on purpose. Dense features are centred.

    Attributes
    ----------
    network_ : the fitted `MLPClassifier`.
    objective_ : the penalised log loss over each epoch.

    >>> X, Y = [[-2], [-1], [1], [2]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> MLP(random_state=0).fit(X, Y).predict([[3]])
    array([[0, 1]])
    """

    hidden: int = count(128, "number of hidden units")
    alpha: float = non_negative(0.1, "weight of the L2 penalty")
    learning_rate_init: float = positive(0.003, "Adam's step size")
    batch_size: int = count(64, "rows in a step")
    max_iter: int = count(50, "most epochs")
    random_state: int | None = None

    def _fit_varying(self, X: Matrix, Y: Array, memo: Memo) -> None:
        require_memory(
            32 * self.hidden * (X.shape[1] + Y.shape[1]), f"An MLP with {self.hidden:,} hidden units"
        )
        Y = Y.astype(np.int64)  # scikit-learn numbers the labels in Y's type, and uint8 ends at 255
        self.centre_ = X.mean(axis=0) if self.is_dense_ else None
        self.network_ = MLPClassifier(
            (self.hidden,),
            alpha=self.alpha,
            learning_rate_init=self.learning_rate_init,
            batch_size=min(self.batch_size, len(Y)),
            max_iter=self.max_iter,
            random_state=self.random_state,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            # scikit-learn turns Ctrl-C into this warning, and a half-trained network would be scored.
            warnings.filterwarnings("error", "Training interrupted by user")
            try:
                self.network_.fit(self._centred(X), Y if Y.shape[1] > 1 else Y.ravel())
            except UserWarning as warning:
                raise warning.__context__ or warning from None
        self.objective_ = np.array(self.network_.loss_curve_, dtype=np.float64)

    def _probabilities(self, X: Matrix) -> Array:
        # A single label has a column for its absence too.
        return self.network_.predict_proba(self._centred(X))[:, -self.varying_.sum() :]

    def _centred(self, X: Matrix) -> Matrix:
        return X if self.centre_ is None else X - self.centre_


ALGORITHMS = [
    Algorithm(
        name="mlp",
        title="MLP",
        summary="a network with one hidden layer, trained by Adam",
        estimator=MLP,
        citation="rumelhart1986learning",
        basis=Basis.LIBRARY,
        family=Family.NEURAL,
        grid={
            "alpha": powers(2, -10, 4),
            "learning_rate_init": (1e-4, 3e-4, 5e-4, 0.001, 0.002, 0.003, 0.005, 0.01, 0.02, 0.05),
        },
        test_settings={"hidden": 8, "max_iter": 5},
    )
]
