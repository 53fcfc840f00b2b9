"""The estimator that FALT and OMKMC both are."""

from collections.abc import Sequence
from typing import Protocol, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from mlbench.algorithms.base import MultiLabelClassifier, Prediction, checked_labels, stores_parameters
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.online.update import Pass, Rule
from mlbench.algorithms.parameters import count, flag, positive
from mlbench.arrays import Array, Matrix

DEFAULT_ETA = {"linear": 2**-3, "gaussian": 0.5, "isolation": 4.0, "joined-isolation": 4.0}


class Functions(Protocol):
    """For each of several kernels, a score function for each label and a threshold function."""

    n_kernels: int

    def learn(
        self, X: Matrix, Y: Array, passes: Sequence[Pass], rule: Rule, log_weights: Array, memo: Memo
    ) -> Array:
        """Apply the update to each row of each pass, changing `log_weights` in place.

        Return each pass's mean loss; where the kernels learn on their own, the mean of theirs.
        """

    def outputs(self, X: Matrix, memo: Memo) -> Array:
        """Return the values of all functions, of shape (rows, kernels, labels + 1)."""


@stores_parameters
class OnlineClassifier(MultiLabelClassifier):
    """Learns row by row, and predicts the labels whose score exceeds a learned threshold function."""

    kernel: str
    eta: float | None = positive(None, "step size; none takes the kernel's default")
    t: int = count(100, "partitions in an isolation kernel")
    epochs: int = count(10, "passes over the training rows")
    max_iter: int = count(1, "most steps on a row in one pass")
    shuffle: bool = flag(True, "whether each pass takes the rows in a new random order")
    random_state: int | None = None

    def _new_functions(self, X: Matrix, seed: int, memo: Memo) -> Functions:
        """All-zero functions for data like X."""
        raise NotImplementedError

    def _rule(self) -> Rule:
        return Rule(float(self.eta or DEFAULT_ETA[self.kernel]), int(self.max_iter))

    def _is_joint(self, epoch: int) -> bool:
        return True

    def partial_fit(self, X: ArrayLike | Matrix, Y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn from each of these rows once, in the order given, keeping what was learned before.

        The first rows seen fix the preprocessing and an isolation kernel's partitions. `classes` is what
        scikit-learn's tools pass; the columns of Y say the same.
        """
        memo = Memo(budget=0)
        if hasattr(self, "functions_"):
            self.check_parameters()
            features = self._new_input(X)
            labels = checked_labels(Y, features.shape[0])
            if labels.shape[1] != self.n_labels_:
                raise ValueError(f"Y has {labels.shape[1]} labels, but earlier rows had {self.n_labels_}.")
        else:
            features, labels = self._training_input(X, Y, memo)
            self._start(features, memo)
        passes = [Pass(np.arange(len(labels)), jointly=True)]
        losses = self.functions_.learn(features, labels, passes, self._rule(), self.log_weights_, memo)
        self.objective_ = np.append(getattr(self, "objective_", []), losses)
        return self

    def _start(self, X: Matrix, memo: Memo) -> np.random.RandomState:
        random = check_random_state(self.random_state)
        self.functions_ = self._new_functions(X, random.randint(2**31 - 1), memo)
        self.log_weights_ = np.full(self.functions_.n_kernels, -np.log(self.functions_.n_kernels))
        return random

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        random, rows = self._start(X, memo), np.arange(len(Y))
        passes = [
            Pass(random.permutation(rows) if self.shuffle else rows, self._is_joint(epoch))
            for epoch in range(self.epochs)
        ]
        self.objective_ = self.functions_.learn(X, Y, passes, self._rule(), self.log_weights_, memo)

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        combined = np.einsum("imj,m->ij", self.functions_.outputs(X, memo), np.exp(self.log_weights_))
        scores = combined[:, :-1] - combined[:, -1:]
        return Prediction(scores, scores > 0)
