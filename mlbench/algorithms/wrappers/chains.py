"""Classifier chains, alone and as an ensemble."""

from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.multioutput import ClassifierChain

from mlbench.algorithms._numerics.squared_hinge import Features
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
        features = training.memo.get("hinge features", lambda: Features(X)) if self._is_base("svm") else None
        self.chains_ = []
        for _ in range(self.chains):
            rows = random.randint(len(Y), size=len(Y)) if self.bootstrap else np.arange(len(Y))
            varying = varying_labels(Y[rows])  # a sample can lose a rare label
            base, labels, n_links = self._new_base(random), Y[rows][:, varying], varying.sum()
            order = random.permutation(n_links) if self.order == "random" else np.arange(n_links)
            if not n_links:
                chain = None
            elif features:
                chain = LinearChain(order, *features.chained(rows, labels[:, order], self.C or 1.0))
            else:
                chain = ClassifierChain(base, order=order.tolist()).fit(X[rows], labels)
            self.chains_.append((chain, varying, Y[rows[0]]))

    def _predict_varying(self, X: Matrix) -> Prediction:
        predictions = [_chain_prediction(X, *chain) for chain in self.chains_]
        scores, votes = np.mean(predictions, axis=0)
        return Prediction(scores, votes > 0.5)


@dataclass(frozen=True)
class LinearChain:
    """Linear SVMs for the labels in `order`. `links[a, b]` is the weight of the a-th label in the b-th."""

    order: Array
    weights: Array
    intercepts: Array
    links: Array

    def prediction(self, X: Matrix) -> Prediction:
        scores = np.asfortranarray(X @ self.weights + self.intercepts)
        labels = np.zeros_like(scores)
        for link in range(len(self.order)):
            scores[:, link] += labels[:, :link] @ self.links[:link, link]
            labels[:, link] = scores[:, link] > 0
        places = self.order.argsort()
        return Prediction(scores[:, places], labels[:, places])


def _chain_prediction(
    X: Matrix, chain: ClassifierChain | LinearChain | None, varying: Array, constants: Array
) -> Prediction:
    if chain is None:
        scores = labels = np.empty((X.shape[0], 0))
    elif isinstance(chain, LinearChain):
        scores, labels = chain.prediction(X)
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
        revision="2",
    )
    for name, summary, settings in (
        ("cc", "classifier chain: each label also sees the earlier ones", {}),
        ("ecc", "ensemble of classifier chains", {"chains": 10, "bootstrap": True}),
    )
]
