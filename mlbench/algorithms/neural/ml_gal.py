"""ML-GAL: a neural network whose outputs are made to agree between neighbouring rows."""

from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.special import expit, logit
from sklearn.utils import check_random_state

from mlbench.algorithms._numerics.compiled import compiled
from mlbench.algorithms._numerics.lanes import aligned_zeros
from mlbench.algorithms._numerics.lbfgs import minimise
from mlbench.algorithms._numerics.neighbours import nearest_neighbours
from mlbench.algorithms._numerics.products import by_density, multiply, transposed, used_columns
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import Algorithm, Basis, Family
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.parameters import choice, count, non_negative, positive, powers
from mlbench.arrays import Array, Matrix

_LARGEST_SEARCHED_K = 20
# exp(-40) is lost beside 1, and still far from the subnormal numbers on which arithmetic is slow.
_SATURATED = 40


@stores_parameters
class MLGAL(MultiLabelClassifier):
    """One network for all labels, with a penalty on the disagreement of near neighbours' outputs.

    With p the sigmoid outputs, N(i) the k rows nearest to row i and BCE the binary cross-entropy, full-batch
    L-BFGS minimises, in single precision,

        |weights|² / 2  +  lambda1 sum_i BCE(y_i, p_i)  +  lambda2 sum_i sum_{j in N(i)} BCE(p_i, p_j).

    The outputs' biases start at the labels' log odds. Scores are the logits of p, and a label is predicted
    when p > 0.5.

    Attributes
    ----------
    coefs_, intercepts_ : for each layer, weights of shape (inputs, outputs) and biases of shape (outputs,).
    objective_, loss_ : the objective's value after each step, and its final value.
    n_iter_, n_evaluations_ : L-BFGS steps taken, and evaluations of the objective with its gradient.

    References
    ----------
    Zhang, Chen, He (2024), doi 10.12677/jisp.2024.133030.

    Examples
    --------
    >>> X, Y = [[0.0], [0.1], [0.9], [1.0]], [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> MLGAL(lambda1=8, k=1, random_state=0).fit(X, Y).predict([[0.05], [0.95]]).tolist()
    [[1, 0], [0, 1]]
    """

    lambda1: float = positive(0.5, "weight of the error on the labels")
    lambda2: float = non_negative(2**-5, "weight of the disagreement between neighbours")
    k: int = count(5, "number of neighbours")
    depth: int = count(1, "number of hidden layers")
    width: int = count(64, "units in each hidden layer")
    activation: str = choice("relu", "function of the hidden units", ("relu", "sigmoid"))
    max_iter: int = count(100, "most L-BFGS steps")
    random_state: int | None = None

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        used, X_used = memo.get("used columns", lambda: _without_zero_columns(X))
        random = check_random_state(self.random_state)
        sizes = [X.shape[1], *[self.width] * self.depth, Y.shape[1]]
        first, *others = (_glorot_uniform(random, *shape) for shape in pairwise(sizes))
        # The weights of all-zero columns feel only the regulariser, so L-BFGS keeps them a multiple of their
        # start. One number, their length, stands in for all of them.
        idle_length = float(np.linalg.norm(first[~used]))

        objective = Objective(self, X_used, Y, self._neighbour_graph(X, memo))
        start = np.zeros(objective.size, dtype=np.float32)
        weights, biases = objective.layers(start)
        for layer, initial in zip(weights, [first[used], *others], strict=True):
            layer[:] = initial
        # From zero biases, the neighbour term can lock a rare label on for every row.
        biases[-1][:] = logit((Y.sum(axis=0) + 0.5) / (len(Y) + 1))
        start[objective.idle] = idle_length
        values: list[float] = []

        def note(value: float) -> bool:
            values.append(value)
            return False

        found = minimise(objective, start, self.max_iter, is_done=note)
        x, self.loss_, self.n_iter_, self.n_evaluations_ = found
        self.objective_ = np.array(values)

        self.coefs_, self.intercepts_ = objective.layers(x)
        first *= float(x[objective.idle]) / (idle_length or 1)
        first[used] = self.coefs_[0]
        self.coefs_[0] = first

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        signal = X @ self.coefs_[0] + self.intercepts_[0]
        for weights, biases in zip(self.coefs_[1:], self.intercepts_[1:], strict=True):
            signal = (
                np.maximum(signal, 0) if self.activation == "relu" else expit(signal)
            ) @ weights + biases
        return Prediction(signal, signal > 0)

    def _neighbour_graph(self, X: Matrix, memo: Memo) -> sparse.csr_array:
        """The matrix with a 1 at (i, j) where row j is among the k nearest to row i."""
        n = X.shape[0]
        k = min(self.k, n - 1)
        if k == 0 or self.lambda2 == 0:
            return sparse.csr_array((n, n), dtype=np.float32)
        found = min(max(k, _LARGEST_SEARCHED_K), n - 1)
        nearest = memo.get(("neighbours", found), lambda: nearest_neighbours(X, found))[:, :k]
        indptr = np.arange(0, n * k + 1, k, dtype=np.int32)
        return sparse.csr_array(
            (np.ones(n * k, np.float32), nearest.astype(np.int32).ravel(), indptr), (n, n)
        )


