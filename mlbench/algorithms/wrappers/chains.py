"""Classifier chains, alone and as an ensemble."""

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.multioutput import ClassifierChain

from mlbench.algorithms.base import Prediction, stores_parameters, varying_labels
from mlbench.algorithms.parameters import choice, count, flag
from mlbench.algorithms.wrappers.transformation import (
    Training,
    Transformation,
    with_constant_labels,
    wrapper,
)
from mlbench.arrays import Array, Matrix


@stores_parameters
class ClassifierChains(Transformation):
    """Chains of classifiers, each seeing the labels before its own (Read, Pfahringer, Holmes, Frank 2011).

    Every chain has a random label order, or that of the file. Scores are the chains' mean, and a label is
    predicted when more than half of the chains say so.

    >>> X, Y = [[-2], [-1], [1], [2]], [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> ClassifierChains(random_state=0).fit(X, Y).predict([[3]])
    array([[0, 1]])
    """

    base: str | BaseEstimator = "svm"
    chains: int = count(1, "number of chains")
    bootstrap: bool = flag(False, "each chain learns from its own bootstrap sample")
    order: str = choice("random", "the order of the labels in a chain", ("random", "file"))

    def _fit_varying(self, training: Training) -> None:
        X, Y, random = training.X, training.Y, training.random
        self.chains_ = []
        for _ in range(self.chains):
            rows = random.randint(len(Y), size=len(Y)) if self.bootstrap else np.arange(len(Y))
            varying = varying_labels(Y[rows])  # a sample can lose a rare label
            base, n_links = self._new_base(random), varying.sum()
            order = random.permutation(n_links) if self.order == "random" else np.arange(n_links)
            chain = ClassifierChain(base, order=order.tolist())
            fitted = chain.fit(X[rows], Y[rows][:, varying]) if varying.any() else None
            self.chains_.append((fitted, varying, Y[rows[0]]))

    def _predict_varying(self, X: Matrix) -> Prediction:
        predictions = [_chain_prediction(X, *chain) for chain in self.chains_]
        scores, votes = np.mean(predictions, axis=0)
        return Prediction(scores, votes > 0.5)


def _chain_prediction(
    X: Matrix, chain: ClassifierChain | None, varying: Array, constants: Array
) -> Prediction:
    if chain is None:
        scores = labels = np.empty((X.shape[0], 0))
    else:
        scores = chain.predict_proba(X) if hasattr(chain, "predict_proba") else chain.decision_function(X)
        labels = chain.predict(X)
    # No margin: these scores are averaged with the other chains', so they must stay on the same scale.
    return with_constant_labels(Prediction(scores, labels), varying, constants, margin=0)


ALGORITHMS = [
    wrapper(
        name,
        name.upper(),
        summary,
        ClassifierChains,
        "read2011classifier",
        settings=settings,
    )
    for name, summary, settings in (
        ("cc", "classifier chain: each label also sees the earlier ones", {}),
        ("ecc", "ensemble of classifier chains", {"chains": 10, "bootstrap": True}),
    )
]
