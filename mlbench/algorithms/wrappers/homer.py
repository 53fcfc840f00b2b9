"""HOMER: a tree of label groups, with binary relevance among the children of each node."""

import math
from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from mlbench.algorithms._numerics.log_loss import Problem
from mlbench.algorithms.base import Prediction, stores_parameters
from mlbench.algorithms.parameters import choice, count, parameter
from mlbench.algorithms.wrappers.single_label import answers
from mlbench.algorithms.wrappers.transformation import (
    GRID,
    Training,
    Transformation,
    renumbered,
    require_each_label_once,
    wrapper,
)
from mlbench.arrays import Array, Matrix

Tree: TypeAlias = Sequence["Tree | int"]
_MOST_ROUNDS = 20


def _is_tree(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(v, Integral) or _is_tree(v) for v in value)


@stores_parameters
class HOMER(Transformation):
    """A hierarchy of multi-label classifiers (Tsoumakas, Katakis, Vlahavas 2008).

    A child's classifier learns, from the rows that have a label of its parent, whether they have one of its
    own. A label is predicted when every classifier on its path says yes. Its score is the product of their
    probabilities. Mulan's score is the probability at which the path ended, but 0 for a refused leaf.

    Attributes
    ----------
    tree_ : nested lists of the varying labels' numbers.

    >>> X, Y = [[-2], [-1], [1], [2]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> HOMER(random_state=0).fit(X, Y).predict([[3]])
    array([[0, 1]])
    """

    k: int = count(3, "children of a node", least=2)
    scores: str = choice("product", "the product along the path, or Mulan's rule", ("product", "mulan"))
    tree: Tree | None = parameter(
        None, "a tree to use as it is", "nested lists of label numbers from 0", _is_tree
    )

    def _fit_varying(self, training: Training) -> None:
        Y = training.Y
        if self.tree is None:
            seed = training.random.randint(2**31 - 1)
            self.tree_ = training.memo.get(("tree", self.k, seed), lambda: label_tree(Y, self.k, seed))
        else:
            require_each_label_once(leaves(self.tree), self.n_labels_, "HOMER: tree")
            self.tree_ = _without_constants(self.tree, self.varying_)
        self.models_ = self._fit_problems(training, _problems(self.tree_, Y, np.arange(len(Y))))

    def _predict_varying(self, X: Matrix) -> Prediction:
        remaining, shape = answers(self.models_, X), (X.shape[0], self.varying_.sum())
        scores, labels = np.empty(shape), np.empty(shape, dtype=bool)

        def descend(node: Tree, reached: Array, score: Array) -> None:
            for child in node:
                answer = next(remaining)
                p, accepted = answer.probability(), reached & answer.says_yes()
                if self.scores == "product":
                    below = score * p
                else:
                    below = np.where(reached, p * accepted if isinstance(child, int) else p, score)
                if isinstance(child, int):
                    scores[:, child], labels[:, child] = below, accepted
                else:
                    descend(child, accepted, below)

        descend(self.tree_, np.ones(shape[0], dtype=bool), np.ones(shape[0]))
        return Prediction(scores, labels)


def _problems(node: Tree, Y: Array, rows: Array) -> Iterator[Problem]:
    """Depth first: each child's problem, and then those below it."""
    for child in node:
        is_on = Y[rows[:, None], leaves(child)].max(axis=1)
        yield Problem(rows, is_on)
        if not isinstance(child, int):
            yield from _problems(child, Y, rows[is_on == 1])


def leaves(node: Tree | int) -> list[int]:
    return [leaf for child in node for leaf in leaves(child)] if isinstance(node, Sequence) else [node]


def _without_constants(node: Tree, varying: Array) -> Tree:
    return [
        _without_constants(child, varying) if isinstance(child, Sequence) else renumbered([child], varying)[0]
        for child in node
        if varying[leaves(child)].any()
    ]


def label_tree(Y: Array, k: int, seed: int) -> Tree:
    products, random = Y.T.astype(np.float64) @ Y, np.random.RandomState(seed)

    def subtree(labels: Array) -> Tree:
        if len(labels) <= k:
            return labels.tolist()
        cluster_of = balanced_clusters(products[np.ix_(labels, labels)], k, random)
        groups = (labels[cluster_of == cluster] for cluster in np.unique(cluster_of))
        return [subtree(group) if len(group) > 1 else group.item() for group in groups]

    return subtree(np.arange(Y.shape[1]))


def balanced_clusters(products: Array, k: int, random: np.random.RandomState) -> Array:
    """k-means of points known by their inner products, with at most ceil(points / k) in a cluster."""
    n = len(products)
    order = random.permutation(n)
    firsts = np.unique(products[order], axis=0, return_index=True)[1]
    distinct_first = order[np.argsort(~np.isin(np.arange(n), firsts), kind="stable")]
    centres, cluster_of = np.eye(n)[distinct_first[:k]], np.full(n, -1)  # as mixtures of the points
    for _ in range(_MOST_ROUNDS):
        towards = centres @ products
        distances = products.diagonal() - 2 * towards + (towards * centres).sum(axis=1, keepdims=True)
        before, cluster_of = cluster_of, _nearest_with_room(distances, math.ceil(n / k))
        if (cluster_of == before).all():
            break
        for cluster in np.unique(cluster_of):
            centres[cluster] = (cluster_of == cluster) / np.sum(cluster_of == cluster)
    return cluster_of


def _nearest_with_room(distances: Array, room: int) -> Array:
    """Serving the nearest pairs first ends where expelling a full cluster's farthest member would."""
    cluster_of, sizes = [-1] * distances.shape[1], [0] * len(distances)
    for cell in distances.argsort(axis=None, kind="stable").tolist():
        cluster, point = divmod(cell, len(cluster_of))
        if cluster_of[point] < 0 and sizes[cluster] < room:
            cluster_of[point] = cluster
            sizes[cluster] += 1
    return np.array(cluster_of)


ALGORITHMS = [
    wrapper(
        name="homer",
        title="HOMER",
        summary="a tree of label groups, entered from the root",
        estimator=HOMER,
        citation="tsoumakas2008effective",
        grid={**GRID, "k": (2, 3, 4, 5, 6, 8, 12)},
    ),
]