class Objective:
    """ML-GAL's objective and gradient, in the precision of X, with its large arrays allocated once.

    Its argument holds each layer's weights, then the length of the idle weights, then each layer's biases.
    """

    def __init__(self, model: MLGAL, X: Matrix, Y: Array, neighbours: sparse.csr_array) -> None:
        n, dtype = X.shape[0], X.dtype
        sizes = [X.shape[1], *[model.width] * model.depth, Y.shape[1]]
        self._shapes = list(pairwise(sizes))
        self.idle = sum(inputs * outputs for inputs, outputs in self._shapes)
        self._n_weights = self.idle + 1
        self.size = self._n_weights + sum(sizes[1:])
        self._is_relu = model.activation == "relu"
        self._X, self._X_transposed = X, transposed(X)
        self._graph = float(model.lambda2) * neighbours.astype(dtype)
        self._graph_transposed = transposed(self._graph)
        self._targets = float(model.lambda1) * Y.astype(dtype)
        # A row's softplus counts once for its labels, and once for each row that has it as a neighbour.
        self._row_weights = (float(model.lambda1) + self._graph.sum(axis=0)).astype(dtype)
        self._ones = np.ones(n, dtype)
        self._signals = [aligned_zeros((n, size), dtype) for size in sizes[1:]]
        self._errors = [aligned_zeros((n, size), dtype) for size in sizes[1:]]
        self._scratch = np.empty((4, *Y.shape), dtype)

    def layers(self, x: Array) -> tuple[list[Array], list[Array]]:
        """Views of each layer's weights and of its biases."""
        weights, biases, at, bias_at = [], [], 0, self._n_weights
        for inputs, outputs in self._shapes:
            weights.append(x[at : at + inputs * outputs].reshape(inputs, outputs))
            biases.append(x[bias_at : bias_at + outputs])
            at, bias_at = at + inputs * outputs, bias_at + outputs
        return weights, biases

    def __call__(self, x: Array, gradient: Array) -> float:
        weights, biases = self.layers(x)
        signals, errors = self._signals, self._errors
        multiply(self._X, weights[0], signals[0])
        for layer, hidden in enumerate(signals[:-1]):
            if self._is_relu:
                _shift_and_rectify(hidden, biases[layer])
            else:
                expit(np.clip(hidden + biases[layer], -_SATURATED, _SATURATED), out=hidden)
            np.matmul(hidden, weights[layer + 1], out=signals[layer + 1])
        signals[-1] += biases[-1]
        loss = self._loss(signals[-1], errors[-1])

        weight_gradients, bias_gradients = self.layers(gradient)
        for layer in range(len(weights) - 1, 0, -1):
            hidden, hidden_error = signals[layer - 1], errors[layer - 1]
            np.matmul(hidden.T, errors[layer], out=weight_gradients[layer])
            np.matmul(errors[layer], weights[layer].T, out=hidden_error)
            _through_activation(hidden_error.ravel(), hidden.ravel(), self._is_relu)
        multiply(self._X_transposed, errors[0], weight_gradients[0])
        for error, bias_gradient in zip(errors, bias_gradients, strict=True):
            np.matmul(self._ones, error, out=bias_gradient)

        penalised = x[: self._n_weights]
        gradient[self.idle] = 0
        gradient[: self._n_weights] += penalised
        return loss + float(penalised @ penalised) / 2

    def _loss(self, Z: Array, error: Array) -> float:
        """Return both cross-entropy terms at the logits Z, and write their gradient to `error`."""
        P, softplus, neighbour_Z, neighbour_P = self._scratch
        # NumPy's exp and log are vectorised and numba's are not, so they stay outside the fused loops.
        _minus_magnitude(Z.ravel(), P.ravel())
        np.exp(P, out=P)
        _sigmoid_from_exp(Z.ravel(), P.ravel(), softplus.ravel())
        np.log(softplus, out=softplus)
        multiply(self._graph, Z, neighbour_Z)
        multiply(self._graph_transposed, P, neighbour_P)
        return _cross_entropies(
            Z, P, softplus, neighbour_Z, neighbour_P, self._targets, self._row_weights, error
        )


