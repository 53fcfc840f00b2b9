"""LSFFSL: an extreme learning machine with an elastic net and label correlations drawn from the features."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state, gen_batches

from mlbench.algorithms._numerics.correlated_lasso import Weights, descend
from mlbench.algorithms._numerics.label_similarity import column_cosines
from mlbench.algorithms._numerics.products import by_density, multiply
from mlbench.algorithms._numerics.proximal import spectral_norm
from mlbench.algorithms._numerics.ridge import ridge_solution
from mlbench.algorithms.base import Holdout, MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import choice, count, non_negative, positive, powers
from mlbench.arrays import Array, Matrix, dense, require_memory

PRECISION = choice("single", "floating-point precision", ("single", "double"))

_BLOCK_ROWS = 5000
_BLOCK_COLUMNS = 128
# Candidates advance together until their labels number this many; wider products are no faster.
_BATCH_LABELS = 700


@stores_parameters
class LSFFSL(MultiLabelClassifier):
    """Label-specific features from feature-specific labels (Cheng, Zhang, Wang and Pei, 2021).

    With H the output of L random sigmoid units and T the labels as -1 and +1, both centred, B minimises

        C/2 |H B - T|² + 1/2 |B|² + alpha/2 trace(B R B') + lambda |B|_1

    A label is predicted when its score is above 0.

    Attributes
    ----------
    F_ : array of shape (features, labels), the fuzzy mutual information of each feature and label.
    R_ : array of shape (labels, labels), the cosines between the columns of `F_`.
    B_ : array of shape (L, labels). The non-zero rows of a column are that label's own hidden features.
    hidden_ : the random layer; `hidden_(X)` is its output for preprocessed rows, less 1/2.
    intercept_ : array of shape (labels,), added to `hidden_(X) @ B_`.
    objective_ : the value after each step.

    >>> X, Y = [[1, 0], [0, 1], [1, 1]] * 20, [[1, 0], [0, 1], [1, 1]] * 20
    >>> LSFFSL(random_state=0).fit(X, Y).predict([[3, 0], [0, 2]]).tolist()
    [[1, 0], [0, 1]]
    """

    F_: Array = field(init=False)
    R_: Array = field(init=False)
    B_: Array = field(init=False)
    hidden_: "HiddenLayer" = field(init=False)
    intercept_: Array = field(init=False)

    L: int = count(1000, "number of hidden units")
    C: float = positive(4.0, "weight of the squared error")
    alpha: float = non_negative(2**-4, "weight of the label correlation term")
    lambda_: float = non_negative(2**-4, "weight of the L1 penalty")
    s: float = positive(0.25, "input weights are uniform on (-s, s)")
    max_iter: int = count(100, "number of proximal steps", least=0)
    precision: str = PRECISION
    preprocess: str | None = "unit"
    random_state: Any = None

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        moments, values = self._moments(X, Y, self.L), np.empty(self.max_iter)
        self._fit_together([self], moments, X, Y, memo, values)
        self.objective_ = values + self.C / 2 * len(Y) * np.sum(1 - moments.mean_target**2)  # C/2 |T|²

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        blocks = gen_batches(X.shape[0], _BLOCK_ROWS)
        return self._from_hidden_products(np.vstack([self.hidden_(X[rows]) @ self.B_ for rows in blocks]))

    def predict_candidates(
        self, candidates: Sequence[Mapping[str, Any]], holdout: Holdout
    ) -> Iterator[Prediction]:
        """Yield each candidate's prediction. Those that differ only in C, alpha and lambda share steps."""
        groups: dict[tuple[Any, ...], list[int]] = {}
        settings = [self.get_params() | dict(candidate) for candidate in candidates]
        for index, setting in enumerate(settings):
            shared = tuple(value for name, value in setting.items() if name not in ("C", "alpha", "lambda_"))
            groups.setdefault(shared, []).append(index)
        predictions: dict[int, Prediction] = {}
        for indices in groups.values():
            for batch in gen_batches(len(indices), max(1, _BATCH_LABELS // holdout.Y.shape[1])):
                together = self._predict_together([candidates[index] for index in indices[batch]], holdout)
                predictions.update(zip(indices[batch], together, strict=True))
        yield from (predictions.pop(index) for index in range(len(candidates)))

    def _predict_together(
        self, candidates: Sequence[Mapping[str, Any]], holdout: Holdout
    ) -> list[Prediction]:
        first, X, Y, X_held_out, memo = self._candidate(candidates[0], holdout)
        models = [first, *(self._candidate(candidate, holdout)[0] for candidate in candidates[1:])]
        # The moments of a narrower layer are a corner of a wider one's.
        width = max(first.L, self.L)
        layer = (first.s, width, first.precision, first.random_state)
        moments = memo.get(("moments", layer), lambda: first._moments(X, Y, width))
        H = memo.get(("held-out units", layer), lambda: moments.layer(X_held_out))
        first._fit_together(models, moments, X, Y, memo)
        return [model._from_hidden_products(H[:, : model.L] @ model.B_) for model in models]

    def _moments(self, X: Matrix, Y: Array, width: int) -> "_Moments":
        require_memory(32 * width * (width + X.shape[1]), f"LSFFSL with {width:,} hidden units")
        layer = HiddenLayer.draw(X.shape[1], width, self.s, np.dtype(self.precision), self.random_state)
        return _Moments.of(layer, X, Y)

    def _fit_together(
        self,
        models: Sequence[Self],
        moments: "_Moments",
        X: Matrix,
        Y: Array,
        memo: Memo,
        values: Array | None = None,
    ) -> None:
        """Fit models that differ from this one at most in C, alpha and lambda."""
        F = memo.get("F", lambda: fuzzy_mutual_information(X, Y))
        R = memo.get("R", lambda: column_cosines(F))
        layer = (self.s, self.L, self.precision, self.random_state)
        G, P = np.ascontiguousarray(moments.gram[: self.L, : self.L]), moments.cross[: self.L]
        norm_G = memo.get(("|G|", layer), lambda: spectral_norm(G))
        norm_R = memo.get("|R|", lambda: spectral_norm(R))

        def start(C: float) -> Array:
            return memo.get(("ridge", layer, C), lambda: ridge_solution(G, P, 1 / C))

        problems = [Weights(m.C, 1, m.alpha, m.lambda_, m.C * norm_G + 1 + m.alpha * norm_R) for m in models]
        solutions = descend(G, P, R, problems, [start(model.C) for model in models], self.max_iter, values)
        for model, B in zip(models, solutions, strict=True):
            model.F_, model.R_, model.B_ = F, R, B
            model.hidden_ = moments.layer.first(self.L)
            model.intercept_ = moments.mean_target - moments.mean_unit[: self.L] @ B

    def _from_hidden_products(self, products: Array) -> Prediction:
        scores = products + self.intercept_
        return Prediction(scores, scores > 0)


def fuzzy_mutual_information(X: Matrix, Y: Array) -> Array:
    """Return F (features, labels): 2 (n11 n00 + n10 n01) / n², each feature being cut at its median.

    >>> Y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    >>> fuzzy_mutual_information(np.array([[1.0], [2.0], [3.0], [4.0]]), Y)
    array([[0.5 , 0.25]])
    """
    n, labels = len(Y), Y.astype(np.float64)
    columns = X.T if isinstance(X, np.ndarray) else sparse.csr_array(X.T)
    F = np.empty((X.shape[1], Y.shape[1]))
    for block in gen_batches(X.shape[1], _BLOCK_COLUMNS):
        values = np.ascontiguousarray(dense(columns[block]))
        # No value lies between the two middle ones, so the lower of them cuts where the median does.
        median = np.sort(values, axis=1)[:, [(n - 1) // 2]]
        high = values > median
        none_above = ~high.any(axis=1)
        high[none_above] = values[none_above] >= median[none_above]
        n11 = high.astype(np.float64) @ labels
        n10, n01 = high.sum(axis=1, keepdims=True) - n11, labels.sum(axis=0) - n11
        F[block] = 2 * (n11 * (n - n11 - n10 - n01) + n10 * n01) / n**2
    return F


@dataclass(frozen=True)
class HiddenLayer:
    """Random sigmoid units, with `weights` of shape (features, units) and `biases` of shape (units,)."""

    weights: Array
    biases: Array

    @classmethod
    def draw(cls, n_features: int, n_units: int, s: float, dtype: np.dtype, random_state: Any) -> Self:
        # Unit by unit, so that a seed gives the same first units whatever their number.
        uniform = check_random_state(random_state).random_sample((n_units, n_features + 1))
        return cls((s * (2 * uniform[:, 1:].T - 1)).astype(dtype, order="C"), uniform[:, 0].astype(dtype))

    def first(self, n_units: int) -> "HiddenLayer":
        return HiddenLayer(self.weights[:, :n_units], self.biases[:n_units])

    def __call__(self, X: Matrix) -> Array:
        """Return sigmoid(X W + b) - 1/2, which is tanh of half the argument, halved."""
        H = multiply(by_density(X, self.weights.dtype), self.weights)
        H += self.biases
        H *= 0.5
        np.tanh(H, out=H)
        H *= 0.5
        return H


@dataclass(frozen=True)
class _Moments:
    """All that training needs of the rows: H'H and H'T of the centred H and T, and their means."""

    layer: HiddenLayer
    gram: Array
    cross: Array
    mean_unit: Array
    mean_target: Array

    @classmethod
    def of(cls, layer: HiddenLayer, X: Matrix, Y: Array) -> Self:
        n, width, dtype = len(Y), len(layer.biases), layer.biases.dtype
        mean_target = 2 * Y.mean(axis=0) - 1
        gram, cross = np.zeros((width, width), dtype), np.zeros((width, Y.shape[1]), dtype)
        mean_unit = np.zeros(width)
        # Each block is centred on its own mean and then merged, so that no large sums cancel.
        for rows in gen_batches(n, _BLOCK_ROWS):
            H, T = layer(X[rows]), 2.0 * Y[rows] - 1 - mean_target
            block_mean = H.mean(axis=0, dtype=np.float64)
            H -= block_mean.astype(dtype)
            gram += H.T @ H
            cross += H.T @ T.astype(dtype)
            shift = block_mean - mean_unit
            if rows.start:
                gram += np.outer(shift, shift * rows.start * len(H) / rows.stop)
            cross += np.outer(block_mean, T.sum(axis=0))
            mean_unit += shift * len(H) / rows.stop
        return cls(layer, gram, cross, mean_unit, mean_target)


ALGORITHMS = [
    Algorithm(
        name="lsffsl",
        title="LSFFSL",
        summary="extreme learning machine with an elastic net and label correlations drawn from the features",
        estimator=LSFFSL,
        citation="cheng2021labelspecific",
        basis=Basis.PAPER,
        family=Family.SPECIFIC_FEATURES,
        grid={
            "s": powers(2, -8, 1),
            "C": powers(2, -3, 6),
            "L": (200, 400, 600, 800, 1000, 1500, 2000, 3000),
            "lambda_": (0.0, *powers(2, -7, 3)),
            "alpha": (0.0, *powers(2, -7, 3)),
        },
        test_settings={"L": 40},
    )
]
