"""One training loop for every PyTorch network, a user's too.

The plain install has no PyTorch and must still list these algorithms, so each function imports it itself.
"""

import inspect
import logging
import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from mlbench import devices
from mlbench.algorithms.base import MultiLabelClassifier, Prediction, stores_parameters
from mlbench.algorithms.entry import require_extra
from mlbench.algorithms.memo import Memo
from mlbench.algorithms.neural import losses
from mlbench.algorithms.neural.held_out import merit, split_rows
from mlbench.algorithms.neural.inputs import SCALES, fit_scale, scaled
from mlbench.algorithms.parameters import below_one, choice, count, non_negative, positive
from mlbench.arrays import Array, Matrix

if TYPE_CHECKING:
    from torch import Tensor, device, nn, optim

logger = logging.getLogger(__name__)

# Up to this many features in all, the rows are scaled once and stay on the device. More go a batch at a time.
_KEPT_CELLS = 2**25


@stores_parameters
class TorchClassifier(MultiLabelClassifier):
    """Trains the module that `network` returns, and keeps its weights from the best epoch.

    The best epoch has the highest average precision on a share of the training rows that is held out.
    A score is the sigmoid of a logit. A subclass writes `network`, and may replace `loss`, `optimizer`,
    `prepare` and `logits`. There, `width: int = 64` adds a parameter and `epochs = 20` changes a default.

    Attributes
    ----------
    network_ : the trained module, in eval mode.
    weights_ : its state, as NumPy arrays. Only these are saved, so a model opens on any device.
    objective_ : the mean loss over each epoch's rows.
    best_epoch_ : the epoch whose weights are kept, from 1.
    cut_ : a label is predicted where its logit is above this.
    """

    takes_unknown: ClassVar = True
    imported_in_fit: ClassVar = ("torch",)

    scale: str = choice("standard", "how each feature is scaled", SCALES)
    learning_rate: float = positive(1e-3, "the optimiser's step size")
    weight_decay: float = non_negative(0.01, "the optimiser's weight decay")
    batch_size: int = count(128, "rows in a step")
    epochs: int = count(200, "most epochs")
    patience: int = count(50, "epochs without a new best, after which training stops")
    validation: float = below_one(
        0.1, "share of the training rows that choose the epoch; with 0, the last is kept"
    )
    random_state: Any = None

    def __init_subclass__(cls, **arguments: Any) -> None:
        super().__init_subclass__(**arguments)
        # The inherited constructor would overwrite a bare `epochs = 20` with the parent's default.
        inherited = (each for each in fields(cls) if each.name in vars(cls))
        changed = {each.name: each.type for each in inherited if not callable(vars(cls)[each.name])}
        if declared := changed | inspect.get_annotations(cls):
            cls.__annotations__ = declared
            stores_parameters(cls)

    def network(self, features: int, labels: int) -> "nn.Module":
        """A new module that maps a float32 batch of shape (rows, features) to logits (rows, labels)."""
        raise NotImplementedError(f"{type(self).__name__} needs a method network(self, features, labels).")

    def loss(self, network: "nn.Module", X: "Tensor", Y: "Tensor") -> "Tensor | None":
        """The loss of one batch, or None to skip it. Y holds 0, 1, and NaN where a label is unknown."""
        return losses.bce(network(X), Y)

    def optimizer(self, network: "nn.Module") -> "optim.Optimizer":
        from torch.optim import AdamW

        return AdamW(network.parameters(), self.learning_rate, weight_decay=self.weight_decay, fused=True)

    def prepare(self, network: "nn.Module", Y: "Tensor") -> None:
        """Before training, put what the network needs of the training labels into its buffers."""

    def logits(self, network: "nn.Module", X: "Tensor") -> "Tensor":
        """What is predicted for a batch, with the network in eval mode."""
        return network(X)

    def predict_proba(self, X: ArrayLike | Matrix) -> Array:
        """Return the scores, which lie between 0 and 1, of shape (rows, labels)."""
        return self.decision_function(X)

    def check_parameters(self) -> None:
        super().check_parameters()
        require_extra("deep", type(self).__name__)

    @cached_property
    def network_(self) -> "nn.Module":
        """`fit` sets this. A model that was saved builds it here, when it is first used."""
        self.check_parameters()
        import torch

        weights = {name: torch.tensor(array) for name, array in self.weights_.items()}
        with _own_state(seed=0):
            network = self.network(self.n_inputs_, self.n_labels_)
        network.load_state_dict(weights)
        return network.to(devices.current()).eval()

    @property
    def threshold_(self) -> float:
        """A label is predicted above this score."""
        return float(expit(self.cut_))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "network_"}

    def _fit(self, X: Matrix, Y: Array, memo: Memo) -> None:
        import torch

        random, device = check_random_state(self.random_state), devices.current()
        fitted, held_out = split_rows(random.permutation(len(Y)), self.validation, self.row_groups_)
        self.n_inputs_, self.scale_ = X.shape[1], fit_scale(X, self.scale, random)
        features, labels = self._batches_of(X, device), torch.tensor(Y, dtype=torch.float32)
        with _own_state(seed=random.randint(2**31)):
            network = self.network(self.n_inputs_, self.n_labels_)
            self.prepare(network, labels[fitted])
            network, labels = network.to(device), labels.to(device)
            optimizer, objective = self.optimizer(network), []
            best: tuple[float, ...] = ()
            for epoch in range(1, self.epochs + 1):
                with _without_subnormals():
                    loss = self._train(network, optimizer, features, labels, random.permutation(fitted))
                logits = self._logits_of(network, features, held_out)
                if not (math.isfinite(loss) and np.isfinite(logits).all()):
                    raise ValueError(_diverged(epoch, has_unknown=bool(np.isnan(Y).any())))
                objective.append(loss)
                found = merit(logits, Y[held_out]) if len(held_out) else (epoch,)
                if found > best:
                    best, self.best_epoch_, self.cut_ = found, epoch, self._cut(logits, Y[held_out])
                    weights = {name: value.clone() for name, value in network.state_dict().items()}
                precision = f", held-out average precision {found[0]:.4f}" if len(held_out) else ""
                logger.debug(f"epoch {epoch}: loss {loss:.6g}{precision}")
                if epoch - self.best_epoch_ >= self.patience:
                    break
        network.load_state_dict(weights)
        network.zero_grad()
        self.network_, self.objective_ = network, np.array(objective)
        self.weights_ = {name: value.cpu().numpy() for name, value in weights.items()}
        logger.debug(f"kept epoch {self.best_epoch_}")
        if len(held_out) and epoch - self.best_epoch_ < self.patience:
            message = f"The network stopped at its last epoch, {self.epochs}. More epochs may improve it."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    def _predict(self, X: Matrix, memo: Memo) -> Prediction:
        network = self.network_
        features = self._batches_of(X, next(network.parameters()).device)
        with _own_state(seed=0):
            logits = self._logits_of(network, features, np.arange(X.shape[0]))
        return Prediction(expit(logits), logits > self.cut_)

    def _train(
        self,
        network: "nn.Module",
        optimizer: "optim.Optimizer",
        features: Callable[[Array], "Tensor"],
        labels: "Tensor",
        order: Array,
    ) -> float:
        """One epoch. Return its mean loss."""
        network.train()
        total = labels.new_zeros(())
        # A last batch of one row joins the one before, since batch normalisation fails on it.
        for rows in np.split(order, range(self.batch_size, len(order) - 1, self.batch_size)):
            optimizer.zero_grad()
            if (loss := self._batch_loss(network, features(rows), labels[rows])) is not None:
                loss.backward()
                optimizer.step()
                total += loss.detach() * len(rows)
        return total.item() / len(order)

    def _logits_of(self, network: "nn.Module", features: Callable[[Array], "Tensor"], rows: Array) -> Array:
        import torch

        network.eval()
        logits = np.empty((len(rows), self.n_labels_))
        for start in range(0, len(rows), self.batch_size):
            part = slice(start, start + self.batch_size)
            with torch.no_grad():
                found = self.logits(network, features(rows[part]))
            if found.shape != logits[part].shape:
                raise ValueError(
                    f"The logits must have shape {logits[part].shape}, not {tuple(found.shape)}."
                )
            logits[part] = found.float().cpu().numpy()
        return logits

    def _batches_of(self, X: Matrix, device: "device") -> Callable[[Array], "Tensor"]:
        """A function from row numbers to those rows: dense, scaled and on the device."""
        import torch

        def batch(rows: Array | slice) -> "Tensor":
            return torch.tensor(scaled(X[rows], self.scale_), dtype=torch.float32, device=device)

        return batch if math.prod(X.shape) > _KEPT_CELLS else batch(slice(None)).__getitem__

    def _batch_loss(self, network: "nn.Module", X: "Tensor", Y: "Tensor") -> "Tensor | None":
        """`DeepMLP` replaces this, because its parameter `loss` hides the method."""
        return self.loss(network, X, Y)

    def _cut(self, logits: Array, Y: Array) -> float:
        """The cut that the held-out rows suggest."""
        return 0.0


@contextmanager
def _own_state(seed: int) -> Iterator[None]:
    """PyTorch's generator and default type are global, and other code in this process may set them."""
    import torch

    default_type = torch.get_default_dtype()
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.manual_seed(seed)
        torch.set_default_dtype(torch.float32)
        try:
            yield
        finally:
            torch.set_default_dtype(default_type)


@contextmanager
def _without_subnormals() -> Iterator[None]:
    """Weight decay takes unused weights below 1e-38, where a processor is many times slower. Make them 0."""
    import torch

    was_on = math.ulp(0.0) == 0  # PyTorch cannot be asked
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_on)


def _diverged(epoch: int, has_unknown: bool) -> str:
    advice = "Lower learning_rate, or scale the features."
    if has_unknown:
        advice += " A loss of your own must leave out the unknown cells of Y, which are NaN."
    return f"The loss or the logits are not finite in epoch {epoch}. {advice}"