def _without_zero_columns(X: Matrix) -> tuple[Array, Matrix]:
    used = used_columns(X)
    return used, by_density(X[:, used], np.float32)


def _glorot_uniform(random: np.random.RandomState, inputs: int, outputs: int) -> Array:
    bound = np.sqrt(6 / (inputs + outputs))
    return random.uniform(-bound, bound, (inputs, outputs))


@compiled(fastmath=True)
def _shift_and_rectify(hidden: Array, biases: Array) -> None:
    for i in range(hidden.shape[0]):
        for j in range(hidden.shape[1]):
            hidden[i, j] = max(hidden[i, j] + biases[j], np.float32(0))


@compiled(fastmath=True)
def _through_activation(error: Array, hidden: Array, is_relu: bool) -> None:
    if is_relu:
        for i in range(len(error)):
            error[i] *= np.float32(hidden[i] > 0)
    else:
        for i in range(len(error)):
            error[i] *= hidden[i] - hidden[i] * hidden[i]


@compiled(fastmath=True)
def _minus_magnitude(z: Array, out: Array) -> None:
    for i in range(len(z)):
        out[i] = -min(abs(z[i]), np.float32(_SATURATED))


@compiled(fastmath=True, error_model="numpy")
def _sigmoid_from_exp(z: Array, p: Array, denominator: Array) -> None:
    """Turn p = exp(-|z|) into the sigmoid of z, and keep 1 + exp(-|z|)."""
    one = np.float32(1)
    for i in range(len(z)):
        small = p[i]
        denominator[i] = one + small
        p[i] = (one if z[i] > 0 else small) / (one + small)


@compiled(fastmath=True)
def _cross_entropies(
    Z: Array,
    P: Array,
    log_denominator: Array,
    neighbour_Z: Array,
    neighbour_P: Array,
    targets: Array,
    row_weights: Array,
    error: Array,
) -> float:
    total = 0.0
    for i in range(Z.shape[0]):
        weight, row_total = row_weights[i], np.float32(0)
        for j in range(Z.shape[1]):
            z, p, pull = Z[i, j], P[i, j], neighbour_Z[i, j]
            softplus = max(z, np.float32(0)) + log_denominator[i, j]
            row_total += weight * softplus - targets[i, j] * z - p * pull
            error[i, j] = weight * p - targets[i, j] - neighbour_P[i, j] - (p - p * p) * pull
        total += float(row_total)
    return total


ALGORITHMS = [
    Algorithm(
        name="ml-gal",
        title="ML-GAL",
        summary="a neural network with a penalty that makes near neighbours' outputs agree",
        estimator=MLGAL,
        citation="zhang2024multilabel",
        basis=Basis.PAPER,
        family=Family.NEURAL,
        grid={
            "lambda1": powers(2, -7, 5),
            "lambda2": (0.0, *powers(2, -11, 1)),
            "k": tuple(range(1, _LARGEST_SEARCHED_K + 1)),
        },
        # Good settings lie on a ridge of nearly constant k lambda2 / lambda1: go along it, then across it.
        directions=({"lambda1": 1, "lambda2": 1}, {"lambda2": 1}, {"k": 1}),
        test_settings={"width": 8, "max_iter": 15},
        revision="2",
    )
]
